"""A transformers model's own processor, loaded with no need of torchvision."""

from pathlib import Path
from typing import Any

from commentary_studio.models.runtime.loading import load_part

_VIDEO = "video_processor"


def load_processor(folder: Path, config: Any) -> Any:
    """Pictures are prepared with Pillow if need be, but a video processor cannot even be made without torchvision."""
    from transformers import PROCESSOR_MAPPING, AutoProcessor
    from transformers.utils.import_utils import is_torchvision_available

    kind: Any = PROCESSOR_MAPPING.get(type(config), None)
    has_video = hasattr(kind, "get_attributes") and _VIDEO in kind.get_attributes()
    return load_part(_for_pictures(kind) if has_video and not is_torchvision_available() else AutoProcessor, folder)


def _for_pictures(kind: Any) -> type:
    """The same processor without its video part. Frames are shown to it as pictures."""
    from transformers import ProcessorMixin

    parts = kind.get_attributes()

    class WithoutVideo(ProcessorMixin):  # type: ignore[misc]
        """It comes between the processor and its base class, to which the processor hands its parts."""

        def __init__(self, *given: Any, **named: Any) -> None:
            named |= dict(zip(parts, given, strict=False))
            named.pop(_VIDEO, None)
            super().__init__(**named)

        @classmethod
        def get_attributes(cls) -> list[str]:
            return [part for part in parts if part != _VIDEO]

        @classmethod
        def from_dict(cls, processor_dict: dict[str, Any], **options: Any) -> Any:
            return super().from_dict({**processor_dict, _VIDEO: None}, **options)

    return type(kind.__name__, (kind, WithoutVideo), {})
