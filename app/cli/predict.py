"""`predict`: a model's line for each row of a table, or its spans for each video."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import typer

from commentary_studio.app.cli import options
from commentary_studio.app.cli.console import ProgressBar, say, warn
from commentary_studio.core.base.errors import ParseError, StudioError, naming_file
from commentary_studio.core.base.files import check_writable, refuse_overwriting, relative_to_file, write_atomically
from commentary_studio.core.base.timecodes import as_seconds
from commentary_studio.core.base.wording import counted
from commentary_studio.core.catalogue.models import DEFAULT_SOCCER, DEFAULT_TIMING, DEFAULT_UTTERANCE
from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.doubts import confidence_of, is_doubtful
from commentary_studio.core.domain.evidence_wording import doubt_summary
from commentary_studio.core.formats.decoding import read_source
from commentary_studio.core.formats.sheet import Sheet, guard_formula, read_sheet, write_sheet
from commentary_studio.core.formats.table import video_file
from commentary_studio.core.generation.jobs import Context
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.jobs.messages import Event, Progress, Report
from commentary_studio.core.runs.models import find_model, has_seen
from commentary_studio.core.runs.run import Run
from commentary_studio.core.runs.soccer_data import game_fingerprint, read_soccer_table
from commentary_studio.core.soccer.placeholders import as_soccernet

_CONFIDENCE = "confidence"
_Found = TypeVar("_Found")


def predict(
    kind: Annotated[
        Literal["utterance", "timing", "soccer"], typer.Argument(metavar="KIND", help="utterance, timing or soccer.")
    ],
    table: Annotated[Path, typer.Argument(help="A CSV table of video, start and end; or of soccer actions.")],
    output: options.Output,
    model: Annotated[str | None, typer.Option(help="A catalogue name, a run, a folder or a Hugging Face id.")] = None,
    preset: options.PresetOption = "auto",
    context: Annotated[Context, typer.Option(help="The lines before: the model's own, the table's, or none.")] = "own",
    spans: Annotated[
        Literal["resolved", "pointer", "proposals"],
        typer.Option(
            help="Of a trained timing model: with overlaps resolved, as the pointer chose, or the top proposals."
        ),
    ] = "resolved",
    feature_fps: options.FeatureFps = None,
    soccernet: options.SoccerNet = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
    precision: options.PrecisionOption = "auto",
) -> None:
    """Write a table's rows again with a `prediction` column, or its videos' spans. A row's own text is never read."""
    if kind == "soccer":
        check_writable(output)
        write_atomically(
            output, write_sheet(_soccer_rows(table, soccernet, model or DEFAULT_SOCCER, device, seed)).encode()
        )
        say(f"Wrote predictions to {output}")
        return
    row = find_model(model or (DEFAULT_TIMING if kind == "timing" else DEFAULT_UTTERANCE), kind)
    sheet, groups = _read_table(table, kind, context)
    refuse_overwriting(output, *(group.path for group in groups))
    check_writable(output)
    if seen := sum(has_seen(row, path) for path in {group.path for group in groups}):
        warn(f"{row.title} was trained on {counted(seen, 'video')} of this table, which flatters its scores.")
    from commentary_studio.models.pipeline.prediction import Predictor

    with ProgressBar() as bar:
        predictor = Predictor(
            row, GenerationSettings(preset=preset, device=device, seed=seed, precision=precision), feature_fps, bar
        )
        if kind == "timing":
            found = _for_each(groups, lambda group, report: predictor.spans(group.path, spans, report), bar)
            cells = [
                [relative_to_file(group.path, output), *map(as_seconds, span)] for group, own in found for span in own
            ]
            rows, done, wanted = [["video", "start", "end"], *cells], len(found), len(groups)
        else:
            made = _for_each(
                groups,
                lambda group, report: predictor.lines(group.path, list(group.lines.values()), context, report),
                bar,
            )
            lines = {
                n: own[key]
                for group, own in made
                for n, line in group.lines.items()
                if (key := (line.start_ms, line.end_ms)) in own
            }
            rows = _with_confidences(
                _with_predictions(sheet, {n: line.text for n, line in lines.items()}), sheet, lines
            )
            done, wanted = len(lines), len(sheet.rows)
    write_atomically(output, write_sheet(rows).encode())
    say(f"Wrote predictions for {done} of {counted(wanted, 'video' if kind == 'timing' else 'row')} to {output}")
    if done < wanted:
        raise typer.Exit(1 if done else 2)


