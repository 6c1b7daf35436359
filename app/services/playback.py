"""The one playhead. A video or a live source drives it where there is one, and a plain clock elsewhere."""

import time
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QImage

from commentary_studio.app.services.session import Session
from commentary_studio.app.services.sources import FileSource, LiveSource
from commentary_studio.core.domain.commentary import Span, Video, extent_ms
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.media.videos import existing_file

RATES = (0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 3.0, 4.0)
_SHUTTLE_RATES = (1.0, 2.0, 4.0)
_TICK_MS = 25
_FRAME_MS_WITHOUT_VIDEO = 40
_PICTURE_TAIL_MS = 500  # This near the end of a video, its player's clock is not relied on.
_BACKWARD_JUMP_SECONDS = 0.12  # A player cannot run backwards, so the picture is moved in jumps.
_LIVE_ROOM_MS = 30_000  # A live source's timeline grows by so much at a time.
_REMEMBER_MS = 3000  # A playhead that has rested for so long is stored, in case the window is never closed properly.


class Playback(QObject):
    moved = Signal(int)
    jumped = Signal()
    changed = Signal()  # Playing, the rate, the loop or the file.
    picture_changed = Signal()  # The live one, or the one that the studio decodes itself.

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.position_ms = 0
        self.playing = False
        self.muted = False
        self.rate = 1.0  # It is negative while shuttling back.
        self.loop: Span | None = None
        self.file = FileSource(self, session.messages)
        self.live = LiveSource()
        self._measured_video: Video | None = None
        self._end_ms = 0
        self._stop_at_ms: int | None = None
        self._ticked_at = 0.0
        self._shown_at = 0.0
        self._volume = 1.0
        self._ducking = 1.0
        self._under_take = 1.0
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._remembering = QTimer(self, interval=_REMEMBER_MS, singleShot=True)
        self._connect()

    def _connect(self) -> None:
        session = self._session
        self.file.loaded.connect(self._catch_up)
        self.file.ended.connect(self._pass_last_frame)
        self.file.changed.connect(self._show_file)
        self.file.picture_changed.connect(self.picture_changed)
        self._timer.timeout.connect(self._tick)
        session.leaving_video.connect(self._remember)
        self.moved.connect(self._remember_soon)
        self._remembering.timeout.connect(self._remember)
        session.video_changed.connect(self.load)
        session.edited.connect(self._follow_file)
        session.closing.connect(self._unload)

    @property
    def reader(self) -> VideoReader | None:
        return self.file.reader

    @property
    def sound_stream(self) -> int | None:
        return self.file.sound_stream

    @property
    def is_live(self) -> bool:
        """Whether a live source is on show. It alone then moves the playhead."""
        video = self._session.video
        return video is not None and video.id == self.live.video_id

    @property
    def end_ms(self) -> int:
        """Every tick asks for this, and it takes a pass over every line, so it is kept until the video is edited."""
        if self.is_live:
            return (self.position_ms // _LIVE_ROOM_MS + 2) * _LIVE_ROOM_MS
        video = self._session.video
        if video is not self._measured_video:
            self._measured_video = video
            self._end_ms = self._measure(video) if video else 0
        return self._end_ms

    @property
    def shows_moving_picture(self) -> bool:
        """Whether the playhead is the picture's own time, and not the plain clock's."""
        if self.reader is None or not self.file.is_running:
            return False
        return self.position_ms < self.reader.info.duration_ms - _PICTURE_TAIL_MS

    def load(self) -> None:
        self._unload()
        self.loop = None
        self._open_file()
        self.seek(int(str(self._session.view_state("position", 0))))

    def reopen(self) -> None:
        self._unload()
        self.changed.emit()
        self._open_file()

    def follow_live(self, position_ms: int, jpeg: bytes, *, is_stalled: bool) -> None:
        if not self.is_live:
            return
        if jpeg:
            self.live.picture = QImage.fromData(jpeg)
            self.picture_changed.emit()
        has_changed = self.playing == is_stalled
        self.playing = not is_stalled
        self.rate = 1.0
        self._move_to(position_ms)
        if has_changed:
            self.changed.emit()

    def play(self, until_ms: int | None = None) -> None:
        if self.is_live:
            return
        if self.rate > 0 and until_ms is None and self.position_ms >= self.end_ms - _TICK_MS:
            self.seek(0)
        self.playing = True
        self._stop_at_ms = until_ms
        self._ticked_at = time.monotonic()
        self._timer.start()
        self._drive_player()
        self.changed.emit()

    def pause(self) -> None:
        if not self.is_live:
            self._halt()

    def _halt(self) -> None:
        if self.playing and self.file.is_running:
            self._move_to(self._player_position())
        self.playing = False
        self._timer.stop()
        if self.rate <= 0:
            self.rate = 1.0
        self._drive_player()
        self.changed.emit()

    def toggle(self) -> None:
        if self.playing:
            self.pause()
        else:
            self.play()

    def seek(self, time_ms: int) -> None:
        if self.is_live:
            return
        self._stop_at_ms = None
        self._ticked_at = time.monotonic()
        self._move_to(min(max(0, time_ms), self.end_ms))
        self._catch_up()
        self.jumped.emit()

    def skip(self, by_ms: int) -> None:
        self.seek(self.position_ms + by_ms)

    def step_frame(self, direction: int) -> None:
        self.pause()
        if self.reader and self.position_ms <= self.reader.info.duration_ms:
            self.seek(self.reader.frame_start_ms(self.position_ms, direction))
        else:
            self.skip(_FRAME_MS_WITHOUT_VIDEO * direction)

    def set_rate(self, rate: float) -> None:
        self.rate = 1.0 if self.is_live else rate
        self._drive_player()
        self.changed.emit()

    def step_rate(self, direction: int) -> None:
        index = RATES.index(abs(self.rate)) + direction
        self.set_rate(RATES[min(max(0, index), len(RATES) - 1)])

    def stop_shuttle(self) -> None:
        self.pause()
        self.set_rate(1.0)

    def shuttle(self, direction: int) -> None:
        """Each press the same way goes faster."""
        speed = 1.0
        if self.playing and self.rate * direction > 0:
            speed = next((faster for faster in _SHUTTLE_RATES if faster > abs(self.rate)), _SHUTTLE_RATES[-1])
        self.set_rate(direction * speed)
        self.play()

    def set_loop(self, span: Span | None) -> None:
        if span == self.loop:
            return
        self.loop = span
        if span:
            start_ms, end_ms = span
            if not start_ms <= self.position_ms < end_ms:
                self.seek(start_ms)
        self.changed.emit()

    def set_volume(
        self, volume: float | None = None, ducking: float | None = None, under_take: float | None = None
    ) -> None:
        """`volume` is the user's. The other two are the shares of it to keep under speech and under a recording."""
        if volume is not None:
            self._volume = volume
        if ducking is not None:
            self._ducking = ducking
        if under_take is not None:
            self._under_take = under_take
        self.file.set_volume(0 if self.muted else self._volume * min(self._ducking, self._under_take))

    def set_muted(self, muted: bool) -> None:
        self.muted = muted
        self.set_volume()
        self.changed.emit()

    def _remember_soon(self) -> None:
        self._remembering.start()

    def _remember(self) -> None:
        self._remembering.stop()
        self._session.remember_view(position=self.position_ms)

    def _measure(self, video: Video) -> int:
        take_ends = [take.end_ms for track in video.tracks for take in self._session.contents.takes(track.id)]
        # A recording that a crash cut short has no length in the project.
        file_end_ms = self.reader.info.duration_ms if self.reader and video.duration_ms is None else 0
        return max([extent_ms(video), file_end_ms, *take_ends])

    def _open_file(self) -> None:
        video = self._session.video
        if video and (path := self._wanted_file()):
            with self._session.messages.reporting():
                self.file.open(path, video.notes.sound_stream)
        self._measured_video = None
        self._end_ms = 0
        self._show_file()

    def _show_file(self) -> None:
        self.file.follow(self.position_ms)
        self.changed.emit()

    def _wanted_file(self) -> Path | None:
        video = self._session.video
        return existing_file(video) if video and not self.is_live else None

    def _unload(self) -> None:
        self._halt()
        self.file.close()
        self._remembering.stop()

    def _follow_file(self) -> None:
        if video := self._session.video:
            wanted = self._wanted_file(), self.file.stream_for(video.notes.sound_stream)
            if wanted != (self.file.path, self.sound_stream):
                self.reopen()

    def _catch_up(self) -> None:
        self._show_position()
        self._drive_player()

    def _pass_last_frame(self) -> None:
        """Talk may go on, over the last frame."""
        if self.playing and self.reader:
            self.position_ms = max(self.position_ms, self.reader.info.duration_ms)
            self._show_position()

    def _player_position(self) -> int:
        return max(self.position_ms, self.file.position_ms)

    def _show_position(self) -> None:
        self._shown_at = time.monotonic()
        self.file.seek(self.position_ms)

    def _drive_player(self) -> None:
        """The player runs only while the playhead is going forward through the video."""
        is_inside = self.reader and self.position_ms < self.reader.info.duration_ms - _TICK_MS
        if self.playing and self.rate > 0 and is_inside:
            self.file.run(self.rate)
        else:
            self.file.halt()

    def _tick(self) -> None:
        now = time.monotonic()
        elapsed_ms = (now - self._ticked_at) * 1000
        self._ticked_at = now
        if self.file.is_running:
            self._advance_to(self._player_position())
        else:
            self._advance_to(round(self.position_ms + elapsed_ms * self.rate))

    def _advance_to(self, time_ms: int) -> None:
        """Goes round the loop, or stops at either end."""
        if self.loop and self.rate > 0:
            loop_start_ms, loop_end_ms = self.loop
            if time_ms >= min(loop_end_ms, self.end_ms):
                self.seek(loop_start_ms)
                return
        limit_ms = self.end_ms if self._stop_at_ms is None else self._stop_at_ms
        if (time_ms >= limit_ms and self.rate > 0) or time_ms < 0:
            self.pause()
            self.seek(min(time_ms, limit_ms))
            return
        self._move_to(time_ms)
        if self.rate < 0 and self._ticked_at - self._shown_at > _BACKWARD_JUMP_SECONDS:
            self._show_position()

    def _move_to(self, time_ms: int) -> None:
        self.position_ms = time_ms
        self.file.follow(time_ms)
        self.moved.emit(time_ms)
