"""The one playhead. A video drives it where there is one, and a plain clock elsewhere."""

import time
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, QUrl, Signal
from PySide6.QtMultimedia import QAudioOutput, QMediaPlayer

from commentary_studio.app.services.session import Session
from commentary_studio.core.domain.commentary import Video, extent_ms
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.media.videos import existing_file

RATES = (0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 3.0, 4.0)
_TICK_MS = 25
_INSIDE_FRAME_MS = 1  # Frames' times are rounded to ours, and the player must not land on the one before.
_Status = QMediaPlayer.MediaStatus


class Playback(QObject):
    moved = Signal(int)
    jumped = Signal()
    changed = Signal()  # Playing, the rate, the loop or the file.

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.position_ms = 0
        self.playing = self.muted = False
        self.rate = 1.0  # Negative while shuttling back.
        self.loop: tuple[int, int] | None = None
        self.reader: VideoReader | None = None
        self._file: Path | None = None
        self._measured_video: Video | None = None
        self._end_ms = 0
        self._stop_at_ms: int | None = None
        self._awaiting_load = False
        self._ticked_at = self._shown_at = 0.0
        self._volume = self._ducking = self._under_take = 1.0
        self.player = QMediaPlayer(self)
        self._sound: QAudioOutput | None = None
        self.player.mediaStatusChanged.connect(self._on_status)
        self.player.errorOccurred.connect(self._on_error)
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        session.leaving_video.connect(lambda: session.remember_view(position=self.position_ms))
        session.video_changed.connect(self.load)
        session.edited.connect(self._follow_file)
        session.closing.connect(self._unload)

    @property
    def end_ms(self) -> int:
        """Asked for at every tick, and it takes a pass over every line: so it is kept until the video is edited."""
        video = self._session.video
        if video is not self._measured_video:
            takes = (
                take for track in (video.tracks if video else ()) for take in self._session.contents.takes(track.id)
            )
            self._measured_video = video
            self._end_ms = max([extent_ms(video) if video else 0, *(take.end_ms for take in takes)])
        return self._end_ms

    @property
    def shows_moving_picture(self) -> bool:
        """Then the playhead is the picture's own time, and not the plain clock's."""
        return (
            self._video_drives() and self.reader is not None and self.position_ms < self.reader.info.duration_ms - 500
        )

    def load(self) -> None:
        self._unload()
        self.loop = None
        self._open_file()
        self.seek(int(str(self._session.view_state("position", 0))))

    def reopen(self) -> None:
        self._unload()
        self.changed.emit()
        self._open_file()

    def play(self, until_ms: int | None = None) -> None:
        if self.rate > 0 and until_ms is None and self.position_ms >= self.end_ms - _TICK_MS:
            self.seek(0)
        self.playing, self._stop_at_ms, self._ticked_at = True, until_ms, time.monotonic()
        self._timer.start()
        self._drive_player()
        self.changed.emit()

    def pause(self) -> None:
        if self.playing and self._video_drives():
            self._move_to(self._player_position())
        self.playing = False
        self._timer.stop()
        self.rate = self.rate if self.rate > 0 else 1.0
        self._drive_player()
        self.changed.emit()

    def toggle(self) -> None:
        self.pause() if self.playing else self.play()

    def seek(self, time_ms: int) -> None:
        self._stop_at_ms, self._ticked_at = None, time.monotonic()
        self._move_to(min(max(0, time_ms), self.end_ms))
        self._show_position()
        self._drive_player()
        self.jumped.emit()

    def skip(self, by_ms: int) -> None:
        self.seek(self.position_ms + by_ms)

    def step_frame(self, direction: int) -> None:
        self.pause()
        if self.reader and self.position_ms <= self.reader.info.duration_ms:
            self.seek(self.reader.frame_start_ms(self.position_ms, direction))
        else:
            self.skip(40 * direction)

    def set_rate(self, rate: float) -> None:
        self.rate = rate
        self._drive_player()
        self.changed.emit()

    def step_rate(self, direction: int) -> None:
        self.set_rate(RATES[min(max(0, RATES.index(abs(self.rate)) + direction), len(RATES) - 1)])

    def stop_shuttle(self) -> None:
        self.pause()
        self.set_rate(1.0)

    def shuttle(self, direction: int) -> None:
        """Each press the same way goes faster."""
        going_that_way = self.playing and self.rate * direction > 0
        self.set_rate(
            direction * (next((r for r in (1.0, 2.0) if r > abs(self.rate)), RATES[-1]) if going_that_way else 1.0)
        )
        self.play()

    def set_loop(self, span: tuple[int, int] | None) -> None:
        if span != self.loop:
            self.loop = span
            if span and not span[0] <= self.position_ms < span[1]:
                self.seek(span[0])
            self.changed.emit()

    def set_volume(
        self, volume: float | None = None, ducking: float | None = None, under_take: float | None = None
    ) -> None:
        self._volume = self._volume if volume is None else volume
        self._ducking = self._ducking if ducking is None else ducking
        self._under_take = self._under_take if under_take is None else under_take
        if self._sound:
            self._sound.setVolume(0 if self.muted else self._volume * min(self._ducking, self._under_take))

    def set_muted(self, muted: bool) -> None:
        self.muted = muted
        self.set_volume()
        self.changed.emit()

    def _open_file(self) -> None:
        self._file = existing_file(self._session.video) if self._session.video else None
        if self._file:
            with self._session.reporting():
                self.reader = VideoReader(self._file)
                if self._sound is None and self.reader.info.has_audio:
                    self._sound = QAudioOutput(self)
                    self.player.setAudioOutput(self._sound)
                    self.set_volume()
                self._awaiting_load = True
                self.player.setSource(QUrl.fromLocalFile(self._file))
        self.changed.emit()

    def _unload(self) -> None:
        self.pause()
        if self.reader:
            self.reader.close()
        self.reader, self._file = None, None
        self.player.setSource(QUrl())

    def _follow_file(self) -> None:
        if self._session.video and existing_file(self._session.video) != self._file:
            self.reopen()

    def _on_status(self, status: QMediaPlayer.MediaStatus) -> None:
        if status == _Status.LoadedMedia and self._awaiting_load:
            self._awaiting_load = False
            self.player.pause()
            self._show_position()
            self._drive_player()
        elif status == _Status.EndOfMedia and self.playing and self.reader:  # Talk may go on, over the last frame.
            self.position_ms = max(self.position_ms, self.reader.info.duration_ms)
            self._show_position()

    def _on_error(self, _: QMediaPlayer.Error, message: str) -> None:
        if self._file and self.player.mediaStatus() == _Status.InvalidMedia:
            self._session.notify(f"{self._file.name} cannot be played: {message}")

    def _video_drives(self) -> bool:
        return self.player.playbackState() == QMediaPlayer.PlaybackState.PlayingState

    def _player_position(self) -> int:
        lead_ms = self.reader.info.lead_ms if self.reader else 0
        return max(self.position_ms, self.player.position() - lead_ms - _INSIDE_FRAME_MS)

    def _show_position(self) -> None:
        if self.reader and not self._awaiting_load:
            info = self.reader.info
            self._shown_at = time.monotonic()
            if self.player.playbackState() == QMediaPlayer.PlaybackState.StoppedState:
                self.player.pause()
            last_frame_ms = max(0, info.duration_ms - round(1000 / info.frames_per_second))
            self.player.setPosition(min(self.position_ms, last_frame_ms) + info.lead_ms + _INSIDE_FRAME_MS)

    def _drive_player(self) -> None:
        if self.reader and not self._awaiting_load:
            if self.playing and self.rate > 0 and self.position_ms < self.reader.info.duration_ms - _TICK_MS:
                self.player.setPlaybackRate(self.rate)
                self.player.play()
            elif self._video_drives():
                self.player.pause()

    def _tick(self) -> None:
        now = time.monotonic()
        elapsed_ms, self._ticked_at = (now - self._ticked_at) * 1000, now
        position = self._player_position() if self._video_drives() else round(self.position_ms + elapsed_ms * self.rate)
        limit = self.end_ms if self._stop_at_ms is None else self._stop_at_ms
        if self.loop and self.rate > 0 and position >= min(self.loop[1], self.end_ms):
            self.seek(self.loop[0])
        elif (position >= limit and self.rate > 0) or position < 0:
            self.pause()
            self.seek(min(position, limit))
        else:
            self._move_to(position)
            if self.rate < 0 and now - self._shown_at > 0.12:  # Players cannot run backwards, so it is shown in jumps.
                self._show_position()

    def _move_to(self, time_ms: int) -> None:
        self.position_ms = time_ms
        self.moved.emit(time_ms)
