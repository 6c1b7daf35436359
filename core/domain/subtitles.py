"""Lines as subtitles that can be read: wrapped, split and shown for long enough."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Track, Utterance, new_id
from commentary_studio.core.domain.details import Details, details_of
from commentary_studio.core.domain.direction import directed, line_direction, track_direction
from commentary_studio.core.domain.word_breaks import ends_phrase, parts_of, words_of


class Profile(NamedTuple):
    columns: int  # A Chinese, Japanese or Korean character takes two.
    rows: int
    per_second: float  # The most characters that a viewer is asked to read.

    @property
    def summary(self) -> str:
        return f"{self.columns} characters, {counted(self.rows, 'line')}, {self.per_second:g} a second"


PROFILES = {"standard": Profile(42, 2, 20), "broadcast": Profile(37, 2, 15), "narrow": Profile(24, 3, 20)}
AS_TYPED = "none"

_LEADING_WORDS = {"a", "an", "the", "of", "to", "in", "on", "at", "his", "her", "their", "its", "and", "with", "by"}
_JOINING_WORDS = {"and", "but", "or", "as", "while", "then", "before", "after", "when", "that", "which", "who"}
_PARTICLES = set("了的着们們吗嗎呢吧啊")  # In Chinese, each belongs to the word before it.
_LEAST_COLUMNS = 10

_Words = Sequence[str]  # Each has the space that follows it, if there is one.


def find_profile(name: str) -> Profile | None:
    """A name, or three numbers such as `42,2,20`. None leaves lines as they are."""
    if name in (*PROFILES, AS_TYPED):
        return PROFILES.get(name)
    found = re.fullmatch(r"(\d{2,3}) *, *([1-9]) *, *([1-9]\d?(?:\.\d+)?)", name.strip())
    if found is None or int(found[1]) < _LEAST_COLUMNS:
        raise StudioError(
            f"{name!r} is not a subtitle profile; choose {', '.join(PROFILES)} or {AS_TYPED}, or give the characters "
            f"in a line (at least {_LEAST_COLUMNS}), the lines and the characters a second, as in 42,2,20"
        )
    return Profile(int(found[1]), int(found[2]), float(found[3]))


def with_label(line: Utterance) -> Utterance:
    """The line as viewers see it. If its subtitle file showed its speaker's name, its text begins with that again."""
    label = _label_of(line)
    return replace(line, text=label + line.text) if label else line


def as_subtitles(
    lines: Sequence[Utterance],
    profile: Profile | None,
    warn: Callable[[str], None],
    end_ms: int | None = None,
    *,
    shown_from: Track | None = None,
) -> list[Utterance]:
    """A line that is too quick to read stays on into the free time after it, but not past `end_ms`.

    `shown_from` is the lines' track, if they are for a screen. Each subtitle is then marked with its line's direction,
    and a speaker's label is part of its text. Otherwise, room is left for the label, which a file's writer adds.
    """
    usual = track_direction(shown_from)

    def cues_of(line: Utterance) -> list[Utterance]:
        cues = _cues_of(with_label(line), profile) if profile else [with_label(line)]
        if shown_from is None:
            return [_without_label(cues[0], _label_of(line)), *cues[1:]]
        direction = line_direction(line.text, usual)
        return [replace(cue, text=directed(cue.text, direction)) for cue in cues]

    lines = [line for line in lines if line.text.strip()]
    if profile is None:
        return [cue for line in lines for cue in cues_of(line)]
    cues = []
    hurried = []
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        wanted_ms = line.start_ms + math.ceil(
            1000 * _width(" ".join(with_label(line).text.split())) / profile.per_second
        )
        free_ms = following.start_ms if following else end_ms or wanted_ms
        line = replace(line, end_ms=max(line.end_ms, min(wanted_ms, free_ms)))
        if line.end_ms < wanted_ms:
            hurried.append(short_clock(line.start_ms))
        cues += cues_of(line)
    if hurried:
        pace = f"faster than {profile.per_second:g} characters a second"
        warn(
            f"{counted(len(hurried), 'subtitle')} must be read {pace}, for lack of time. The first is at {hurried[0]}."
        )
    return cues


