"""JSON Lines, and JSON that is a list of rows. Both are read as tables, whose columns are the rows' keys."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.domain.commentary import Video
from commentary_studio.core.formats import table
from commentary_studio.core.formats.base import Format, Source
from commentary_studio.core.formats.json_text import load_json
from commentary_studio.core.formats.sheet import (
    JSON_DELIMITER,
    Sheet,
    SheetRow,
    guard_formula,
    sheet_under,
)
from commentary_studio.core.formats.table_headings import CAPTION_NUMBER, columns_of, plain_name

Record = dict[str, Any]

_SPAN_KEYS = ("timestamp", "timestamps", "ts", "segment", "segments", "span", "spans", "time", "times")
_LONGEST_FIRST_ROW = 1_000_000  # A whole data set on one line is not parsed just to be recognised.
_LIST_OF_ROWS = re.compile(r"\s*\[\s*\{")
# As pycocoevalcap takes them: each video's id, with a list of sentences or of objects that have a caption.
_CAPTIONS_BY_ID = re.compile(
    r'\s*\{\s*"(?!(?:train|val|test)[a-z]*")[^"]+"\s*:\s*\[\s*(?:"[^" ]* [^"]*"|\{[^{}]*"caption"\s*:)'
)


def is_json_lines(text: str) -> bool:
    """Whether the first line is a whole object, and is either followed by another or plainly a row itself."""
    first, _, rest = text.lstrip().partition("\n")
    if not first.startswith("{") or len(first) > _LONGEST_FIRST_ROW:
        return False
    with suppress(ParseError):
        columns = columns_of(list(row := load_json(first)), {})
        has_content = "text" in columns or "split" in columns or any(isinstance(own, list) for own in row.values())
        return bool(rest.strip()) or (
            bool({"video", "start"} & columns.keys()) and (has_content or "prediction" in row)
        )
    return False


def is_json_list(text: str) -> bool:
    """Whether it opens like a list of objects."""
    return _LIST_OF_ROWS.match(text) is not None


def recognises(text: str) -> bool:
    """Whether it is JSON of a shape that `read_sheet` takes."""
    return is_json_list(text) or _CAPTIONS_BY_ID.match(text) is not None or is_json_lines(text)


def headings(text: str) -> list[str]:
    """The columns that `read_sheet` would give."""
    return read_sheet(text, ()).header


def read_sheet(text: str, required: Iterable[str], named: Mapping[str, str] | None = None) -> Sheet:
    """A row for each caption. `required` and `named` are as for a table's `read_sheet`."""
    return sheet_of(records_in(text), required, named)


def records_in(text: str) -> list[tuple[int, Record]]:
    """The file's objects, each with its line in JSON Lines, or else with its place in the list."""
    if is_json_lines(text):
        rows = [(number, _row_at(row, number)) for number, row in enumerate(text.split("\n"), 1) if row.strip()]
    elif isinstance(content := load_json(text), dict):
        rows = [(number, {"video": key, "caption": value}) for number, (key, value) in enumerate(content.items(), 1)]
    else:
        rows = list(enumerate(content, 1))
    for number, row in rows:
        if not isinstance(row, dict):
            raise ParseError(f"row {number} is {json.dumps(row)[:40]}, and not an object")
    return rows


def _row_at(text: str, number: int) -> Any:
    try:
        return load_json(text)
    except ParseError as error:
        raise ParseError(str(error).removeprefix("line 1: "), number) from error


def sheet_of(
    records: Sequence[tuple[int, Record]], required: Iterable[str], named: Mapping[str, str] | None = None
) -> Sheet:
    """A table of numbered objects. One that holds a whole video's captions becomes a row for each."""
    flattener = _Flattener(named or {})
    rows = [(number, flattener.headed(row)) for number, record in records for row in flattener.rows(record, number)]
    header = list(dict.fromkeys(key for _, row in rows for key in row))
    if not any(key.strip() for key in header):
        raise ParseError("holds no rows")
    cells = [SheetRow(number, [_cell(row.get(key)) for key in header]) for number, row in rows]
    return sheet_under(SheetRow(0, header), cells, JSON_DELIMITER, required, named or {})


