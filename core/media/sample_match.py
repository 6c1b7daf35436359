"""A synthetic match, drawn from above, for the demo."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from PIL import Image, ImageDraw

from commentary_studio.core.base.files import replacing
from commentary_studio.core.base.folders import data_folder
from commentary_studio.core.domain.actions import Action
from commentary_studio.core.domain.commentary import Match, Track, Video
from commentary_studio.core.media.videos import with_file

Place = tuple[float, float]  # From (0, 0) at the top left to (1, 1).

_FRAMES_PER_SECOND = 10
_SIZE = (640, 360)
# These are the home side's places, the keeper's first. The away side's mirror them.
_FORMATION = ((0.06, 0.5), (0.22, 0.25), (0.22, 0.75), (0.36, 0.5), (0.45, 0.2), (0.45, 0.8))
_KEEPER_PULL = 0.03  # How much of the way to the ball a player is drawn.
_OUTFIELD_PULL = 0.3
_WOBBLE = 0.03
# The left half, its penalty area and its goal, each as left, top, right and bottom.
_MARKINGS = ((0.04, 0.05, 0.5, 0.95), (0.04, 0.28, 0.18, 0.72), (0.02, 0.42, 0.04, 0.58))
_GRASS = "#2f8a46"
_CHALK = "#cfe8d4"
_HOME_SHIRT = "#d9342b"
_AWAY_SHIRT = "#2259d6"


class _Moment(NamedTuple):
    second: int
    ball: Place
    action: str = ""
    side: str = ""


_PLAY = (
    _Moment(1, (0.5, 0.5), "Kick-off", "home"),
    _Moment(5, (0.38, 0.3)),
    _Moment(9, (0.62, 0.25), "Foul", "away"),
    _Moment(14, (0.62, 0.25), "Yellow card", "away"),
    _Moment(20, (0.62, 0.25), "Direct free-kick", "home"),
    _Moment(23, (0.97, 0.2)),
    _Moment(25, (0.96, 0.05)),
    _Moment(27, (0.96, 0.05), "Corner", "home"),
    _Moment(30, (0.84, 0.45)),
    _Moment(32, (0.975, 0.52), "Goal", "home"),
    _Moment(36, (0.975, 0.52)),
    _Moment(39, (0.5, 0.5)),
    _Moment(41, (0.5, 0.5), "Kick-off", "away"),
    _Moment(47, (0.2, 0.6), "Shots off target", "away"),
    _Moment(48, (0.01, 0.7)),
    _Moment(53, (0.01, 0.7), "Substitution", "away"),
    _Moment(58, (0.08, 0.5)),
)


def sample_match() -> Video:
    path = data_folder() / "Sample match.mp4"
    if not path.is_file():
        draw_play(path, _PLAY[-1].second, _ball_at, _SIZE)
    actions = [Action(1000 * moment.second, moment.action, moment.side) for moment in _PLAY if moment.action]
    track = Track("Actions", tuple(action.as_line() for action in actions), kind="actions")
    return with_file(Video("Sample match", (track,), match=Match(home="Red Town", away="Blue City")), path)


def _ball_at(second: float) -> Place:
    seconds = [moment.second for moment in _PLAY]
    across, down = np.array([moment.ball for moment in _PLAY]).T
    return np.interp(second, seconds, across), np.interp(second, seconds, down)


def draw_play(
    path: Path, seconds: int, ball_at: Callable[[float], Place], size: tuple[int, int], seed: int = 0
) -> None:
    """The players drift towards the ball, each with a wobble of his own."""
    width, height = size
    positions = np.array([*_FORMATION, *((1 - x, y) for x, y in _FORMATION)])
    phases = np.random.default_rng(seed).uniform(0, 7, positions.shape)
    is_keeper = np.abs(positions[:, :1] - 0.5) > 0.4
    pulls = np.where(is_keeper, _KEEPER_PULL, _OUTFIELD_PULL)
    with replacing(path) as temporary, av.open(temporary, "w") as video:
        stream = video.add_stream("libx264", _FRAMES_PER_SECOND, {"preset": "ultrafast"}, width=width, height=height)
        for second in np.arange(seconds * _FRAMES_PER_SECOND) / _FRAMES_PER_SECOND:
            ball = np.array(ball_at(second))
            players = positions + pulls * (ball - positions) + _WOBBLE * np.sin(0.7 * second + phases)
            video.mux(stream.encode(av.VideoFrame.from_ndarray(_picture(size, players, ball))))
        video.mux(stream.encode())


def _picture(size: tuple[int, int], players: np.ndarray, ball: np.ndarray) -> np.ndarray:
    width, height = size
    image = Image.new("RGB", size, _GRASS)
    pen = ImageDraw.Draw(image)
    for left, top, right, bottom in _MARKINGS:
        pen.rectangle((left * width, top * height, right * width, bottom * height), outline=_CHALK)
        pen.rectangle(((1 - right) * width, top * height, (1 - left) * width, bottom * height), outline=_CHALK)
    pen.circle((width / 2, height / 2), height * 0.13, outline=_CHALK)
    for number, (x, y) in enumerate(players):
        shirt = _HOME_SHIRT if number < len(_FORMATION) else _AWAY_SHIRT
        pen.circle((x * width, y * height), height * 0.025, shirt)
    ball_x, ball_y = ball
    pen.circle((ball_x * width, ball_y * height), height * 0.018, "white", "black")
    return np.asarray(image)