def _label_of(line: Utterance) -> str:
    return f"{line.speaker}: " if line.speaker and details_of(line).shows_speaker else ""


def _without_label(cue: Utterance, label: str) -> Utterance:
    """A label that fills its row stays in the text, since a writer would put the next row beside it."""
    if not (label and cue.text.startswith(label)):
        return cue
    details = {**cue.details, **Details(shows_speaker=True).as_mapping()}
    return replace(cue, text=cue.text.removeprefix(label), details=details)


def _cues_of(line: Utterance, profile: Profile) -> list[Utterance]:
    typed = line.text.strip().split("\n")
    if len(typed) <= profile.rows and all(_width(row) <= profile.columns for row in typed):
        return [line]
    text = re.sub(r"[ \t\r\n]+", " ", line.text).strip(" ")
    words = [part for word in words_of(text) for part in _cut(word, profile.columns)]
    parts = _parted(words, lambda own: _row_count(own, profile.columns) <= profile.rows)
    texts = [
        "\n".join(map(_text_of, _parted(part, lambda own: _row_count(own, profile.columns) == 1))) for part in parts
    ]
    reached = list(accumulate((len(text) for text in texts), initial=0))
    length_ms = max(line.end_ms - line.start_ms, len(texts))
    spare_ms = length_ms - len(texts)  # Each cue gets a millisecond, and a share of the rest.
    edges = [line.start_ms + index + spare_ms * count // reached[-1] for index, count in enumerate(reached)]
    return [
        replace(line, start_ms=start_ms, end_ms=end_ms, text=text, details={}, id=new_id())
        for start_ms, end_ms, text in zip(edges, edges[1:], texts, strict=False)
    ]


def _parted(words: _Words, fits: Callable[[_Words], bool]) -> list[_Words]:
    """The fewest parts that fit. Among those, it takes the most even that break at the best places."""
    best: list[tuple[int, float, int]] = [(0, 0, 0)]  # For each prefix: its parts, their cost, and its last cut.
    for end in range(1, len(words) + 1):
        choices = []
        start = end - 1
        while start >= 0 and (start == end - 1 or fits(words[start:end])):
            count, cost, _ = best[start]
            width = _width(_text_of(words[start:end]))
            choices.append((count + 1, cost + width**2 + width * _awkwardness(words, end), start))
            start -= 1
        best.append(min(choices))
    parts = []
    end = len(words)
    while end:
        parts.append(words[best[end][2] : end])
        end = best[end][2]
    return parts[::-1]


def _awkwardness(words: _Words, cut: int) -> int:
    before = words[cut - 1].strip().lower()
    if cut == len(words) or before.endswith(tuple(".!?…。！？؟۔।။។")):
        return 0
    if before.endswith(tuple(",;:—、，；،؛၊")) or ends_phrase(words[cut - 1]):
        return 3
    if before in _LEADING_WORDS or words[cut][0] in _PARTICLES:
        return 20
    return 6 if words[cut].strip().lower() in _JOINING_WORDS | _LEADING_WORDS else 10


def _row_count(words: _Words, columns: int) -> int:
    rows = 1
    used = 0
    for word in words:
        if used and used + _width(word.rstrip(" ")) > columns:
            rows += 1
            used = 0
        used += _width(word)
    return rows


def _cut(word: str, columns: int) -> Iterator[str]:
    """A word that is wider than a row comes apart, at the best places that it has."""
    bare = word.rstrip(" ")
    if _width(bare) <= columns or len(parts := parts_of(bare)) == 1:
        yield word
        return
    parts[-1] += word[len(bare) :]
    row = ""
    for part in (piece for own in parts for piece in _cut(own, columns)):
        if row and _width((row + part).rstrip(" ")) > columns:
            yield row
            row = ""
        row += part
    yield row


def _text_of(words: _Words) -> str:
    return "".join(words).strip(" ")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    shown = (character for character in text if unicodedata.category(character) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(character) in ("W", "F") else 1 for character in shown)
