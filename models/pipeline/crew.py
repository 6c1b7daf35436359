"""The models that one piece of commentary is made with, offline or live."""

from dataclasses import asdict, replace
from typing import Any

from commentary_studio.core.catalogue import DEFAULT_FEATURES, downloads_for, find_model, has_seen
from commentary_studio.core.commentary import Notes, Utterance
from commentary_studio.core.downloads import model_folder, revision_of
from commentary_studio.core.jobs import GenerationSettings, Notice, Report
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.models.backends.base import DRAFTS, Request, UtteranceModel
from commentary_studio.models.features.base import Extractor, Recall
from commentary_studio.models.features.series import Series
from commentary_studio.models.pipeline.moments import Moment
from commentary_studio.models.pipeline.narrator import Narrator
from commentary_studio.models.pipeline.verbatim import Verbatim
from commentary_studio.models.runtime.devices import choose_device
from commentary_studio.models.runtime.loading import SHELF

FEATURES_BEFORE_MS = 60_000
_MOST_PREVIOUS = 8
_BLANK_CONTRAST = 2.0  # Of 255. Shown a blank frame, the model makes a scene up.


class Crew:
    def __init__(self, settings: GenerationSettings, notes: Notes, fetcher: VideoReader, report: Report) -> None:
        self._settings, self._notes, self._fetcher, self._report = settings, notes, fetcher, report
        device = self.device = choose_device(settings.device)
        self.preset = settings.preset if settings.preset != "auto" else "fast" if device.type == "cpu" else "best"
        rows = downloads_for(settings.utterance_model)
        revisions = {row.name: row.revision or revision_of(model_folder(row, report)) for row in rows}
        self.model: UtteranceModel = SHELF.get(rows[0], device, report)
        self.extractor: Extractor = SHELF.get(find_model(DEFAULT_FEATURES, "features"), device, report)
        self.origin: dict[str, Any] = asdict(settings) | {
            "utterance_model": rows[0].name,
            "utterance_model_title": rows[0].title,
            "trained_on_this_video": has_seen(rows[0], fetcher.path),
            "preset": self.preset,
            "device": str(device),
            "number_format": self.ready(),
            "revisions": revisions,
            "notes": {"topic": notes.topic, "names": list(notes.names), "avoid": list(notes.avoid)},
        }

    def ready(self) -> str:
        """Called before each batch too, since a short job may have come in between with another precision."""
        return self.model.prepare(self._settings.precision, self._report)

    def narrator(self, said: tuple[Utterance, ...], *, must_speak: bool) -> Narrator | Verbatim:
        return (Verbatim if self.model.takes_context else Narrator)(self._notes, said, must_speak=must_speak)

    def warn_of_unclear_names(self) -> None:
        narrator = self.narrator((), must_speak=False)
        if isinstance(narrator, Narrator) and (unclear := narrator.unclear_names):
            example = f"“{unclear[0]}: woman in red”"
            self._report(Notice(f"The names {', '.join(unclear)} were not used. Say who is who, as in {example}."))

    def request(self, moment: Moment, features: Recall, said: list[Utterance]) -> Request | None:
        """None where there is nothing to see."""
        (start_ms, end_ms), info = moment.span, self._fetcher.info
        seed = (self._settings.seed * 1_000_003 + start_ms * 101) % 2**32
        request = Request([], self._notes, seed, DRAFTS[self.preset], moment.span, said_before(said, start_ms))
        if self.model.picture_size is None:
            found = features.between(max(0, start_ms - FEATURES_BEFORE_MS), end_ms)
            return replace(request, series=Series.of(found)) if found else None
        fetched = (self._fetcher.picture_at(time_ms, self.model.picture_size) for time_ms in moment.frames_ms)
        pictures = [
            picture for picture in fetched if picture is not None and picture.std((0, 1)).max() > _BLANK_CONTRAST
        ]
        return replace(request, pictures=pictures, aspect=info.width / info.height) if pictures else None


def said_before(said: list[Utterance], start_ms: int) -> tuple[str, ...]:
    earlier = sorted((line for line in said if line.start_ms < start_ms), key=lambda line: line.start_ms)
    return tuple(line.text for line in earlier[-_MOST_PREVIOUS:])
