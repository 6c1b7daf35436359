"""A video's shot changes, to the frame."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np

from commentary_studio.core.base.cache import used
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import fingerprint, write_atomically
from commentary_studio.core.base.folders import cache_folder
from commentary_studio.core.jobs.messages import Progress, Report
from commentary_studio.core.media.reader import VideoReader

_CACHE_VERSION = 1  # Raise it whenever the result changes.
_SIZE = (48, 27)
# A pan or a shake changes the frames on either side nearly as much, and a cut does not. So a cut's change is more
# than its neighbours' by this factor and this margin, which is a mean difference out of 255.
_FACTOR = 1.2
_MARGIN = 9
_NEIGHBOURS_SECONDS = 0.12  # Footage may repeat frames, so the very next ones would not do.
_FRAMES_PER_REPORT = 10


def known_shots(path: Path) -> tuple[int, ...] | None:
    """None unless they have been found before."""
    with suppress(OSError, StudioError, msgspec.DecodeError):
        return msgspec.json.decode(used(_cache_file(path)).read_bytes(), type=tuple[int, ...])
    return None


def find_shots(path: Path, report: Report) -> tuple[int, ...]:
    """When each shot but the first begins. Dissolves and fades are not found."""
    if (known := known_shots(path)) is not None:
        return known
    with VideoReader(path) as reader:
        frames = list(_changes(reader, report))
    reach = max(1, round(_NEIGHBOURS_SECONDS * reader.info.frames_per_second))
    changes = [change for _, change in frames]
    cuts_ms = tuple(time_ms for index, (time_ms, _) in enumerate(frames) if _is_cut(changes, index, reach))
    with suppress(StudioError):
        write_atomically(_cache_file(path), msgspec.json.encode(cuts_ms))
    return cuts_ms


def _is_cut(changes: list[float], index: int, reach: int) -> bool:
    """A flash changes the picture twice, so each change is the other's neighbour."""
    around = changes[max(0, index - reach) : index] + changes[index + 1 : index + 1 + reach]
    return changes[index] >= _FACTOR * max(around, default=0) + _MARGIN


def _changes(reader: VideoReader, report: Report) -> Iterator[tuple[int, float]]:
    previous = None
    time_ms = count = 0
    while (picture := reader.picture_at(time_ms, _SIZE)) is not None:
        if count % _FRAMES_PER_REPORT == 0:
            report(Progress("watch", "Finding shot changes", time_ms, reader.info.duration_ms))
        if previous is not None:
            yield time_ms, float(np.abs(picture - previous).mean())
        previous = picture.astype(np.int16)
        count += 1
        if (next_ms := reader.frame_start_ms(time_ms, step=1)) <= time_ms:
            return
        time_ms = next_ms


def _cache_file(path: Path) -> Path:
    return cache_folder() / "shots" / f"{fingerprint(path)}-{_CACHE_VERSION}.json"
