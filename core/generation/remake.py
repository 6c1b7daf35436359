"""The command that makes a generated track again."""

from pathlib import Path

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.processes import as_shell_line
from commentary_studio.core.base.timecodes import as_seconds
from commentary_studio.core.domain.commentary import Match, Notes, Track, Video
from commentary_studio.core.domain.languages import ENGLISH
from commentary_studio.core.domain.origin import Origin, origin_of
from commentary_studio.core.generation.settings import DEFAULT_STYLE, GIVEN_SPANS

_Options = dict[str, object]  # By name. True is a flag; None, False and "" are left out.


def remake_command(project: Path, video: Video, track: Track) -> str:
    origin = origin_of(track)
    if origin.soccer_model is not None and video.match and video.match.folder:
        return _command(video.match.folder, _soccer_options(origin, video.match))
    if origin.utterance_model is None or not video.path:
        raise StudioError(f"“{track.name}” was not generated from a video's file, so no command remakes it.")
    options = _model_options(origin) | _timing_options(origin, project, track) | _notes_options(origin.notes or Notes())
    return _command(video.path, options | {"live": origin.wait_ms is not None})


def _soccer_options(origin: Origin, match: Match) -> _Options:
    return {
        "soccer-model": origin.soccer_model,
        "talkativeness": origin.talkativeness,
        "seed": origin.seed,
        "half": match.half,
        "details": origin.details,
    }


def _model_options(origin: Origin) -> _Options:
    return {
        "utterance-model": origin.utterance_model,
        "server": origin.server,
        "style": None if origin.style == DEFAULT_STYLE else origin.style,
        "language": None if origin.language == ENGLISH else origin.language,
        "writer": origin.writer,
        "playbook": origin.playbook or None,
        "preset": origin.preset,
        "device": origin.device,
        "seed": origin.seed,
        "precision": origin.precision or "full",  # A track that does not say was made in float32.
        "start": origin.start_ms / 1000 if origin.start_ms else None,
    }


def _timing_options(origin: Origin, project: Path, track: Track) -> _Options:
    if origin.wait_ms is not None:
        return {"wait": origin.wait_ms / 1000, "talkativeness": origin.talkativeness}
    if origin.timing_model == GIVEN_SPANS:
        return {"timing-from": project, "track": track.id}
    notes = origin.notes or Notes()
    return {
        "timing-model": origin.timing_model,
        "talkativeness": origin.talkativeness,
        "dialogue": origin.dialogue or "ignore",  # A track that does not say was made without listening.
        "keep-quiet": ",".join(f"{as_seconds(start)}-{as_seconds(end)}" for start, end in notes.quiet_ms),
        "sound-stream": notes.sound_stream,
    }


def _notes_options(notes: Notes) -> _Options:
    return {"topic": notes.topic, "names": "; ".join(notes.names), "avoid": "; ".join(notes.avoid)}


def _command(source: str, options: _Options) -> str:
    command = ["commentary-studio", "generate", source]
    for name, value in options.items():
        if value is True:
            command.append(f"--{name}")
        elif value is not False and value not in (None, ""):  # A seed of 0 equals False, and must stay.
            command.append(f"--{name}={value}")
    command += ["-o", "remade.json"]
    return as_shell_line(command)
