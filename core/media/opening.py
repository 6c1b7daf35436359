"""What differs between PyAV 18, which is the last for Python 3.11, and PyAV 19."""

from collections.abc import Mapping
from typing import Any

import av
from av.container import InputContainer

# Many files have a title that is not UTF-8. PyAV 18 refuses them without this option, and 19 refuses the option.
_LENIENT: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}


def open_input(file: Any, **options: Any) -> InputContainer:
    """`av.open` for reading."""
    container: InputContainer = av.open(file, "r", **options, **_LENIENT)
    return container


def readable(metadata: Mapping[str, str]) -> dict[str, str]:
    """PyAV 19 gives bytes that are not UTF-8 as lone surrogates, which cannot be stored or shown."""
    return {key: text.encode(errors="surrogateescape").decode(errors="replace") for key, text in metadata.items()}
