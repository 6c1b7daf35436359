"""`doctor`: each thing that the studio needs, and what to do where it is missing."""

import ctypes
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from importlib.metadata import version
from importlib.util import find_spec

import typer

from commentary_studio.core.base.errors import StudioError, naming_file
from commentary_studio.core.base.folders import HOME_VARIABLE, data_folder
from commentary_studio.core.base.log import explain, log_file
from commentary_studio.core.base.processes import own_command
from commentary_studio.core.catalogue.downloads import describe_size, installed_folder
from commentary_studio.core.catalogue.models import DEFAULT_SPEECH, DEFAULT_UTTERANCE
from commentary_studio.core.domain.commentary import Voice
from commentary_studio.core.media.sound_output import SpeechOutput
from commentary_studio.core.runs.models import downloads_for, find_model
from commentary_studio.core.tts import piper
from commentary_studio.core.tts.speaker import Speaker

_LEAST_FREE_BYTES = 1e9
_WINDOW_LIBRARIES = {  # Qt's that a desktop most often lacks, with their Debian packages.
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libpulse.so.0": "libpulse0",
}


def doctor() -> None:
    """Check this computer. It exits with 1 if something that is not optional is missing."""
    print(f"Commentary Studio {version('commentary-studio')} on {platform.platform()}\nLog: {log_file()}\n")
    is_wanting = False
    for title, check, is_optional in _CHECKS:
        try:
            mark, text = "ok", check()
        except Exception as error:
            mark, text, is_wanting = (
                "optional" if is_optional else "MISSING",
                explain(error),
                is_wanting or not is_optional,
            )
        print(f"{mark:10}{title:13}{text}", flush=True)
    raise typer.Exit(is_wanting)


def _storage() -> str:
    advice = f"Set {HOME_VARIABLE} to a folder that has room, and that you may write in."
    try:
        with naming_file(folder := data_folder(), "written"):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
    except StudioError as error:
        raise StudioError(f"{error}. {advice}") from error
    if (free := shutil.disk_usage(folder).free) < _LEAST_FREE_BYTES:
        raise StudioError(f"Only {describe_size(free)} is free in {folder}. {advice}")
    return f"{describe_size(free)} free in {folder}"


def _window() -> str:
    if sys.platform == "linux":
        if missing := [package for library, package in _WINDOW_LIBRARIES.items() if not _loads(library)]:
            raise StudioError(f"Qt lacks libraries. Install them: sudo apt install {' '.join(missing)}")
        if not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
            raise StudioError("There is no display. Start it from a desktop; the other commands work without one.")
    probe = subprocess.run(
        own_command("_probe-window"), capture_output=True, text=True, timeout=60
    )  # Qt aborts if it fails.
    if probe.returncode:
        raise StudioError(
            f"Qt cannot start: {probe.stderr.strip()[:200]} Check the display, or install the studio again."
        )
    return probe.stdout.strip()


def probe_window() -> None:
    from PySide6.QtCore import qVersion
    from PySide6.QtMultimedia import QMediaPlayer
    from PySide6.QtWidgets import QApplication

    application = QApplication([])
    if not QMediaPlayer().isAvailable():
        sys.exit("Its media plugin is missing.")
    print(f"Qt {qVersion()} on {application.platformName()}, with its player")


def _loads(library: str) -> bool:
    try:
        return bool(ctypes.CDLL(library))
    except OSError:
        return False


def _codecs() -> str:
    import av

    wanted = [(name, "r") for name in ("h264", "hevc", "vp9", "aac", "mp3", "opus")] + [("libx264", "w"), ("aac", "w")]
    for name, mode in wanted:
        try:
            av.Codec(name, mode)  # type: ignore[arg-type]
        except ValueError as error:
            raise StudioError(f"FFmpeg lacks {name}. Use PyAV's own build: pip install --force-reinstall av") from error
    return f"FFmpeg {av.ffmpeg_version_info} reads H.264, HEVC and VP9, and writes H.264 and AAC"


def _processor() -> str:
    from commentary_studio.models.runtime.devices import describe_devices

    return describe_devices()


def _gpu() -> str:
    from commentary_studio.models.runtime.devices import choose_device

    if (device := choose_device("auto")).type != "cpu":
        return f"Models run on {device}"
    if shutil.which("nvidia-smi"):
        raise StudioError("There is an NVIDIA driver, but PyTorch cannot use it. Install a CUDA build of torch.")
    raise StudioError("None was found, so models run on the CPU. An NVIDIA or Apple GPU would be used.")


def _models() -> str:
    rows = [*downloads_for(DEFAULT_UTTERANCE), find_model(DEFAULT_SPEECH, "speech")]
    if missing := [row for row in rows if not installed_folder(row)]:
        size, names = describe_size(sum(row.megabytes for row in missing) * 1e6), " ".join(row.name for row in missing)
        raise StudioError(
            f"{size} will download on first use. To fetch it now: commentary-studio models download {names}"
        )
    return "The default ones are on this machine"


def _speakers() -> str:
    SpeechOutput().close()
    return "The default output opens"


def _microphone() -> str:
    from commentary_studio.core.recording.microphone import list_microphones

    return ", ".join(list_microphones())


def _voice() -> str:
    with closing(Speaker()) as speaker:
        speaker.warm_up(Voice(), lambda event: None)
    return "The system's default voice speaks"


def _piper() -> str:
    if not piper.is_installed():
        raise StudioError(f"For natural voices. {piper.REMEDY}")
    return "Natural voices can be chosen"


def _java() -> str:
    lacking = ["install Java"] * (not shutil.which("java")) + ["pip install pycocoevalcap"] * (
        not find_spec("pycocoevalcap")
    )
    if lacking:
        raise StudioError(f"Only for METEOR and SPICE: {', and '.join(lacking)}.")
    return "METEOR and SPICE can be scored"


_CHECKS: tuple[tuple[str, Callable[[], str], bool], ...] = (
    ("Storage", _storage, False),
    ("Window", _window, False),
    ("Codecs", _codecs, False),
    ("Speakers", _speakers, False),
    ("Microphone", _microphone, False),
    ("Voice", _voice, False),
    ("Processor", _processor, False),
    ("GPU", _gpu, True),
    ("Models", _models, True),
    ("Piper", _piper, True),
    ("Java", _java, True),
)
