"""A match's folder as two videos, one for each half. Its files are only ever read."""

import configparser
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from commentary_studio.core.base.errors import ParseError, StudioError, naming_file
from commentary_studio.core.base.timecodes import parse_time
from commentary_studio.core.domain.commentary import Match, Track, Utterance, Video, extent_ms
from commentary_studio.core.formats import read_commentary
from commentary_studio.core.formats.decoding import read_source
from commentary_studio.core.formats.soccernet import half_video
from commentary_studio.core.formats.soccernet_folders import find_matches, match_named
from commentary_studio.core.media.videos import with_file

VideoSize = Literal["720p", "224p", "HQ"]
Warn = Callable[[str], None]

_FILES = (
    "Labels-v2.json",
    "results_spotting.json",
    "Labels-caption.json",
    "results_dense_captioning.json",
    "1_asr.json",
    "2_asr.json",
)
_SUFFIXES = {"720p": "_720p.mkv", "224p": "_224p.mkv", "HQ": "_HQ.mkv", "old": ".mkv"}
_AFTER_THE_LAST_MS = 15_000


@dataclass(frozen=True, kw_only=True)
class MatchOptions:
    size: VideoSize = "720p"  # Or else whichever is there.
    anonymised: bool = False
    least_confidence: float = 0.5


def read_matches(root: Path, options: MatchOptions, warn: Warn) -> list[Video]:
    """One match, or a tree of them, of which a bad one is reported and passed over."""
    games, videos = find_matches(root), []
    for folders in games.values():
        try:
            videos += read_match(folders, options, warn)
        except StudioError as error:
            if len(games) == 1:
                raise
            warn(str(error))
    return videos


def read_match(folders: Sequence[Path], options: MatchOptions, warn: Warn) -> list[Video]:
    files = [file for name in _FILES for file in [folder / name for folder in folders if (folder / name).is_file()][:1]]
    parts = [video for file in files for video in read_commentary(file, warn) if video.match]
    known = [video.match for video in parts if video.match]
    match = known[0] if known else match_named(folders[0]) or Match(game=folders[0].name)
    if squads := next((other for other in known if other.home_players), None):
        match = replace(match, home_players=squads.home_players, away_players=squads.away_players)
    halves = []
    for half in (1, 2):
        video = _linked(half_video(match, half), half, folders, options.size, warn)
        tracks = (track for part in parts if part.match and part.match.half == half for track in part.tracks)
        video = replace(video, tracks=tuple(_as_wanted(track, video.offset_ms, options) for track in tracks))
        halves.append(replace(video, duration_ms=video.duration_ms or extent_ms(video) + _AFTER_THE_LAST_MS))
    return halves


def _linked(video: Video, half: int, folders: Sequence[Path], size: VideoSize, warn: Warn) -> Video:
    assert video.match
    video = replace(video, match=replace(video.match, folder=str(folders[0])))
    for file in (
        folder / f"{half}{_SUFFIXES[name]}" for name in dict.fromkeys((size, *_SUFFIXES)) for folder in folders
    ):
        try:
            if file.is_file():
                return replace(with_file(video, file), offset_ms=_kick_off_ms(file) if file.stem.endswith("HQ") else 0)
        except StudioError as error:
            warn(str(error))
    return video


def _kick_off_ms(video: Path) -> int:
    """The other sizes are trimmed to the half, which is the clock that every label is on."""
    settings, path = configparser.ConfigParser(interpolation=None, strict=False), video.with_name("video.ini")
    if not path.is_file():
        raise StudioError(f"{video}: needs video.ini beside it, which says when the half starts")
    with naming_file(path):
        try:
            settings.read_string(read_source(path).text)
            return parse_time(settings[video.name]["start_time_second"])
        except (configparser.Error, KeyError) as error:
            raise ParseError(f"does not give start_time_second for [{video.name}]") from error


def _as_wanted(track: Track, offset_ms: int, options: MatchOptions) -> Track:
    def shown(line: Utterance) -> Utterance:
        line = replace(line, start_ms=line.start_ms + offset_ms, end_ms=line.end_ms + offset_ms)
        if options.anonymised and "anonymized" in line.details:
            return replace(line, text=line.details["anonymized"], details=line.details | {"named": line.text})
        return line

    sure = (line for line in track.utterances if line.details.get("confidence", 1) >= options.least_confidence)
    return replace(track, utterances=tuple(map(shown, sure)))
