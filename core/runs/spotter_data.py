"""The actions that a spotter learns from. In a sample each is a line, whose text is its label."""

from collections.abc import Callable, Sequence

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.actions import actions_in, is_unconfirmed
from commentary_studio.core.domain.commentary import Track, Video, extent_ms
from commentary_studio.core.runs.config import SpotterConfig
from commentary_studio.core.runs.data import Line, Sample, Selection, with_files
from commentary_studio.core.sports.halves import source_of


def spotter_samples(
    videos: Sequence[Video], config: SpotterConfig, selection: Selection, warn: Callable[[str], None]
) -> list[tuple[Video, Sample]]:
    found = []
    for video in videos:
        track = next((own for own in video.tracks if _is_usable(own, selection)), None)
        if track is None:
            continue
        path, offset_ms = source_of(video, config.features)
        doubted = set() if selection.unreviewed else {line.id for line in track.utterances if is_unconfirmed(line)}
        actions = [own for own in actions_in(track) if own.id not in doubted and own.time_ms >= offset_ms]
        lines = tuple(Line(own.time_ms - offset_ms, own.time_ms - offset_ms + 1, own.label) for own in actions)
        if lines:
            found.append((video, Sample(path, fingerprint="", duration_ms=extent_ms(video), lines=lines)))
    if not found:
        raise StudioError(
            "There are no actions to learn from. A spotter needs Labels-v2.json, or actions that you marked."
        )
    return with_files(found, warn)


def _is_usable(track: Track, selection: Selection) -> bool:
    if track.kind != "actions":
        return False
    if selection.tracks:
        return track.name in selection.tracks or track.id in selection.tracks
    return not track.hidden and (selection.unreviewed or not all(map(is_unconfirmed, track.utterances)))
