"""Whisper: up to 30 s of speech in, timed words out."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer, WhisperFeatureExtractor, WhisperForConditionalGeneration
from transformers.models.whisper.tokenization_whisper import LANGUAGES

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.word_times import Word
from commentary_studio.core.listening.detector import RATE
from commentary_studio.core.media.samples import Samples
from commentary_studio.models.runtime.loading import load_network, load_part

_UNSPACED = {"zh", "ja", "th", "lo", "my", "yue"}  # These languages put no spaces between words.
_SPECTROGRAM_RATE = 100  # Frames a second.
_MOST_HINT_TOKENS = 120
_MOST_TOKENS = 300
_MOST_TOKENS_PER_SECOND = 14
_LOOPING = 2.4  # Text that compresses better than this is one phrase over and over.


class Whisper:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self._tokenizer = load_part(AutoTokenizer, folder)
        self._spectrogram = load_part(WhisperFeatureExtractor, folder)
        self._network = load_network(WhisperForConditionalGeneration, folder, device)
        if not getattr(self._network.generation_config, "alignment_heads", None):
            raise StudioError(f"{folder}: this Whisper model names no alignment heads, so it cannot time its words")
        self._languages = getattr(self._network.generation_config, "lang_to_id", None) or {}

    def language_code(self, name: str) -> str:
        codes = {title: code for code, title in LANGUAGES.items()}
        code = codes.get(name.strip().lower(), name.strip().lower())
        if f"<|{code}|>" not in (self._languages or ["<|en|>"]):
            raise StudioError(f"{name!r} is not a language that this model knows; give auto or a code such as en or ja")
        return str(code)

    @torch.inference_mode()
    def listen(self, sound: Samples) -> dict[str, Any]:
        """Runs the encoder, whose output serves both to find the language and to find the words."""
        inputs = self._spectrogram(sound, sampling_rate=RATE, return_attention_mask=True, return_tensors="pt")
        features = inputs.input_features.to(self._network.device, self._network.dtype)
        self._network.set_attn_implementation("sdpa")  # Timing words needs the slow kind, but only in the decoder.
        encoded = self._network.get_encoder()(features)
        return {"encoder_outputs": encoded, "attention_mask": inputs.attention_mask.to(self._network.device)}

    @torch.inference_mode()
    def language_of(self, heard: dict[str, Any]) -> str:
        if not self._languages:
            return "en"
        token = int(self._network.detect_language(encoder_outputs=heard["encoder_outputs"])[0])
        return str(next(name for name, number in self._languages.items() if number == token).strip("<|>"))

    @torch.inference_mode()
    def words(self, heard: dict[str, Any], language: str, hint: str, on_step: Callable[[], None]) -> list[Word]:
        """`hint` is text for the speech to follow on from, whose spellings the model then prefers."""

        def step(tokens: torch.Tensor, scores: torch.Tensor, **_: object) -> torch.Tensor:
            on_step()
            return torch.zeros(len(tokens), dtype=torch.bool, device=tokens.device)

        options: dict[str, Any] = {"language": language, "task": "transcribe"} if self._languages else {}
        if hint:
            prompt = self._tokenizer.get_prompt_ids(hint.replace("<|", ""), return_tensors="pt")
            options["prompt_ids"] = prompt[:_MOST_HINT_TOKENS].to(self._network.device)
        seconds = int(heard["attention_mask"].sum()) / _SPECTROGRAM_RATE
        output = self._network.generate(
            **heard,
            **options,
            num_beams=1,
            max_new_tokens=min(_MOST_TOKENS, 12 + round(seconds * _MOST_TOKENS_PER_SECOND)),
            return_token_timestamps=True,
            force_unique_generate_call=True,
            stopping_criteria=[step],
        )
        return self._grouped(output["sequences"][0].tolist(), output["token_timestamps"][0].tolist(), language)

    def _grouped(self, tokens: list[int], ends: list[float], language: str) -> list[Word]:
        """A token's time is when the next one began. A character can span several tokens."""
        first = tokens.index(self._network.generation_config.no_timestamps_token_id) + 1
        words: list[Word] = []
        pending = first
        for index in range(first, len(tokens)):
            if tokens[index] >= self._tokenizer.eos_token_id:
                break
            text = self._tokenizer.decode(tokens[pending : index + 1], clean_up_tokenization_spaces=False)
            if text.endswith("\ufffd"):
                continue
            start_ms = round(ends[pending - 1] * 1000)
            end_ms = round(ends[index] * 1000)
            pending = index + 1
            is_spoken = any(character.isalnum() for character in text)
            if not words or text.startswith(" ") or (language in _UNSPACED and is_spoken):
                words.append(Word(text, start_ms, end_ms))
            else:
                words[-1] = Word(words[-1].text + text, words[-1].start_ms, end_ms if is_spoken else words[-1].end_ms)
        return words


def is_looping(text: str) -> bool:
    return len(text.encode()) > _LOOPING * len(zlib.compress(text.encode()))
