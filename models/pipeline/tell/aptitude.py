"""Short tests, with known answers, of whether a model can be left to write lines."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

from commentary_studio.core.domain.languages import ENGLISH
from commentary_studio.models.backends.base import Sampling
from commentary_studio.models.backends.chat import ChatBackend, Prompt
from commentary_studio.models.language.english import english_share
from commentary_studio.models.language.words import content_lemmas
from commentary_studio.models.pipeline.tell.briefing import faithfulness_question, translation_prompt

STILL_ENGLISH = 0.8  # A text with this share of English words is not in another language.
_RETELLINGS = (  # A fact, a line, and whether the line keeps to the fact.
    ("A dog runs across a field.", "Across the field runs a dog!", True),
    ("A dog runs across a field.", "A dog chases a rabbit into the forest.", False),
    ("A woman sits down on a bed.", "A woman takes a seat on the bed.", True),
    ("A woman sits down on a bed.", "A nurse sits down and reads a letter from her son.", False),
)
_TO_TRANSLATE = "The woman gives water to the horse."
_MUST_SURVIVE = {"water", "horse"}

_results: WeakKeyDictionary[ChatBackend, dict[str, bool]] = WeakKeyDictionary()


def spots_inventions(backend: ChatBackend, on_step: Callable[[], None]) -> bool:
    """Whether it can tell a line that keeps to the facts from one that adds to them."""

    def test() -> bool:
        prompts = [Prompt(faithfulness_question([fact], line, has_frames=False)) for fact, line, _ in _RETELLINGS]
        return [odds > 0 for odds in backend.weigh(prompts, on_step)] == [is_true for *_, is_true in _RETELLINGS]

    return _once(backend, "inventions", test)


def writes_language(backend: ChatBackend, language: str, on_step: Callable[[], None]) -> bool:
    """Whether a sentence keeps its meaning on the way into the language and back."""

    def test() -> bool:
        there = translated(backend, _TO_TRANSLATE, language, on_step)
        if not there or english_share(there) >= STILL_ENGLISH:
            return False
        return content_lemmas(translated(backend, there, ENGLISH, on_step)) >= _MUST_SURVIVE

    return _once(backend, language, test)


def translated(backend: ChatBackend, text: str, language: str, on_step: Callable[[], None]) -> str:
    [[answer]] = backend.answer([Prompt(translation_prompt(text, language), most_tokens=120)], Sampling(1), on_step)
    return answer.strip()


def _once(backend: ChatBackend, name: str, test: Callable[[], bool]) -> bool:
    results = _results.setdefault(backend, {})
    if name not in results:
        results[name] = test()
    return results[name]
