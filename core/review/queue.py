"""The correction queue: a whole project's unreviewed machine lines, and what the verdicts on them teach."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from commentary_studio.core.domain.commentary import Track, Utterance, Video, is_commentary
from commentary_studio.core.domain.doubts import confidence_of
from commentary_studio.core.domain.evidence import claimed_confidence
from commentary_studio.core.domain.tags import FALSE_TAGS, tags_of

SETTING = "queue"
LEAST_VERDICTS = 10  # Of true lines, and of false ones.
_LONGEST_TURN_SECONDS = 120  # Any longer on one line was a break.


class Place(NamedTuple):
    video_id: str
    track_id: str
    line_id: str


class QueueState(msgspec.Struct):
    """It is kept in the project."""

    track_name: str = ""  # It is empty for every machine's track.
    skipped: list[str] = msgspec.field(default_factory=list)  # The ids of lines that wait until the end.
    seconds: float = 0
    judged: int = 0

    def count_one(self, seconds: float) -> None:
        self.judged += 1
        self.seconds += min(seconds, _LONGEST_TURN_SECONDS)

    @property
    def lines_an_hour(self) -> float | None:
        return 3600 * self.judged / self.seconds if self.judged >= 3 and self.seconds else None


def machine_tracks(videos: Iterable[Video]) -> Iterator[tuple[Video, Track]]:
    for video in videos:
        for track in video.tracks:
            if track.kind == "generated" and is_commentary(track) and not (track.hidden or track.locked):
                yield video, track


def queue_of(videos: Iterable[Video], state: QueueState, threshold: float) -> list[Place]:
    """The most doubtful first. A line that was never checked comes just after the doubtful ones."""
    skipped = {line_id: number for number, line_id in enumerate(state.skipped, 1)}
    ranked = []
    for video, track in machine_tracks(videos):
        for line in track.utterances if state.track_name in ("", track.name) else ():
            if line.review == "unreviewed":
                confidence = claimed_confidence(line)
                rank = skipped.get(line.id, 0), threshold if confidence is None else confidence
                ranked.append((rank, Place(video.id, track.id, line.id)))
    return [place for _, place in sorted(ranked, key=lambda own: own[0])]


class Calibration(NamedTuple):
    threshold: float
    false_caught: float  # The shares of the false lines and of the true ones that are under it.
    true_doubted: float


def verdicts_in(videos: Iterable[Video]) -> list[tuple[float, bool]]:
    """Each judged line's confidence, and whether it was true. A correction counts only if a tag says it was false."""
    lines = (line for video in videos for track in video.tracks for line in track.utterances)
    return list(filter(None, (_verdict_on(line) for line in lines if line.details)))


def _verdict_on(line: Utterance) -> tuple[float, bool] | None:
    claimed = claimed_confidence(line)
    if claimed is None:
        return None
    if line.review == "rejected" or set(FALSE_TAGS) & set(tags_of(line)):
        return claimed, False
    return (claimed, True) if line.review == "accepted" and confidence_of(line) is not None else None


def calibrate(verdicts: Sequence[tuple[float, bool]]) -> Calibration | None:
    """The threshold at which the share of false lines that are doubted most exceeds that of true ones."""
    true = [confidence for confidence, is_true in verdicts if is_true]
    false = [confidence for confidence, is_true in verdicts if not is_true]
    if min(len(true), len(false)) < LEAST_VERDICTS:
        return None

    def at(value: float) -> Calibration:
        return Calibration(value, *(sum(own < value for own in kind) / len(kind) for kind in (false, true)))

    choices = [at(percent / 100) for percent in range(5, 96)]
    best = max(own.false_caught - own.true_doubted for own in choices)
    equals = [own for own in choices if own.false_caught - own.true_doubted == best]
    return equals[len(equals) // 2]
