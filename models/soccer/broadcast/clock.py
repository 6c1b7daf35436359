"""The match's clock through a video, and the kick-offs, added time and ends of halves that it shows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from commentary_studio.core.domain.actions import ADDED_TIME, END_OF_HALF, HALF_MS, KICK_OFF
from commentary_studio.models.soccer.broadcast.viewing import Reading

_HALF = HALF_MS // 1000
_SLACK = 1  # Seconds.
_LEAST_READINGS = 3
_MOST_ADDED = 10 * 60
_LATEST_KICK_OFF = 20  # The board may come on so long after it.
_NEW_HALF_READINGS = 8  # A clock that starts again from zero is a new half if it goes on for so many.
_GONE_SECONDS = 30  # A board that goes for so long in added time has gone with the half.
_REPLAY_SECONDS = 120  # A clock that goes back by less is a replay's.


@dataclass
class Stretch:
    """The clock ran with the video from `first` to `last`."""

    first: int
    last: int
    offset: int  # From the video's time to the clock's.
    readings: int = 1
    half: int = 1
    shows_added_time: bool = False

    def clock_at(self, second: float) -> float:
        return second + self.offset


class MatchClock:
    def __init__(self, readings: Sequence[Reading], usual_half: int) -> None:
        self.stretches = _without_replays(_stretches(readings))
        self._usual_half = usual_half
        _number_halves(self.stretches, usual_half)
        self._added_at: dict[int, int] = {}  # For a clock that stops at 45:00 or 90:00.
        for one, other in pairwise(readings):
            if one.board.clock_s in (_HALF, 2 * _HALF) and other.board.clock_s == one.board.clock_s:
                half = one.board.clock_s // _HALF
                if any(own.half == half and own.first < one.second for own in self.stretches):
                    self._added_at.setdefault(half, one.second)
        self._seconds = [reading.second for reading in readings]

    def at(self, second: float) -> tuple[int | None, int]:
        """The clock in milliseconds, if it is known, and the half."""
        if not self.stretches:
            return None, self._usual_half
        nearest = min(self.stretches, key=lambda own: max(own.first - second, second - own.last))
        return max(0, round(1000 * nearest.clock_at(second))), nearest.half

    def landmarks(self, video_seconds: int) -> Iterator[tuple[float, str]]:
        for half in (1, 2):
            own = [stretch for stretch in self.stretches if stretch.half == half]
            if not own:
                continue
            played = own[0].clock_at(own[0].first) - (half - 1) * _HALF
            if 0 <= played <= _LATEST_KICK_OFF and own[0].first - played >= -_SLACK:
                yield max(0, own[0].first - played), KICK_OFF
            late = next((stretch for stretch in own if stretch.clock_at(stretch.last) > half * _HALF), None)
            added_at = max(late.first, half * _HALF - late.offset) if late else self._added_at.get(half)
            if added_at is None:
                continue
            yield added_at, ADDED_TIME
            next_half = min((stretch.first for stretch in self.stretches if stretch.half > half), default=None)
            last = max(second for second in self._seconds if next_half is None or second < next_half - _SLACK)
            if next_half is not None or video_seconds - last >= _GONE_SECONDS:
                yield last, END_OF_HALF


def _stretches(readings: Sequence[Reading]) -> list[Stretch]:
    stretches: list[Stretch] = []
    for second, board, _ in readings:
        if board.clock_s is None:
            continue
        offset = board.clock_s - second
        same = next((own for own in stretches[:-4:-1] if abs(own.offset - offset) <= _SLACK), None)
        if same is None:
            stretches.append(Stretch(second, second, offset))
        else:
            same.last = second
            same.readings += 1
            same.shows_added_time |= board.has_added_time
    # A clock that stands still agrees with itself for a second or two.
    return [own for own in stretches if own.readings >= _LEAST_READINGS and own.last - own.first > 2 * _SLACK]


def _without_replays(stretches: list[Stretch]) -> list[Stretch]:
    kept: list[Stretch] = []
    for stretch in stretches:
        clock = stretch.clock_at(stretch.first)
        behind = kept[-1].clock_at(min(kept[-1].last, stretch.first)) - clock if kept else 0
        if not 0 < behind < _REPLAY_SECONDS or 0 <= clock - _HALF <= _LATEST_KICK_OFF:
            kept.append(stretch)
    return kept


def _number_halves(stretches: list[Stretch], usual_half: int) -> None:
    """Just after 45:00 it is the first half's added time if the clock ran into it, or goes back to it later."""
    restarted = usual_half == 2 and all(own.clock_at(own.first) < _HALF for own in stretches)
    for index, stretch in enumerate(stretches):
        clock = stretch.clock_at(stretch.first)
        before = stretches[index - 1] if index else None
        reached = before.clock_at(before.last) if before else 0
        if before and before.half == 1 and reached - clock > _HALF / 2 and stretch.readings >= _NEW_HALF_READINGS:
            restarted = index > 1 or before.readings >= _NEW_HALF_READINGS  # Otherwise the first was a preview.
        if restarted and clock < _HALF + _MOST_ADDED:
            stretch.offset += _HALF
            stretch.half = 2
        elif clock >= _HALF:
            goes_back = any(_HALF <= own.clock_at(own.first) < clock for own in stretches[index + 1 :])
            runs_on = before is not None and before.half == 1 and clock - _HALF > _LATEST_KICK_OFF and clock >= reached
            is_added = stretch.shows_added_time or goes_back or (runs_on and clock < _HALF + 60)
            stretch.half = 1 if is_added and clock < _HALF + _MOST_ADDED and not (before and before.half == 2) else 2
