"""A user's own function or back end, behind the studio's interfaces."""

import math
from collections.abc import Callable, Sequence

from commentary_studio.core.base.errors import users_code
from commentary_studio.core.catalogue.models import ModelRow
from commentary_studio.core.generation.settings import Precision
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.media.reader import Picture
from commentary_studio.models.backends.base import Claim, Question, Sampling, Verdict
from commentary_studio.models.runtime.own import own_object, wrong_result

_SUREST = 1e-4  # A probability is kept so far from 0 and 1, where its log-odds would have no bound.


class _OwnModel:
    def __init__(self, row: ModelRow, *methods: str) -> None:
        self._title = row.title
        self._model = own_object(row, *methods)

    def prepare(self, precision: Precision, report: Report) -> str:
        return "unknown"


class OwnFunction(_OwnModel):
    def __init__(self, row: ModelRow) -> None:
        super().__init__(row, "__call__")

    def write(self, frames: list[Picture], previous: list[str]) -> str:
        with users_code(self._title):
            text = self._model(frames, previous)
        if not isinstance(text, str | None):
            raise wrong_result(self._title, text, "a line's text")
        return (text or "").strip()


class OwnBackend(_OwnModel):
    """It is given copies of the pictures, since the studio goes on to use them."""

    def __init__(self, row: ModelRow) -> None:
        super().__init__(row, "describe", "judge")

    def describe(
        self, picture: Picture, questions: Sequence[Question], sampling: Sampling, on_step: Callable[[], None]
    ) -> list[list[str]]:
        return [[self._answer(picture, question, on_step)] for question in questions]

    def judge(self, picture: Picture, claims: Sequence[Claim], on_step: Callable[[], None]) -> list[Verdict]:
        return [self._verdict(picture, claim, on_step) for claim in claims]

    def _answer(self, picture: Picture, question: Question, on_step: Callable[[], None]) -> str:
        on_step()
        text = f'{question.text} Begin with "{question.opening}".' if question.opening else question.text
        with users_code(self._title):
            answer = self._model.describe(picture.copy(), text)
        if not isinstance(answer, str):
            raise wrong_result(self._title, answer, "a sentence")
        return f"{answer.strip().rstrip('.')}."

    def _verdict(self, picture: Picture, claim: Claim, on_step: Callable[[], None]) -> Verdict:
        on_step()
        with users_code(self._title):
            probability = float(self._model.judge(picture.copy(), claim.statement))
        if not 0 <= probability <= 1:
            raise wrong_result(self._title, probability, "a probability from 0 to 1")
        probability = min(max(probability, _SUREST), 1 - _SUREST)
        return Verdict(math.log(probability / (1 - probability)))
