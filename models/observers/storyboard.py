"""A stretch of video as a capable model is shown it: frames marked with their times, on contact sheets if need be."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.generation.writers import MOST_FRAMES, WINDOW_SLACK_MS
from commentary_studio.core.media.reader import Picture
from commentary_studio.models.backends.chat import Prompt
from commentary_studio.models.observers.base import Context
from commentary_studio.models.observers.cues import Cue
from commentary_studio.models.observers.observation import STEP_MS

_PICTURE_PIXELS = 768 * 768  # A server's limit on pictures is worked out for this size.
_FRAME_PIXELS = 640 * 360
_LABEL_HEIGHT = 18
_GUTTER = 4
_CALM_STEP_MS = 1000
_CALM_MOTION = 0.02  # Of the picture, between two observations.
RUN_UP_MS = 1500  # People speak of an event a little after it.
_LIVE_MS = 5000


@dataclass(frozen=True)
class Storyboard:
    times_ms: tuple[int, ...]
    pictures: tuple[Picture, ...]

    @classmethod
    def of(cls, frames: Mapping[int, Picture], most_pictures: int) -> "Storyboard":
        """`frames` are by their times, in order."""
        numbered = [(f"#{n}  {seconds(time_ms)} s", frames[time_ms]) for n, time_ms in enumerate(frames, 1)]
        each = math.ceil(len(numbered) / most_pictures)
        sheets = (_sheet(numbered[first : first + each], each) for first in range(0, len(numbered), each))
        return cls(tuple(frames), tuple(sheets))

    def prompt(self, text: str, most_tokens: int = 48, background: str = "") -> Prompt:
        guide = "The pictures are frames of one video, in order. Above each are its number and its time in seconds."
        guide += f" Their times are {', '.join(map(seconds, self.times_ms))}."
        if len(self.pictures) < len(self.times_ms):
            guide += " Several frames share a picture: read it from left to right, row by row."
        side = max(max(picture.shape) for picture in self.pictures)
        preamble = "\n\n".join(filter(None, [guide, background]))
        return Prompt(text, self.pictures, most_tokens=most_tokens, preamble=preamble, largest_side=side)


def seconds(time_ms: int) -> str:
    return f"{time_ms / 1000:.1f}"


def shown_span(cue: Cue, context: Context) -> Span:
    start_ms, end_ms = cue.span
    if context.timeline.is_live:
        return max(0, context.timeline.reached_ms - _LIVE_MS), context.timeline.reached_ms + 1
    span = (start_ms, end_ms + WINDOW_SLACK_MS) if cue.slots else (max(0, start_ms - RUN_UP_MS), end_ms)
    return span[0], min(span[1], context.frames.info.duration_ms)


def storyboard_for(cue: Cue, context: Context) -> Storyboard | None:
    """None where there is nothing to see. Calm action gets fewer frames."""
    start_ms, end_ms = shown_span(cue, context)
    if cue.span[0] >= end_ms and not context.timeline.is_live:
        return None
    is_calm = all(own.motion < _CALM_MOTION for own in context.timeline.observations(start_ms, end_ms))
    length_ms = end_ms - 1 - start_ms
    count = min(MOST_FRAMES, 2 + length_ms // (_CALM_STEP_MS if is_calm else STEP_MS))
    times_ms = [(start_ms + length_ms * index // (count - 1)) // 100 * 100 for index in range(count)]
    return storyboard_at(times_ms, context)


def storyboard_at(times_ms: Sequence[int], context: Context) -> Storyboard | None:
    frames = {}
    for time_ms in dict.fromkeys(times_ms):
        context.on_step()
        if crop := context.framer.crop(time_ms):
            frames[time_ms] = crop.picture
    return Storyboard.of(frames, context.chat.most_pictures) if frames else None


def _sheet(frames: Sequence[tuple[str, Picture]], capacity: int) -> Picture:
    height, width = frames[0][1].shape[:2]
    columns = math.ceil(math.sqrt(capacity))
    rows = math.ceil(capacity / columns)
    pixels = min(_FRAME_PIXELS, 0.85 * _PICTURE_PIXELS / (columns * rows))  # The rest is for labels and gutters.
    scale = math.sqrt(pixels / (width * height))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    across, down = size[0] + _GUTTER, size[1] + _LABEL_HEIGHT
    sheet = Image.new("RGB", (columns * across - _GUTTER, math.ceil(len(frames) / columns) * down))
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    font = ImageFont.load_default(_LABEL_HEIGHT - 2)
    for index, (label, picture) in enumerate(frames):
        left, top = index % columns * across, index // columns * down
        sheet.paste(Image.fromarray(cv2.resize(picture, size, interpolation=method)), (left, top + _LABEL_HEIGHT))
        ImageDraw.Draw(sheet).text((left + 2, top - 1), label, "white", font)
    return np.asarray(sheet)
