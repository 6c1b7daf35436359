"""How the window shows and reads times: as minutes and seconds, or as the current video's timecode."""

import re

from PySide6.QtCore import QObject, Signal

from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.base.frame_clock import FrameClock
from commentary_studio.core.base.timecodes import parse_time, short_clock
from commentary_studio.core.media.videos import frame_clock

_SETTING = "shows_timecode"
_PLAINLY_TIMECODE = re.compile(r"\d+:\d+:\d+[:;]\d\d?")
_MAYBE_TIMECODE = re.compile(r"\d+([:;.]\d+){3}|\d{7,8}")
_WITHOUT_FRAMES = re.compile(r"\d+:\d+:\d+")


class TimeDisplay(QObject):
    changed = Signal()

    def __init__(self, session: Session, playback: Playback) -> None:
        super().__init__(session)
        self._session = session
        self._playback = playback
        self.clock: FrameClock | None = None  # Set while times are shown as timecode.
        for signal in (session.video_changed, session.edited):
            signal.connect(self._follow)

    def show_timecode(self, is_wanted: bool) -> None:
        self._session.project.store_setting(_SETTING, is_wanted)
        self._follow()

    def format(self, time_ms: int, decimals: int = 1) -> str:
        return self.clock.format(time_ms) if self.clock else short_clock(time_ms, decimals)

    def widest(self, decimals: int = 1) -> str:
        """A text as wide as any time of this video."""
        return self.format(max(0, self._playback.end_ms), decimals)

    def parse(self, text: str) -> int:
        """Either kind of time is understood, whichever is shown."""
        try:
            return self._parse(text.strip())
        except ParseError as error:
            raise ParseError(f"That time was not taken: {str(error).rstrip('.')}.") from error

    def _parse(self, text: str) -> int:
        if self.clock and _WITHOUT_FRAMES.fullmatch(text):
            return self.clock.parse(f"{text}:00")
        if not (_MAYBE_TIMECODE if self.clock else _PLAINLY_TIMECODE).fullmatch(text):
            return parse_time(text)
        clock = frame_clock(self._session.video) if self._session.video else None
        if clock is None:
            raise ParseError("a timecode needs the video's frame rate, which View ▸ Start Timecode asks for")
        return clock.parse(text)

    def _follow(self) -> None:
        video = self._session.video
        is_wanted = video and self._session.project.setting(_SETTING, bool(video.notes.start_timecode))
        clock = frame_clock(video) if video and is_wanted and not self._playback.is_live else None
        if clock != self.clock:
            self.clock = clock
            self.changed.emit()
