"""The models that `scripted.py` puts in the catalogue. Each is made with a folder and a device, and needs neither."""

import time

import numpy as np
from scripted import hold_file

from commentary_studio.models.backends.base import Verdict

# The colour at the foot of each of the sample's scenes, its subject, and what that does.
_SCENES = (
    ((74, 77, 85), "A car", ("drives along a road", "passes a tree", "climbs a hill")),
    ((18, 83, 143), "A boat", ("sails on the sea", "crosses a lake", "rides a wave")),
    ((76, 175, 69), "A boy", ("kicks a ball", "chases a ball", "plays football")),
    ((13, 19, 56), "A rocket", ("flies through space", "passes the moon", "leaves the earth")),
)


def scene_in(picture):
    foot = np.median(picture[-len(picture) // 8 :], (0, 1))
    return min(_SCENES, key=lambda scene: np.abs(foot - scene[0]).sum())[1:]


class _Model:
    def __init__(self, folder, device):
        pass


class Cartoon(_Model):
    """A back end that knows the sample's scenes, and believes anything but an elephant.

    As with a real model, its wording follows the seed, and its verdicts differ a little from frame to frame.
    """

    def prepare(self, precision, report):
        return "float32"

    def describe(self, picture, questions, sampling, on_step):
        subject, actions = scene_in(picture)
        on_step()
        while subject == "A rocket" and hold_file().exists():
            time.sleep(0.02)
            on_step()
        draft = f"{subject} {actions[sampling.seed % len(actions)]}."
        return [[draft] * sampling.drafts for _ in questions]

    def judge(self, picture, claims, on_step):
        on_step()
        yes_logit = 3 + float(picture.mean()) / 100
        return [Verdict(-12, -12) if "elephant" in claim.statement else Verdict(yes_logit, 0) for claim in claims]


class BlindDetector(_Model):
    cache_key = "blind"

    def detect(self, picture):
        return ()


class ColourFeatures(_Model):
    """A picture's vector says how much it has of each of 64 colours."""

    cache_key = "colours"

    def input_size(self, width, height):
        return 224, 168

    def embed(self, pictures):
        colours = [(picture // 64) @ (16, 4, 1) for picture in pictures]
        counts = np.array([np.bincount(own.ravel(), minlength=64) for own in colours], np.float32)
        return counts / np.linalg.norm(counts, axis=1, keepdims=True)

    def embed_roughly(self, picture):
        return self.embed([picture])[0]


class BlindRecogniser(ColourFeatures):
    """It stands for either recogniser. It tells frames apart by their colours, and no words suit any of them."""

    def __init__(self, folder=None, device=None):
        self.phrases = self

    def prepare(self, report):
        pass

    prepare_for_text = prepare

    def embed(self, pictures):
        return super().embed(pictures) if pictures else []

    def vectors(self, texts):
        return np.zeros((len(texts), 64))

    def mean(self, texts):
        return np.zeros(64)

    def vector(self, text):
        return np.zeros(64)

    def logits(self, seen, texts):
        return np.full((len(seen), len(texts)) if isinstance(texts, np.ndarray) else len(texts), -20.0)
