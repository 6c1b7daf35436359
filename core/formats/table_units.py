"""What a table's times count in, by their headings, their form, the pace of the words and the video's length."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from statistics import median

from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.base.frame_clock import FrameClock
from commentary_studio.core.base.timecodes import FRAME_TIMECODE, TIME_OF_DAY, as_elapsed
from commentary_studio.core.domain.commentary import Video, count_words
from commentary_studio.core.formats.base import Source
from commentary_studio.core.formats.options import UNITS, Unit
from commentary_studio.core.formats.sheet import (
    GROUPED,
    JSON_DELIMITER,
    SAMPLED_ROWS,
    ChoiceNeeded,
    Sheet,
    SheetRow,
    named_video,
    number_in,
)
from commentary_studio.core.formats.table_headings import TIME_COLUMNS, heading_unit, plain_name
from commentary_studio.core.formats.timing import Timecodes, TimingNeeded, clock_for
from commentary_studio.core.media.videos import file_info, frame_clock

# How long a word lasts. Nobody keeps up ten words a second, though a recogniser's times may for a moment.
_SHORTEST_WORD_MS = 50
_BRISK_WORD_MS = 100
_QUICK_WORD_MS = 150
_WORD_IN_FRAMES = 7  # And up.
_WORD_IN_SAMPLES = 3000  # And up, at 16 kHz or more.
_LINE_IN_FRAMES = 48
_LINE_IN_SAMPLES = 16_000
_LONG_LINE_S = 200
_ENDLESS_LINE_S = 1000
_LONG_VIDEO_S = 4 * 3600
_SLACK_MS = 5000  # Or a twentieth of the video, if that is more.
_PROBED_VIDEOS = 20
_CLOCK_FORMS = ("hh:mm:ss", "mm:ss", "hh:mm")
_TITLES = {**UNITS, "hh:mm": "hours and minutes", "h": "hours", "cs": "hundredths of a second"}
_CLOCK_HEADINGS = {"fps": ("fps", "framerate"), "first frame": ("firstframe",)}  # They count only beside timecodes.
_TIMECODE_HEADING = re.compile(r"^tc|tc$|timecode")
_DOTTED_FRAMES = re.compile(r"\d{1,3}:\d\d:\d\d\.[0-2]\d", re.ASCII)
_BARE_NUMBER = re.compile(r"[\d\s.,'’+e-]*\d[.,]?", re.IGNORECASE)
_MINUTES_DOT_SECONDS = re.compile(r"\d{1,3}(?:[.,][0-5]\d?)?")
_STUDIO_HEADER = ["video", "track", "start", "end"]  # A spreadsheet that saves it again drops the decimals.
_WHISPER_HEADER = ["start", "end", "text"]  # Whisper's TSV has just these, and counts in milliseconds.


def with_units(sheet: Sheet, source: Source) -> Sheet:
    """The sheet, able to read its times. It raises `ChoiceNeeded` or `TimingNeeded` for what only the user can say."""
    sheet = _with_timecodes(sheet, source) if _has_timecodes(sheet) else sheet
    stated = {name: _stated_unit(sheet, name) for name in (*TIME_COLUMNS, "video duration")}
    lengths = {name: unit for name, unit in stated.items() if unit and unit not in (*_CLOCK_FORMS, "frames")}
    if not any(sheet.cell(row, "start") for row in sheet.rows):
        return replace(sheet, units=lengths)
    evidence = _Evidence(sheet, source, stated)
    units = evidence.units()
    units["video duration"] = lengths.get("video duration") or ("s" if stated["start"] else units.get("start", "s"))
    clocks = sheet.clocks or (_rates(sheet, source) if "frames" in units.values() else {})
    return replace(sheet, units=units, clocks=clocks, clock_form=evidence.clock_form())


def layout_of(sheet: Sheet) -> str:
    """The columns and the units that a settled sheet uses, in words for the user."""
    used = [name for name in ("video", *TIME_COLUMNS, "text", "speaker") if name in sheet.columns]
    if "duration" in used and all(sheet.cell(row, "end") for row in sheet.rows):
        used.remove("duration")
    columns = ", ".join(f"{name} is {sheet.header[sheet.columns[name]].strip()!r}" for name in used)
    has_hours = sheet.clock_form != "hh:mm:ss" or any(cell.count(":") > 1 or "h" in cell for cell in _edges(sheet))
    clock = (
        "frame timecode" if sheet.has_timecodes else _TITLES[sheet.clock_form] if has_hours else "minutes and seconds"
    )
    filled = [name for name in TIME_COLUMNS if name in used and any(sheet.cell(row, name) for row in sheet.rows)]
    kinds = {name: _TITLES[sheet.units[name]] if name in sheet.units else clock for name in filled}
    if "start" not in kinds:
        return f"{columns}; it has no times"
    if len(set(kinds.values())) > 1:
        return f"{columns}; " + ", ".join(f"{name}s are in {kind}" for name, kind in kinds.items())
    return f"{columns}; times are in {kinds['start']}"


def _stated_unit(sheet: Sheet, column: str) -> str:
    heading = sheet.header[sheet.columns[column]] if column in sheet.columns else ""
    if heading_unit(heading) == "samples":
        raise ParseError(f"its column {heading!r} counts samples; divide them by the sample rate, to give seconds")
    return heading_unit(heading)


def _edges(sheet: Sheet) -> list[str]:
    return [cell for row in sheet.rows for name in ("start", "end") if (cell := sheet.cell(row, name))]


def _has_timecodes(sheet: Sheet) -> bool:
    """Whether its times count frames. Under a heading such as TC In, 01:00:02.12 does too, if all can."""
    if "start" not in sheet.columns or not (cells := _edges(sheet)):
        return False
    if any(map(FRAME_TIMECODE.fullmatch, cells)):
        return True
    return bool(_TIMECODE_HEADING.search(plain_name(sheet.header[sheet.columns["start"]]))) and (
        all(map(_DOTTED_FRAMES.fullmatch, cells)) or bool(_clock_cell(sheet, sheet.rows, "first frame"))
    )


def _with_timecodes(sheet: Sheet, source: Source) -> Sheet:
    by_video: dict[str, list[SheetRow]] = defaultdict(list)
    for row in sheet.rows:
        if sheet.cell(row, "start") or sheet.cell(row, "end"):
            by_video[sheet.video(row)].append(row)
    clocks, notes = {}, {}
    for cell, rows in by_video.items():
        found = Timecodes(
            [(sheet.filled(row, "start"), row.line) for row in rows],
            _clock_cell(sheet, rows, "fps"),
            _clock_cell(sheet, rows, "first frame"),
            is_alone=len(by_video) == 1,
        )
        clocks[cell], notes[cell] = clock_for(named_video(source.path, cell), found, source.timing, source.warn)
    return replace(sheet, has_timecodes=True, clocks=clocks, notes=notes)


def _clock_cell(sheet: Sheet, rows: Sequence[SheetRow], column: str) -> str:
    places = [index for index, cell in enumerate(sheet.header) if plain_name(cell) in _CLOCK_HEADINGS[column]]
    lines = {text: row.line for row in reversed(rows) for index in places if (text := row.cells[index].strip())}
    if len(lines) > 1:
        raise ParseError(f"the {column} is not that of this video's earlier rows", max(lines.values()))
    return next(iter(lines), "")


def _videos(sheet: Sheet, source: Source, most: int | None = None) -> dict[str, Video]:
    """The video that each cell stands for, in the project or as a file."""
    cells = list(dict.fromkeys(sheet.cell(row, "video") for row in sheet.rows))
    return {cell: source.timing.target_of(named_video(source.path, cell), len(cells) == 1) for cell in cells[:most]}


def _rates(sheet: Sheet, source: Source) -> dict[str, FrameClock]:
    by_video: dict[str, list[SheetRow]] = defaultdict(list)
    for row in sheet.rows:
        by_video[sheet.cell(row, "video")].append(row)
    clocks = {}
    for cell, video in _videos(sheet, source).items():
        fps = _clock_cell(sheet, by_video[cell], "fps")
        if (clock := FrameClock.of(fps) if fps else frame_clock(video, source.timing.fps)) is None:
            raise TimingNeeded("counts frames, and no video gives their rate", "fps", fps="25")
        clocks[cell] = clock
    return clocks


class _Numbers:
    """Some columns' times as they are written, with no unit. Without an end or a duration, a line lasts to the next."""

    def __init__(self, sheet: Sheet, names: Sequence[str]) -> None:
        last = next((name for name in ("end", "duration") if name in names), "start")
        self.names = names
        self.are_spans = last != "start"  # The times between starts say less.
        self.cells = [cell for row in sheet.rows for name in names if (cell := sheet.cell(row, name))]
        self.fractions = [found[1] if (found := re.search(r"[.,](\d+)$", cell)) else "" for cell in self.cells]
        zeros = "" if sheet.delimiter == JSON_DELIMITER else "0"  # JSON's writers keep whole numbers apart from 5.0.
        self.are_whole = not "".join(self.fractions).strip(zeros)
        self.ends: list[tuple[float, str]] = []  # With their videos.
        lines = []
        for row, gap in zip(sheet.rows, _gaps(sheet), strict=True):
            start = (number_in(sheet.cell(row, "start")) or 0) if "start" in names or last == "end" else 0
            if (own := number_in(sheet.cell(row, last))) is not None:
                self.ends.append((own + start if last == "duration" else own, sheet.cell(row, "video")))
            if (length := gap if last == "start" else (own or 0) - start * (last == "end")) > 0:
                lines.append((length, count_words(sheet.cell(row, "text") or sheet.cell(row, "prediction"))))
        self.last = max((end for end, _ in self.ends), default=0)
        self.length = median([length for length, _ in lines] or [0])  # Of the median line, as are the next two.
        self.words = median([words for _, words in lines] or [0])
        self.pace = median([length / max(words, 1) for length, words in lines] or [0])  # The length of a word.

    def could_be_said_in_ms(self, word_ms: int) -> bool:
        return self.length >= _ENDLESS_LINE_S or self.pace >= (word_ms if self.words else _LONG_LINE_S)

    def are_round(self, step: int) -> bool:
        """People choose round numbers, and programs that count frames or samples do not."""
        return not any((number_in(cell) or 0) % step for cell in self.cells)


