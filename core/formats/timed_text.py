"""Plain text with times in it, as people paste or type it and as transcription services save it. Read only.

A time may stand before its text, alone on the row above it, or beside the name of who speaks.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Utterance, Video, time_to_say_ms
from commentary_studio.core.formats.base import Format, Source
from commentary_studio.core.formats.cue_tracks import lines_of_cues, with_name_rows
from commentary_studio.core.formats.cues import Cue, has_timing_row
from commentary_studio.core.formats.json_text import is_json_array, is_json_object
from commentary_studio.core.formats.speaker_labels import may_be_name
from commentary_studio.core.formats.whisper import NOT_SPEECH

_CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?"
_TIME = rf"(?:{_CLOCK}|\d{{1,6}}\.\d{{1,3}}s)"
_TIMES = rf"(?P<start>{_TIME})(?:(?:\s*(?:-{{0,2}}>|[-–—→]|to)\s*|\s+)(?P<end>{_TIME}))?"
_STAMP = rf"(?P<open>[\[(]\s*)?{_TIMES}(?(open)\s*[\])]|(?=:?(?:\s|$)))"
_TIME_FIRST = re.compile(rf"(?:[-*•]\s+)?{_STAMP}(?::|\s+[-–—|](?=\s))?(?!\s*[ap]\.?m\b)", re.IGNORECASE)
_NAME_FIRST = re.compile(rf"(?P<name>[^\W\d][^:\t]{{0,60}}?|\[[^\[\]]{{1,60}}\])(?::|\s+[-–|•])?\s+{_STAMP}:?")
_INNER_STAMP = re.compile(rf"\[({_CLOCK})\]")
_FAULTY_STAMP = re.compile(r"\[\d+:\d[\d:;.,\s>-]*\]")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # A terminal's.
_WORD_STAMP = re.compile(rf"<{_CLOCK}>")  # In lyrics (LRC).
# YouTube says each time again for screen readers, as in "1:051 minute, 5 seconds", and that is copied with it.
_TIME_IN_WORDS = re.compile(
    r"^(\d+:\d\d(?::\d\d)?)\n?(?:\d+ hours?(?:, )?)?(?:\d+ minutes?(?:, )?)?(?:\d+ seconds?)?(?<=\D)\n?", re.MULTILINE
)
_NOT_SAID = re.compile(  # What programs print about their own work.
    r"(?:whisper|ggml|output)_\w+:|main: |Detect(?:ing|ed) language|Transcribed by https?:"
    r"|\[[a-z]+:.*\]$|\w+ \(auto-generated\)$|.{1,80} (?:started|stopped) transcription$"
    r"|(?:Meeting|Transcription) ended after \d+:\d\d|This editable transcript was computer generated"
)
_SNIFFED_CHARACTERS = 20_000  # The first times come well within this.
_MOST_TITLE_ROWS = 12
_LONGEST_STAMP = 120  # Only so much of a row is searched for its time.


class _Stamp(NamedTuple):
    """A row's time, with the name and the words beside it."""

    start: str
    end: str | None
    name: str
    words: str
    is_bracketed: bool


def _stamp(row: str) -> _Stamp | None:
    if found := _TIME_FIRST.match(row[:_LONGEST_STAMP]):
        return _Stamp(found["start"], found["end"], "", row[found.end() :].strip(), bool(found["open"]))
    found = _NAME_FIRST.match(row[:_LONGEST_STAMP])
    if found and may_be_name(found["name"].strip("[]")):
        words = row[found.end() :].strip()
        if found["open"] or not words:  # "Kick-off 10:30 at the park" is a sentence.
            return _Stamp(found["start"], found["end"], found["name"].strip(), words, bool(found["open"]))
    return None


def _stamps(rows: Sequence[str]) -> dict[int, _Stamp]:
    """By their row. A file keeps to one layout, so "10:30 is when we start" under a time is that time's text."""
    layouts: dict[tuple[bool, bool, bool], dict[int, _Stamp]] = {}
    for index, row in enumerate(rows):
        if stamp := _stamp(row):
            layouts.setdefault((stamp.is_bracketed, bool(stamp.name), not stamp.words), {})[index] = stamp
    if not layouts:
        return {}
    is_bracketed, is_named, is_alone = max(layouts, key=lambda layout: len(layouts[layout]))

    def fits(stamp: _Stamp) -> bool:
        if stamp.is_bracketed:
            return is_bracketed or is_named or not is_alone
        return not is_bracketed and (is_named or not stamp.name) and not (is_alone and stamp.words)

    return dict(sorted((index, stamp) for own in layouts.values() for index, stamp in own.items() if fits(stamp)))


def _rows_of(text: str) -> list[str]:
    text = _COLOUR.sub("", text)
    spelt = _TIME_IN_WORDS.findall(text)
    if len(spelt) > 1 and len(spelt) >= len(re.findall(r"(?m)^\d+:\d\d", text)) * 0.9:
        text = _TIME_IN_WORDS.sub("\\1\n", text)
    return [row.strip() for row in text.split("\n")]


