"""The models that one job works with."""

from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property
from pathlib import Path

import msgspec

from commentary_studio.core.catalogue.downloads import model_folder, revision_of
from commentary_studio.core.domain.commentary import Notes
from commentary_studio.core.domain.origin import Origin
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.jobs.messages import Notice, Report
from commentary_studio.core.runs.models import downloads_for, find_model, has_seen
from commentary_studio.models.backends.base import Backend
from commentary_studio.models.backends.writer import UtteranceModel
from commentary_studio.models.observers.loading import load_observers
from commentary_studio.models.observers.watcher import Observers
from commentary_studio.models.pipeline.check.gathering import Gatherer
from commentary_studio.models.pipeline.check.names import usable_names
from commentary_studio.models.pipeline.see.framing import Framer
from commentary_studio.models.pipeline.see.record import Record
from commentary_studio.models.runtime.devices import choose_device
from commentary_studio.models.runtime.loading import model_cache


class ModelSet:
    def __init__(self, settings: GenerationSettings, notes: Notes, report: Report) -> None:
        self.settings = settings
        self.notes = notes
        self._report = report
        self.device = choose_device(settings.device)
        usual_preset = "fast" if self.device.type == "cpu" else "best"
        self.preset = usual_preset if settings.preset == "auto" else settings.preset
        rows = downloads_for(settings.utterance_model)
        self._row = rows[0]
        self._revisions = {row.name: row.revision or revision_of(model_folder(row, report)) for row in rows}
        self.model: Backend | UtteranceModel = model_cache.get(self._row, self.device, report)
        self.backend = self._judge()
        self._number_format = self.prepare()

    def origin(self, video: Path) -> Origin:
        return msgspec.structs.replace(
            Origin(**asdict(self.settings)),
            utterance_model=self._row.name,
            utterance_model_title=self._row.title,
            trained_on_this_video=has_seen(self._row, video),
            preset=self.preset,
            device=str(self.device),
            number_format=self._number_format,
            revisions=self._revisions,
            notes=self.notes,
        )

    def prepare(self) -> str:
        """Called before each line too, since a short job may have come in between with another precision."""
        if self.backend and self.backend is not self.model:
            self.backend.prepare(self.settings.precision, self._report)
        return self.model.prepare(self.settings.precision, self._report)

    @cached_property
    def observers(self) -> Observers:
        return load_observers(self.device, self._report)

    def gatherer(self, framer: Framer, record: Record, on_step: Callable[[], None]) -> Gatherer | None:
        """None for a model that takes no pictures, and so cannot check its lines."""
        names = usable_names(self.notes.names)[0]
        return Gatherer(self.backend, framer, record, self.notes, names, on_step) if self.backend else None

    def warn_of_unclear_names(self) -> None:
        unclear = usable_names(self.notes.names)[1]
        if unclear and self.backend is self.model:
            example = f"“{unclear[0]}: woman in red”"
            self._report(Notice(f"The names {', '.join(unclear)} were not used. Say who is who, as in {example}."))

    def _judge(self) -> Backend | None:
        """An adapter's lines are checked by its base model: it would only agree with itself."""
        if isinstance(self.model, Backend):
            return self.model
        if not self._row.built_on:
            return None
        base = find_model(self._row.built_on, "utterance")
        judge: Backend = model_cache.get(base, self.device, self._report, slot="judge")
        return judge
