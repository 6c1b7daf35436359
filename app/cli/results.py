"""Where `generate` puts its tracks, and knowing which are there already."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from commentary_studio.app.cli.console import say, warn
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import check_writable, fingerprint, refuse_overwriting, write_atomically
from commentary_studio.core.base.folders import cache_folder
from commentary_studio.core.base.wording import counted, distinct_names
from commentary_studio.core.domain.commentary import Track, Video
from commentary_studio.core.domain.doubts import is_doubtful
from commentary_studio.core.domain.evidence_wording import doubt_summary
from commentary_studio.core.domain.library_edits import add_videos, find_video
from commentary_studio.core.formats import WRITABLE, write_commentary, writer_for
from commentary_studio.core.project.project import Project

_RECIPE = "recipe"  # In a finished track's origin.


def recipe_of(*ingredients: object) -> str:
    """Names all that a track is made from."""
    return hashlib.sha256(msgspec.json.encode(ingredients)).hexdigest()[:24]


@dataclass(frozen=True)
class Results:
    project: Project | None
    format_name: str | None

    def has(self, video: Video, recipe: str, output: Path | None) -> bool:
        with suppress(OSError, StudioError):
            is_written = not output or _receipt(output).read_text() == recipe + fingerprint(output)
            return is_written and (not self.project or self._is_stored(video, recipe))
        return False

    def keep(self, video: Video, track: Track, output: Path | None, recipe: str = "") -> None:
        """With a recipe, it counts as finished."""
        track = replace(track, origin=track.origin | {_RECIPE: recipe}) if recipe else track
        videos, count = [replace(video, tracks=(track,))], counted(len(track.utterances), "line")
        if self.project:
            self.project.apply(add_videos(self.project.contents, videos))
            say(f"Added {count} to {self.project.path}")
        if output:
            write_commentary(videos, output, self.format_name, warn)
            say(f"Wrote {count} to {output}")
            with suppress(StudioError):  # Without its receipt, it is only made again.
                if recipe:
                    write_atomically(_receipt(output), (recipe + fingerprint(output)).encode())
        elif not self.project:
            writer = writer_for(Path("printed.srt"), self.format_name).write
            assert writer
            print(writer(videos, Path("printed.srt")), end="")
        if any(map(is_doubtful, track.utterances)):
            say(f"{doubt_summary(track.utterances)} A .csv or .json file, or a project, shows which.")

    def _is_stored(self, video: Video, recipe: str) -> bool:
        known = self.project and find_video(self.project.contents, video)
        return any(track.origin.get(_RECIPE) == recipe for track in (known.tracks if known else ()))


def _receipt(output: Path) -> Path:
    return cache_folder() / "finished" / hashlib.sha256(bytes(output.resolve())).hexdigest()[:32]


def outputs_for(
    paths: Sequence[Path], output: Path | None, format_name: str | None, *, several: bool, has_project: bool
) -> dict[Path, Path | None]:
    named_file = output and not output.is_dir() and any(output.suffix.lower() in row.suffixes for row in WRITABLE)
    if several and (named_file or not (output or has_project)):
        raise StudioError("several inputs need a folder after -o, or --project")
    if output is None:
        writer_for(Path("printed.srt"), format_name)
        return dict.fromkeys(paths)
    files = [output]
    if several or output.is_dir():
        suffix = writer_for(Path("each.srt"), format_name).suffixes[0]
        files = [output / f"{name}{suffix}" for name in distinct_names(path.stem for path in paths)]
    for file in files:
        refuse_overwriting(file, *paths)
        writer_for(file, format_name)
        check_writable(file)
    return dict(zip(paths, files, strict=True))
