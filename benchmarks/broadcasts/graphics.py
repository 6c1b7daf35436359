"""A broadcaster's scoreboard and captions, in a style that is drawn from a seed."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]

_PLACES = ((0, 0), (0, 0), (1, 0), (0.5, 0), (0, 1), (1, 1), (0.5, 1))
_LAYOUTS = ("dash", "boxes", "joined", "each", "stacked", "logo")
_CLOCKS = ("left", "right", "below", "left", "right", "below", "none")
_DARK = ((12, 22, 60), (20, 20, 20), (58, 8, 70), (0, 70, 60), (120, 10, 30))
_LIGHT = ((245, 245, 245), (225, 230, 238), (250, 225, 90), (190, 240, 250))
_KITS = ((200, 30, 30), (30, 60, 190), (250, 250, 250), (20, 20, 20), (240, 210, 20), (20, 140, 60))


class Ink(NamedTuple):
    ground: Colour
    text: Colour


@dataclass(frozen=True)
class Style:
    font: str
    place: tuple[float, float]  # From 0 to 1, across and down.
    layout: str
    clock: str
    names: Ink
    scores: Ink
    opacity: float
    size: float  # Of the text, as a share of the picture's height.
    flags: tuple[Colour, ...]
    has_icons: bool  # Its captions show a card or arrows where others have words.

    @classmethod
    def of(cls, seed: int, fonts: Sequence[str]) -> "Style":
        dice = random.Random(seed)

        def ink() -> Ink:
            dark = dice.choice(_DARK)
            light = dice.choice(_LIGHT)
            return dice.choice((Ink(dark, light), Ink(light, dark)))

        return cls(
            font=dice.choice(fonts),
            place=dice.choice(_PLACES),
            layout=_LAYOUTS[seed % len(_LAYOUTS)],
            clock=dice.choice(_CLOCKS),
            names=ink(),
            scores=ink(),
            opacity=dice.choice((1, 1, 0.85, 0.65)),
            size=dice.uniform(0.029, 0.044),
            flags=tuple(dice.choices(_KITS, k=dice.choice((0, 2, 6)))),
            has_icons=dice.random() < 0.4,
        )


@cache
def font_of(name: str, pixels: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(name, pixels)


class _Pen:
    def __init__(self, style: Style, picture_height: float) -> None:
        self.style = style
        self.unit = round(style.size * picture_height)
        self.height = round(1.5 * self.unit)

    def cell(self, text: str, ink: Ink, like: str = "", padding: float = 0.45) -> Image.Image:
        """It is as wide as `like` needs, so that it keeps its width as its text changes."""
        font = font_of(self.style.font, self.unit)
        width = round(font.getlength(like or text) + 2 * padding * self.unit)
        image = Image.new("RGBA", (width, self.height), (*ink.ground, round(255 * self.style.opacity)))
        ImageDraw.Draw(image).text((width / 2, self.height / 2), text, ink.text, font, "mm")
        return image

    def blank(self, units: float) -> Image.Image:
        return self.cell("", self.style.names, padding=units / 2)

    def gap(self) -> Image.Image:
        return Image.new("RGBA", (max(1, self.unit // 7), self.height))

    def flag(self, side: int) -> list[Image.Image]:
        stripes = self.style.flags[side::2]
        if not stripes:
            return []
        image = self.blank(0.4 * len(stripes) + 0.3)
        for number, colour in enumerate(stripes):
            left = (0.15 + 0.4 * number) * self.unit
            ImageDraw.Draw(image).rectangle((left, 0.3 * self.unit, left + 0.4 * self.unit, 1.2 * self.unit), colour)
        return [image]

    def emblem(self) -> Image.Image:
        image = self.blank(1.5)
        middle = (image.width / 2, image.height / 2)
        ImageDraw.Draw(image).regular_polygon((middle, 0.6 * self.unit), 5, fill=(210, 170, 50))
        return image

    def icon(self, kind: str) -> Image.Image:
        image = self.blank(1.3)
        pen = ImageDraw.Draw(image)
        if kind == "card":
            pen.rectangle((0.3 * self.unit, 0.25 * self.unit, self.unit, 1.25 * self.unit), (255, 215, 0))
        else:
            colour = (30, 200, 60) if kind == "on" else (230, 30, 30)
            pen.regular_polygon((image.width / 2, image.height / 2, 0.5 * self.unit), 3, 180 * (kind == "off"), colour)
        return image


def _beside(*images: Image.Image) -> Image.Image:
    whole = Image.new("RGBA", (sum(image.width for image in images), max(image.height for image in images)))
    left = 0
    for image in images:
        whole.paste(image, (left, (whole.height - image.height) // 2))
        left += image.width
    return whole


def _above(*images: Image.Image, centred: bool = False) -> Image.Image:
    whole = Image.new("RGBA", (max(image.width for image in images), sum(image.height for image in images)))
    top = 0
    for image in images:
        whole.paste(image, ((whole.width - image.width) // 2 if centred else 0, top))
        top += image.height
    return whole


def scoreboard(style: Style, height: float, teams: Sequence[str], score: Sequence[int], clock_s: int) -> Image.Image:
    pen = _Pen(style, height)
    home, away = (pen.cell(team, style.names, max(teams, key=len)) for team in teams)
    first, second = (pen.cell(str(goals), style.scores, "0") for goals in score)
    middles = {
        "dash": [pen.cell(f"{score[0]}-{score[1]}", style.scores, "0-0")],
        "joined": [pen.cell(f"{score[0]} - {score[1]}", style.names, "0 - 0", padding=0.1)],
        "boxes": [first, pen.gap(), second],
        "logo": [first, pen.emblem(), second],
    }
    if style.layout == "stacked":
        board = _above(_beside(*pen.flag(0), home, first), _beside(*pen.flag(1), away, second))
    elif style.layout == "each":
        board = _beside(*pen.flag(0), home, first, pen.gap(), *pen.flag(1), away, second)
    else:
        board = _beside(*pen.flag(0), home, *middles[style.layout], away, *pen.flag(1))
    clock = pen.cell(f"{clock_s // 60:02}:{clock_s % 60:02}", style.scores, "00:00")
    if style.clock == "below":
        return _above(board, clock, centred=True)
    parts = {"left": (clock, pen.gap(), board), "right": (board, pen.gap(), clock), "none": (board,)}
    return _beside(*parts[style.clock])


def caption(style: Style, height: int, label: str, team: str, players: Sequence[str], minute: int) -> Image.Image:
    pen = _Pen(style, height)
    heading = {"Goal": "GOAL", "Yellow card": "YELLOW CARD", "Red card": "RED CARD", "Substitution": "SUBSTITUTION"}
    rows = [[pen.cell(f"{7 + 3 * number}  {name}", style.names)] for number, name in enumerate(players)]
    if label == "Goal":
        rows[0].append(pen.cell(f"{minute}'", style.names))
    elif label == "Substitution":
        for row, way in zip(rows, ("on", "off"), strict=True):
            row.insert(0, pen.icon(way) if style.has_icons else pen.cell(way.upper(), style.scores, "OFF"))
    elif label == "Yellow card" and style.has_icons:
        rows[0].append(pen.icon("card"))
    title = team if style.has_icons and label != "Red card" else f"{heading[label]}   {team}"
    return _above(pen.cell(title, style.scores), *(_beside(*row) for row in rows))
