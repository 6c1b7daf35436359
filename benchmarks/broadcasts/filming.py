"""Turning a script and a style into a video file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw

from benchmarks.broadcasts.graphics import Style, caption, font_of, scoreboard
from benchmarks.broadcasts.scenery import Scenery
from benchmarks.broadcasts.script import Script

RATE = 16_000


@dataclass(frozen=True)
class Broadcast:
    seed: int
    script: Script
    style: Style
    height: int = 360
    crf: int = 30
    frames_per_second: int = 5
    moves_at: int | None = None  # From this second on, the board is smaller and in another corner.
    has_board: bool = True

    @property
    def size(self) -> tuple[int, int]:
        return self.height * 8 // 9 * 2, self.height

    def write(self, path: Path, speech: Sequence[tuple[float, np.ndarray]] = ()) -> Path:
        """`speech` holds clips at `RATE`, each with the second at which it starts."""
        scenery = Scenery(self.seed, self.size, self.style.font)
        options = {"preset": "superfast", "crf": str(self.crf)}
        with av.open(path, "w") as file:
            picture = file.add_stream(
                "libx264", self.frames_per_second, options, width=self.size[0], height=self.height
            )
            sound = file.add_stream("aac", RATE, layout="mono")
            for second, samples in enumerate(self._sound(speech).reshape(-1, 1, RATE)):
                graphics = self.graphics(second)
                for step in range(self.frames_per_second):
                    image = self.frame(scenery, second + step / self.frames_per_second, graphics)
                    file.mux(picture.encode(av.VideoFrame.from_ndarray(np.asarray(image))))
                block = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
                block.sample_rate = RATE
                file.mux(sound.encode(block))
            file.mux([*picture.encode(), *sound.encode()])
        return path

    def frame(
        self, scenery: Scenery, second: float, graphics: list[tuple[Image.Image, tuple[int, int]]]
    ) -> Image.Image:
        view = self.script.seconds[int(second)].view
        image = scenery.close(second) if view == "close" else scenery.wide(second / 2 if view == "replay" else second)
        logo = self.size[0] * (0.06 if self.style.place[0] == 1 else 0.84), self.height * 0.05
        ImageDraw.Draw(image).text(logo, "SPORT 1", "#e8e8e8", font_of(self.style.font, self.height // 26))
        for graphic, corner in graphics:
            image.paste(graphic, corner, graphic)
        return image

    def graphics(self, second: int) -> list[tuple[Image.Image, tuple[int, int]]]:
        shown = self.script.seconds[second]
        style = self.style
        width, height = self.size
        if self.moves_at is not None and second >= self.moves_at:
            style = replace(style, place=(style.place[0], 1 - style.place[1]), size=0.8 * style.size)
        found = []
        if shown.score and self.has_board:
            board = scoreboard(style, height, self.script.teams, shown.score, shown.clock_s)
            across, down = style.place
            left = 0.04 * width + across * (0.92 * width - board.width)
            found.append((board, (round(left), round(0.045 * height + down * (0.91 * height - board.height)))))
        if deed := shown.caption:
            team = self.script.teams[deed.side == "away"]
            minute = self.script.seconds[deed.second].clock_s // 60 + 1
            text = caption(self.style, height, deed.label, team, deed.players, minute)
            found.append((text, (round(0.3 * width), round((0.74 if style.place[1] else 0.9) * height - text.height))))
        return found

    def _sound(self, speech: Sequence[tuple[float, np.ndarray]]) -> np.ndarray:
        seconds = np.arange(len(self.script.seconds) * RATE) / RATE
        level = 1 + 0.25 * np.sin(seconds / 2.3) * np.sin(seconds / 5.1)
        for start, loudness in self.script.roars:
            level += (loudness - 1) * np.interp(seconds - start, (0, 0.8, 5, 12), (0, 1, 0.8, 0))
        noise = np.convolve(np.random.default_rng(self.seed).normal(size=len(seconds)), np.hanning(9) / 4, "same")
        sound = 0.04 * level * noise
        for deed in self.script.deeds:
            if deed.label.endswith("card") or deed.label == "Kick-off":
                sound += 0.08 * np.sin(2 * np.pi * 3600 * seconds) * (np.abs(seconds - deed.second - 0.3) < 0.3)
        for start, clip in speech:
            sound[round(start * RATE) :][: len(clip)] += clip
        return sound.astype(np.float32)
