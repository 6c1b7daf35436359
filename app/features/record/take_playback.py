"""Playing the current track's recording in time with the picture."""

from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import QObject

from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.takes import Take
from commentary_studio.core.media.samples import Samples, at_speed
from commentary_studio.core.media.sound_output import SpeechOutput
from commentary_studio.core.recording.mixdown import sound_between
from commentary_studio.core.tts.schedule import DUCKED

_PIECE_MS = 3000  # Short enough to prepare between two frames.
_WANTED_PEAK = 0.7  # A quiet take is turned up to this.
_MOST_GAIN = 10.0


@dataclass
class _Prepared:
    takes: tuple[Take, ...] = ()
    rate: float = 1.0
    pieces: dict[int, Samples] = field(default_factory=dict)


class TakePlayback(QObject):
    def __init__(self, session: Session, playback: Playback) -> None:
        super().__init__(session)
        self._session = session
        self._playback = playback
        self._output: SpeechOutput | None = None
        self._prepared = _Prepared()
        self._has_failed = False
        self.is_replaced_by_voice = False
        playback.moved.connect(lambda: self._follow(jumped=False))
        for signal in (playback.jumped, playback.changed):
            signal.connect(lambda: self._follow(jumped=True))
        session.leaving_video.connect(self.release)
        session.closing.connect(self.release)  # Playback stops only then, and its last step opens the device again.

    def release(self) -> None:
        if self._output:
            self._output.close()
        self._output = None
        self._prepared = _Prepared()
        self._has_failed = False

    def _follow(self, *, jumped: bool) -> None:
        playback = self._playback
        takes = self._session.takes if playback.playing and playback.rate > 0 else ()
        if self._session.is_recording or self._has_failed or self.is_replaced_by_voice:
            takes = ()
        playback.set_volume(under_take=DUCKED if takes else 1)
        try:
            if takes:
                self._play(takes, jumped)
            elif self._output:
                self._output.hush()
        except StudioError as error:
            self.release()
            self._has_failed = True
            self._session.messages.notify(str(error))

    def _play(self, takes: tuple[Take, ...], jumped: bool) -> None:
        playback = self._playback
        if self._output and not self._output.is_alive:
            raise StudioError("The sound device has gone, so the recording cannot be heard.")
        output = self._output or SpeechOutput()
        self._output = output
        if (takes, playback.rate) != (self._prepared.takes, self._prepared.rate):
            self._prepared = _Prepared(takes, playback.rate)
            loudest = max(1e-3, *(take.peak for take in takes))
            output.volume = float(np.clip(_WANTED_PEAK / loudest, 1, _MOST_GAIN))
        first = playback.position_ms // _PIECE_MS * _PIECE_MS
        if list(self._prepared.pieces) != [first, first + _PIECE_MS]:
            self._prepared.pieces = {start_ms: self._piece(start_ms) for start_ms in (first, first + _PIECE_MS)}
            output.ready = tuple(self._prepared.pieces.items())
        output.follow(playback.position_ms, playback.rate, jumped=jumped)

    def _piece(self, start_ms: int) -> Samples:
        if start_ms in self._prepared.pieces:
            return self._prepared.pieces[start_ms]
        sound = sound_between(self._session.sounds, self._prepared.takes, start_ms, start_ms + _PIECE_MS)
        return at_speed(sound, self._prepared.rate)
