"""How FFmpeg reaches a camera or a screen on each system."""

import os
import platform
from dataclasses import dataclass, field
from pathlib import Path

import av

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.live.sources import Source

_SCREEN_RATE = "15"  # Frames a second. Each is a copy of the whole desktop, and the models need the processor.
_CAMERA_MODE = {"framerate": "30", "video_size": "1280x720"}  # Nearly every camera has it.
_CAMERA_FORMATS = {"Linux": "v4l2", "Darwin": "avfoundation", "Windows": "dshow"}
_MAC_SCREEN = "Capture screen"


@dataclass(frozen=True)
class Device:
    format: str
    name: str
    modes: list[dict[str, str]] = field(default_factory=lambda: [{}])  # Options to try, the best first.


def cameras() -> dict[int, str]:
    """Titles, by the N of `camera:N`."""
    return {number: found.description or found.name for number, found in _cameras().items()}


def device_for(source: Source) -> Device:
    """It opens nothing, so a missing device is an error before any model is loaded."""
    return _camera(source.number or 0) if source.kind == "camera" else _screen(source)


def _cameras() -> dict[int, av.DeviceInfo]:
    system = platform.system()
    try:
        listed = av.enumerate_input_devices(_CAMERA_FORMATS.get(system, "v4l2"))
    except (av.FFmpegError, ValueError):
        return {}
    if system == "Linux":
        numbered = ((found.name.removeprefix("/dev/video"), found) for found in listed)
        return dict(sorted(((int(tail), found) for tail, found in numbered if tail.isdigit()), key=lambda own: own[0]))
    filming = (found for found in listed if "video" in found.media_types)
    return dict(enumerate(found for found in filming if not found.description.startswith(_MAC_SCREEN)))


def _camera(number: int) -> Device:
    system = platform.system()
    node = Path(f"/dev/video{number}")
    if system == "Linux" and node.exists():  # One that the user may not open is not listed, and opening it says why.
        return Device("v4l2", str(node), [_CAMERA_MODE | {"input_format": "mjpeg"}, {}])
    if system == "Darwin":  # It insists on a rate that the camera has.
        return Device("avfoundation", f"{number}:none", [_CAMERA_MODE, {"framerate": "30"}])
    known = _cameras()
    if system == "Windows" and number in known:
        return Device("dshow", f"video={known[number].name}", [_CAMERA_MODE, {}])
    others = ", ".join(f"camera:{own} ({found.description})" for own, found in known.items())
    raise StudioError(f"There is no camera:{number}. This computer has {others or 'no camera'}.")


def _screen(source: Source) -> Device:
    system = platform.system()
    options = {"framerate": _SCREEN_RATE}
    if system == "Darwin":
        return Device("avfoundation", f"{_MAC_SCREEN} {source.number or 0}:none", [options])
    if region := source.region:
        left, top = ("offset_x", "offset_y") if system == "Windows" else ("grab_x", "grab_y")
        options |= {left: str(region.left), top: str(region.top), "video_size": f"{region.width}x{region.height}"}
    if system == "Windows":
        return Device("gdigrab", "desktop", [options])
    if os.environ.get("XDG_SESSION_TYPE") == "wayland":  # X11 would show only black.
        raise StudioError("The screen cannot be recorded under Wayland. Log in with X11, or stream it from OBS.")
    if not os.environ.get("DISPLAY"):
        raise StudioError("There is no screen to record, since DISPLAY is not set.")
    return Device("x11grab", os.environ["DISPLAY"], [options])