def _gaps(sheet: Sheet) -> list[float]:
    """From each row's start to the next start in its video, or 0 if there is none."""
    places = [(sheet.cell(row, "video"), number_in(sheet.cell(row, "start")) or 0) for row in sheet.rows]
    gaps = {one: other[1] - one[1] for one, other in pairwise(sorted(set(places))) if one[0] == other[0]}
    return [gaps.get(place, 0) for place in places]


class _Evidence:
    def __init__(self, sheet: Sheet, source: Source, stated: dict[str, str]) -> None:
        self._whole = sheet
        self._sheet = replace(sheet, rows=sheet.rows[:SAMPLED_ROWS])
        self._source = source
        self._stated = stated
        self._given = "" if source.unit in _CLOCK_FORMS else source.unit or ""

    def units(self) -> dict[str, str]:
        """The unit of each column of times that has bare numbers. A heading counts first, and then the user's word."""
        bare = [name for name in TIME_COLUMNS if self._has_bare_numbers(name)]
        units = {name: unit for name in TIME_COLUMNS if (unit := self._headed_unit(name, bare))}
        if {"start", "end"} <= set(bare) and len(stated := units.keys() & {"start", "end"}) == 1:
            mixed = self._mixed_units()
            units |= mixed if all(units[name] == mixed.get(name) for name in stated) else {}
        if edges := [name for name in bare if name != "duration" and name not in units]:
            unit = units.get("start") or units.get("end") or self._given or self._edges_unit(bare, units)
            units |= dict.fromkeys(edges, unit)
        if "duration" in bare and "duration" not in units:
            units["duration"] = self._duration_unit(units["start"] if "start" in bare else "")
        return {name: units[name] for name in bare}

    def clock_form(self) -> str:
        """How the times with colons are read. A spreadsheet takes a typed 1:05 for hours, and may save 1:05:00."""
        cells = [as_elapsed(cell) for cell in _edges(self._whole)]
        short = [cell for cell in cells if re.fullmatch(r"\d+:\d\d", cell)]
        long = [cell for cell in cells if re.fullmatch(r"\d+:\d\d:\d\d", cell)]
        said = self._source.unit if self._source.unit in _CLOCK_FORMS else self._stated["start"]
        form = "hh:mm" if said == "hh:mm" else "hh:mm:ss"
        if said != form and long and all(cell.endswith(":00") for cell in long):
            if short:  # Excel shows what was typed, until the hours pass a day.
                is_changed = all(int(cell.partition(":")[0]) >= 24 for cell in long)
            else:
                is_changed = said in ("mm:ss", "min") or (2 * len(long) > len(cells) and self._are_sixtyfold(long))
            form = "mm:ss" if is_changed else form
        # 12:00:05 AM is five seconds in, but 9:30:05 AM is when someone looked at a clock.
        is_dated = any(plain_name(heading) in ("date", "datum", "fecha") for heading in self._sheet.header)
        may_be_of_day = form == "hh:mm" or is_dated or any(map(TIME_OF_DAY.fullmatch, _edges(self._sheet)))
        if may_be_of_day and form != "mm:ss" and not self._sheet.has_timecodes:
            sheet = replace(self._sheet, clock_form=form)
            starts = [(sheet.time(row, "start"), row) for row in sheet.rows if ":" in sheet.cell(row, "start")]
            start_ms, row = min(starts, key=lambda own: own[0], default=(0, sheet.rows[0]))
            if start_ms >= max(2 * 3_600_000, self._lengths_ms.get(sheet.cell(row, "video"), 0)):
                cell = sheet.cell(row, "start")
                raise ParseError(f"{cell!r} is a time of day; write the time since the video's start", row.line)
        return form

    def _are_sixtyfold(self, cells: Sequence[str]) -> bool:
        """Whether these times, which are all whole minutes, were typed as minutes and seconds."""
        if len({number_in(cell) for cell in cells} - {0}) < 2:
            return False
        numbers = _Numbers(self._sheet, [name for name in ("start", "end") if name in self._sheet.columns])
        if self._fit(numbers, 1000) or 0 < numbers.pace * 1000 / 60 < _QUICK_WORD_MS:
            return False
        if self._fit(numbers, 1000 / 60):
            return True
        doubt = f"{cells[-1]!r} may be {cells[-1][:-3]}, which a spreadsheet took for hours and minutes"
        raise ChoiceNeeded(doubt, "unit", "give --unit mm:ss if so, and otherwise --unit hh:mm:ss")

    def _has_bare_numbers(self, column: str) -> bool:
        if column not in self._whole.columns or (self._whole.has_timecodes and column != "duration"):
            return False
        cells = [self._whole.cell(row, column) for row in self._whole.rows]
        is_dotted = self._stated[column] == "mm.ss"
        return any(_BARE_NUMBER.fullmatch(cell) and (is_dotted or number_in(cell)) for cell in cells) or all(
            number_in(cell) == 0 and ":" not in cell for cell in cells
        )

    def _headed_unit(self, column: str, bare: Sequence[str]) -> str:
        """Under a heading that names minutes, 1.05 may be a minute and five seconds."""
        unit = self._stated[column]
        if unit == "min" and self._given and plain_name(self._sheet.header[self._sheet.columns[column]]) == "min":
            return self._given  # It may be a minimum.
        if unit in ("min", "mm:ss") and column in bare:
            numbers = _Numbers(self._sheet, [name for name in bare if self._stated[name] == unit])
            if _telling_seconds(numbers) and unit == "mm:ss":
                return "mm.ss"
            if _telling_seconds(numbers):
                return self._given if self._given in ("min", "mm.ss") else self._ask(numbers, "min", "mm.ss")
        return "" if unit in _CLOCK_FORMS else unit

    def _mixed_units(self) -> dict[str, str]:
        """Those of the starts and the ends, if only a thousandfold difference between them makes sense of the spans."""
        cells = ([number_in(self._sheet.cell(row, name)) for name in ("start", "end")] for row in self._sheet.rows)
        ratios = [end / start for start, end in cells if start and end]
        if ratios and min(ratios) >= 1000:
            return {"start": "s", "end": "ms"}
        return {"start": "ms", "end": "s"} if ratios and min(ratios) >= 0.001 and max(ratios) < 1 else {}

    @cached_property
    def _duration_ratio(self) -> float:
        """Of a duration to the time until the next line. It is far from 1 if they count in different units."""
        durations = (number_in(self._sheet.cell(row, "duration")) for row in self._sheet.rows)
        return median([own / gap for own, gap in zip(durations, _gaps(self._sheet), strict=True) if own and gap] or [1])

    def _edges_unit(self, bare: Sequence[str], stated: dict[str, str]) -> str:
        ratio = self._duration_ratio if "start" in bare and "end" not in bare else 1
        if "end" not in bare and stated.get("duration") in ("s", "ms") and 0.002 <= ratio <= 100:
            return stated["duration"]
        return "s" if ratio > 100 else self._unit_of(_Numbers(self._sheet, ["start"] if ratio < 0.002 else bare))

    def _duration_unit(self, start_unit: str) -> str:
        """A duration counts as the start does, unless it cannot."""
        numbers = _Numbers(self._sheet, ["duration"])
        if start_unit == "s":
            return "ms" if self._duration_ratio > 100 and numbers.could_be_said_in_ms(_SHORTEST_WORD_MS) else "s"
        if start_unit == "ms":
            return "s" if 0 < numbers.pace < _SHORTEST_WORD_MS / 2 else "ms"
        if start_unit == "mm.ss" and numbers.are_whole:
            return "s"
        if start_unit == "min":
            return self._given or self._ask(numbers, "s", "min")
        if not (start_unit or self._given) and any(self._sheet.cell(row, "end") for row in self._sheet.rows):
            return "ms" if numbers.length >= _ENDLESS_LINE_S else "s"  # The ends count first.
        return start_unit or self._given or self._unit_of(numbers)

    def _unit_of(self, numbers: _Numbers) -> str:
        cells = numbers.cells
        if 0 < numbers.last < 1 and numbers.length < 0.005 and any(re.search(r"[.,]\d{5}|[eE]-", own) for own in cells):
            raise ParseError("its times seem to be fractions of a day; give their cells the format [h]:mm:ss.000")
        # Beside 500, the cell 4,000 may be four seconds with a decimal comma, or four thousand.
        grouped, whole = ([cell for cell in cells if re.fullmatch(own, cell)] for own in (GROUPED, r"[1-9]\d\d"))
        if grouped and whole and len(grouped) + len(whole) + cells.count("0") == len(cells):
            return self._ask(numbers, "s", "ms")
        if grouped and "." in self._sheet.decimal_marks:
            return "s"  # Reading that cell will say what is wrong, and where.
        unit = self._seconds_or_ms(numbers) or self._ask(numbers, "s", "ms")
        rivals = self._rivals_of_seconds(numbers) if unit == "s" else self._rivals_of_ms(numbers)
        return self._ask(numbers, unit, *rivals) if rivals else unit

    def _seconds_or_ms(self, numbers: _Numbers) -> Unit | None:
        if not (numbers.could_be_said_in_ms(_SHORTEST_WORD_MS) if numbers.length else numbers.last >= _ENDLESS_LINE_S):
            return "s"
        if self._fit(numbers, 1000) is False and self._fit(numbers, 1):
            return "ms"
        if self._is_in_seconds_by_custom(numbers):
            return "s"
        is_endless = numbers.length >= _ENDLESS_LINE_S
        if self._is_in_ms_by_custom(numbers):
            return "ms"
        is_long_span = numbers.are_spans and numbers.length >= _LONG_LINE_S
        if numbers.length and not (is_long_span or numbers.could_be_said_in_ms(_BRISK_WORD_MS)):
            return "s"
        are_marks = not numbers.length or not (numbers.are_spans or numbers.words)
        if self._fit(numbers, 1000):  # Milliseconds fit too, but would crowd the lines into the first thousandth.
            enough = 0.9 if is_endless and numbers.are_spans else 0.5
            return "s" if are_marks or self._cover(numbers, 1000) >= enough else None
        if numbers.last < _LONG_VIDEO_S and not numbers.are_spans:  # Remarks on a match may be many minutes apart.
            return "s" if are_marks else None
        return "ms" if is_endless and numbers.are_whole else None

    def _is_in_seconds_by_custom(self, numbers: _Numbers) -> bool:
        """No program writes milliseconds to three places. The studio writes seconds so, or in JSON with a track."""
        places = 1 if self._sheet.delimiter == JSON_DELIMITER and "track" in self._sheet.columns else 3
        return all(len(own) >= places for own in numbers.fractions)

    def _is_in_ms_by_custom(self, numbers: _Numbers) -> bool:
        """Whether it is Whisper's TSV. A person's list of chapters may have that header, but has no sentences."""
        sheet = self._sheet
        has_sentences = any(re.search(r"[.,?!。、？！]", sheet.cell(row, "text")) for row in sheet.rows)
        is_speech = numbers.length >= _ENDLESS_LINE_S or (has_sentences and numbers.could_be_said_in_ms(_BRISK_WORD_MS))
        return sheet.header == _WHISPER_HEADER and sheet.delimiter == "\t" and numbers.are_whole and is_speech

    def _rivals_of_seconds(self, numbers: _Numbers) -> list[Unit]:
        """The units in which these lines would be said at a likelier pace, unless the video's length rules them out."""
        if self._is_in_seconds_by_custom(numbers) or self._sheet.header[:4] == _STUDIO_HEADER:
            return []
        if numbers.are_whole:
            is_slow = numbers.are_spans and numbers.pace >= _WORD_IN_FRAMES and numbers.length >= _LINE_IN_FRAMES
            if is_slow and (fits := self._fit(numbers, 1000)) is not None:
                return ["frames"] if not fits and self._fit(numbers, 1000 / 60) else []
            has_rate = any(plain_name(cell) in _CLOCK_HEADINGS["fps"] for cell in self._sheet.header)
            return ["frames"] if is_slow and (has_rate or (numbers.words > 2 and not numbers.are_round(5))) else []
        if max(map(len, numbers.fractions)) > 2:
            return []
        telling, word_ms = _telling_seconds(numbers), numbers.pace * 1000
        if any(":" in cell for cell in numbers.cells):  # A 1.05 between 0:50 and 1:20 is a slip for 1:05.
            times = [number_in(cell) or 0 for cell in numbers.cells]
            slips = [
                now < last <= 60 * now + 24 and ":" not in cell
                for (last, now), cell in zip(pairwise(times), numbers.cells[1:], strict=True)
            ]
            return ["mm.ss"] if telling and any(slips) else []
        is_rushed = numbers.words > 1 and word_ms < (_QUICK_WORD_MS if telling else _SHORTEST_WORD_MS / 2)
        # Four in ten fractions of a second are .60 or more, so many that are all less are no accident.
        is_patterned = telling >= (10 if numbers.are_spans else 4)
        is_crowded = telling and not numbers.are_spans and self._cover(numbers, 60_000) >= 0.5
        if not (is_rushed or is_patterned or is_crowded) or self._fit(numbers, 60_000) is False:
            return []
        return ["mm.ss", "min"] if all(map(_MINUTES_DOT_SECONDS.fullmatch, numbers.cells)) else ["min"]

    def _rivals_of_ms(self, numbers: _Numbers) -> list[Unit]:
        """Milliseconds are sure only where they give a pace that speech has, or lines that span the video."""
        fits = self._fit(numbers, 1)
        if self._is_in_ms_by_custom(numbers) or (fits and self._cover(numbers, 1) > 1 / 20):
            return []
        if numbers.words and numbers.pace < (_QUICK_WORD_MS if fits else _BRISK_WORD_MS):
            return ["frames"] if numbers.are_whole else []
        is_slow = numbers.words and numbers.are_spans and numbers.pace >= _WORD_IN_SAMPLES
        is_like_samples = is_slow and (numbers.length >= _LINE_IN_SAMPLES or not numbers.are_round(10))
        is_endless = numbers.length >= 1000 * _ENDLESS_LINE_S or (not fits and numbers.last > 1000 * _LONG_VIDEO_S)
        return ["us", "ticks"] if is_endless or (is_like_samples and not fits) else []

    def _ask(self, numbers: _Numbers, *units: str) -> str:
        sheet = self._sheet
        row = max(reversed(sheet.rows), key=lambda row: sum(bool(sheet.cell(row, name)) for name in numbers.names))
        shown = " and ".join(sheet.cell(row, name) for name in numbers.names[:2])
        what = "durations" if numbers.names == ["duration"] else "times"
        doubt = f"its {what}, such as {shown}, may be " + " or ".join(_TITLES[unit] for unit in units)
        if "ticks" in units:
            doubt += ", or samples, which must first be divided by their rate"
        options = " or ".join(f"--unit {unit}" for unit in units)
        raise ChoiceNeeded(doubt, "unit", f"give {options}, or put the unit in a heading: 'start ({units[1]})'")

    @cached_property
    def _lengths_ms(self) -> dict[str, int]:
        """Of the videos whose length is known. Their files are opened only if the words leave a doubt."""
        videos = _videos(self._whole, self._source, _PROBED_VIDEOS).items()
        lengths = {cell: info.duration_ms if (info := file_info(own)) else own.duration_ms for cell, own in videos}
        return {cell: ms for cell, ms in lengths.items() if ms}

    def _fit(self, numbers: _Numbers, unit_ms: float) -> bool | None:
        """Whether most lines lie within their video in this unit. It is None if no video's length is known."""
        ends = [(end * unit_ms, ms) for end, video in numbers.ends if (ms := self._lengths_ms.get(video))]
        return 2 * sum(end <= ms + max(_SLACK_MS, ms / 20) for end, ms in ends) >= len(ends) if ends else None

    def _cover(self, numbers: _Numbers, unit_ms: float) -> float:
        """How far into its video the last line reaches in this unit, where 1 is the end."""
        shares = (end * unit_ms / ms for end, video in numbers.ends if (ms := self._lengths_ms.get(video)))
        return max(shares, default=0)


def _telling_seconds(numbers: _Numbers) -> int:
    """How many times look like minutes and seconds, as 1.05 does and 1.50 need not. It is 0 if any cannot be that."""
    cells = {cell for cell in numbers.cells if ":" not in cell}
    if not all(map(_MINUTES_DOT_SECONDS.fullmatch, cells)):
        return 0
    return sum(bool(re.search(r"[.,](?!00|25|50)\d\d", cell)) for cell in cells)
