"""The jobs that comment live, and the messages that only they use."""

from commentary_studio.core.domain.commentary import Notes
from commentary_studio.core.generation.settings import DEFAULT_WAIT_MS, GenerationSettings
from commentary_studio.core.jobs.messages import Event, Message, UrgentJob
from commentary_studio.core.live.sources import Source


class LiveJob(UrgentJob, frozen=True):
    """For a file that is playing."""

    video_path: str
    settings: GenerationSettings = GenerationSettings()
    notes: Notes = Notes()
    wait_ms: int = DEFAULT_WAIT_MS  # How long a change is watched before its line is made.


class CaptureJob(UrgentJob, frozen=True):
    """For a camera, a screen or a stream, which it records to `video_path`."""

    source: Source
    video_path: str
    settings: GenerationSettings = GenerationSettings()
    notes: Notes = Notes()
    wait_ms: int = DEFAULT_WAIT_MS
    limit_ms: int | None = None  # It stops when the recording is so long.
    is_shown: bool = False  # Whether `SourceMoved` carries pictures.
    sound_stream: int | None = None  # Which of the source's to record, from 1. The recording has no other.


class PlayheadMoved(Message, frozen=True):
    """Where the playhead of a `LiveJob` is."""

    position_ms: int


class StopCapture(Message, frozen=True):
    """Unlike `Cancel`, it is answered, with `RecordingEnded`."""


class SourceMoved(Event, frozen=True):
    """Comes many times a second while a source is being recorded, and first after `Started`."""

    position_ms: int
    is_stalled: bool = False
    jpeg: bytes = b""  # Empty unless there is a new picture.


class RecordingEnded(Event, frozen=True):
    """The file is complete."""

    problem: str = ""  # Why it ended unasked, if that was not the source's proper end.
    has_failed: bool = False  # The problem was on this computer, and not with the source.
