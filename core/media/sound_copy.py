"""A video's sound as a file of its own, for a player that would lose its way in the video's."""

from collections.abc import Callable
from pathlib import Path

import soundfile

from commentary_studio.core.base.cache import used
from commentary_studio.core.base.files import fingerprint, replacing
from commentary_studio.core.base.folders import cache_folder
from commentary_studio.core.media.samples import RATE, in_blocks
from commentary_studio.core.media.sound_reader import Sound

_BLOCK_SECONDS = 10


def cached_copy(sound: Sound, on_step: Callable[[], None]) -> Path:
    path = cache_folder() / "soundtracks" / f"{fingerprint(sound.path)}-{sound.stream}.flac"
    if not used(path).is_file():
        with replacing(path) as temporary, soundfile.SoundFile(temporary, "w", RATE, 2, "PCM_16") as file:
            for block in in_blocks(sound.blocks(), _BLOCK_SECONDS * RATE):
                on_step()
                file.write(block.clip(-1, 1))
    return path
