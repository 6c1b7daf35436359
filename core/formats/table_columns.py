"""Which of a table's columns hold its times and its text, where their values bear out or belie their headings."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from commentary_studio.core.domain.commentary import count_words
from commentary_studio.core.formats.base import Source
from commentary_studio.core.formats.sheet import (
    SAMPLED_ROWS,
    ChoiceNeeded,
    Sheet,
    is_clock,
    number_in,
    range_in,
    unguarded,
)
from commentary_studio.core.formats.table_headings import ALIASES, columns_of, heading_unit, known_name, plain_name
from commentary_studio.core.formats.table_units import with_units
from commentary_studio.core.media.suffixes import VIDEO_SUFFIXES

_SURE_TEXTS = (
    *("text", "caption", "sentence", "utterance", "commentary", "subtitle", "audiodescription", "narration"),
    *("tekst", "texte", "texto", "testo"),
)
_SOUNDS = ("audio", "sound", "vo", "ton", "geluid", "son", "sonido", "som")  # Beside Video, in a two-column script.
_PICTURES = ("visual", "visuals", "picture", "bild", "beeld", "image", "imagen", "imagem")
_SPOKEN = ("narration", "voiceover", "script", "dialogue")
_LIKELY_TEXTS = ("content", "speech", "transcription", "word", "words", "label", "comment", *_SOUNDS)
_VAGUE_STARTS = ("offset", "frame", "tempo", "times", "minutes", "mins", "seconds", "sec", "secs", "ms", "milliseconds")
_VAGUE_ENDS = ("to", "out", "offset", "until", "till", "bis", "tot", "final", "fine", "ate", "xmax", "tmax")
_OF_DAY = ("time", "timestamp", "date")  # Beside a surer start, these say when the row was written.
_VAGUE_DURATIONS = ("length", "len")
_NEVER_TIMES = re.compile(
    r"(?:id|idx|index|no|nr|num|number|count|score|confidence|conf|prob|probability|rating|rate|fps|frame)$"
    r"|^(?:cue|line|row|n|take|scene|shot|page|half|period|quarter|words|chars|characters|wpm|cps|year|layer)$"
)
_ID = re.compile(r"\S*[\d_/]\S*|\w+ \d+")  # Such as v_x1 or Clip 2.
_STOPS = tuple(".!?…。！？")
_LINE_NUMBER = re.compile(r"(?:[^\W\d]{0,10}[\W_]{0,2}\d{1,9}){1,3}[a-z]?\W?")  # Such as 12, 12a, L012 or utt_3_12.


def settled(sheet: Sheet, source: Source, *, needs_text: bool = False) -> Sheet:
    """The sheet with its columns, clocks and units settled. It raises `ChoiceNeeded` if the user must choose one."""
    sheet = with_columns(sheet, needs_text=needs_text, warn=source.warn)
    if needs_text and "text" in sheet.columns:
        sheet = _without_titles(sheet, source)
    if needs_text or {"end", "duration"} & sheet.columns.keys():
        sheet = with_units(sheet, source)
    if len(source.sheets) > 1:
        source.warn(f"only its sheet {next(iter(source.sheets))!r} was read")
    for row in sheet.rows:
        if row.holds_another(sheet.delimiter):
            source.warn("a quoted cell runs on over what looks like the next row; check its quotation marks", row.line)
    return sheet


def _without_titles(sheet: Sheet, source: Source) -> Sheet:
    """A row with neither a time nor a line names a scene, or gives a total. A lone cell may be a broken row's end."""
    if not any(sheet.cell(row, "start") for row in sheet.rows):
        return sheet
    rows = []
    for row in sheet.rows:
        if row.is_lone or sheet.cell(row, "text") or number_in(sheet.cell(row, "start")) is not None:
            rows.append(row)
        else:
            title = next((cell.strip() for cell in row.cells if cell.strip()), "")
            source.warn(f"the row {title[:60]!r} has no time and no text, and was left out", row.line)
    return replace(sheet, rows=rows)


