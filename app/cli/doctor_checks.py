"""What `doctor` checks. Each check returns what it found, or raises an error that says what to do."""

import ctypes
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from importlib.util import find_spec
from typing import NamedTuple

from commentary_studio.core.base.diagnosis import Finding
from commentary_studio.core.base.errors import StudioError, naming_file
from commentary_studio.core.base.folders import HOME_VARIABLE, data_folder
from commentary_studio.core.base.log import explain
from commentary_studio.core.base.processes import NO_WINDOW, own_command
from commentary_studio.core.catalogue.downloads import describe_size, installed_folder
from commentary_studio.core.catalogue.models import DEFAULT_SPEECH
from commentary_studio.core.media.sound_output import SpeechOutput
from commentary_studio.core.runs.models import downloads_for, find_model
from commentary_studio.core.tts import kokoro_files, piper
from commentary_studio.core.tts.speaker import Speaker
from commentary_studio.core.tts.voice_choice import SYSTEM

_LEAST_FREE_BYTES = 1e9
_PROBE_SECONDS = 60
_LONGEST_QT_MESSAGE = 200
_DECODERS = ("h264", "hevc", "vp9", "aac", "mp3", "opus")
_ENCODERS = ("libx264", "aac")
# These are the libraries that Qt needs and that a desktop most often lacks, with their Debian packages.
_WINDOW_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libpulse.so.0": "libpulse0",
}


class _Check(NamedTuple):
    title: str
    run: Callable[[], str]
    is_optional: bool = False


def run_checks() -> Iterator[Finding]:
    """Yields each finding as soon as it is made, since the checks that load torch take seconds."""
    for check in _CHECKS:
        try:
            yield Finding(check.title, "ok", check.run())
        except Exception as error:
            yield Finding(check.title, "optional" if check.is_optional else "missing", explain(error))


def _storage() -> str:
    advice = f"Set {HOME_VARIABLE} to a folder that has room, and that you may write in."
    folder = data_folder()
    try:
        with naming_file(folder, "written"):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
    except StudioError as error:
        raise StudioError(f"{error}. {advice}") from error
    free = shutil.disk_usage(folder).free
    if free < _LEAST_FREE_BYTES:
        raise StudioError(f"Only {describe_size(free)} is free in {folder}. {advice}")
    return f"{describe_size(free)} free in {folder}"


def _window() -> str:
    if sys.platform == "linux":
        _check_linux_desktop()
    # Qt aborts the process in which it fails to start, so a child tries it.
    probe = subprocess.run(
        own_command("_probe-window"), capture_output=True, text=True, timeout=_PROBE_SECONDS, creationflags=NO_WINDOW
    )
    if probe.returncode:
        cause = probe.stderr.strip()[:_LONGEST_QT_MESSAGE]
        raise StudioError(f"Qt cannot start: {cause} Check the display, or install the studio again.")
    return probe.stdout.strip()


def _check_linux_desktop() -> None:
    missing = [package for library, package in _WINDOW_LIBRARIES.items() if not _loads(library)]
    if missing:
        raise StudioError(f"Qt lacks libraries. Install them: sudo apt install {' '.join(missing)}")
    if not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise StudioError("There is no display. Start it from a desktop; the other commands work without one.")


def _loads(library: str) -> bool:
    try:
        return bool(ctypes.CDLL(library))
    except OSError:
        return False


def _codecs() -> str:
    import av

    wanted = [(name, "r") for name in _DECODERS] + [(name, "w") for name in _ENCODERS]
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
    from commentary_studio.models.runtime.cuda_support import cuda_problem
    from commentary_studio.models.runtime.devices import choose_device

    if problem := cuda_problem():
        raise StudioError(problem)
    device = choose_device("auto")
    if device.type != "cpu":
        return f"Models run on {device}"
    raise StudioError("None was found, so models run on the CPU. An NVIDIA or Apple GPU would be used.")


def _models() -> str:
    from commentary_studio.models.runtime.devices import best_device
    from commentary_studio.models.runtime.fitting import best_model

    model = best_model(best_device())
    choice = f"The automatic model here is {model.title}."
    rows = [*downloads_for(model.name), find_model(DEFAULT_SPEECH, "speech")]
    missing = [row for row in rows if not installed_folder(row)]
    if not missing:
        return f"{choice} The default ones are on this machine"
    size = describe_size(sum(row.megabytes for row in missing) * 1e6)
    names = " ".join(row.name for row in missing)
    raise StudioError(
        f"{choice} {size} will download on first use. To fetch it now: commentary-studio models download {names}"
    )


def _speakers() -> str:
    SpeechOutput().close()
    return "The default output opens"


def _microphone() -> str:
    from commentary_studio.core.recording.microphone import list_microphones

    return ", ".join(list_microphones())


def _voice() -> str:
    with closing(Speaker()) as speaker:
        speaker.warm_up(SYSTEM, lambda event: None)
    return "The system's default voice speaks"


def _kokoro() -> str:
    if missing := " ".join(kokoro_files.missing_models()):
        raise StudioError(
            f"It downloads when it first speaks. To fetch it now: commentary-studio models download {missing}"
        )
    return "The natural voice is on this machine"


def _piper() -> str:
    if not piper.is_installed():
        raise StudioError(f"For more voices. {piper.REMEDY}")
    return "Its voices can be chosen"


def _java() -> str:
    remedies = []
    if not shutil.which("java"):
        remedies.append("install Java")
    if not find_spec("pycocoevalcap"):
        remedies.append("pip install pycocoevalcap")
    if remedies:
        raise StudioError(f"Only for METEOR and SPICE: {', and '.join(remedies)}.")
    return "METEOR and SPICE can be scored"


_CHECKS = (
    _Check("Storage", _storage),
    _Check("Window", _window),
    _Check("Codecs", _codecs),
    _Check("Speakers", _speakers),
    _Check("Microphone", _microphone),
    _Check("Voice", _voice),
    _Check("Processor", _processor),
    _Check("GPU", _gpu, is_optional=True),
    _Check("Models", _models, is_optional=True),
    _Check("Kokoro", _kokoro, is_optional=True),
    _Check("Piper", _piper, is_optional=True),
    _Check("Java", _java, is_optional=True),
)
