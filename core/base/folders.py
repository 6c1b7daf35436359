"""Where the user's data and cache live."""

import os
from pathlib import Path

import platformdirs

_APPLICATION = "commentary-studio"
HOME_VARIABLE = "COMMENTARY_STUDIO_HOME"


def data_folder() -> Path:
    return _folder("data", platformdirs.user_data_path(_APPLICATION, appauthor=False))


def cache_folder() -> Path:
    return _folder("cache", platformdirs.user_cache_path(_APPLICATION, appauthor=False))


def recordings_folder() -> Path:
    """Where a camera, a screen or a stream is recorded to, unless the user names a file."""
    return _folder("recordings", platformdirs.user_videos_path() / "Commentary Studio")


def converted_folder() -> Path:
    """Holds the models converted for the CPU. Like their downloads, they do not move with `HOME_VARIABLE`."""
    hub_home = os.environ.get("HF_HOME")
    usual = platformdirs.user_cache_path(_APPLICATION, appauthor=False)
    return Path(hub_home, _APPLICATION) if hub_home else usual / "converted"


def _folder(name: str, usual: Path) -> Path:
    home = os.environ.get(HOME_VARIABLE)
    return Path(home, name) if home else usual
