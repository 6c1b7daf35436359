"""The jobs that generate and check commentary, and the messages that only they use."""

from typing import Literal

from commentary_studio.core.domain.commentary import Notes, Span, Utterance
from commentary_studio.core.domain.evidence import Evidence
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.jobs.messages import Event, Job

Context = Literal["own", "reference", "none"]
Rewording = Literal["shorter", "another", "hint"]


class GenerateJob(Job, frozen=True):
    video_path: str
    settings: GenerationSettings = GenerationSettings()
    notes: Notes = Notes()
    spans: tuple[Span, ...] | None = None  # Given spans take the timing model's place, and each gets a line.
    said: tuple[Utterance, ...] = ()  # Other lines of the track, to follow on from and not to repeat.
    context: Context = "own"  # Whose earlier lines a model is told of.
    references: tuple[Utterance, ...] = ()
    start_ms: int = 0  # The lines from here on are made first, and then those before.
    dialogue: tuple[Utterance, ...] = ()  # What is said in the video, for a capable model to know.


class PreloadJob(Job, frozen=True):
    """Loads the models that a job with these settings would use, if they are on this computer."""

    settings: GenerationSettings


class CheckJob(Job, frozen=True):
    """Scores anyone's lines against the picture. Their words are never changed."""

    video_path: str
    lines: tuple[Utterance, ...]
    settings: GenerationSettings = GenerationSettings()
    notes: Notes = Notes()  # Its names say who a line is about.


class RewordJob(Job, frozen=True):
    """Gives lines other words. Each new line has the span of the one that it replaces."""

    video_path: str
    lines: tuple[Utterance, ...]
    kind: Rewording
    hint: str = ""
    settings: GenerationSettings = GenerationSettings()
    notes: Notes = Notes()
    said: tuple[Utterance, ...] = ()  # The track's lines before them, in time order.


class LineChecked(Event, frozen=True):
    line_id: str
    evidence: Evidence
