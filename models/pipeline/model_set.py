"""The models that one job works with."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from importlib import import_module
from pathlib import Path

import msgspec
import torch

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.wording import counted
from commentary_studio.core.catalogue.downloads import model_folder, revision_of
from commentary_studio.core.catalogue.models import AUTOMATIC, ModelRow
from commentary_studio.core.domain.commentary import Notes, Utterance
from commentary_studio.core.domain.languages import is_english, language_name
from commentary_studio.core.domain.origin import Origin
from commentary_studio.core.generation.playbooks import find_playbook
from commentary_studio.core.generation.settings import DEFAULT_STYLE, GenerationSettings
from commentary_studio.core.generation.styles import find_style, is_shipped
from commentary_studio.core.generation.writers import AUTOMATIC_WRITER, BUILT_IN, DIRECT, WRITERS
from commentary_studio.core.jobs.messages import Notice, Progress, Report
from commentary_studio.core.media.frames import FrameSource
from commentary_studio.core.runs.model_choice import cannot_write, check_can_compose, check_can_tell
from commentary_studio.core.runs.models import downloads_for, find_model, has_seen, observer_models
from commentary_studio.core.servers.address import parse_address
from commentary_studio.core.servers.known import title_of
from commentary_studio.models.backends import server
from commentary_studio.models.backends.base import Backend
from commentary_studio.models.backends.chat import ChatBackend
from commentary_studio.models.backends.own import OwnFunction
from commentary_studio.models.backends.writer import UtteranceModel
from commentary_studio.models.features.base import Recall
from commentary_studio.models.features.recognisers import Recognisers
from commentary_studio.models.observers.base import Context, no_features
from commentary_studio.models.observers.claims.names import usable_names
from commentary_studio.models.observers.loading import load_detectors, load_recognisers
from commentary_studio.models.observers.timeline import Timeline
from commentary_studio.models.observers.watcher import Detectors
from commentary_studio.models.pipeline.loop import Loop
from commentary_studio.models.requests import Writer
from commentary_studio.models.runtime.devices import choose_device
from commentary_studio.models.runtime.fitting import automatic_model
from commentary_studio.models.runtime.loading import model_cache
from commentary_studio.models.verifiers.claims import ClaimVerifier
from commentary_studio.models.verifiers.whole import WholeVerifier
from commentary_studio.models.writers.own import OwnWriter
from commentary_studio.models.writers.trained import TrainedWriter
from commentary_studio.models.writers.trial import writes_from_pictures, writes_language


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
        self.judge = self._find_judge()
        self._number_format = self.prepare()
        self._lost_before = self._lost_answers()
        self.writer = self._choose_writer()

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
            writer=self.writer,
            device=str(self.device),
            number_format=self._number_format,
            revisions=self._revisions,
            notes=self.notes,
            style_title=None if self.settings.style == DEFAULT_STYLE else self.style.title,
        )

    def prepare(self) -> str:
        """Called before each line too, since a short job may have come in between with another precision."""
        if self.judge and self.judge is not self.model:
            self.judge.prepare(self.settings.precision, self._report)
        return self.model.prepare(self.settings.precision, self._report)

    @cached_property
    def detectors(self) -> Detectors:
        return load_detectors(self.device, self._report)

    @cached_property
    def recognisers(self) -> Recognisers | None:
        """The lines from a back end of the user's own are its alone, unless a playbook is asked for."""
        is_wanted = self._composes and (self.settings.playbook or not self._row.own)
        return load_recognisers(self.device, self._report) if is_wanted else None

    @property
    def _composes(self) -> bool:
        return self.writer not in (None, DIRECT)

    def loop(
        self,
        frames: FrameSource,
        timeline: Timeline,
        on_step: Callable[[], None],
        features: Callable[[], Recall] = no_features,
        dialogue: Sequence[Utterance] = (),
        *,
        must_speak: bool = False,
        only_checks: bool = False,
    ) -> Loop:
        context = Context(
            model=self.model,
            judge=self.judge,
            composes=self._composes and not only_checks,
            recognisers=None if only_checks else self.recognisers,
            frames=frames,
            timeline=timeline,
            features=features,
            notes=self._notes_for_writing(),
            playbook=self.settings.playbook,
            must_speak=must_speak,
            preset=self.preset,
            seed=self.settings.seed,
            on_step=on_step,
        )
        is_capable = isinstance(self.model, ChatBackend) and self.writer != BUILT_IN
        verifier = WholeVerifier(context) if is_capable else ClaimVerifier(context) if self.judge else None
        return Loop(context, self.settings, self._writer_class(), verifier, dialogue)

    def _notes_for_writing(self) -> Notes:
        """A model that writes for itself follows no playbook, and is told what the video is of."""
        if self._composes or not self.settings.playbook:
            return self.notes
        title = find_playbook(self.settings.playbook)[1].title
        return replace(self.notes, topic=". ".join(filter(None, [self.notes.topic, title])))

    def warn(self, text: str) -> None:
        self._report(Notice(text))

    def warn_of_unclear_names(self) -> None:
        unclear = usable_names(self.notes.names)[1]
        if unclear and self.writer == BUILT_IN:
            example = f"“{unclear[0]}: woman in red”"
            self.warn(f"The names {', '.join(unclear)} were not used. Say who is who, as in {example}.")

    def warn_of_unused_names(self, lines: Sequence[Utterance]) -> None:
        for name in usable_names(self.notes.names)[0] if lines and self.writer else ():
            if not any(name.name in line.text for line in lines):
                self.warn(f"The name {name.name} is in no line: the model found nobody who plainly fits it.")

    def warn_of_lost_answers(self) -> bool:
        """Whether there were any. They are the server's doing, and must not be put down to the video."""
        lost = self._lost_answers() - self._lost_before
        for cause, count in lost.items():
            self.warn(f"{counted(count, 'answer')} from {self._row.title} {cause}, so lines may be missing or doubted.")
        return bool(lost)

    def _lost_answers(self) -> Counter[str]:
        return Counter(self.model.lost_answers if isinstance(self.model, server.ServerBackend) else ())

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

    def _find_judge(self) -> Backend | None:
        """An adapter's lines are checked by its base model: it would only agree with itself."""
        if isinstance(self.model, Backend):
            return self.model
        if not self._row.built_on:
            return None
        base = find_model(self._row.built_on, "utterance")
        judge: Backend = model_cache.get(base, self.device, self._report, slot="judge")
        return judge

    def _writer_class(self) -> Callable[[Context], Writer]:
        if self.writer is None:
            return OwnWriter if isinstance(self.model, OwnFunction) else TrainedWriter
        module, _, name = WRITERS[self.writer].loader.partition(":")
        found: Callable[[Context], Writer] = getattr(import_module(f"commentary_studio.models.writers.{module}"), name)
        return found

    def _choose_writer(self) -> str | None:
        """None for a trained model or a user's function, each of which is its own writer."""
        if not isinstance(self.model, Backend):
            return None
        title = self._row.title
        wanted = self.settings.writer
        if isinstance(self.model, ChatBackend):
            if wanted != BUILT_IN and self._may_write(self.model):
                return DIRECT if wanted == AUTOMATIC_WRITER else wanted
        elif wanted == DIRECT:
            raise cannot_write(title)
        check_can_compose(title, self.settings)
        if not is_shipped(self.settings.style):
            self.warn(f"{title} reads no brief. Of “{self.style.title}” it follows only `avoid` and `[built_in]`.")
        return BUILT_IN if wanted == AUTOMATIC_WRITER else wanted

    def _may_write(self, model: ChatBackend) -> bool:
        """A weak model is left to write only where rules cannot give what was asked for."""
        title = self._row.title
        language = self.settings.language
        if not is_english(language) and not writes_language(model, language, self._on_test):
            raise StudioError(
                f"{title} could not write {language_name(language)} when it was tested. Choose another model."
            )
        if self.settings.writer != AUTOMATIC_WRITER or writes_from_pictures(model, self._on_test):
            return True
        failure = f"{title} failed a short trial of writing from pictures"
        if is_english(language) and self.style.built_in:
            self.warn(f"{failure}, so it only observes and the studio writes. The writer “direct” overrules this.")
            return False
        self.warn(f"{failure}. It writes all the same, since the studio has no rules for this style or language.")
        return True

    def _on_test(self) -> None:
        self._report(Progress("load", f"Testing how well {self._row.title} writes"))