def _recognises(text: str) -> bool:
    head = text[:_SNIFFED_CHARACTERS]
    rows = [row for row in _rows_of(head) if row]
    stamps = _stamps(rows)
    if not stamps or has_timing_row(head) or is_json_object(head) or is_json_array(head):
        return False
    first = next(iter(stamps))
    if first and rows[first - 1] == "1":  # SubRip with faulty arrows, which its own reader explains.
        return False
    if 2 * sum("\t" in own.words or own.words.startswith((",", ";")) for own in stamps.values()) > len(stamps):
        return False  # A table, whose columns must be told apart.
    if stamps[first].is_bracketed and stamps[first].end:  # Whisper may print pages about its model first.
        return True
    return first == 0 or (len(stamps) > 1 and first <= _MOST_TITLE_ROWS)


def _read(source: Source) -> list[Video]:
    rows = _rows_of(source.text)
    stamps = _stamps(rows)
    for index, row in enumerate(rows):
        if index not in stamps and (faulty := _FAULTY_STAMP.match(row)):
            raise ParseError(f"{faulty[0][:40]!r} is not a time like [1:05] or [0:01:05.5]", index + 1)
    first = next(iter(stamps))
    if title := [row for row in rows[:first] if row and not _NOT_SAID.match(row)]:
        source.warn(f"left out {counted(len(title), 'row')} before the first time, beginning {title[0][:40]!r}")
    cues = [
        _cue(source, stamps[index], index + 1, rows[index + 1 : following])
        for index, following in pairwise([*stamps, len(rows)])
    ]
    if all(own.words for own in stamps.values()):
        cues = with_name_rows(cues)  # As in "0:05 Ana", with her words below.
    for earlier, cue in pairwise(cues):  # A long turn's later paragraphs have only their time.
        cue.speaker = cue.speaker or earlier.speaker
    if not any(own.words or own.name for own in stamps.values()) and all(rows[first : max(stamps)]):
        _drop_chapter_titles(source, cues)
    lines = lines_of_starts(source, [part for cue in cues for part in _parts(source, cue)])
    if not lines:
        raise ParseError("has times, but no text")
    return source.single_track(lines)


def _cue(source: Source, stamp: _Stamp, line: int, below: Sequence[str]) -> Cue:
    start_ms = source.time(stamp.start, line)
    end_ms = source.time(stamp.end, line) if stamp.end else start_ms
    said = [stamp.words, *(row for row in below if not _NOT_SAID.match(row))]
    rows = list(filter(None, (NOT_SPEECH.sub("", _WORD_STAMP.sub("", row)).strip() for row in said)))
    return Cue(line, start_ms, end_ms, rows, speaker=stamp.name.strip("[]"), is_end_inferred=not stamp.end)


def _drop_chapter_titles(source: Source, cues: Sequence[Cue]) -> None:
    """A transcript that is copied from YouTube has one row under each time, and its chapters' titles in between."""
    longer = [cue for cue in cues if len(cue.rows) > 1]
    if 4 * len(longer) <= len(cues):
        for cue in longer:
            if len(cue.rows) == 2 and not cue.rows[1][0].islower() and cue.rows[1][-1] not in ".,":
                source.warn(f"{cue.rows.pop()[:40]!r} was taken for a title, and left out", cue.line + 2)


def _parts(source: Source, cue: Cue) -> Iterator[Cue]:
    """A paragraph may have further times within it, and lyrics give a chorus all of its times at once."""
    first, *rest = _INNER_STAMP.split("\n".join(cue.rows)) if cue.is_end_inferred else ["\n".join(cue.rows)]
    starts = [cue.start_ms, *(source.time(time, cue.line) for time in rest[::2])]
    texts = [first, *rest[1::2]]
    for index in reversed(range(len(texts) - 1)):
        texts[index] = texts[index] or texts[index + 1]
    for start_ms, text in zip(starts, texts, strict=True):
        yield replace(cue, start_ms=start_ms).with_text(text, cue.speaker)


def lines_of_starts(source: Source, cues: Sequence[Cue]) -> list[Utterance]:
    """A cue with no end lasts as long as it takes to say, or until the next time, even one with no text."""
    starts = sorted({cue.start_ms for cue in cues})
    following = dict(pairwise(starts))

    def ended(cue: Cue) -> Cue:
        end_ms = cue.start_ms + time_to_say_ms(cue.text)
        return replace(cue, end_ms=min(end_ms, following.get(cue.start_ms, end_ms)))

    return lines_of_cues(source, [ended(cue) if cue.is_end_inferred else cue for cue in cues if cue.rows])


FORMAT = Format(
    name="timed-text",
    title="timed text",
    suffixes=(),  # A table or subtitles that are saved as .txt stay what they are.
    recognises=_recognises,
    read=_read,
    known_as="timed text",
)
