"""Short tests, with known answers, of whether a model can be left to write. They use no frame of the user's."""

import re
from collections.abc import Callable
from weakref import WeakKeyDictionary

import numpy as np
from PIL import Image, ImageDraw

from commentary_studio.core.domain.commentary import Notes, Utterance
from commentary_studio.core.domain.evidence import DOUBTFUL_BELOW
from commentary_studio.core.domain.languages import ENGLISH
from commentary_studio.core.generation.styles import Style
from commentary_studio.core.media.reader import Picture
from commentary_studio.models.backends.base import Sampling
from commentary_studio.models.backends.chat import ChatBackend, Prompt
from commentary_studio.models.briefing import translation_prompt
from commentary_studio.models.language.english import is_still_english
from commentary_studio.models.language.words import content_lemmas
from commentary_studio.models.observers.cues import Cue
from commentary_studio.models.observers.storyboard import Storyboard
from commentary_studio.models.requests import LineRequest
from commentary_studio.models.verifiers.whole import verify_on
from commentary_studio.models.writers.direct import lines_in, writing_prompt

_SPAN = 0, 4000
_REQUEST = LineRequest(
    cue=Cue(_SPAN, "window", slots=(_SPAN,)),
    words=9,
    style=Style(brief="You are commenting on an animation. Say the colour of what moves, and which way it goes."),
    language=ENGLISH,
)
# No one frame shows this, and a model that guesses has a ball fall or roll.
_UPWARDS = re.compile(r"\b(up|upwards?|higher|top|skyward|(ris|climb|ascend|lift|soar)\w*)\b", re.IGNORECASE)
_VERDICTS = {"The red ball goes up.": True, "The red ball drops down.": False, "The blue box slides away.": False}
_TO_TRANSLATE = "The woman gives water to the horse."
_MUST_SURVIVE = {"water", "horse"}

_results: WeakKeyDictionary[ChatBackend, dict[str, bool]] = WeakKeyDictionary()


def writes_from_pictures(backend: ChatBackend, on_step: Callable[[], None]) -> bool:
    """Whether it can call a movement that only several frames show, and tell a true line about that from a false."""

    def test() -> bool:
        storyboard = Storyboard.of({time_ms: _frame(time_ms) for time_ms in range(*_SPAN, 500)}, backend.most_pictures)
        [[answer]] = backend.answer([writing_prompt(storyboard, _REQUEST, Notes())], Sampling(1), on_step)
        said = " ".join(line.wordings[0] for line in lines_in(answer))
        if not ("red" in content_lemmas(said) and _UPWARDS.search(said)):
            return False
        lines = [Utterance(1000, 3000, text) for text in _VERDICTS]
        found = verify_on(storyboard, lines, _REQUEST, Notes(), backend, on_step)
        return [own.confidence >= DOUBTFUL_BELOW for own in found] == list(_VERDICTS.values())

    return _once(backend, "pictures", test)


def writes_language(backend: ChatBackend, language: str, on_step: Callable[[], None]) -> bool:
    """Whether a sentence keeps its meaning on the way into the language and back."""

    def translated(text: str, into: str) -> str:
        [[answer]] = backend.answer([Prompt(translation_prompt(text, into), most_tokens=120)], Sampling(1), on_step)
        return answer.strip()

    def test() -> bool:
        there = translated(_TO_TRANSLATE, language)
        return (
            bool(there) and not is_still_english(there) and content_lemmas(translated(there, ENGLISH)) >= _MUST_SURVIVE
        )

    return _once(backend, language, test)


def _frame(time_ms: int) -> Picture:
    image = Image.new("RGB", (320, 240), "white")
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 220, 320, 240), "gray")
    draw.rectangle((220, 160, 280, 220), "blue")
    top = 170 - time_ms // 22
    draw.ellipse((70, top, 120, top + 50), "red")
    return np.asarray(image)


def _once(backend: ChatBackend, name: str, test: Callable[[], bool]) -> bool:
    results = _results.setdefault(backend, {})
    if name not in results:
        results[name] = test()
    return results[name]
