"""The names of the files in a folder that gets one for each video, track or match."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from commentary_studio.core.base.files import as_file_name
from commentary_studio.core.base.wording import distinct_names
from commentary_studio.core.domain.commentary import Video, commentary_of
from commentary_studio.core.formats import (
    soccernet,
    soccernet_spotting,
)
from commentary_studio.core.formats.base import Format
from commentary_studio.core.formats.soccernet_folders import by_game

_SOCCERNET_NAMES = {  # By the format. SoccerNet's tools look for these files in each match's folder.
    soccernet.CAPTIONS_FORMAT.name: "results_dense_captioning.json",
    soccernet.LABELS_FORMAT.name: "Labels-v2.json",
    soccernet_spotting.FORMAT.name: soccernet_spotting.FILE_NAME,
}
_LONGEST_STEM_BYTES = 200
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d) *(?:\.|$)", re.IGNORECASE)


def paths_by_video(videos: Sequence[Video], folder: Path, kind: Format) -> dict[Path, list[Video]]:
    """What each file in the folder holds: a video, or one of its tracks if the format holds only one."""
    parts: list[tuple[str, Video]] = []
    for video in videos:
        tracks = commentary_of(video) or video.tracks
        if kind.many_tracks or len(tracks) == 1:
            parts.append((video.name, video))
        else:
            parts += [(f"{video.name} - {track.name}", replace(video, tracks=(track,))) for track in tracks]
    stems = file_stems(title for title, _ in parts)
    return {folder / f"{stem}{kind.suffixes[0]}": [video] for stem, (_, video) in zip(stems, parts, strict=True)}


def paths_by_match(halves: Sequence[Video], folder: Path, kind: Format) -> dict[Path, list[Video]]:
    """Where the format holds one track and a half has several, each track name gets a tree."""
    file_name = _SOCCERNET_NAMES[kind.name]
    if kind.many_tracks:
        return by_game(halves, folder, file_name)
    systems: dict[str, list[Video]] = {}
    for half in halves:
        tracks = commentary_of(half)
        for name, track in zip(distinct_names(track.name for track in tracks), tracks, strict=True):
            systems.setdefault(name, []).append(replace(half, tracks=(track,)))
    if all(len(commentary_of(half)) < 2 for half in halves):
        return by_game((half for own in systems.values() for half in own), folder, file_name)
    trees = zip(file_stems(systems), systems.values(), strict=True)
    return {path: own for stem, system in trees for path, own in by_game(system, folder / stem, file_name).items()}


def file_stems(titles: Iterable[str]) -> list[str]:
    """Names that any system allows, and that differ even on a disk that ignores case."""
    stems = []
    for title in titles:
        whole = unicodedata.normalize("NFC", as_file_name(title)).encode(errors="replace").replace(b"?", b"_")
        stem = whole[:_LONGEST_STEM_BYTES].decode(errors="ignore").strip(". ") or "video"
        stems.append(f"_{stem}" if _WINDOWS_DEVICE.match(stem) else stem)
    numbered = distinct_names(stem.casefold() for stem in stems)
    return [stem + name.removeprefix(stem.casefold()) for stem, name in zip(stems, numbered, strict=True)]
