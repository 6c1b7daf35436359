"""The command that makes a generated track again."""

import shlex
import subprocess
import sys
from pathlib import Path

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import Track, Video
from commentary_studio.core.generation.settings import GIVEN_SPANS


def remake_command(project: Path, video: Video, track: Track) -> str:
    origin = track.origin
    if "soccer_model" in origin and video.match and video.match.folder:
        names = "soccer_model", "talkativeness", "seed"
        return _command(
            video.match.folder,
            {name: origin[name] for name in names} | {"half": video.match.half},
            *["--details"] * origin["details"],
        )
    if "utterance_model" not in origin or not video.path:
        raise StudioError(f"“{track.name}” was not generated from a video's file, so no command remakes it.")
    options = {name: origin.get(name) for name in ("utterance_model", "preset", "device", "seed")}
    options["precision"] = origin.get("precision", "full")  # A track that does not say was made in float32.
    options["start"] = origin.get("start_ms", 0) / 1000 or None
    if is_live := "wait_ms" in origin:
        options |= {"wait": origin["wait_ms"] / 1000, "talkativeness": origin.get("talkativeness")}
    elif origin.get("timing_model") == GIVEN_SPANS:
        options |= {"timing_from": project, "track": track.id}
    else:
        options |= {name: origin.get(name) for name in ("timing_model", "talkativeness")}
    notes = origin.get("notes", {})
    options |= {"topic": notes.get("topic")} | {name: "; ".join(notes.get(name, ())) for name in ("names", "avoid")}
    return _command(video.path, options, *["--live"] * is_live)


def _command(source: str, options: dict[str, object], *flags: str) -> str:
    arguments = [f"--{name.replace('_', '-')}={value}" for name, value in options.items() if value not in (None, "")]
    command = ["commentary-studio", "generate", source, *arguments, *flags, "-o", "remade.json"]
    return subprocess.list2cmdline(command) if sys.platform == "win32" else shlex.join(command)
