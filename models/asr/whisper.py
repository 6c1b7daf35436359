"""Whisper: up to 30 s of speech in, timed words out."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch
from transformers import AutoTokenizer, WhisperFeatureExtractor, WhisperForConditionalGeneration
from transformers.models.whisper.tokenization_whisper import TO_LANGUAGE_CODE

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.languages import base_language
from commentary_studio.core.domain.word_times import Word
from commentary_studio.core.listening.detector import RATE
from commentary_studio.core.media.samples import Samples
from commentary_studio.models.runtime.loading import load_network, load_part

_UNSPACED = {"zh", "ja", "th", "lo", "my", "yue", "km", "bo"}  # These languages put no spaces between words.
_OWN_CODES = {"jv": "jw", "nb": "no", "fil": "tl"}  # Where Whisper departs from the usual code.
_SPECTROGRAM_RATE = 100  # Frames a second.
_MOST_HINT_TOKENS = 120
_OPENING_TOKENS = 4  # They name the language and the task.
# A letter of Tamil or Hindi takes several tokens, so what can be said in a given time is counted in characters.
_MOST_CHARACTERS_PER_SECOND = 45
_SPARE_CHARACTERS = 50
_TOKENS_PER_COUNT = 8
_LOOPING = 2.4  # Text that compresses better than this is one phrase over and over.


class Recognised(NamedTuple):
    words: list[Word]
    is_cut_short: bool  # There were more words than the model has room for.


class Whisper:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self._tokenizer = load_part(AutoTokenizer, folder)
        self._spectrogram = load_part(WhisperFeatureExtractor, folder)
        self._network = load_network(WhisperForConditionalGeneration, folder, device)
        if not getattr(self._network.generation_config, "alignment_heads", None):
            raise StudioError(f"{folder}: this Whisper model names no alignment heads, so it cannot time its words")
        self._languages = getattr(self._network.generation_config, "lang_to_id", None) or {}
        self.most_tokens: int = self._network.config.max_target_positions

    def language_code(self, name: str) -> str:
        wanted = name.strip().lower()
        code = TO_LANGUAGE_CODE.get(wanted) or base_language(wanted)
        code = _OWN_CODES.get(code, code)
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
    def words(self, heard: dict[str, Any], language: str, hint: str, on_step: Callable[[], None]) -> Recognised:
        """`hint` is text for the speech to follow on from, whose spellings the model then prefers."""
        options: dict[str, Any] = {"language": language, "task": "transcribe"} if self._languages else {}
        opening = _OPENING_TOKENS
        if hint:
            prompt = self._tokenizer.get_prompt_ids(hint.replace("<|", ""), return_tensors="pt")[:_MOST_HINT_TOKENS]
            options["prompt_ids"] = prompt.to(self._network.device)
            opening += len(prompt)
        room = self.most_tokens - opening
        seconds = int(heard["attention_mask"].sum()) / _SPECTROGRAM_RATE
        most_characters = _SPARE_CHARACTERS + seconds * _MOST_CHARACTERS_PER_SECOND

        def step(tokens: torch.Tensor, scores: torch.Tensor, **_: object) -> torch.Tensor:
            on_step()
            is_due = tokens.shape[1] % _TOKENS_PER_COUNT == 0
            is_rambling = is_due and len(self._tokenizer.decode(tokens[0, opening:])) > most_characters
            return torch.full((len(tokens),), is_rambling, device=tokens.device)

        output = self._network.generate(
            **heard,
            **options,
            num_beams=1,
            max_new_tokens=room,
            return_token_timestamps=True,
            force_unique_generate_call=True,
            stopping_criteria=[step],
        )
        tokens = output["sequences"][0].tolist()
        words = self._grouped(tokens, output["token_timestamps"][0].tolist(), language)
        return Recognised(words, is_cut_short=len(tokens) >= room and tokens[-1] != self._tokenizer.eos_token_id)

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
    """Each character counts as one byte. In UTF-8, ordinary Tamil or Thai would compress as well as a loop does."""
    numbers = {character: number % 256 for number, character in enumerate(dict.fromkeys(text))}
    return len(text) > _LOOPING * len(zlib.compress(bytes(map(numbers.__getitem__, text))))
