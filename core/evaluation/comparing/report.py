"""A comparison as CSV, or as one HTML page that needs no other file."""

import base64
import io
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from html import escape
from pathlib import Path

from PIL import Image

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import write_atomically
from commentary_studio.core.base.timecodes import as_seconds, short_clock
from commentary_studio.core.evaluation.comparing.comparison import Comparison, Matrix
from commentary_studio.core.evaluation.comparing.rows import Row, marked
from commentary_studio.core.evaluation.metrics import presenting
from commentary_studio.core.formats.sheet import guard_formula, write_sheet
from commentary_studio.core.jobs.messages import Progress, Report
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.media.videos import existing_file
from commentary_studio.resources import FOLDER

SUFFIXES = (".html", ".csv")
_THUMBNAIL_HEIGHT, _MOST_THUMBNAILS = 90, 1000


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise StudioError(f"{path}: a report is written as .html or .csv")


def write_report(comparison: Comparison, votes: Sequence[str], path: Path, report: Report) -> None:
    """As CSV, the rows go in `path` and the scores beside it."""
    check_suffix(path)
    if path.suffix.lower() == ".html":
        write_atomically(path, _page(comparison, votes, report).encode())
        return
    for file, rows in (
        (path, _row_cells(comparison)),
        (path.with_stem(f"{path.stem} scores"), _score_cells(comparison, votes)),
    ):
        cells = [[guard_formula(cell) if isinstance(cell, str) else _number(cell) for cell in row] for row in rows]
        write_atomically(file, write_sheet(cells).encode("utf-8-sig"))


def _number(value: object) -> str:
    return "" if value is None else f"{value:.6g}"


def _row_cells(comparison: Comparison) -> Iterable[Sequence[object]]:
    names = comparison.names
    yield ["video", "start", "end", "reference", *names, *(f"{comparison.row_score}: {name}" for name in names)]
    for row in comparison.rows:
        times = map(as_seconds, row.span) if row.span else ("", "")
        yield [row.video.name if row.video else "", *times, row.reference, *row.texts, *row.scores]


def _score_cells(comparison: Comparison, votes: Sequence[str]) -> Iterable[Sequence[object]]:
    yield ["system", "part", "score", "value", "difference from first", "low", "high", "note"]
    for result in comparison.evaluation.results:
        name = result.system.name
        for score in result.scores.values():
            difference = result.differences.get(score.name)
            change = (difference.value, *(difference.interval or (None, None))) if difference else (None,) * 3
            yield [name, "", score.title, score.value, *change, score.why or (difference.why if difference else "")]
        parts = [(action, score) for action, scores in result.by_action.items() for score in scores.values()]
        for part, score in (*result.by_annotator.items(), *parts):
            yield [name, part, score.title, score.value, None, None, None, score.why]
    for note in (
        *comparison.warnings,
        *votes,
        presenting.SCALE,
        presenting.settings_text(comparison.evaluation.settings),
    ):
        yield [*[""] * 7, note]


def _page(comparison: Comparison, votes: Sequence[str], report: Report) -> str:
    evaluation = comparison.evaluation
    notes = [*votes, *presenting.remarks(evaluation), presenting.SCALE, presenting.settings_text(evaluation.settings)]
    actions = [_table(presenting.action_table(result)) for result in evaluation.results if result.by_action]
    legend = f"Tinted words differ between columns{'; bold ones are significant' * bool(comparison.significant)}."
    parts = [
        f"<h1>{escape(' · '.join(comparison.names))}</h1>",
        *(f"<p class=warning>{escape(warning)}</p>" for warning in comparison.warnings),
        f"<h2>Scores</h2><div class=beside>{_table(presenting.score_table(evaluation, brief=True))}",
        f"<div>{''.join(map(_heat_map, comparison.matrices))}</div></div>",
        *(f"<p class=faint>{escape(note)}</p>" for note in notes),
        "<h2>By action</h2>" * bool(actions) + "".join(actions),
        f"<h2>Lines</h2><p class=faint>{legend} The figure after a line is its {escape(comparison.row_score)}.</p>",
        _lines(comparison, _thumbnails(comparison.rows, report)),
    ]
    return (FOLDER / "report.html").read_text(encoding="utf-8").replace("<!--content-->", "\n".join(parts))


def _table(rows: Sequence[Sequence[str]]) -> str:
    def cells(row: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)

    return f"<table class=scores>{cells(rows[0], 'th')}{''.join(cells(row, 'td') for row in rows[1:])}</table>"


def _heat_map(matrix: Matrix) -> str:
    top, (height, width) = max(matrix.values.max(), 10), matrix.values.shape
    cells = "".join(
        f'<rect x="{x}" y="{y}" width="1" height="1" opacity="{0.04 + 0.96 * value / top:.2f}"/>'
        for y, row in enumerate(matrix.values)
        for x, value in enumerate(row)
    )
    about = f"{matrix.video.name}: {matrix.down.name} (down) against {matrix.across.name} (across). "
    about += f"sacreBLEU of each pair of lines, mean {matrix.values.mean():.1f}; tIoU {matrix.tiou:.1f}%."
    picture = (
        f'<svg viewBox="0 0 {width} {height}" preserveAspectRatio="none" shape-rendering="crispEdges">{cells}</svg>'
    )
    return f"<figure>{picture}<figcaption class=faint>{escape(about)}</figcaption></figure>"


def _lines(comparison: Comparison, thumbnails: dict[int, str]) -> str:
    columns = [-1] * bool(comparison.reference) + list(range(len(comparison.names)))
    heads = "".join(f"<th>{escape((*comparison.names, comparison.reference)[column])}" for column in columns)
    rows = []
    for number, row in enumerate(comparison.rows):
        where = f"{row.video.name} {short_clock(row.span[0])}" if row.video and row.span else str(number + 1)
        cells = "".join(f"<td>{cell_html(comparison, row, column)}" for column in columns)
        rows.append(f"<tr><td class=faint>{thumbnails.get(number, '')}{escape(where)}{cells}")
    return f"<table class=lines><tr><th>{heads}{''.join(rows)}</table>"


def cell_html(comparison: Comparison, row: Row, column: int) -> str:
    """In the part of HTML that Qt draws too."""
    parts = []
    for piece in marked(row, column, comparison.significant):
        text = f"<b>{escape(piece.text)}</b>" if piece.significant else escape(piece.text)
        parts.append(f'<span class="differs">{text}</span>' if piece.differs else text)
    score = row.scores[column] if column >= 0 else None
    return "".join(parts) + ("" if score is None else f' <span class="score">{score:.2f}</span>')


def _thumbnails(rows: Sequence[Row], report: Report) -> dict[int, str]:
    wanted: dict[Path, list[tuple[int, int]]] = defaultdict(list)
    for number, row in enumerate(rows[:_MOST_THUMBNAILS]):
        if row.video and row.span and (file := existing_file(row.video)):
            wanted[file].append((sum(row.span) // 2, number))
    found: dict[int, str] = {}
    for file, moments in wanted.items():
        with suppress(StudioError), VideoReader(file) as reader:  # Its rows go without.
            size = max(1, round(_THUMBNAIL_HEIGHT * reader.info.width / reader.info.height)), _THUMBNAIL_HEIGHT
            for time_ms, number in sorted(moments):
                report(Progress("store", "Taking thumbnails", len(found), min(len(rows), _MOST_THUMBNAILS)))
                if (picture := reader.picture_at(time_ms, size)) is not None:
                    Image.fromarray(picture).save(jpeg := io.BytesIO(), "JPEG", quality=75)
                    found[number] = (
                        f'<img alt="" src="data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}">'
                    )
    return found
