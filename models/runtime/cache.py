"""Arrays that are costly to compute, kept by a hash of what they were computed from."""

import hashlib
import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from commentary_studio.core.base.cache import used
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import write_atomically
from commentary_studio.core.base.folders import cache_folder


class ArrayCache:
    """`name` must change whenever the computation does."""

    def __init__(self, *name: str) -> None:
        self._name = name

    def has(self, source: bytes) -> bool:
        return self._path(source).is_file()

    def get(self, source: bytes, compute: Callable[[], np.ndarray]) -> np.ndarray:
        found = self.find(source)
        if found is None:
            return self.keep(source, compute())
        return found

    def find(self, source: bytes) -> np.ndarray | None:
        try:
            return safetensors.numpy.load(used(self._path(source)).read_bytes())["array"]
        except (OSError, KeyError, safetensors.SafetensorError):
            return None  # Absent or damaged.

    def keep(self, source: bytes, array: np.ndarray) -> np.ndarray:
        try:
            write_atomically(self._path(source), safetensors.numpy.save({"array": np.ascontiguousarray(array)}))
        except StudioError as error:
            logging.getLogger(__name__).warning("Not cached: %s", error)
        return array

    def _path(self, source: bytes) -> Path:
        return cache_folder().joinpath(*self._name, f"{hashlib.sha256(source).hexdigest()[:32]}.safetensors")
