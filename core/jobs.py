"""What the window asks of a worker, and what comes back: one JSON line each."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import msgspec

from commentary_studio.core.catalogue import DEFAULT_SOCCER, DEFAULT_SPEECH, DEFAULT_TIMING, DEFAULT_UTTERANCE
from commentary_studio.core.commentary import Notes, Track, Utterance, new_id
from commentary_studio.core.errors import StudioError
from commentary_studio.core.evidence import Evidence
from commentary_studio.core.soccernet.halves import Half
from commentary_studio.core.takes import Take

Preset = Literal["auto", "fast", "best"]
Precision = Literal["auto", "full"]
Stage = Literal["download", "load", "watch", "write", "speak", "listen", "store", "score", "train", "live"]
Context = Literal["own", "reference", "none"]
Span = tuple[int, int]
GIVEN_SPANS = "given spans"  # In a timing model's place.
DEFAULT_WAIT_MS, LONGEST_WAIT_MS = 1000, 8000
TIMING_SCORES = "timing_scores"  # In a track's origin.


@dataclass(frozen=True, kw_only=True)
class GenerationSettings:
    """How commentary is made. `talkativeness` runs from 0 (the main changes only) to 1; 0.5 is a person's pace."""

    talkativeness: float = 0.5
    preset: Preset = "auto"
    timing_model: str = DEFAULT_TIMING
    utterance_model: str = DEFAULT_UTTERANCE
    device: str = "auto"
    seed: int = 0
    precision: Precision = "auto"  # 8-bit on a CPU and half on CUDA; or float32.

    def __post_init__(self) -> None:
        if self.precision not in ("auto", "full"):
            raise StudioError(f"the precision must be auto or full, not {self.precision!r}")
        if not 0 <= self.talkativeness <= 1:
            raise StudioError(f"talkativeness must be from 0 to 1, not {self.talkativeness}")
        if self.preset not in ("auto", "fast", "best"):
            raise StudioError(f"the preset must be auto, fast or best, not {self.preset!r}")
        if not 0 <= self.seed < 2**32:
            raise StudioError(f"the seed must be from 0 to {2**32 - 1}, not {self.seed}")


@dataclass(frozen=True, kw_only=True)
class TranscriptionSettings:
    model: str = DEFAULT_SPEECH
    language: str = "auto"
    device: str = "auto"


class Message(msgspec.Struct, frozen=True, tag=True, kw_only=True):
    job_id: str = msgspec.field(default_factory=new_id)


class GenerateJob(Message, frozen=True):
    video_path: str
    settings: GenerationSettings = GenerationSettings()
    notes: Notes = Notes()
    spans: tuple[Span, ...] | None = None  # Given spans take the timing model's place, and each gets a line.
    said: tuple[Utterance, ...] = ()  # Other lines of the track, to follow on from and not to repeat.
    urgent: bool = False  # Runs between the steps of a long job instead of after it.
    context: Context = "own"  # Whose earlier lines a model is told of.
    references: tuple[Utterance, ...] = ()
    start_ms: int = 0  # The lines from here on are made first, and then those before.


class LiveJob(Message, frozen=True):
    video_path: str
    settings: GenerationSettings = GenerationSettings()
    notes: Notes = Notes()
    wait_ms: int = DEFAULT_WAIT_MS  # After a change, for more of it to be seen.
    urgent: bool = True


class CheckJob(Message, frozen=True):
    """Scores anyone's lines against the picture. Their words are never changed."""

    video_path: str
    lines: tuple[Utterance, ...]
    settings: GenerationSettings = GenerationSettings()
    notes: Notes = Notes()  # Its names say who a line is about.
    urgent: bool = False


class Shown(Message, frozen=True):
    """Where the playhead of a live job is."""

    position_ms: int


class TranscribeJob(Message, frozen=True):
    path: str  # A file with sound or, with `takes`, their project.
    settings: TranscriptionSettings = TranscriptionSettings()
    notes: Notes = Notes()
    takes: tuple[Take, ...] = ()
    span: Span | None = None  # Of the takes; by default, all of them.
    urgent: bool = False


class CaptionJob(Message, frozen=True):
    half: Half
    model: str = DEFAULT_SOCCER
    talkativeness: float = 0.5
    details: bool = False  # Lets the model tell what the labels do not, such as left or right.
    device: str = "auto"
    seed: int = 0
    wanted: tuple[str, ...] | None = None  # Only these actions, each of which then gets a line.
    said: tuple[Utterance, ...] = ()
    replaced: tuple[Utterance, ...] = ()  # Not to be said again.
    urgent: bool = True


class Cancel(Message, frozen=True):
    pass


class Progress(Message, frozen=True):
    stage: Stage
    label: str
    done: float = 0
    total: float = 0  # 0 while unknown.


class Started(Message, frozen=True):
    origin: dict[str, Any]


class LineMade(Message, frozen=True):
    line: Utterance


class LineChecked(Message, frozen=True):
    line_id: str
    evidence: Evidence


class TimingScored(Message, frozen=True):
    """How strongly the timing model was drawn to each second, from 0 to 100."""

    values: tuple[int, ...]


class Listened(Message, frozen=True):
    """What transcribing found out about the sound."""

    length_ms: int
    speech_ms: int
    signal_to_noise_db: float
    noise_db: float
    language: str


class Notice(Message, frozen=True):
    text: str


class Ended(Message, frozen=True):
    error: str | None = None


Job = GenerateJob | LiveJob | CheckJob | TranscribeJob | CaptionJob
Request = Job | Shown | Cancel
Event = Progress | Started | LineMade | LineChecked | TimingScored | Listened | Notice | Ended


class Cancelled(BaseException):
    """Not an Exception, so that no library's handler swallows it."""


class Report(Protocol):
    """Takes a job's events as they happen. It cancels the job by raising."""

    def __call__(self, event: Event, /) -> None: ...


def generated_track(origin: dict[str, Any], lines: Iterable[Utterance]) -> Track:
    name = origin.get("title") or f"{origin['utterance_model_title']}, {origin['preset']}"
    return Track(name, tuple(lines), kind="generated", origin=origin)


def encode(message: Message) -> bytes:
    return msgspec.json.encode(message) + b"\n"


decode_request = msgspec.json.Decoder[Request](Request).decode
decode_event = msgspec.json.Decoder[Event](Event).decode


class Collector:
    """A report that keeps the track being made, and passes every event on."""

    def __init__(self, onward: Report) -> None:
        self._onward = onward
        self.origin: dict[str, Any] = {}
        self.listened: Listened | None = None
        self.lines: list[Utterance] = []

    def __call__(self, event: Event, /) -> None:
        if isinstance(event, Started):
            self.origin = event.origin
        elif isinstance(event, LineMade):
            self.lines.append(event.line)
        elif isinstance(event, TimingScored):
            self.origin = self.origin | {TIMING_SCORES: list(event.values)}
        elif isinstance(event, Listened):
            self.listened = event
        self._onward(event)

    @property
    def track(self) -> Track:
        return generated_track(self.origin, self.lines)
