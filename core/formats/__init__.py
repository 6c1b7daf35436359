"""Commentary files. Readers go by content and writers by suffix; a new format is one file and one row here."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from commentary_studio.core.base.errors import ParseError, StudioError, naming_file
from commentary_studio.core.base.files import refuse_overwriting, write_atomically
from commentary_studio.core.domain.choosing import listing
from commentary_studio.core.domain.commentary import Track, Video, commentary_of, without_rejected
from commentary_studio.core.formats import activitynet, ass, eaf, native, script, soccernet, srt, table, webvtt
from commentary_studio.core.formats.base import Format, Source
from commentary_studio.core.formats.decoding import read_source
from commentary_studio.core.formats.json_text import load_json
from commentary_studio.core.media.suffixes import VIDEO_SUFFIXES

# The surest marks come first, since one format's text may quote another's.
FORMATS = (
    native.FORMAT,
    activitynet.FORMAT,
    soccernet.LABELS_FORMAT,
    soccernet.CAPTIONS_FORMAT,
    eaf.FORMAT,
    webvtt.FORMAT,
    table.CSV,
    table.TSV,
    srt.FORMAT,
    ass.FORMAT,
    script.FORMAT,
)
READABLE = tuple(row for row in FORMATS if row.read)
WRITABLE = tuple(row for row in FORMATS if row.write)


def read_commentary(path: Path, warn: Callable[[str], None]) -> list[Video]:
    with naming_file(path):
        source = read_source(path)
        videos = _parse(source)
    for warning in source.warnings:
        warn(warning)
    return videos


def _parse(source: Source) -> list[Video]:
    if not source.text.strip():
        raise ParseError("the file is empty")
    matching = [row for row in READABLE if row.recognises and row.recognises(source.text)]
    if matching:
        row = next((row for row in matching if source.path.suffix.lower() in row.suffixes), matching[0])
        assert row.read
        return row.read(source)
    if source.text.lstrip().startswith("{"):
        load_json(source.text)
        raise ParseError("is JSON, but not Commentary Studio's, ActivityNet Captions' or SoccerNet's")
    if source.path.suffix.lower() in (".csv", ".tsv"):
        raise ParseError("has no header row naming its columns; it needs start and text, and may have end")
    raise ParseError("is not commentary in a known format (SRT, WebVTT, ASS, SSA, ELAN, CSV, TSV or JSON)")


def writer_for(path: Path, name: str | None = None) -> Format:
    if path.suffix.lower() in (*VIDEO_SUFFIXES, ".commentary"):
        raise StudioError(f"{path}: commentary text is never written to a video's or a project's name")
    for row in WRITABLE:
        if row.name == name.lower() if name else path.suffix.lower() in row.suffixes:
            return row
    if name:
        raise StudioError(f"{name!r} is not a format that can be written; choose {', '.join(r.name for r in WRITABLE)}")
    suffixes = ", ".join(dict.fromkeys(row.suffixes[0] for row in WRITABLE))
    raise StudioError(f"{path}: its suffix names no format that can be written; use one of {suffixes}")


def write_commentary(videos: Sequence[Video], path: Path, name: str | None, warn: Callable[[str], None]) -> None:
    row = writer_for(path, name)
    refuse_overwriting(path, *(video.path for video in videos))
    if path.exists() and any(video.match and Path(video.match.folder) == path.resolve().parent for video in videos):
        raise StudioError(f"{path}: is one of the match's own files, which are never changed; choose another folder")
    write_atomically(path, commentary_text(videos, path, name, warn).encode(row.encoding, "replace"))


def commentary_text(videos: Sequence[Video], path: Path, name: str | None, warn: Callable[[str], None]) -> str:
    """What a file at `path` would hold."""
    row = writer_for(path, name)
    if row is not native.FORMAT:
        videos = videos if row.many_tracks else [replace(v, tracks=commentary_of(v) or v.tracks) for v in videos]
        videos = [replace(v, tracks=tuple(_spoken(track, warn) for track in v.tracks)) for v in videos if v.tracks]
        _check_fits(videos, row, path)
    assert row.write
    return row.write(videos, path)


def _spoken(track: Track, warn: Callable[[str], None]) -> Track:
    track = without_rejected(track)
    lines = tuple(line for line in track.utterances if line.text.strip())
    if len(lines) < len(track.utterances):
        warn(f"{track.name}: {len(track.utterances) - len(lines)} of its lines have no text, and were left out")
    return replace(track, utterances=lines)


def _check_fits(videos: Sequence[Video], row: Format, path: Path) -> None:
    if not videos:
        raise StudioError(f"{path}: there is no track to write")
    if len(videos) > 1 and not row.many_videos:
        raise StudioError(f"{path}: this format holds one video; choose with --video from {listing(videos)}")
    for video in videos:
        if len(video.tracks) > 1 and not row.many_tracks:
            raise StudioError(f"{path}: this format holds one track; choose with --track from {listing(video.tracks)}")
