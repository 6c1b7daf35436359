"""What the user has chosen in a project's window, as far as an export goes by it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from commentary_studio.core.export.settings import ExportSettings, given
from commentary_studio.core.export.subtitle_look import USUAL_LOOK, SubtitleLook, look_of
from commentary_studio.core.project.connection import is_project
from commentary_studio.core.project.project import Project

_VIEW = "view/"


@dataclass(frozen=True)
class ProjectChoices:
    """It holds no connection, so any thread may use it."""

    current_tracks: Mapping[str, str] = field(default_factory=dict)  # A track's id by its video's.
    shows_timecode: bool | None = None  # None until the user has chosen.
    look: SubtitleLook = USUAL_LOOK
    vertical_look: SubtitleLook = USUAL_LOOK

    @classmethod
    def of(cls, project: Project) -> Self:
        views = project.settings_under(_VIEW).items()
        tracks = {name.removeprefix(_VIEW): view.get("track", "") for name, view in views}
        return cls(tracks, project.setting("shows_timecode"), look_of(project), look_of(project, vertical=True))

    @classmethod
    def read(cls, path: Path) -> Self:
        """A commentary file of any other kind has none."""
        if not is_project(path):
            return cls()
        with Project(path, read_only=True) as project:
            return cls.of(project)

    def with_look(self, settings: ExportSettings, **changes: object) -> ExportSettings:
        """The settings with the look that is kept for their shape, and those changes to it that are not None."""
        look = self.vertical_look if settings.vertical else self.look
        return replace(settings, look=replace(look, **given(**changes)))