class _Flattener:
    def __init__(self, named: Mapping[str, str]) -> None:
        self._named = named
        self._known: dict[tuple[str, ...], dict[str, str]] = {}  # Most rows have the same keys.
        self._headings: dict[str, str] = {}

    def headed(self, row: Record) -> Record:
        """The row with its video and its text under the keys that the first row has, since rows may differ."""
        keys = self._keys(row)
        for column in {"video", "text"} & keys.keys():
            if (heading := self._headings.setdefault(column, keys[column])) not in row:
                row = {heading if key == keys[column] else key: value for key, value in row.items()}
        return row

    def rows(self, record: Record, number: int) -> Iterator[Record]:
        record = _as_clip(record)
        keys = self._keys(record)
        inner = next((key for key, value in record.items() if self._holds_lines(value)), None)
        if inner is not None:
            outer = self._about_video(record, keys, inner)
            lines = [row for line in record[inner] for row in self.rows(line, number)]
            are_timed = any("start" in self._keys(row) for row in lines)
            for place, row in enumerate(lines, 1):
                yield outer | row if are_timed else _with_span(outer | row) | {CAPTION_NUMBER: place}
        elif isinstance(texts := record.get(keys.get("text", "")), list):
            yield from self._listed(record, keys, texts, number)
        elif isinstance(texts, dict):
            raise ParseError(f"{keys['text']!r} is an object, and not a caption or a list of captions", number)
        else:
            yield _with_span(record)

    def _listed(self, record: Record, keys: Mapping[str, str], texts: list[Any], number: int) -> Iterator[Record]:
        """The texts are a video's lines if it has a list of times too, and otherwise captions of the same span."""
        if not all(isinstance(text, str | None) for text in texts):
            raise ParseError(f"{keys['text']!r} is not a list of captions", number)
        lists = {key: value for key, value in record.items() if isinstance(value, list)}
        times = [key for key in lists if _is_span_key(key) and not _is_span(lists[key])]
        edges = (keys.get(column, "") for column in ("start", "end"))
        times = times or [key for key in edges if key in lists]
        if not times:
            for place, text in enumerate(texts or [None], 1):
                yield _with_span(record | {keys["text"]: text, CAPTION_NUMBER: place})
            return
        if uneven := [key for key in times if len(lists[key]) != len(texts)]:
            raise ParseError(f"it has {len(lists[uneven[0]])} {uneven[0]} but {len(texts)} {keys['text']}", number)
        outer = self._about_video(record, keys, keys["text"])
        for index, text in enumerate(texts):
            yield _with_span(outer | {key: lists[key][index] for key in times} | {keys["text"]: text})

    def _about_video(self, record: Record, keys: Mapping[str, str], lines_key: str) -> Record:
        """What a video's row gives to each of its lines. Its `id` and its `duration` are the video's."""
        outer = {key: value for key, value in record.items() if key not in (lines_key, keys.get("text"))}
        if "duration" in keys:
            outer["video duration"] = outer.pop(keys["duration"])
        is_chosen = "video" in keys and "video" in self._named
        if not is_chosen and (key := keys.get("video", "id")) in outer:
            outer["video"] = outer.pop(key)
        return outer

    def _holds_lines(self, value: object) -> bool:
        are_objects = isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)
        return are_objects and "text" in self._keys(value[0])  # type: ignore[index]

    def _keys(self, record: Record) -> dict[str, str]:
        """The key that stands for each column."""
        names = tuple("" if isinstance(own, list) and _is_span_key(key) else key for key, own in record.items())
        if names not in self._known:
            self._known[names] = {column: names[index] for column, index in columns_of(names, self._named).items()}
        return self._known[names]


def _as_clip(record: Record) -> Record:
    """MSR-VTT's "start time" and "end time" say where a clip was cut from the video at its "url"."""
    if not {"url", "start time", "end time"} <= record.keys():
        return record
    kept = {key: value for key, value in record.items() if key not in ("start time", "end time")}
    return kept | {"duration": clip_length(record)}


def clip_length(record: Record) -> float | None:
    """The seconds from MSR-VTT's "start time" to its "end time", if the record has both."""
    start, end = record.get("start time"), record.get("end time")
    are_numbers = isinstance(start, int | float) and isinstance(end, int | float)
    return float(end - start) if are_numbers and end > start else None  # type: ignore[operator]


def _is_span_key(key: str) -> bool:
    return key.lower() in _SPAN_KEYS


def _is_span(value: object) -> bool:
    return isinstance(value, list) and len(value) == 2 and not any(isinstance(edge, list | dict) for edge in value)


def _with_span(row: Record) -> Record:
    """A pair such as "timestamp": [1.5, 4] becomes a start and an end."""
    for key, value in row.items():
        if _is_span(value) and _is_span_key(key):
            return {name: own for name, own in row.items() if name != key} | {"start": value[0], "end": value[1]}
    return row


def _cell(value: object) -> str:
    if isinstance(value, float):
        return str(round(value, 4))
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "; ".join(value)
    if value is None or isinstance(value, str):
        return guard_formula((value or "").strip())
    return json.dumps(value, ensure_ascii=False)


def read_records(source: Source, records: Sequence[tuple[int, Record]]) -> list[Video]:
    """The videos of numbered objects, by the columns that the user chose or else by the usual keys."""
    keys = {plain_name(key) for _, record in records[:1] for key in record}
    if {"encap", "chcap"} <= keys and not source.headings.get("text"):  # Mixed references would spoil every score.
        source.warn("its English captions were read; for the Chinese, `add` it with --column text=chCap")
    return table.read_rows(source, sheet_of(records, table.chosen_columns(source), source.headings))


def _read(source: Source) -> list[Video]:
    return read_records(source, records_in(source.text))


def _write(videos: Sequence[Video], path: Path) -> str:
    rows = []
    for row in table.rows_of(videos, path):
        typed = {column: _TYPES.get(column, str)(cell) for column, cell in row.items() if cell}
        rows.append(json.dumps(typed, ensure_ascii=False) + "\n")
    return "".join(rows)


_TYPES: dict[str, Any] = {"start": float, "end": float, "confidence": float, "round": int, "watched_before": bool}

FORMAT = Format(
    name="jsonl",
    title="JSON Lines",
    suffixes=(".jsonl", ".ndjson"),
    recognises=is_json_lines,
    read=_read,
    write=_write,
    many_tracks=True,
    many_videos=True,
    holds_confidence=True,
    times="either",
    known_as="JSON Lines",
)
LIST_FORMAT = Format(
    name="json-rows",
    title="a JSON list of captions",
    suffixes=(".json",),
    recognises=lambda text: is_json_list(text) or _CAPTIONS_BY_ID.match(text) is not None,
    read=_read,
    whose_json="a list of captions",
)
