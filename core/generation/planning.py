"""The job that generates a video's commentary, as the window, the command and Python all ask for it."""

from pathlib import Path

from commentary_studio.core.domain.commentary import Notes, Span, Video, dialogue_of
from commentary_studio.core.generation.jobs import GenerateJob
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.media.videos import unchanged_file
from commentary_studio.core.project.quiet import NO_QUIET, GivenQuiet


def plan_generation(
    video: Video,
    settings: GenerationSettings,
    spans: tuple[Span, ...] | None = None,
    *,
    file: Path | None = None,
    notes: Notes | None = None,
    quiet: GivenQuiet = NO_QUIET,
    start_ms: int = 0,
) -> GenerateJob:
    """The video brings its notes, its dialogue and, unless one is named, its file. `notes` and `quiet` come first."""
    return GenerateJob(
        str(file or unchanged_file(video)),
        settings,
        quiet.notes_for(video, notes),
        spans,
        start_ms=start_ms,
        dialogue=quiet.lines_for(video) or dialogue_of(video),
    )
