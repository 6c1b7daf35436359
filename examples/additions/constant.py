"""A back end that sees the same thing in every picture.

Copy this file to models/backends/, and add this row to `MODELS` in core/catalogue/models.py:

    ModelRow(name="constant", kind="utterance", title="Constant", loader="backends.constant:Constant"),

The model is then offered in the Generate dialog, and as `--utterance-model constant`. It writes "Someone waves.", since
a back end's sentences are taken apart, judged and worded afresh. So each needs a concrete subject and an action.

The row's `loader` is called with no arguments. For a model with weights, add `source="owner/name"` and `megabytes` to
the row. The loader is then called with the downloaded folder and the torch device, as for any_vlm.py.

models/backends/base.py describes the three methods. For a model that can follow instructions, subclass `ChatBackend`
instead, as server.py does. It can then be the direct writer, with styles and languages.
"""

from collections.abc import Callable, Sequence

from commentary_studio.core.generation.settings import Precision
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.media.reader import Picture
from commentary_studio.models.backends.base import Claim, Question, Sampling, Verdict


class Constant:
    def prepare(self, precision: Precision, report: Report) -> str:
        return "float32"

    def describe(
        self, picture: Picture, questions: Sequence[Question], sampling: Sampling, on_step: Callable[[], None]
    ) -> list[list[str]]:
        on_step()
        return [[f"{question.opening or 'A person is'} waving."] * sampling.drafts for question in questions]

    def judge(self, picture: Picture, claims: Sequence[Claim], on_step: Callable[[], None]) -> list[Verdict]:
        on_step()
        return [Verdict(yes_logit=5.0) for _ in claims]
