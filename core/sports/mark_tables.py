"""Reading a table of marks, with a header or without."""

import re
import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from commentary_studio.core.base.errors import ParseError, naming_file
from commentary_studio.core.base.timecodes import FRAME_TIMECODE, parse_time
from commentary_studio.core.domain.actions import SIDES, Action
from commentary_studio.core.domain.commentary import Match, Notes, Track, Video
from commentary_studio.core.formats.base import Source
from commentary_studio.core.formats.decoding import open_source
from commentary_studio.core.formats.options import ReadOptions
from commentary_studio.core.formats.sheet import find_header, read_sheet, split_rows
from commentary_studio.core.formats.table_units import with_units
from commentary_studio.core.formats.timing import Timecodes, clock_for
from commentary_studio.core.sports.composer import digest
from commentary_studio.core.sports.marks import SHIRT, parse_mark, side_named
from commentary_studio.core.sports.sport import plain_name, sport_of
from commentary_studio.core.sports.team_sheets import plain_player

KEY_PREFIX = "marks|"  # Of the video that a table gives.
_HEADINGS = {
    "action": ("action", "event", "mark", "label", "play", "type", "text"),
    "team": ("team", "side", "club"),
    "number": ("number", "no", "shirt", "jersey", "shirtnumber", "jerseynumber", "playernumber", "#"),
    "player": ("player", "name", "playername", "who"),
    "result": ("result", "outcome", "made", "mademissed"),
    "points": ("points", "pts"),
}
_NOBODY = ("", "na", "nan", "none", "unknown", "team")
_TIME_CELL = re.compile(r"\d[\d:.,]*s?")
_LEADING_TIMECODE = re.compile(rf'^[ "]*{FRAME_TIMECODE.pattern}(?=[ ,"])', re.MULTILINE)
_MOST_FAULTS = 5


class _Row(NamedTuple):
    line: int
    time_ms: int
    cells: dict[str, str]


def read_marks(path: Path, match: Match, warn: Callable[[str], None], options: ReadOptions | None = None) -> Video:
    """Sides that have no names yet take the two that the table gives. The same table always gives the same ids."""
    with naming_file(path):
        source = open_source(path, options)
        heading = next((own for own in _HEADINGS["action"] if find_header(source.text, own)), None)
        rows, notes = _headed_rows(source, heading) if heading else _bare_rows(source)
        for warning in source.warnings:
            warn(warning)
        if not rows:
            raise ParseError("has no marks")
        steps = [after.time_ms - before.time_ms for before, after in pairwise(rows)]
        if sum(step < 0 for step in steps) > max(1, sum(step > 0 for step in steps)):
            raise ParseError("its times count down, as a game clock does; give times in the video, the earliest first")
        match = _with_teams(match, rows)
        actions = _actions_of(rows, match)
    key = KEY_PREFIX + digest(
        path.stem, [(own.time_ms, own.label, own.side, own.number, own.player) for own in actions]
    )
    lines = tuple(
        replace(own.as_line(), id=str(uuid.uuid5(uuid.NAMESPACE_OID, f"{key} {own.time_ms}"))) for own in actions
    )
    return Video(path.stem, (Track("Actions", lines, kind="actions"),), key=key, match=match, notes=notes)


def _headed_rows(source: Source, action_heading: str) -> tuple[list[_Row], Notes]:
    """With notes of what its timecodes count by, if it has any."""
    text = source.text
    named = {"action": action_heading} | ({"start": "video time"} if find_header(text, "video time") else {})
    sheet = read_sheet(text, ("start",), named)
    headings = [plain_name(cell) or cell.strip() for cell in sheet.header]
    columns = {
        name: index
        for name, aliases in _HEADINGS.items()
        for index in [headings.index(alias) for alias in aliases if alias in headings][:1]
    }
    if len({sheet.video(row) for row in sheet.rows}) > 1:
        raise ParseError("has marks for several videos; give each a table of its own")
    sheet = with_units(sheet, source)
    notes = next(iter(sheet.notes.values()), Notes())
    known = {*columns.values(), sheet.columns["start"], sheet.columns.get("video")}
    others = [index for index, heading in enumerate(headings) if heading and index not in known]
    rows = []
    for row in sheet.rows:
        cells = {name: row.cells[index].strip() for name, index in columns.items()}
        # A miss must not score because its column has an unusual heading.
        misses = [index for index in others if plain_name(row.cells[index]) in ("miss", "missed")]
        result = cells.get("result") or ("missed" if misses else "")
        cells["result"] = {"1": "made", "0": "missed", "-": ""}.get(result, result)
        rows.append(_Row(row.line, sheet.span(row)[0], cells))
    if others:
        names = ", ".join(repr(sheet.header[own]) for own in others)
        source.warn(f"the score takes no account of the columns {names}")
    return rows, notes


