"""What the playhead shows and plays: a video's file, or a live source. Neither keeps the time."""

from pathlib import Path

from PySide6.QtCore import QObject, QUrl, Signal
from PySide6.QtGui import QImage
from PySide6.QtMultimedia import QAudioOutput, QMediaPlayer

from commentary_studio.app.services.background import BackgroundJob
from commentary_studio.app.services.messages import Messages
from commentary_studio.app.services.own_picture import OwnPicture
from commentary_studio.core.jobs.messages import Event
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.media.sound_copy import cached_copy
from commentary_studio.core.media.sound_reader import Sound

_INSIDE_FRAME_MS = 1  # A frame's time is rounded to a millisecond, and the player must not land on the one before.
_Status = QMediaPlayer.MediaStatus


class LiveSource:
    def __init__(self) -> None:
        self.video_id = ""  # Its file is still being recorded, so it is not opened.
        self.picture = QImage()

    def end(self) -> None:
        self.video_id = ""
        self.picture = QImage()


class FileSource(QObject):
    """Qt's player, helped by the studio's own decoding where it cannot show or play a file as it should."""

    loaded = Signal()
    ended = Signal()
    changed = Signal()  # The studio has taken over the picture.
    picture_changed = Signal()  # Only the one that the studio decodes.

    def __init__(self, parent: QObject, messages: Messages) -> None:
        super().__init__(parent)
        self._messages = messages
        self.path: Path | None = None
        self.reader: VideoReader | None = None
        self.own_picture: OwnPicture | None = None
        self.sound_stream: int | None = None
        self._sound_copy: BackgroundJob | None = None
        self._lead_ms = 0  # From where the player counts, to the first frame.
        self._awaiting_load = False
        self._volume = 1.0
        self._sound: QAudioOutput | None = None
        self.player = QMediaPlayer(self)
        self.player.mediaStatusChanged.connect(self._on_status)
        self.player.errorOccurred.connect(self._on_error)

    @property
    def is_running(self) -> bool:
        return self.player.playbackState() == QMediaPlayer.PlaybackState.PlayingState

    @property
    def position_ms(self) -> int:
        return self.player.position() - self._lead_ms - _INSIDE_FRAME_MS

    def open(self, path: Path, chosen_stream: int | None) -> None:
        self.path = path
        self.reader = reader = VideoReader(path)
        info = reader.info
        self.sound_stream = self.stream_for(chosen_stream)
        self._lead_ms = 0 if info.is_joined else info.lead_ms
        if self._sound is None and info.has_audio:
            self._sound = QAudioOutput(self, volume=self._volume)
            self.player.setAudioOutput(self._sound)
        if info.is_unusual or info.is_joined:
            self._decode_picture(path)
        if info.is_joined and info.has_audio:
            self._play_copy_of(Sound(path, self.sound_stream, reader.origin_seconds))
        elif info.has_audio or not self.own_picture:
            self._load(path)

    def close(self) -> None:
        if self.reader:
            self.reader.close()
        if self.own_picture:
            self.own_picture.close()
        if self._sound_copy:
            self._sound_copy.cancel()
        self.path = self.reader = self.own_picture = self._sound_copy = self.sound_stream = None
        self._awaiting_load = False
        self.player.setSource(QUrl())

    def stream_for(self, chosen: int | None) -> int | None:
        """A relinked file may lack the sound stream that was chosen."""
        if self.reader is None:
            return None
        is_there = chosen is not None and 0 < chosen <= len(self.reader.info.sound_streams)
        return chosen if is_there else self.reader.info.usual_sound_stream

    def set_volume(self, volume: float) -> None:
        self._volume = volume
        if self._sound:
            self._sound.setVolume(volume)

    def seek(self, time_ms: int) -> None:
        if self.reader is None or self._awaiting_load:
            return
        info = self.reader.info
        if self.player.playbackState() == QMediaPlayer.PlaybackState.StoppedState:
            self.player.pause()
        last_frame_ms = max(0, info.duration_ms - round(1000 / info.frames_per_second))
        self.player.setPosition(min(time_ms, last_frame_ms) + self._lead_ms + _INSIDE_FRAME_MS)

    def follow(self, time_ms: int) -> None:
        """The studio's own picture has no clock, so it is told of every step."""
        if self.own_picture:
            self.own_picture.show(time_ms)

    def run(self, rate: float) -> None:
        if self.reader and not self._awaiting_load:
            self.player.setPlaybackRate(rate)
            self.player.play()

    def halt(self) -> None:
        if self.is_running:
            self.player.pause()

    def _decode_picture(self, path: Path) -> None:
        self.own_picture = OwnPicture(path)
        self.own_picture.arrived.connect(self.picture_changed)

    def _play_copy_of(self, sound: Sound) -> None:
        """The plain clock drives the playhead until the copy is ready."""
        job = BackgroundJob(self, lambda report: cached_copy(sound, lambda: report(Event())), lambda: None)

        def take(path: Path) -> None:
            if job is self._sound_copy:
                self._load(path)

        job.succeeded.connect(take)
        job.failed.connect(self._messages.notify)
        self._sound_copy = job
        job.start()

    def _load(self, path: Path) -> None:
        self._awaiting_load = True
        self.player.setSource(QUrl.fromLocalFile(path))

    def _on_status(self, status: QMediaPlayer.MediaStatus) -> None:
        if status == _Status.LoadedMedia and self._awaiting_load:
            self._awaiting_load = False
            if self.own_picture:
                self.player.setActiveVideoTrack(-1)
            if self.sound_stream and len(self.player.audioTracks()) > 1:
                self.player.setActiveAudioTrack(self.sound_stream - 1)
            self.player.pause()
            self.loaded.emit()
        elif status == _Status.EndOfMedia:
            self.ended.emit()

    def _on_error(self, _: QMediaPlayer.Error, message: str) -> None:
        if self.reader and self.player.mediaStatus() == _Status.InvalidMedia:
            self._awaiting_load = False
            self.player.setSource(QUrl())
            if self.reader.info.has_audio:
                self._messages.notify(f"{self.reader.path.name} plays without its sound: {message}")
            if not self.own_picture:
                self._decode_picture(self.reader.path)
                self.changed.emit()
