"""WebVTT."""

import html
import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from commentary_studio.core.base.timecodes import full_clock
from commentary_studio.core.domain.commentary import Utterance, Video
from commentary_studio.core.formats.ass_text import guard_backslashes
from commentary_studio.core.formats.base import Format, Source, tidy
from commentary_studio.core.formats.cue_tracks import shared_out, texts_to_write, track_of_cues
from commentary_studio.core.formats.cues import (
    JOINER,
    Cue,
    guard_timing_rows,
    keep_blank_rows,
    scan_cues,
    without_entities,
)
from commentary_studio.core.formats.rolling import without_highlights

_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s++([^<>]*+)>")
_TAG = re.compile(r"</?(?:[cibuv]|rt|lang|font)(?:[.\s][^<>]*)?>|<\d[\d:.]*>", re.IGNORECASE)
_HIGHLIGHT = re.compile(r"</?(?:[biu]|font)(?:[.\s][^<>]*)?>", re.IGNORECASE)
_LAST_DASH = re.compile(r"(?<=\n)[-–] ?\Z")  # It belongs to the voice that follows.


def _recognises(text: str) -> bool:
    return re.match(r"\s*WEBVTT", text, re.IGNORECASE) is not None


def _read(source: Source) -> list[Video]:
    cues = without_highlights(scan_cues(source, webvtt=True), _HIGHLIGHT)
    return track_of_cues(source, [part for cue in cues for part in _by_voice(cue)])


def _by_voice(cue: Cue) -> list[Cue]:
    """Without its markup. A cue that several voices share gives one for each."""
    before, *rest = (_TAG.sub("", part) for part in _VOICE.split(cue.text))
    if not rest:
        return [cue.with_text(without_entities(before))]
    rest[1] = before + rest[1]
    names = [without_entities(name).replace(JOINER, "").strip() for name in rest[::2]]
    spans = [(name, _LAST_DASH.sub("", said)) for name, said in zip(names[:-1], rest[1::2], strict=False)]
    turns = [
        (name, without_entities("".join(said for _, said in own)).strip())
        for name, own in groupby([*spans, (names[-1], rest[-1])], lambda span: span[0])
    ]
    if len(turns) > 1:
        turns = [(name, said.removeprefix("- ")) for name, said in turns if said] or turns[:1]
    return shared_out(cue, turns)


def escape(text: str) -> str:
    return keep_blank_rows(guard_timing_rows(html.escape(guard_backslashes(tidy(text)), quote=False)))


def _cue(line: Utterance, text: str) -> str:
    voice = f"<v {html.escape(' '.join(line.speaker.split()), quote=False)}>" if line.speaker.strip() else ""
    return f"\n{full_clock(line.start_ms)} --> {full_clock(line.end_ms)}\n{voice}{escape(text)}\n"


def _write(videos: Sequence[Video], path: Path) -> str:
    lines = videos[0].tracks[0].utterances
    return "WEBVTT\n" + "".join(map(_cue, lines, texts_to_write(lines, has_voices=True)))


FORMAT = Format(
    name="vtt",
    title="WebVTT subtitles",
    suffixes=(".vtt",),
    recognises=_recognises,
    read=_read,
    write=_write,
    known_as="WebVTT",
)
