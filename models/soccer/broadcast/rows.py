"""Rows of text on the screen. A row is read whole, since the detector often misses a digit that stands alone."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from commentary_studio.core.media.reader import Picture
from commentary_studio.models.observers.ocr import Character, TextBox, TextReader, around

_Item = TypeVar("_Item")

# In heights of the text.
_WIDEST_GAP = 5
_REACH = 2.5  # How far beyond a row's ends a lone digit is looked for.
_SPACE = 0.8  # Between the middles of two characters.
_BREAK = 1.25
_NARROWEST_CELL = 0.55
_NEW_GROUND = 70  # How far the colour differs between two cells, summed over red, green and blue.


class Row(NamedTuple):
    box: TextBox
    text: str  # Two spaces part what stands apart.
    characters: tuple[Character, ...]  # One for each of the text's.

    def box_of(self, start: int, end: int) -> TextBox:
        """Where `text[start:end]` is."""
        half = 0.4 * self.box.height
        left = max(0, round(self.characters[start].x - half))
        return TextBox(left, self.box.top, round(self.characters[end - 1].x + half), self.box.bottom)


def clustered(items: Sequence[_Item], are_linked: Callable[[_Item, _Item], bool]) -> list[list[_Item]]:
    groups: list[list[_Item]] = []
    for item in items:
        linked = [group for group in groups if any(are_linked(item, other) for other in group)]
        groups = [group for group in groups if group not in linked]
        groups.append([*(other for group in linked for other in group), item])
    return groups


def row_boxes(boxes: Sequence[TextBox]) -> list[TextBox]:
    rows = []
    for group in clustered(boxes, _share_a_row):
        whole = around(group)
        weights = [box.width for box in group]
        top, bottom = np.average([(box.top, box.bottom) for box in group], 0, weights)
        rows.append(TextBox(whole.left, round(top), whole.right, round(bottom)))
    return sorted(rows, key=lambda box: box.top)


def _share_a_row(one: TextBox, other: TextBox) -> bool:
    across, down = one.gaps_to(other)
    lower, taller = sorted((one.height, other.height))
    return -down > 0.7 * lower and taller < 2 * lower and across < _WIDEST_GAP * taller


def read_row(reader: TextReader, picture: Picture, box: TextBox) -> Row:
    return _within(box, reader.read(picture, box.grown(_REACH * box.height, 0)))


def read_by_cells(reader: TextReader, picture: Picture, box: TextBox) -> Row:
    """It reads each stretch of one background alone. That is slower, but finds a digit that has other colours."""
    strip = box.grown(_REACH * box.height, 0)
    pixels = strip.of(picture).astype(np.float32)
    margin = max(1, box.height // 8)
    ground = np.median(np.vstack([pixels[:margin], pixels[-margin:]]), 0)  # (column, RGB)
    edges = np.flatnonzero(np.abs(ground[2:] - ground[:-2]).sum(1) > _NEW_GROUND) + 1
    characters = []
    for left, right in pairwise([0, *edges.tolist(), len(ground)]):
        if right - left >= _NARROWEST_CELL * box.height:
            cell = strip._replace(left=strip.left + left + 1, right=strip.left + right)
            characters += [*reader.read(picture, cell), Character(" ", cell.right, 1)]
    return _within(box, characters)


def _within(box: TextBox, characters: Sequence[Character]) -> Row:
    return _row_of(box, [own for own in characters if box.left <= own.x <= box.right or own.text in "0123456789O "])


def _row_of(box: TextBox, characters: Sequence[Character]) -> Row:
    """Adds the spaces that the gaps show."""
    marks = [(index, own) for index, own in enumerate(characters) if own.text != " "]
    spaced = [own for _, own in marks[:1]]
    for (before_index, before), (index, own) in pairwise(marks):
        gap = (own.x - before.x) / box.height
        is_one_word = before.text.isalpha() and own.text.isalpha()
        has_space = index > before_index + 1 or (gap > _SPACE and not is_one_word)
        count = 2 if gap > _BREAK else int(has_space)
        spaced += [Character(" ", own.x, 1)] * count
        spaced.append(own)
    return Row(box, "".join(own.text for own in spaced), tuple(spaced))
