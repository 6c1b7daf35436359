"""The monitors, which FFmpeg cannot list."""

from msgspec.structs import replace
from PySide6.QtGui import QGuiApplication

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.wording import counted
from commentary_studio.core.live.sources import Region, Source


def screen_titles() -> list[str]:
    """In the order of the N of `screen:N`."""
    screens = QGuiApplication.screens()
    return [f"{own.name()}, {region.width}×{region.height}" for own, region in zip(screens, _regions(), strict=True)]


def with_region(source: Source) -> Source:
    """Finds where a numbered screen is. Any other source is returned as it is."""
    if source.kind != "screen" or source.number is None:
        return source
    regions = _regions()
    if source.number >= len(regions):
        have = counted(len(regions), "screen")
        raise StudioError(f"There is no screen:{source.number}. This computer has {have}, counted from 0.")
    return replace(source, region=regions[source.number])


def _regions() -> list[Region]:
    """Qt scales a screen's size, but not its corner."""
    regions = []
    for screen in QGuiApplication.screens():
        area = screen.geometry()
        size = area.size() * screen.devicePixelRatio()
        regions.append(Region(area.x(), area.y(), size.width(), size.height()))
    return regions
