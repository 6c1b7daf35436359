"""From a source's own timestamps, which may restart or jump, to the recording's, which run on from 0."""

_LEEWAY_MS = 2000  # How much further than the clock a source may step before that counts as a jump.
_LEAST_STEP_MS = 33
_JITTER_MS = 500  # A smaller step back is frames out of order.
_SOUND_REACH_MS = 3000  # Sound that is further from the picture than this is on the other side of a jump.
_CATCHING_UP_SECONDS = 3


class Splicer:
    """A step that the source states is kept if the clock bears it out. Any other lasts as long as it really did."""

    def __init__(self) -> None:
        self._offset_ms: int | None = None
        self._latest_ms = 0
        self._latest_at: float | None = None

    def begin_again(self) -> None:
        """A new connection's timestamps have nothing to do with the old one's."""
        self._offset_ms = None

    def picture_time(self, stated_ms: int, now: float) -> int:
        """`now` is the clock, in seconds."""
        passed_ms = 0 if self._latest_at is None else round((now - self._latest_at) * 1000)
        offset_ms = self._offset_ms
        if offset_ms is None or not -_JITTER_MS <= stated_ms + offset_ms - self._latest_ms <= passed_ms + _LEEWAY_MS:
            step_ms = 0 if self._latest_at is None else max(_LEAST_STEP_MS, passed_ms)
            offset_ms = self._latest_ms + step_ms - stated_ms
        self._offset_ms = offset_ms
        self._latest_ms = max(self._latest_ms, stated_ms + offset_ms)
        self._latest_at = now
        return stated_ms + offset_ms

    def sound_time(self, stated_ms: int) -> int | None:
        """None where its timestamp says nothing about its place."""
        if self._offset_ms is None:
            return None
        time_ms = stated_ms + self._offset_ms
        return time_ms if abs(time_ms - self._latest_ms) <= _SOUND_REACH_MS else None


class Pacer:
    """Holds a playlist or a served file, which come faster than they play, to real time."""

    def __init__(self) -> None:
        self._began_at: float | None = None
        self._late_since: float | None = None

    def seconds_until(self, time_ms: int, now: float) -> float:
        """What a stall held up is hurried through. Time that cannot be made up soon is written off."""
        has_stayed_late = self._late_since is not None and now - self._late_since > _CATCHING_UP_SECONDS
        if self._began_at is None or has_stayed_late:
            self._began_at = now - time_ms / 1000
        early = self._began_at + time_ms / 1000 - now
        self._late_since = (self._late_since or now) if early < -0.1 else None
        return max(0, early)


class Backlog:
    """How far behind the source the work on its frames is."""

    def __init__(self) -> None:
        self.seconds = 0.0

    def worked(self, seconds: float) -> None:
        self.seconds += seconds

    def advanced(self, seconds: float) -> None:
        """The source has gone on by so much."""
        self.seconds = max(0, self.seconds - max(0, seconds))
