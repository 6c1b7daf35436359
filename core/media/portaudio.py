"""PortAudio, which is loaded only when sound is wanted, since the rest of the program works without it."""

from typing import Any

from commentary_studio.core.base.errors import StudioError


def load_portaudio(purpose: str, otherwise: str) -> Any:
    try:
        import sounddevice
    except OSError as error:
        raise StudioError(
            f"{purpose} needs PortAudio. On Linux: sudo apt install libportaudio2. {otherwise}"
        ) from error
    return sounddevice