def with_columns(sheet: Sheet, *, needs_text: bool, warn: Callable[[str], None] = lambda text: None) -> Sheet:
    """Only the columns are settled. With `needs_text`, the text may be under a heading that is not known."""
    if not sheet.rows:
        return sheet
    found = _Columns(sheet)
    found.settle_start()
    found.settle_video()
    found.settle_text(is_needed=needs_text)
    if "start" in found.columns and any(found.cells(found.columns["start"])):
        found.settle_end()
    if found.unused_numbers and not {"end", "duration"} & found.columns.keys():
        unused = found.unused_numbers[0]
        warn(f"has no end or duration; its column {unused!r} was not used, and --column can name it as either")
    return replace(sheet, columns=found.columns, derived=found.derived)


def _joined(places: range, cells: list[str]) -> str:
    parts = [cells[index].strip() for index in places]
    return ":".join(own or "0" for own in parts) if any(parts) else ""


def _most(truths: Sequence[bool]) -> bool:
    return 2 * sum(truths) > len(truths)


class _Columns:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._rows = sheet.rows[:SAMPLED_ROWS]
        self._names = [known_name(cell) for cell in sheet.header]
        self.columns = dict(sheet.columns)
        self.derived: dict[str, Callable[[list[str]], str]] = {}
        self._set_aside: list[int] = []  # Those that `derived` joins, and a start that proved to be none.
        self._shots: list[int] = []  # The columns that describe the picture. They are the text only if no other is.
        self.unused_numbers: list[str] = []  # The headings of other numbers, in a table with no ends.

    def cells(self, index: int) -> list[str]:
        return [unguarded(row.cells[index]) for row in self._rows]

    def settle_start(self) -> None:
        """Under From there may be a person, and under Start a date, while the times are under Time."""
        columns = self.columns
        if "start" in columns and "start" not in self._sheet.named:
            self._check_start(columns["start"])
        if "start" not in self._sheet.named and not ("start" in columns and self._holds_times(columns["start"])):
            others = [index for index in self._headed(ALIASES["start"]) if self._holds_times(index)]
            if not others and "video" not in columns and "start" not in columns:
                others = [index for index in self._unused() if self._holds_rising_clocks(index)]
                if len(others) == 1 and len(self._rows) < 4 and not any(map(range_in, self.cells(others[0]))):
                    others = []  # So few durations may rise by chance.
            if others:
                columns["start"] = others[0]
        for column in {"start", "end"} & columns.keys():
            self._join_parts(column)
        if "start" in columns and any(map(range_in, self.cells(start := columns["start"]))):
            self.derived["start"] = lambda cells: (range_in(cells[start]) or [cells[start].strip()])[0]
            if self._sheet.named.get("end") != "" and columns.setdefault("end", start) == start:
                self.derived["end"] = lambda cells: (range_in(cells[start]) or [""])[-1]

    def _check_start(self, index: int) -> None:
        """Beside a video's only caption, Seconds is the video's length. Beside Max, Min is no count of minutes."""
        if self._names[index] == "min" and "max" in self._names:
            raise self._question(f"its column {self._sheet.header[index]!r} may hold the lines' starts", "start", index)
        if self._names[index] not in _VAGUE_STARTS or {"end", "duration"} & self.columns.keys():
            return
        untimed = columns_of(self._sheet.header, {**self._sheet.named, "start": ""})
        videos = self.cells(untimed["video"]) if "video" in self.columns else []
        is_one_each = videos and len(set(zip(videos, self.cells(index), strict=True))) == len(set(videos))
        if not self._holds_times(index) or (is_one_each and self._names[index] not in ("offset", "frame")):
            self._set_aside.append(self.columns.pop("start"))
            self.columns |= {column: own for column, own in untimed.items() if column != "end"}

    def _join_parts(self, column: str) -> None:
        """Columns side by side, such as Minute and Second, may each hold a part of one time."""
        header, own = self._sheet.header, self.columns[column]
        for units in (("h", "min", "s"), ("min", "s")):
            for first in range(max(0, own - len(units) + 1), own + 1):
                places = range(first, first + len(units))
                if tuple(map(heading_unit, header[first : places.stop])) != units:
                    continue
                *larger, seconds = ([cell for cell in self.cells(index) if cell] for index in places)
                are_whole = all(cell.isdecimal() for cells in larger for cell in cells)
                if are_whole and all((number_in(cell) or 0) < 60 for cell in seconds):
                    self.derived[column] = partial(_joined, places)
                    self._set_aside += places
                    return

    def settle_video(self) -> None:
        """In a two-column script, Video describes the shots, and the times run on from each to the next."""
        self._shots = [index for index in self._headed(_PICTURES) if self._holds_prose(index)]
        index = self.columns.get("video")
        if index is None or "video" in self._sheet.named or "track" in self.columns or self._names[index] != "video":
            return
        cells = [cell for cell in self.cells(index) if cell]
        are_files = any(cell.lower().endswith(VIDEO_SUFFIXES) or "://" in cell for cell in cells)
        if not cells or are_files or _most([bool(_ID.fullmatch(cell)) for cell in cells]):
            return
        starts = [start for start in self._starts() if start is not None]
        runs_on = bool(starts) and starts == sorted(starts) and 2 * len(set(starts)) > len(starts)
        is_varied = len(set(self.cells(index))) > 1 and 2 * len(set(cells)) > len(cells)
        has_sound = any(_most([" " in cell for cell in self.cells(own) if cell]) for own in self._headed(_SOUNDS))
        are_phrases = _most([len(cell.split()) > (1 if starts else 2) for cell in cells])
        are_sentences = are_phrases and _most([cell.endswith(_STOPS) for cell in cells])
        may_describe = are_sentences or (are_phrases and not starts)
        may_describe |= runs_on and (are_phrases or any(name in _SPOKEN for name in self._names))
        if (has_sound and are_sentences and starts) or (runs_on and is_varied and (has_sound or are_sentences)):
            self._shots.insert(0, self.columns.pop("video"))
        elif (is_varied and may_describe) or (has_sound and len(set(cells)) > 1):
            doubt = f"its column {self._sheet.header[index]!r} may name videos, or describe the shots of one"
            raise self._question(doubt, "video", index, may_be_none=True)

    def settle_text(self, *, is_needed: bool) -> None:
        if "text" in self._sheet.named or "start" not in self.columns:
            return
        first = self.columns.pop("text", None)
        known = [index for index in self._headed(ALIASES["text"]) if self._holds_words(index)]
        if first is not None and (plain_name(self._sheet.header[first]) == "text" or not (is_needed or known)):
            known = [first]
        prose = [index for index in self._unused() if self._holds_prose(index) and self._names[index] not in _OF_DAY]
        sure = [index for index in known if self._names[index] in _SURE_TEXTS]
        rivals = [index for index in known if index in prose]
        alike = [index for index in sure if self._names[index] == self._names[sure[0]]]  # Such as two languages.
        candidates = (alike if is_needed else sure[:1]) or (rivals if is_needed else rivals[:1]) or known[:1]
        if is_needed and not candidates:
            likely = [index for index in self._headed(_LIKELY_TEXTS) if self._holds_words(index)]
            candidates = list(dict.fromkeys(likely + prose)) or self._shots[:1]
            if not candidates and "note" in self.columns and self._holds_prose(self.columns["note"]):
                candidates = [self.columns.pop("note")]
        if len(candidates) > 1:
            raise self._question(f"{self._either(candidates)} may hold its text", "text", candidates[0])
        if not candidates and first is not None and self._names[first] == "line":
            raise self._question(f"its column {self._sheet.header[first]!r} only numbers the lines", "text")
        if (taken := candidates[0] if candidates else first) is not None:
            self.columns["text"] = taken

    def settle_end(self) -> None:
        named, columns = self._sheet.named, self.columns
        if "end" in columns and "end" not in named and "end" not in self.derived:
            is_other = self._names[columns["end"]] in _VAGUE_ENDS and not self._holds_times(columns["end"])
            if is_other or named.get("duration"):
                del columns["end"]
            if is_other and (others := [own for own in self._headed(ALIASES["end"]) if self._holds_times(own)]):
                columns["end"] = others[0]
        if "duration" in columns and "duration" not in named:
            self._check_duration(columns["duration"])
        if not {"end", "duration"} & (columns.keys() | named.keys()):
            self._find_end()

    def _check_duration(self, index: int) -> None:
        """It may count the text's letters or words, or be the length of the whole video."""
        lengths, heading = self._numbers(index), self._sheet.header[index]
        doubt = ""
        if self._names[index] in _VAGUE_DURATIONS and not heading_unit(heading):
            counts = self._counts_text(index, len) or self._counts_text(index, lambda text: len("".join(text.split())))
            if (counts and len(self._rows) > 1) or not self._holds_times(index):
                del self.columns["duration"]
                return
            overlaps = [
                1.5 * gap < own < 100 * gap for own, gap in zip(lengths, self._gaps(), strict=True) if own and gap
            ]
            is_bare = all(cell.isdecimal() for cell in self.cells(index) if cell)
            if counts or self._counts_text(index, count_words) or (is_bare and _most(overlaps)):
                doubt = f"its column {heading!r} may be each line's duration, or the length of its text"
        if heading_unit(heading) == "ms" and self._starts_are_seconds():
            lengths = [own and own / 1000 for own in lengths]
        if not doubt and self._is_of_video(lengths):
            doubt = f"its column {heading!r} may be each line's duration, or the whole video's"
        if doubt and "end" in self.columns:
            del self.columns["duration"]
        elif doubt:
            raise self._question(doubt, "duration", index, may_be_none=True)

    def _find_end(self) -> None:
        """Under a heading that is not known, ends are times that each lie between their own start and the next."""
        start = self.columns["start"]
        starts, gaps = self._starts(), self._gaps()
        longest_gap = max(gaps)
        ends, doubtful = [], []
        for index in self._unused():
            if self._names[index] in _VAGUE_DURATIONS or not self._holds_times(index) or self._is_serial(index):
                continue
            rows = [(own, at, gap) for own, at, gap in zip(self._numbers(index), starts, gaps, strict=True) if own]
            if all(own == at for own, at, _ in rows) or self._is_of_video(self._numbers(index)):
                continue  # They are the starts again, written another way, or the video's length.
            is_later = sum(own >= (at or 0) for own, at, _ in rows) >= 0.9 * len(rows)
            in_turn = _most([own <= (at or 0) + gap for own, at, gap in rows if gap])
            keeps_up = all(own <= (at or 0) + 3 * longest_gap for own, at, _ in rows)
            is_placed = index == start + 1 or any(":" in cell for cell in self.cells(index))
            if self._names[index] in _OF_DAY and is_later and not keeps_up:
                continue
            if _NEVER_TIMES.search(self._names[index]):
                doubtful += [(index, "end")] if is_later and in_turn and is_placed else []
            elif is_later and in_turn and is_placed:
                ends.append(index)
            elif is_later and (in_turn or is_placed or keeps_up):
                doubtful.append((index, "end"))
            elif not is_later and (is_placed or heading_unit(self._sheet.header[index])):
                doubtful.append((index, "duration"))
            else:
                self.unused_numbers.append(self._sheet.header[index])
        if len(ends) == 1:
            self.columns["end"] = ends[0]
        elif ends:
            raise self._question(f"{self._either(ends)} may hold the lines' ends", "end", ends[0], may_be_none=True)
        elif doubtful:
            index, column = doubtful[0]
            doubt = f"its column {self._sheet.header[index]!r} may hold the lines' {column}s"
            raise self._question(doubt, column, index, may_be_none=True)

    def _question(
        self, doubt: str, column: str, index: int | None = None, *, may_be_none: bool = False
    ) -> ChoiceNeeded:
        option = f"{column}={'HEADING' if index is None else self._sheet.header[index].strip()}"
        option = option if re.fullmatch(r"[\w=.-]+", option) else f'"{option}"'
        advice = f"choose with an option such as --column {option}"
        return ChoiceNeeded(doubt, column, advice + (f", or --column {column}= for none" if may_be_none else ""))

    def _either(self, places: Sequence[int]) -> str:
        return "its column " + " or ".join(repr(self._sheet.header[index]) for index in places)

    def _unused(self) -> list[int]:
        used = {*self.columns.values(), *self._set_aside, *self._shots}
        return [index for index, name in enumerate(self._names) if name and index not in used]

    def _headed(self, aliases: Sequence[str]) -> list[int]:
        """The unused columns that have these headings, in their order."""
        unused = [index for index in self._unused() if self._names[index] in aliases]
        return sorted(unused, key=lambda index: aliases.index(self._names[index]))

    def _numbers(self, index: int) -> list[float | None]:
        return [number_in(cell) for cell in self.cells(index)]

    def _starts(self) -> list[float | None]:
        sheet = replace(self._sheet, columns=self.columns, derived=self.derived)
        return [number_in(sheet.cell(row, "start")) for row in self._rows]

    def _starts_are_seconds(self) -> bool:
        start = self.columns["start"]
        return heading_unit(self._sheet.header[start]) == "s" or any(map(is_clock, self.cells(start)))

    def _videos(self) -> list[tuple[str, str]]:
        sheet = replace(self._sheet, columns=self.columns)
        return [(sheet.cell(row, "video"), sheet.cell(row, "track")) for row in self._rows]

    def _gaps(self) -> list[float]:
        """From each row's start to the next one's, or 0 if none follows."""
        pairs = pairwise(zip(self._starts(), self._videos(), strict=True))
        return [max(0, (b or 0) - (a or 0)) if video == other else 0 for (a, video), (b, other) in pairs] + [0]

    def _holds_times(self, index: int) -> bool:
        return _most([number_in(cell) is not None or bool(range_in(cell)) for cell in self.cells(index) if cell])

    def _holds_rising_clocks(self, index: int) -> bool:
        cells = [cell for cell in self.cells(index) if cell]
        times = [number_in((range_in(cell) or [cell])[0]) or 0 for cell in cells]
        return bool(cells) and all(map(is_clock, cells)) and times == sorted(set(times))

    def _holds_words(self, index: int) -> bool:
        cells = [cell for cell in self.cells(index) if cell]
        return not self._holds_times(index) and _most([not _LINE_NUMBER.fullmatch(cell) for cell in cells])

    def _holds_prose(self, index: int) -> bool:
        """Names and labels are short and recur, and a column of remarks is mostly empty."""
        cells = self.cells(index)
        are_sentences = [count_words(cell) > 2 or cell.endswith(_STOPS) for cell in cells]
        return self._holds_words(index) and _most(are_sentences) and 2 * len(set(cells)) > len(cells)

    def _is_serial(self, index: int) -> bool:
        return self.cells(index) in ([str(first + step) for step in range(len(self._rows))] for first in (0, 1))

    def _counts_text(self, index: int, count: Callable[[str], int]) -> bool:
        texts = self.cells(self.columns["text"]) if "text" in self.columns else []
        return _most([cell == str(count(text)) for cell, text in zip(self.cells(index), texts, strict=False)])

    def _is_of_video(self, lengths: Sequence[float | None]) -> bool:
        """Whether each video's rows all have one length, which outlasts their starts."""
        starts = self._starts()
        videos = self._videos()
        is_constant = len(set(zip(videos, lengths, strict=True))) == len(set(videos))
        most = 100 * max(start or 0 for start in starts)  # Beyond it, the lengths are in a smaller unit.
        outlasts = all(own and (start or 0) < own < most for own, start in zip(lengths, starts, strict=True))
        return is_constant and outlasts and sum(map(bool, self._gaps())) > 1
