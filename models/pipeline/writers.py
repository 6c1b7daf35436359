"""Whatever turns a cue into a line: the four stages, or a trained model."""

from collections.abc import Callable, Sequence
from typing import Protocol

from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.media.frames import FrameSource
from commentary_studio.models.backends.base import Backend
from commentary_studio.models.backends.own import OwnFunction
from commentary_studio.models.features.base import Recall
from commentary_studio.models.pipeline.commentator import Commentator
from commentary_studio.models.pipeline.model_set import ModelSet
from commentary_studio.models.pipeline.narrated import NarratedWriter
from commentary_studio.models.pipeline.own_writer import OwnWriter
from commentary_studio.models.pipeline.see.cues import Cue
from commentary_studio.models.pipeline.see.framing import Framer
from commentary_studio.models.pipeline.see.record import Record
from commentary_studio.models.pipeline.trained import TrainedWriter


class Writer(Protocol):
    """It is given cues in time order, and remembers its own lines."""

    def line_for(self, cue: Cue, *, must_speak: bool = False) -> Utterance | None:
        """With `must_speak`, there is a line wherever there is a picture, even if it is doubtful or no news."""

    def overhear(self, line: Utterance, *, is_earlier: bool) -> None:
        """Tells it of a line that is already there. One that `is_earlier` is followed on from."""

    def forget(self) -> None: ...


def writer_for(
    models: ModelSet,
    reader: FrameSource,
    record: Record,
    features: Callable[[], Recall],
    on_step: Callable[[], None],
    dialogue: Sequence[Utterance] = (),
) -> Writer:
    """`features` is called only for a model that needs them."""
    if isinstance(models.model, OwnFunction):
        return OwnWriter(models.model, reader, on_step)
    gatherer = models.gatherer(Framer(reader), record, on_step)
    seed = models.settings.seed
    if isinstance(models.model, Backend):
        assert gatherer
        narrator = models.narrator(gatherer)
        wants_detail = narrator is not None and models.preset == "best" and not record.is_live
        commentator = Commentator(gatherer, models.preset, seed, models.style, wants_detail=wants_detail)
        return NarratedWriter(commentator, narrator, models.warn, dialogue) if narrator else commentator
    return TrainedWriter(models.model, features(), reader, gatherer, models.notes, models.preset, seed, on_step)
