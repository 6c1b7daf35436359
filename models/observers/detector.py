"""People, animals, vehicles and everyday things, found by DETR."""

import math
from pathlib import Path

import cv2
import msgspec
import numpy as np
import torch

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.catalogue.downloads import weights_key
from commentary_studio.core.media.reader import Picture
from commentary_studio.models.observers import detr_graph
from commentary_studio.models.observers.observation import Box, Detection
from commentary_studio.models.runtime.conversion import Weights, session_for
from commentary_studio.models.runtime.loading import REMOVAL_ADVICE
from commentary_studio.models.runtime.torch_graph import TorchSession

_CELLS = 120  # About 400 by 300 pixels. With fewer it splits one person into several; more cost more than they find.
_LEAST_SCORE = 0.8  # DETR is overconfident, most of all on small pictures.
_SAME_THING = 0.75  # Of the smaller box, inside a surer one of its label.
_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


class _Config(msgspec.Struct):
    id2label: dict[int, str]


class Detector:
    def __init__(self, folder: Path, device: torch.device) -> None:
        try:
            self._labels = msgspec.json.decode((folder / "config.json").read_bytes(), type=_Config).id2label
        except (OSError, msgspec.DecodeError) as error:
            raise StudioError(f"{folder}: is not a model that can be loaded ({error}). {REMOVAL_ADVICE}") from error
        self.cache_key = f"{weights_key(folder)}-detr"

        def convert() -> bytes:
            return detr_graph.convert(Weights(folder))

        is_cpu = device.type == "cpu"
        self._session = (
            session_for(self.cache_key, convert, lambda _: None) if is_cpu else TorchSession(convert(), device)
        )

    def detect(self, picture: Picture) -> tuple[Detection, ...]:
        """Surest first."""
        aspect = picture.shape[1] / picture.shape[0]
        size = [max(2, round(math.sqrt(_CELLS * ratio))) * detr_graph.STRIDE for ratio in (aspect, 1 / aspect)]
        pixels = (cv2.resize(picture, size, interpolation=cv2.INTER_AREA) / np.float32(255) - _MEAN) / _DEVIATION
        given = {"pixels": pixels.transpose(2, 0, 1)[None], "places": detr_graph.places_for(*size)}
        logits, boxes = self._session.run(None, given)
        odds = torch.from_numpy(logits[0]).softmax(1)[:, :-1].numpy()  # The last class is "nothing".
        found: list[Detection] = []
        for query in np.argsort(-odds.max(1)):
            if odds[query].max() < _LEAST_SCORE:
                break
            x, y, width, height = boxes[0, query].tolist()
            box = Box((x - width / 2) * aspect, y - height / 2, (x + width / 2) * aspect, y + height / 2)
            label = self._labels[int(odds[query].argmax())]
            if not any(other.label == label and other.box.overlap(box) > _SAME_THING for other in found):
                colours = _clothes_colours(picture, box) if label == "person" else ()
                found.append(Detection(label, float(odds[query].max()), box, colours))
        return tuple(found)


def _clothes_colours(picture: Picture, box: Box) -> tuple[float, ...]:
    """A histogram of the middle of the box, where there is least background."""
    inner = (
        box.left + box.width * 0.3,
        box.top + box.height * 0.2,
        box.right - box.width * 0.3,
        box.bottom - box.height * 0.3,
    )
    left, top, right, bottom = (max(0, round(side * len(picture))) for side in inner)
    patch = picture[top : bottom + 1, left : right + 1]
    if not patch.size:
        return ()
    counts = cv2.calcHist([patch], [0, 1, 2], None, [4, 4, 4], [0, 256] * 3).ravel()
    return tuple((counts / counts.sum()).round(3).tolist())
