"""Making out a scoreboard among the rows of text on the screen."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

from commentary_studio.core.domain.actions import Score
from commentary_studio.models.observers.ocr import TextBox, around
from commentary_studio.models.soccer.broadcast.rows import Row

_LETTER = r"[^\W\d_]"
_NAME = rf"(?:{_LETTER}{{2,}}(?:[ .&']{_LETTER}{{2,}}){{0,2}}|\b[A-Z]\d\d\b)"  # Some German clubs have codes like S04.
_DASH = r"\-–—−:一"
_SPARE = rf"[\W_]*(?:{_LETTER} [\W_]*)?"  # A flag or a crest may be read as a letter.
_LEVEL_LAYOUTS = (
    rf"(?P<home>{_NAME}){_SPARE}(?P<first>1?\d) *[{_DASH}] *(?P<second>1?\d){_SPARE}(?P<away>{_NAME})",
    # Between the scores there may be a gap, a logo or a dividing line.
    rf"(?P<home>{_NAME}){_SPARE}(?P<first>\d)[\W_]*\w??[\W_]*(?P<second>\d){_SPARE}(?P<away>{_NAME})",
    rf"(?P<home>{_NAME}){_SPARE}(?P<first>\d){_SPARE}(?P<away>{_NAME}){_SPARE}(?P<second>\d)(?!\d)",
    rf"(?<!\d)(?P<first>\d){_SPARE}(?P<home>{_NAME}) +(?P<away>{_NAME}){_SPARE}(?P<second>\d)(?!\d)",
)
_ONE_SIDE = re.compile(rf"({_NAME}){_SPARE}(\d)(?![\d:])")
_CLOCK = re.compile(r"(1[0-2]\d|\d?\d) ?[:.] ?([0-5]\d)(?!\d)")
_MINUTE = re.compile(r"(?<![\d+])(1[0-2]\d|\d?\d)['’′]")
_ADDED = re.compile(r"\+ ?\d+(?::\d\d)?['’′]?")
# Words beside the score that are not a team's.
_LABELS = re.compile(
    r"\b(?:LIVE|HD|AGG|VS?|1ST|2ND|[12][HT]|HT|FT|(?:HALF|FULL)[ -]?TIME|HALF|REPLAY)\b", re.IGNORECASE
)
_ZERO = re.compile(
    rf"(?<!\w)[Oo]{{1,2}}(?!{_LETTER})|(?<=\d)[Oo](?!{_LETTER})|[Oo](?=[{_DASH}][\dOo])|(?<=[\dOo][{_DASH}])[Oo]"
)
_ONE = re.compile(rf"(?<!\w)[Il](?= ?[{_DASH}] ?[\dIl])|(?<=[\dIl][{_DASH}])[Il](?!\w)")
_LETTER_O = re.compile(r"0(?=[A-Z])|(?<=[A-Z])0(?= )")
# In heights of the text.
_CLOCK_ACROSS = 8
_CLOCK_DOWN = 2


@dataclass(frozen=True)
class Board:
    home: str
    away: str
    score: Score
    box: TextBox  # With its clock.
    text_height: int
    odds: float  # Of the less certain of its two scores.
    clock_s: int | None = None
    has_added_time: bool = False


def boards_in(rows: Sequence[Row]) -> list[Board]:
    plain = [row._replace(text=_without_extras(row.text)) for row in rows]
    boards = [*filter(None, map(_level_board, plain)), *_stacked_boards(plain)]
    if not boards:
        plain = [row._replace(text=_LETTER_O.sub("O", row.text)) for row in plain]
        boards = [*filter(None, map(_level_board, plain)), *_stacked_boards(plain)]
    return [_with_clock(board, rows) for board in boards]


def _without_extras(text: str) -> str:
    """Every character keeps its place."""
    text = _ONE.sub("1", _ZERO.sub(lambda found: "0" * len(found[0]), text))
    for pattern in (_ADDED, _CLOCK, _MINUTE, _LABELS):
        text = pattern.sub(lambda found: " " * len(found[0]), text)
    return text


def _level_board(row: Row) -> Board | None:
    for layout in _LEVEL_LAYOUTS:
        if found := re.search(layout, row.text):
            digits = [*range(*found.span("first")), *range(*found.span("second"))]
            odds = min(row.characters[index].odds for index in digits)
            score = int(found["first"]), int(found["second"])
            return Board(found["home"], found["away"], score, row.box_of(*found.span()), row.box.height, odds)
    return None


def _stacked_boards(rows: Sequence[Row]) -> Iterator[Board]:
    """One team above the other, with their scores in a column."""
    sides = [(row, found) for row in rows for found in _ONE_SIDE.finditer(row.text)]
    for (upper, home), (lower, away) in permutations(sides, 2):
        first = upper.characters[home.start(2)]
        second = lower.characters[away.start(2)]
        height = upper.box.height
        if 0.6 * height < lower.box.top - upper.box.top < 2.2 * height and abs(first.x - second.x) < 0.6 * height:
            box = around([upper.box_of(*home.span()), lower.box_of(*away.span())])
            yield Board(home[1], away[1], (int(home[2]), int(away[2])), box, height, min(first.odds, second.odds))


def _with_clock(board: Board, rows: Sequence[Row]) -> Board:
    """Added time may have a small clock of its own, so the one that shows the most is the match's."""
    near = board.box.grown(_CLOCK_ACROSS * board.text_height, _CLOCK_DOWN * board.text_height)
    clocks = []
    has_added_time = False
    for row in rows:
        text = row.text.replace("O", "0")
        has_added_time |= any(near.overlaps(row.box_of(*found.span())) for found in _ADDED.finditer(row.text))
        clocks += [(60 * int(own[1]) + int(own[2]), row.box_of(*own.span())) for own in _CLOCK.finditer(text)]
        clocks += [(max(0, 60 * int(own[1]) - 30), row.box_of(*own.span())) for own in _MINUTE.finditer(row.text)]
    seconds, box = max(((seconds, box) for seconds, box in clocks if near.overlaps(box)), default=(None, board.box))
    return replace(board, clock_s=seconds, box=around([board.box, box]), has_added_time=has_added_time)
