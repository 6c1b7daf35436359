"""`predict`: a model's line for each row of a table, or its spans for each video."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple, TypeVar

import typer

from commentary_studio.app.cli import options
from commentary_studio.app.cli.console import ProgressBar, exit_for_failures, say, warn
from commentary_studio.app.cli.prediction_tables import (
    PREDICTIONS,
    SPAN_COLUMNS,
    RowGroup,
    read_groups,
    with_predictions,
)
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import relative_to_file
from commentary_studio.core.base.guard import (
    Guard,
)
from commentary_studio.core.base.timecodes import as_seconds
from commentary_studio.core.base.wording import counted
from commentary_studio.core.catalogue.models import DEFAULT_SOCCER, DEFAULT_TIMING, DEFAULT_UTTERANCE, ModelRow
from commentary_studio.core.domain.commentary import Span, Utterance
from commentary_studio.core.domain.doubts import confidence_of, is_doubtful
from commentary_studio.core.domain.evidence import DOUBTFUL_BELOW
from commentary_studio.core.domain.evidence_wording import doubt_summary
from commentary_studio.core.formats.sheet import Sheet, write_sheet
from commentary_studio.core.generation.jobs import Context
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.jobs.messages import Event, Progress, Report
from commentary_studio.core.media.suffixes import SOUND_SUFFIXES, VIDEO_SUFFIXES
from commentary_studio.core.runs.models import find_model, has_seen
from commentary_studio.core.runs.run import Run
from commentary_studio.core.runs.soccer_data import TableHalf, game_fingerprint, read_soccer_table
from commentary_studio.core.sports.placeholders import as_soccernet

if TYPE_CHECKING:
    from commentary_studio.models.pipeline.prediction import Predictor

_SpanKind = Literal["resolved", "pointer", "proposals"]
_Found = TypeVar("_Found")


def predict(
    kind: Annotated[
        Literal["utterance", "timing", "soccer"], typer.Argument(metavar="KIND", help="utterance, timing or soccer.")
    ],
    table: Annotated[Path, typer.Argument(help="A CSV table of video, start and end; or of soccer actions.")],
    output: options.Output,
    model: Annotated[str | None, typer.Option(help=options.MODEL_HELP)] = None,
    preset: options.PresetOption = "auto",
    context: Annotated[
        Context, typer.Option(help="Which earlier lines the model sees: its own, the table's, or none.")
    ] = "own",
    spans: Annotated[
        _SpanKind,
        typer.Option(
            help="Which spans a trained timing model gives: resolved ones never overlap, the pointer's may, and "
            "proposals are the likeliest."
        ),
    ] = "resolved",
    feature_fps: options.FeatureFps = None,
    soccernet: options.SoccerNet = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
    precision: options.PrecisionOption = "auto",
    encoding: options.Encoding = "",
    column: options.Columns = None,
    unit: options.TimeUnit = None,
    fps: options.Fps = None,
    start_timecode: options.StartTimecode = None,
) -> None:
    """Write a table's rows again with a `prediction` column, or its videos' spans. A row's own text is never read.

    Lines that were checked against the picture also get a `confidence` column.
    """
    reading = options.for_reading(encoding, column, unit, fps, start_timecode)
    if output.suffix.lower() in (*VIDEO_SUFFIXES, *SOUND_SUFFIXES):
        raise StudioError(f"{output}: is a video's or a sound's name, and predictions are a table; use .csv")
    guard = Guard().reading(table, soccernet, model)
    guard.check(output, PREDICTIONS)
    if kind == "soccer":
        _predict_soccer(
            table, output, model or DEFAULT_SOCCER, guard, encoding, soccernet=soccernet, device=device, seed=seed
        )
        return
    default_model = DEFAULT_TIMING if kind == "timing" else DEFAULT_UTTERANCE
    model_row = find_model(model or default_model, kind)
    sheet, groups = read_groups(table, reading, by_track=kind != "timing", with_text=context == "reference")
    guard = guard.reading(*(group.video_path for group in groups))
    guard.check(output, PREDICTIONS)
    _warn_of_seen_videos(model_row, groups)
    from commentary_studio.models.pipeline.prediction import Predictor

    settings = GenerationSettings(preset=preset, device=device, seed=seed, precision=precision)
    with ProgressBar() as bar:
        predictor = Predictor(model_row, settings, feature_fps, bar)
        if kind == "timing":
            outcome = _predict_spans(predictor, groups, spans, output, bar)
        else:
            outcome = _predict_lines(predictor, groups, context, sheet, bar)
    guard.write(output, PREDICTIONS, write_sheet(outcome.rows).encode())
    say(f"Wrote predictions for {outcome.done} of {counted(outcome.total, outcome.unit)} to {output}")
    exit_for_failures(outcome.total - outcome.done, outcome.total)


class _Outcome(NamedTuple):
    rows: list[list[str]]
    done: int
    total: int
    unit: str  # What `done` and `total` count.


def _warn_of_seen_videos(model_row: ModelRow, groups: list[RowGroup]) -> None:
    paths = {group.video_path for group in groups}
    seen = sum(has_seen(model_row, path) for path in paths)
    if seen:
        warn(f"{model_row.title} was trained on {counted(seen, 'video')} of this table, which flatters its scores.")


def _predict_spans(
    predictor: "Predictor", groups: list[RowGroup], span_kind: _SpanKind, output: Path, bar: ProgressBar
) -> _Outcome:
    def spans_of(group: RowGroup, report: Report) -> list[Span]:
        return predictor.spans(group.video_path, span_kind, report)

    found = _for_each_group(groups, spans_of, bar)
    rows = [SPAN_COLUMNS]
    for group, spans in found:
        video = relative_to_file(group.video_path, output)
        rows += [[video, as_seconds(start_ms), as_seconds(end_ms)] for start_ms, end_ms in spans]
    return _Outcome(rows, done=len(found), total=len(groups), unit="video")


def _predict_lines(
    predictor: "Predictor", groups: list[RowGroup], context: Context, sheet: Sheet, bar: ProgressBar
) -> _Outcome:
    def lines_of(group: RowGroup, report: Report) -> dict[Span, Utterance]:
        return predictor.lines(group.video_path, list(group.lines.values()), context, report)

    predicted: dict[int, Utterance] = {}
    for group, by_span in _for_each_group(groups, lines_of, bar):
        for number, asked in group.lines.items():
            if line := by_span.get((asked.start_ms, asked.end_ms)):
                predicted[number] = line
    texts = {number: line.text for number, line in predicted.items()}
    confidences = _confidences(predicted)
    if confidences and any(is_doubtful(line, DOUBTFUL_BELOW) for line in predicted.values()):
        say(doubt_summary(list(predicted.values()), DOUBTFUL_BELOW))
    rows = with_predictions(sheet, texts, confidences)
    return _Outcome(rows, done=len(predicted), total=len(sheet.rows), unit="row")


def _confidences(lines: dict[int, Utterance]) -> dict[int, float]:
    found = {number: confidence_of(line) for number, line in lines.items()}
    return {number: confidence for number, confidence in found.items() if confidence is not None}


def _for_each_group(
    groups: list[RowGroup], work: Callable[[RowGroup, Report], _Found], bar: ProgressBar
) -> list[tuple[RowGroup, _Found]]:
    """A group whose video is bad is reported and left out. The bar counts videos, not the steps within one."""

    def without_progress(event: Event) -> None:
        if not isinstance(event, Progress):
            bar(event)

    found = []
    for index, group in enumerate(groups):
        bar(Progress("write", f"Video {index + 1} of {len(groups)}", index, len(groups)))
        try:
            found.append((group, work(group, without_progress)))
        except StudioError as error:
            say(f"error: {error}")
    return found


def _predict_soccer(
    table: Path,
    output: Path,
    model: str,
    guard: Guard,
    encoding: str,
    *,
    soccernet: Path | None,
    device: str,
    seed: int,
) -> None:
    model_row = find_model(model, "soccer")
    sheet, halves = read_soccer_table(table, soccernet, warn, encoding)
    _warn_of_seen_halves(model_row, halves)
    captions = _soccer_captions(model_row, halves, device, seed)
    guard.write(output, PREDICTIONS, write_sheet(with_predictions(sheet, captions)).encode())
    say(f"Wrote predictions to {output}")


def _warn_of_seen_halves(model_row: ModelRow, halves: list[TableHalf]) -> None:
    trained_on = Run(Path(model_row.source or "")).card().trained_on
    seen = sum(game_fingerprint(each.half.match) in trained_on for each in halves)
    if seen:
        share = f"{seen} of this table's {len(halves)} halves"
        warn(f"{model_row.title} was trained on {share}, which flatters its scores.")


def _soccer_captions(model_row: ModelRow, halves: list[TableHalf], device: str, seed: int) -> dict[int, str]:
    """The captions are by line number. They keep the model's own wording and details, since the paper scores those."""
    from commentary_studio.models.runtime.devices import choose_device
    from commentary_studio.models.runtime.loading import model_cache

    captions = {}
    with ProgressBar() as bar:
        model = model_cache.get(model_row, choose_device(device), bar)
        for index, each in enumerate(halves):
            bar(Progress("write", f"Half {index + 1} of {len(halves)}", index, len(halves)))
            made = model.captions([(each.half, action) for action in each.rows.values()], seed)
            for (number, action), templates in zip(each.rows.items(), made, strict=True):
                captions[number] = as_soccernet(templates[0], each.half.score_after(action))
    return captions
