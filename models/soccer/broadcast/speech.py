"""What the broadcast's own commentator says at an action, as a second witness."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from commentary_studio.core.catalogue.models import DEFAULT_SPEECH
from commentary_studio.core.domain.actions import GOAL, REDS, SUBSTITUTION, YELLOW, Action
from commentary_studio.core.domain.word_times import text_of
from commentary_studio.core.jobs.messages import Progress, Report
from commentary_studio.core.listening.detector import FRAME_MS, RATE, judged
from commentary_studio.core.media.samples import Samples, in_blocks
from commentary_studio.core.media.sound_reader import Sound
from commentary_studio.core.runs.models import find_model

if TYPE_CHECKING:
    from commentary_studio.models.asr.whisper import Whisper

_RED = r"red card|sent off|rote karte|roja|carton rouge|vermelho|espuls\w+"
_TELLTALES = {
    GOAL: r"go+a+l+s?|scor(?:e[sd]?|ing)|equali[sz]e[sdr]|it'?s in|the net|the lead|go+l+|gola[zç]o|to+r+|but|rete",
    YELLOW: r"yellow|book(?:ed|ing)?|gelb\w*|amarilla|jaune|amarelo|ammoni\w+",
    SUBSTITUTION: r"substitut\w+|com(?:es|ing) on|replac\w+|wechsel\w*|cambio|remplac\w+",
} | dict.fromkeys(REDS, _RED)
_ONLY_IN = {"but": "fr"}  # It is an everyday word in English.
_BEFORE_SECONDS = 2
_SECONDS = 12
_LEAST_SPEECH_MS = 600
_GAIN = 0.4  # This share of the doubt goes.
_QUOTED_CHARACTERS = 120


def with_speech(actions: Sequence[Action], sound: Sound, device: str, report: Report) -> Iterator[Action]:
    language = ""
    for number, action in enumerate(actions):
        samples = _speech_at(sound, action.time_ms / 1000) if action.label in _TELLTALES else None
        if samples is None:
            yield action
            continue
        progress = Progress("listen", "Listening to what is said", number, len(actions))
        report(progress)
        whisper = _whisper(device, report)
        heard = whisper.listen(samples)
        language = language or whisper.language_of(heard)
        text = text_of(whisper.words(heard, language, "", partial(report, progress)).words)
        yield _witnessed(action, text, language)


def _speech_at(sound: Sound, second: float) -> Samples | None:
    part = replace(sound, origin_seconds=(sound.origin_seconds or 0) + max(0, second - _BEFORE_SECONDS))
    blocks = list(islice(in_blocks(part.mono_blocks(RATE), RATE), _SECONDS))
    speech_ms = FRAME_MS * sum(frame.likelihood >= 0.5 for frame in judged(blocks))
    return np.concatenate(blocks) if speech_ms >= _LEAST_SPEECH_MS else None


def _whisper(device: str, report: Report) -> "Whisper":
    from commentary_studio.models.runtime.devices import choose_device  # These load torch, which silence does without.
    from commentary_studio.models.runtime.loading import model_cache

    whisper: Whisper = model_cache.get(find_model(DEFAULT_SPEECH, "speech"), choose_device(device), report)
    return whisper


def _witnessed(action: Action, text: str, language: str) -> Action:
    words = re.findall(rf"\b(?:{_TELLTALES[action.label]})\b", text.lower())
    if not any(_ONLY_IN.get(word, language) == language for word in words):
        return action
    confidence = 1 - (1 - (action.confidence or 0)) * (1 - _GAIN)
    witness = f"The commentator says: “{text[:_QUOTED_CHARACTERS].strip()}”"
    return replace(action, confidence=confidence, witnesses=(*action.witnesses, witness))
