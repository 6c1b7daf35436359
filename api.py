"""Commentary Studio's Python API. The names in `__all__` are public, and everything else in the package is private."""

import os as _os
import warnings as _warnings
from collections.abc import Iterable as _Iterable
from os import PathLike as _PathLike
from pathlib import Path as _Path

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import Match, Notes, Track, Utterance, Video, Voice

__all__ = [
    "Match",
    "Notes",
    "StudioError",
    "Track",
    "Utterance",
    "Video",
    "Voice",
    "generate",
    "read",
    "speak",
    "write",
]

# Both libraries would report on their use. They read these as they load, so this is the one place early enough.
_os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
_os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

_File = str | _PathLike[str]

# The functions import what they need themselves: every part of the program passes through this file as it starts.


def read(path: _File) -> list[Video]:
    """The videos of a commentary file, a project or a SoccerNet folder, each with its tracks."""
    from commentary_studio.core.project.importing import read_any

    return read_any(_Path(path), _warn)


def write(commentary: Track | Video | _Iterable[Video], path: _File, *, format: str | None = None) -> None:
    """Writes commentary in the format that the suffix, or `format`, names."""
    from commentary_studio.core.formats import write_commentary

    if isinstance(commentary, Track):
        commentary = Video(_Path(path).stem, (commentary,))
    write_commentary([commentary] if isinstance(commentary, Video) else list(commentary), _Path(path), format, _warn)


def generate(
    video: _File,
    *,
    spans_ms: _Iterable[tuple[int, int]] | None = None,
    notes: Notes | None = None,
    talkativeness: float = 0.5,
    preset: str = "auto",
    timing_model: str | None = None,
    utterance_model: str | None = None,
    device: str = "auto",
    seed: int = 0,
    precision: str = "auto",
    server: str | None = None,
    style: _File = "play-by-play",
    language: str = "en",
    dialogue: str = "auto",
) -> Track:
    """Timed commentary for a video file. Models download on first use, and stay loaded for the next call."""
    from commentary_studio.core.catalogue.models import AUTOMATIC, DEFAULT_TIMING
    from commentary_studio.core.generation.jobs import GenerateJob
    from commentary_studio.core.generation.settings import GenerationSettings
    from commentary_studio.core.jobs.lines import Collector
    from commentary_studio.models.pipeline.generation import generate_lines

    spans = None if spans_ms is None else tuple((int(start), int(end)) for start, end in spans_ms)
    if bad := [span for span in spans or () if not 0 <= span[0] < span[1]]:
        raise StudioError(f"a span must end after it starts, at 0 or later: got {bad[0]}")
    settings = GenerationSettings(
        talkativeness=talkativeness,
        preset=preset,  # type: ignore[arg-type]
        timing_model=timing_model or DEFAULT_TIMING,
        utterance_model=utterance_model or AUTOMATIC,
        device=device,
        seed=seed,
        precision=precision,  # type: ignore[arg-type]
        server=server or "",
        style=_os.fspath(style),
        language=language,
        dialogue=dialogue,  # type: ignore[arg-type]
    )
    made = Collector(_report)
    generate_lines(GenerateJob(str(_Path(video)), settings, notes or Notes(), spans), made)
    return made.track


def speak(
    track: Track, path: _File, *, video: _File | None = None, pronunciations: dict[str, str] | None = None
) -> None:
    """Speaks a track in its voice to an audio file or, given `video`, mixes it with that video's sound."""
    from contextlib import closing

    from commentary_studio.core.export.job import Export
    from commentary_studio.core.export.writing import write_export
    from commentary_studio.core.tts.speaker import Speaker

    with closing(Speaker()) as speaker:
        job = Export(track, _Path(path), _Path(video) if video else None, pronunciations=pronunciations or {})
        write_export(job, speaker, _report)


def _warn(text: str) -> None:
    _warnings.warn(text, stacklevel=2)


def _report(event: object) -> None:
    from commentary_studio.core.jobs.messages import Notice

    if isinstance(event, Notice):
        _warn(event.text)
