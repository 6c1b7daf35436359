"""A model's output for scoring, on videos or on files of features."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.catalogue.downloads import model_folder
from commentary_studio.core.catalogue.models import ModelRow
from commentary_studio.core.domain.commentary import Span, Utterance
from commentary_studio.core.generation.jobs import Context, GenerateJob
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.jobs.lines import Collector
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.media.suffixes import FEATURES_SUFFIX
from commentary_studio.core.runs.models import downloads_for
from commentary_studio.models.backends.transformer import MultimodalTransformer
from commentary_studio.models.features.series import IMPORTED, Series, check_fits, read_series
from commentary_studio.models.pipeline.generation import generate_lines
from commentary_studio.models.pipeline.spans import event_spans
from commentary_studio.models.runtime.devices import choose_device
from commentary_studio.models.runtime.loading import model_cache
from commentary_studio.models.timing.learned import LearnedTiming, Output


class Predictor:
    def __init__(self, row: ModelRow, settings: GenerationSettings, feature_fps: float | None, report: Report) -> None:
        """A fault in the models or the device is met once here, not again for every video."""
        self._row = row
        self._settings = settings
        self._fps = feature_fps
        self._device = choose_device(settings.device)
        if row.kind == "utterance":
            for needed in downloads_for(row.name):
                model_folder(needed, report)
        self._model: Any = model_cache.get(row, self._device, report) if row.loader else None
        if self._model and row.kind == "utterance":
            self._model.prepare(settings.precision, report)

    def spans(self, path: Path, output: Output, report: Report) -> list[Span]:
        if isinstance(self._model, LearnedTiming):
            return self._model.find(self._series(path, report), output)
        with VideoReader(self._video(path)) as reader:
            return event_spans(reader, self._settings.talkativeness, self._device, report)

    def lines(self, path: Path, rows: Sequence[Utterance], context: Context, report: Report) -> dict[Span, Utterance]:
        """A row's text is only ever context for the rows that start after it."""
        spans = sorted({(row.start_ms, row.end_ms) for row in rows})
        references = tuple(sorted(rows, key=lambda row: row.start_ms)) if context == "reference" else ()
        if not isinstance(self._model, MultimodalTransformer):
            settings = replace(self._settings, utterance_model=self._row.name)
            job = GenerateJob(
                str(self._video(path)), settings, spans=tuple(spans), context=context, references=references
            )
            made = Collector(report)
            generate_lines(job, made)
            return {(line.start_ms, line.end_ms): line for line in made.lines}
        series = self._series(path, report)
        found: dict[Span, str] = {}
        for span in spans:
            previous = (
                list(found.values()) if context == "own" else [u.text for u in references if u.start_ms < span[0]]
            )
            if beams := self._model.write([self._model.input_for(series, span, previous)])[0]:
                found[span] = beams[0]
        return {span: Utterance(*span, text) for span, text in found.items()}

    def _series(self, path: Path, report: Report) -> Series:
        trained = self._model.facts["features"]
        series = read_series(
            path, self._fps or (trained["fps"] if trained["extractor"] == IMPORTED else 1), self._device, report
        )
        check_fits(series, trained, str(path))
        return series

    def _video(self, path: Path) -> Path:
        if path.suffix.lower() == FEATURES_SUFFIX:
            raise StudioError(f"{path}: {self._row.title} needs the video, and not its features")
        return path