@dataclass(frozen=True)
class _Group:
    """One annotator's rows for one video, by the line that each stands on."""

    path: Path
    lines: dict[int, Utterance]


def _read_table(table: Path, kind: str, context: Context) -> tuple[Sheet, list[_Group]]:
    groups: dict[tuple[Path, Hashable], dict[int, Utterance]] = defaultdict(dict)
    with naming_file(table):
        source = read_source(table)
        sheet = read_sheet(source.text, ("video", "start", *["text"] * (context == "reference")))
        for row in sheet.rows:
            who = () if kind == "timing" else tuple(sheet.cell(row, name) for name in ("track", "annotator", "round"))
            text = sheet.cell(row, "text") if context == "reference" else ""
            groups[video_file(table, sheet.video(row)), who][row.line] = Utterance(*sheet.whole_span(row), text)
        if not groups:
            raise ParseError("has no rows")
    for warning in source.warnings:
        warn(warning)
    return sheet, [_Group(path, lines) for (path, _), lines in groups.items()]


def _for_each(
    groups: list[_Group], work: Callable[[_Group, Report], _Found], bar: ProgressBar
) -> list[tuple[_Group, _Found]]:
    def without_progress(event: Event) -> None:
        if not isinstance(event, Progress):
            bar(event)

    found = []
    for number, group in enumerate(groups):
        bar(Progress("write", f"Video {number + 1} of {len(groups)}", number, len(groups)))
        try:
            found.append((group, work(group, without_progress)))
        except StudioError as error:
            say(f"error: {error}")
    return found


def _soccer_rows(table: Path, root: Path | None, name: str, device: str, seed: int) -> list[list[str]]:
    """The model's own wording, details and all, which is what the paper scores."""
    row, (sheet, halves), texts = find_model(name, "soccer"), read_soccer_table(table, root, warn), {}
    known = Run(Path(row.source or "")).card().trained_on
    if seen := sum(game_fingerprint(each.half.match) in known for each in halves):
        warn(f"{row.title} was trained on {seen} of this table's {len(halves)} halves, which flatters its scores.")
    from commentary_studio.models.runtime.devices import choose_device
    from commentary_studio.models.runtime.loading import SHELF

    with ProgressBar() as bar:
        model = SHELF.get(row, choose_device(device), bar)
        for number, each in enumerate(halves):
            bar(Progress("write", f"Half {number + 1} of {len(halves)}", number, len(halves)))
            made = model.captions([(each.half, action) for action in each.rows.values()], seed)
            for (line, action), templates in zip(each.rows.items(), made, strict=True):
                texts[line] = as_soccernet(templates[0], each.half.score_after(action))
    return _with_predictions(sheet, texts)


def _with_confidences(rows: list[list[str]], sheet: Sheet, lines: dict[int, Utterance]) -> list[list[str]]:
    """The column goes before `prediction`, which stays the last."""
    confidences = {n: own for n, line in lines.items() if (own := confidence_of(line)) is not None}
    if not confidences:
        return rows
    if any(map(is_doubtful, lines.values())):
        say(doubt_summary(list(lines.values())))
    cells = [f"{confidences[row.line]:.3f}" if row.line in confidences else "" for row in sheet.rows]
    kept = [index for index, name in enumerate(rows[0][:-1]) if name.strip().lower() != _CONFIDENCE]
    return [
        [*(row[index] for index in kept), cell, row[-1]] for row, cell in zip(rows, [_CONFIDENCE, *cells], strict=True)
    ]


def _with_predictions(sheet: Sheet, predictions: dict[int, str]) -> list[list[str]]:
    kept = [index for index, name in enumerate(sheet.header) if name.strip().lower() != "prediction"]
    rows = [[*(row.cells[index] for index in kept), guard_formula(predictions.get(row.line, ""))] for row in sheet.rows]
    return [[*(sheet.header[index] for index in kept), "prediction"], *rows]