def _bare_rows(source: Source) -> tuple[list[_Row], Notes]:
    first = source.text.lstrip().partition("\n")[0]
    delimiter = next((own for own in "\t;" if own in first), ",")
    if delimiter == ";" and ";" not in _LEADING_TIMECODE.sub("", source.text):  # They all mean drop-frame.
        delimiter = ","
    marks = []
    for row in split_rows(source.text, delimiter):
        time, _, rest = row.cells[0].strip().partition(" ")
        if not (_TIME_CELL.fullmatch(time) or FRAME_TIMECODE.fullmatch(time)):
            example = "“1:05, 22, three-pointer, made”"
            raise ParseError(
                f"is neither a header with the columns time and action, nor a mark such as {example}", row.line
            )
        marks.append((time, row.line, ", ".join(filter(None, [rest, *row.cells[1:]]))))
    parse: Callable[[str, int], int] = parse_time
    notes = Notes()
    if any(FRAME_TIMECODE.fullmatch(time) for time, _, _ in marks):
        found = Timecodes([(time, line) for time, line, _ in marks])
        clock, notes = clock_for(Video(source.path.stem), found, source.timing, source.warn)
        parse = clock.parse
    return [_Row(line, parse(time, line), {"action": action}) for time, line, action in marks], notes


def _with_teams(match: Match, rows: Sequence[_Row]) -> Match:
    if (match.home, match.away) != (Match().home, Match().away):
        return match
    has_teams = any(row.cells.get("team") for row in rows)
    column = "player" if sport_of(match).sides == "players" and not has_teams else "team"
    firsts: dict[str, _Row] = {}
    for row in rows:
        if (name := plain_name(row.cells.get(column, ""))) not in ("", "h", "a", *SIDES):
            firsts.setdefault(name, row)
    names = [row.cells[column] for row in firsts.values()]
    if len(names) == 1:
        raise ParseError(f"names only one side, {names[0]}; give --teams HOME,AWAY")
    if len(names) > 2:
        raise ParseError(
            f"{names[2][:60]!r} is a third side, after {names[0]} and {names[1]}", [*firsts.values()][2].line
        )
    if names and any((*(match.opening_score or ()), *(match.opening_sets or ()))):
        raise ParseError("does not say which side the starting score's first figure is for; give --teams HOME,AWAY")
    return replace(match, home=names[0], away=names[1]) if names else match


def _actions_of(rows: Sequence[_Row], match: Match) -> list[Action]:
    """Marks of one moment are set a millisecond apart, since their order decides the score."""
    actions: list[Action] = []
    faults: dict[str, int] = {}
    for row in sorted(rows, key=lambda own: own.time_ms):
        try:
            actions.append(_action_of(row.cells, match, max(row.time_ms, actions[-1].time_ms + 1 if actions else 0)))
        except ParseError as error:
            faults.setdefault(str(error), row.line)
    if faults:
        (cause, line), *more = faults.items()
        also = "".join(f". Line {own}: {text.partition('; its actions')[0]}" for text, own in more[:_MOST_FAULTS])
        raise ParseError(cause + also, line)
    return actions


def _action_of(cells: dict[str, str], match: Match, time_ms: int) -> Action:
    team = cells.get("team", "")
    side = side_named(team, match) or {"h": "home", "a": "away"}.get(team.lower(), "")
    if team and not side:
        raise ParseError(f"{team[:60]!r} is neither {match.home} nor {match.away}")
    who = [plain_player(cells.get(name, "")) for name in ("number", "player")]
    if plain_name(who[0]) not in _NOBODY and not SHIRT.fullmatch(who[0]):
        raise ParseError(f"{who[0][:40]!r} is not a shirt number")
    text = ", ".join(filter(None, (cells["action"], cells.get("result"))))
    action = parse_mark(text, match, time_ms, who=[side, *(own for own in who if plain_name(own) not in _NOBODY)])
    worth = sport_of(match).actions[action.label].points
    if worth and cells.get("points", "").isdecimal() and int(cells["points"]) != worth:
        raise ParseError(f"{text!r} is worth {worth}, but the row gives it {cells['points']} points")
    return action
