"""Our own JSON, which loses nothing."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.base.files import relative_to_file
from commentary_studio.core.domain.commentary import Video
from commentary_studio.core.formats.base import Format, Source
from commentary_studio.core.formats.json_text import dump_json, load_json

VERSION = 1
_NAME = "commentary-studio"


def _recognises(text: str) -> bool:
    return text.lstrip().startswith("{") and re.search(rf'"format"\s*:\s*"{_NAME}"', text) is not None


def _read(source: Source) -> list[Video]:
    content = load_json(source.text)
    version = content.get("version")
    if not isinstance(version, int) or version < 1:
        raise ParseError(f"its version, {version!r}, is not one of ours")
    if version > VERSION:
        raise ParseError(f"comes from a newer Commentary Studio (format {version}); update this one to open it")
    try:
        videos = msgspec.convert(content.get("videos"), list[Video])
    except msgspec.ValidationError as error:
        raise ParseError(str(error).replace("`$", "`videos")) from error
    folder = source.path.parent
    return [replace(video, path=video.path and str((folder / video.path).resolve())) for video in videos]


def _write(videos: Sequence[Video], path: Path) -> str:
    portable = [replace(video, path=video.path and relative_to_file(Path(video.path), path)) for video in videos]
    return dump_json({"format": _NAME, "version": VERSION, "videos": msgspec.to_builtins(portable)})


FORMAT = Format(
    "json",
    "Commentary Studio JSON",
    (".json",),
    _recognises,
    _read,
    _write,
    many_tracks=True,
    many_videos=True,
    holds_confidence=True,
)
