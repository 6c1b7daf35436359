"""`predict`: a model's line for each row of a table."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from commentary_studio.app.cli import options
from commentary_studio.app.cli.console import ProgressBar, say, warn
from commentary_studio.core.catalogue import DEFAULT_UTTERANCE, downloads_for
from commentary_studio.core.errors import ParseError, StudioError, naming_file
from commentary_studio.core.files import check_writable, refuse_overwriting, write_atomically
from commentary_studio.core.formats.decoding import read_source
from commentary_studio.core.formats.sheet import Sheet, guard_formula, read_sheet, write_sheet
from commentary_studio.core.formats.table import video_file
from commentary_studio.core.jobs import Collector, Event, GenerateJob, GenerationSettings, Progress, Span


def predict(
    kind: Annotated[Literal["utterance"], typer.Argument(metavar="KIND", help="utterance")],
    table: Annotated[Path, typer.Argument(help="A CSV table with the columns video, start and end.")],
    output: options.Output,
    model: Annotated[str, typer.Option(help=options.MODEL_HELP)] = DEFAULT_UTTERANCE,
    preset: options.PresetOption = "auto",
    device: options.Device = "auto",
    seed: options.Seed = 0,
) -> None:
    """Write a table's rows again with a `prediction` column. A row's own text is never read."""
    settings = GenerationSettings(preset=preset, utterance_model=model, device=device, seed=seed)
    sheet, wanted = _read_table(table)
    refuse_overwriting(output, *wanted)
    check_writable(output)
    predictions: dict[int, str] = {}
    with ProgressBar() as bar:
        _prepare(settings, bar)
        for number, (path, rows) in enumerate(wanted.items()):
            bar(Progress("write", f"Video {number + 1} of {len(wanted)}", number, len(wanted)))
            lines = _lines(path, settings, set(rows.values()), bar)
            predictions |= {line: lines[span] for line, span in rows.items() if span in lines}
    write_atomically(output, _with_predictions(sheet, predictions).encode())
    say(f"Wrote {len(predictions)} predictions for {len(sheet.rows)} rows to {output}")
    if len(predictions) < len(sheet.rows):
        raise typer.Exit(1 if predictions else 2)


def _read_table(table: Path) -> tuple[Sheet, dict[Path, dict[int, Span]]]:
    """The sheet, and each video's spans by the line that they stand on."""
    wanted: dict[Path, dict[int, Span]] = defaultdict(dict)
    with naming_file(table):
        source = read_source(table)
        sheet = read_sheet(source.text, ("video", "start"))
        for row in sheet.rows:
            wanted[video_file(table, sheet.video(row))][row.line] = sheet.whole_span(row)
        if not wanted:
            raise ParseError("has no rows")
    for warning in source.warnings:
        warn(warning)
    return sheet, wanted


def _prepare(settings: GenerationSettings, bar: ProgressBar) -> None:
    """A fault in the models or the device is met once here, not again for every video."""
    from commentary_studio.models.devices import choose_device
    from commentary_studio.models.loading import SHELF

    for row in downloads_for(settings.utterance_model):
        SHELF.get(row, choose_device(settings.device), bar)


def _lines(path: Path, settings: GenerationSettings, spans: set[Span], bar: ProgressBar) -> dict[Span, str]:
    from commentary_studio.models.generation import generate_lines

    def without_progress(event: Event) -> None:
        if not isinstance(event, Progress):
            bar(event)

    made = Collector(without_progress)
    try:
        generate_lines(GenerateJob(str(path), settings, spans=tuple(spans)), made)
    except StudioError as error:
        say(f"error: {error}")
    return {(line.start_ms, line.end_ms): line.text for line in made.lines}


def _with_predictions(sheet: Sheet, predictions: dict[int, str]) -> str:
    kept = [index for index, name in enumerate(sheet.header) if name.strip().lower() != "prediction"]
    rows = [[*(row.cells[index] for index in kept), guard_formula(predictions.get(row.line, ""))] for row in sheet.rows]
    return write_sheet([[*(sheet.header[index] for index in kept), "prediction"], *rows])
