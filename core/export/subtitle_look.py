"""How subtitles look, in the player and in an export."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

import msgspec

from commentary_studio.core.base.errors import StudioError

if TYPE_CHECKING:
    from commentary_studio.core.project.project import Project

Position = Literal["bottom", "middle", "top"]

LOOK_SETTING = "subtitle_look"
VERTICAL_LOOK_SETTING = "vertical_subtitle_look"  # What suits a phone seldom suits the player or a wide picture.
SIZE_RANGE = (50, 200)
# The colours that broadcast subtitles use, and black.
COLOURS = {"white": "#ffffff", "yellow": "#ffff00", "cyan": "#00ffff", "green": "#00ff00", "black": "#000000"}
_DARKEST_ON_BLACK = 100  # Of 255. Darker text gets a light box.


@dataclass(frozen=True, kw_only=True)
class SubtitleLook:
    font: str = ""  # A family's name. Empty is the system's usual one.
    size: int = 100  # As a percentage of the usual size, which goes by the picture's.
    colour: str = COLOURS["white"]  # A name from `COLOURS` is stored as its code.
    position: Position = "bottom"

    def __post_init__(self) -> None:
        colour = COLOURS.get(self.colour.strip().lower(), self.colour.strip().lower())
        if not re.fullmatch("#?[0-9a-f]{6}", colour):
            raise StudioError(
                f"{self.colour!r} is not a colour; choose {', '.join(COLOURS)}, or give a code such as #ffcc00"
            )
        object.__setattr__(self, "colour", f"#{colour[-6:]}")
        if not SIZE_RANGE[0] <= self.size <= SIZE_RANGE[1]:
            raise StudioError(f"the subtitles' size must be from {SIZE_RANGE[0]} to {SIZE_RANGE[1]}%, not {self.size}")
        if self.position not in get_args(Position):
            raise StudioError(f"the subtitles' position must be bottom, middle or top, not {self.position!r}")
        if re.search(r'[\x00-\x1f",;<>{}\\]', self.font):  # Each would end the name in some subtitle format.
            raise StudioError(f"{self.font!r} is not the name of one font")

    @property
    def rgb(self) -> tuple[int, int, int]:
        red, green, blue = bytes.fromhex(self.colour[1:])
        return red, green, blue

    @property
    def is_dark(self) -> bool:
        """Whether the text needs a light box behind it."""
        red, green, blue = self.rgb
        return 0.299 * red + 0.587 * green + 0.114 * blue < _DARKEST_ON_BLACK


USUAL_LOOK = SubtitleLook()


def look_of(project: "Project", *, vertical: bool = False) -> SubtitleLook:
    """The look that was last chosen in the project. A setting that makes no sense counts as none."""
    try:
        return msgspec.convert(project.setting(VERTICAL_LOOK_SETTING if vertical else LOOK_SETTING, {}), SubtitleLook)
    except (msgspec.ValidationError, StudioError):
        return USUAL_LOOK
