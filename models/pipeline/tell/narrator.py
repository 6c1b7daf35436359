"""A capable model tells the checked facts in its own words, and its words are checked again."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.evidence import Finding
from commentary_studio.core.domain.languages import ENGLISH, is_english
from commentary_studio.core.domain.pace import spoken_length
from commentary_studio.core.generation.styles import Style
from commentary_studio.models.backends.base import Sampling, seed_at
from commentary_studio.models.backends.chat import ChatBackend, Prompt
from commentary_studio.models.language.avoiding import Avoided
from commentary_studio.models.language.english import english_share
from commentary_studio.models.language.words import content_lemmas
from commentary_studio.models.pipeline.check.confidence import KEEP_FROM, chance
from commentary_studio.models.pipeline.check.gathering import Gatherer
from commentary_studio.models.pipeline.check.lines import evidence_for
from commentary_studio.models.pipeline.tell import briefing
from commentary_studio.models.pipeline.tell.aptitude import STILL_ENGLISH, spots_inventions, translated
from commentary_studio.models.pipeline.tell.briefing import Assignment

_DRAFTS = 3
_TOKENS_A_WORD = 3
_TOKENS_A_FOREIGN_WORD = 8
_SPARE_TOKENS = 16
_TIGHTER = 0.7  # Of the room, when every first draft was too long.
_LEAST_ENGLISH = 0.5
_LEAST_TOLD = 0.5  # The share of a fact's words that a weak model's line must have.
_KEEPS_TO_THE_FACTS = "the wording keeps to the facts"
_LABEL = re.compile(r"^([-*•]\s+|1[.)]\s+|(next )?line:\s*|commentary:\s*)+", re.IGNORECASE)
_QUOTES = {'"': '"', "“": "”", "„": "“", "«": "»", "「": "」"}


class Retelling(NamedTuple):
    text: str
    finding: Finding
    prompt: str


@dataclass(frozen=True, kw_only=True)
class Narrator:
    backend: ChatBackend
    gatherer: Gatherer
    style: Style
    language: str
    seed: int

    def tell(self, task: Assignment) -> list[Retelling]:
        """The wordings that fit and that pass the check, the best first."""
        prompt, texts = self._draft(task)
        if texts and not any(self._fits(text, task) for text in texts):
            prompt, texts = self._draft(replace(task, room=max(2, int(task.room * _TIGHTER))))
        usable = [text for text in texts if self._fits(text, task)]
        return [
            Retelling(
                text, Finding(claim=_KEEPS_TO_THE_FACTS, confidence=confidence, checked_ms=task.frames_ms), prompt
            )
            for text, confidence in zip(usable, self._check(usable, task), strict=True)
            if confidence >= KEEP_FROM
        ]

    def _draft(self, task: Assignment) -> tuple[str, list[str]]:
        notes = self.gatherer.notes
        prompt = briefing.writing_prompt(task, self.style, self.language, notes.topic, notes.avoid)
        tokens = task.room * (_TOKENS_A_WORD if is_english(self.language) else _TOKENS_A_FOREIGN_WORD) + _SPARE_TOKENS
        sampling = Sampling(_DRAFTS, seed_at(self.seed, task.span[0]))
        [answers] = self.backend.answer([Prompt(prompt, most_tokens=tokens)], sampling, self.gatherer.on_step)
        avoided = Avoided((*notes.avoid, *self.style.avoid) if is_english(self.language) else notes.avoid)
        spent = {task.former, *task.earlier, *self.style.examples}
        texts = dict.fromkeys(map(_line_in, answers))
        return prompt, [
            own for own in texts if self._is_in_language(own) and own not in spent and not avoided.is_in(own)
        ]

    def _is_in_language(self, text: str) -> bool:
        if not any(map(str.isalpha, text)):
            return False
        share = english_share(text)
        return share >= _LEAST_ENGLISH if is_english(self.language) else share < STILL_ENGLISH

    def _fits(self, text: str, task: Assignment) -> bool:
        return spoken_length(text, self.language) <= task.room

    def _check(self, texts: list[str], task: Assignment) -> list[float]:
        if not texts:
            return []
        on_step = self.gatherer.on_step
        if not spots_inventions(self.backend, on_step):
            return [self._check_by_words(text, task) for text in texts]
        views = [self.gatherer.framer.view(time_ms) for time_ms in task.frames_ms[-self.backend.most_pictures :]]
        pictures = tuple(view.picture for view in views if view)
        notes = self.gatherer.notes
        known = [*task.background, *task.facts, *notes.names, *filter(None, [notes.topic, task.hint])]
        known += [f"Someone in the video said: {text}" for text in task.heard]
        prompts = [
            Prompt(briefing.faithfulness_question(known, text, has_frames=bool(pictures)), pictures) for text in texts
        ]
        if not task.hint:  # A hint may turn the line to something else.
            prompts += [Prompt(briefing.coverage_question(task.facts[0], text)) for text in texts]
        if not is_english(self.language):
            prompts += [Prompt(briefing.language_question(text, self.language)) for text in texts]
        odds = self.backend.weigh(prompts, on_step)
        return [chance(min(odds[index :: len(texts)])) for index in range(len(texts))]

    def _check_by_words(self, text: str, task: Assignment) -> float:
        """For a model that cannot judge its own wording: any word that is new is checked as a draft's would be."""
        english = text if is_english(self.language) else translated(self.backend, text, ENGLISH, self.gatherer.on_step)
        said = content_lemmas(english)
        main = content_lemmas(task.facts[0])
        if len(said & main) < _LEAST_TOLD * len(main):
            return 0
        if said <= content_lemmas(" ".join([*task.facts, task.hint])):
            return 1
        return evidence_for(Utterance(*task.span, english), self.gatherer, "fast").confidence


def _line_in(answer: str) -> str:
    """Models often put a heading above the line, or quotation marks around it."""
    rows = [row.strip() for row in answer.replace("**", "").splitlines()]
    line = _LABEL.sub("", next((row for row in rows if row and not row.endswith(":")), ""))
    is_quoted = len(line) > 2 and _QUOTES.get(line[0]) == line[-1] and line[0] not in line[1:-1]
    return " ".join((line[1:-1] if is_quoted else line).split())
