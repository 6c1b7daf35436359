"""The models that one job works with."""

from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property
from pathlib import Path

import msgspec
import torch

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.catalogue.downloads import model_folder, revision_of
from commentary_studio.core.catalogue.models import AUTOMATIC, ModelRow
from commentary_studio.core.domain.commentary import Notes
from commentary_studio.core.domain.languages import is_english, language_name
from commentary_studio.core.domain.origin import Origin
from commentary_studio.core.generation.settings import DEFAULT_STYLE, GenerationSettings
from commentary_studio.core.generation.styles import find_style, is_shipped
from commentary_studio.core.jobs.messages import Notice, Progress, Report
from commentary_studio.core.runs.model_choice import check_can_compose, check_can_tell
from commentary_studio.core.runs.models import downloads_for, find_model, has_seen, observer_models
from commentary_studio.core.servers.address import parse_address
from commentary_studio.core.servers.known import title_of
from commentary_studio.models.backends import server
from commentary_studio.models.backends.base import Backend
from commentary_studio.models.backends.chat import ChatBackend
from commentary_studio.models.backends.own import OwnFunction
from commentary_studio.models.backends.writer import UtteranceModel
from commentary_studio.models.observers.loading import load_observers
from commentary_studio.models.observers.watcher import Observers
from commentary_studio.models.pipeline.check.gathering import Gatherer
from commentary_studio.models.pipeline.check.names import usable_names
from commentary_studio.models.pipeline.see.framing import Framer
from commentary_studio.models.pipeline.see.record import Record
from commentary_studio.models.pipeline.tell.aptitude import spots_inventions, writes_language
from commentary_studio.models.pipeline.tell.narrator import Narrator
from commentary_studio.models.runtime.devices import choose_device
from commentary_studio.models.runtime.fitting import automatic_model
from commentary_studio.models.runtime.loading import model_cache


def local_model(settings: GenerationSettings, device: torch.device, report: Report) -> ModelRow:
    if settings.utterance_model == AUTOMATIC:
        return automatic_model(device, settings.preset, report, settings.precision)
    return find_model(settings.utterance_model, "utterance")


class ModelSet:
    model: Backend | UtteranceModel | OwnFunction

    def __init__(self, settings: GenerationSettings, notes: Notes, report: Report) -> None:
        self.settings = settings
        self.notes = notes
        self.style = find_style(settings.style)
        self._report = report
        self.device = choose_device(settings.device)
        if settings.server:
            self._connect()
        else:
            self._load()
        self.backend = self._judge()
        self._number_format = self.prepare()

    @cached_property
    def preset(self) -> str:
        if self.settings.preset != "auto":
            return self.settings.preset
        if isinstance(self.model, server.ServerBackend):
            return "fast" if self.model.abilities.is_slow_to_see else "best"
        return "fast" if self.device.type == "cpu" else "best"

    def origin(self, video: Path) -> Origin:
        return msgspec.structs.replace(
            Origin(**{name: value for name, value in asdict(self.settings).items() if name != "withholds_key"}),
            utterance_model=self._row.name,
            utterance_model_title=self._row.title,
            title=self._row.title if isinstance(self.model, OwnFunction) else None,  # No preset bears on a function.
            trained_on_this_video=has_seen(self._row, video),
            preset=self.preset,
            device=str(self.device),
            number_format=self._number_format,
            revisions=self._revisions,
            notes=self.notes,
            style_title=None if self.settings.style == DEFAULT_STYLE else self.style.title,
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

    def narrator(self, gatherer: Gatherer) -> Narrator | None:
        """None if the facts are to be put into words by rule."""
        if not (self._tells_itself and isinstance(self.model, ChatBackend)):
            return None
        return Narrator(
            backend=self.model,
            gatherer=gatherer,
            style=self.style,
            language=self.settings.language,
            seed=self.settings.seed,
        )

    def warn(self, text: str) -> None:
        self._report(Notice(text))

    def warn_of_unclear_names(self) -> None:
        unclear = usable_names(self.notes.names)[1]
        if unclear and self.backend is self.model:
            example = f"“{unclear[0]}: woman in red”"
            self.warn(f"The names {', '.join(unclear)} were not used. Say who is who, as in {example}.")

    def _connect(self) -> None:
        settings = self.settings
        backend = server.connect(
            parse_address(settings.server), settings.utterance_model, self._report, withholds_key=settings.withholds_key
        )
        self.model = backend
        self._row = ModelRow(name=backend.model, kind="utterance", title=title_of(backend.model))
        self._fetch(observer_models())

    def _load(self) -> None:
        self._row = local_model(self.settings, self.device, self._report)
        check_can_tell(self._row, self.settings)  # Before gigabytes are downloaded for nothing.
        self._fetch(downloads_for(self._row.name))
        self.model = model_cache.get(self._row, self.device, self._report)

    def _fetch(self, rows: list[ModelRow]) -> None:
        self._revisions = {row.name: row.revision or revision_of(model_folder(row, self._report)) for row in rows}

    def _judge(self) -> Backend | None:
        """An adapter's lines are checked by its base model: it would only agree with itself."""
        if isinstance(self.model, Backend):
            return self.model
        if not self._row.built_on:
            return None
        base = find_model(self._row.built_on, "utterance")
        judge: Backend = model_cache.get(base, self.device, self._report, slot="judge")
        return judge

    @cached_property
    def _tells_itself(self) -> bool:
        """A weak model is left to write only where rules cannot give what was asked for."""
        title = self._row.title
        language = self.settings.language
        if isinstance(self.model, ChatBackend):
            if not is_english(language) and not writes_language(self.model, language, self._on_test):
                raise StudioError(
                    f"{title} could not write {language_name(language)} when it was tested. Choose another model."
                )
            if spots_inventions(self.model, self._on_test):
                return True
            if not (is_english(language) and self.style.built_in):
                self.warn(f"{title} cannot tell an invented detail in a line, so it is kept close to the plain facts.")
                return True
        check_can_compose(title, self.settings)
        if not is_shipped(self.settings.style):
            self.warn(f"{title} reads no brief. Of “{self.style.title}” it follows only `avoid` and `[built_in]`.")
        return False

    def _on_test(self) -> None:
        self._report(Progress("load", f"Testing how well {self._row.title} writes"))
