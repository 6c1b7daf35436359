"""A synthetic match, drawn from above, for the demo."""

from collections.abc import Callable
from pathlib import Path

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
_SHAPE = ((0.06, 0.5), (0.22, 0.25), (0.22, 0.75), (0.36, 0.5), (0.45, 0.2), (0.45, 0.8))
# The ball's place at each second, with what happens there.
_PLAY = (
    (1, (0.5, 0.5), "Kick-off", "home"),
    (5, (0.38, 0.3), "", ""),
    (9, (0.62, 0.25), "Foul", "away"),
    (14, (0.62, 0.25), "Yellow card", "away"),
    (20, (0.62, 0.25), "Direct free-kick", "home"),
    (23, (0.97, 0.2), "", ""),
    (25, (0.96, 0.05), "", ""),
    (27, (0.96, 0.05), "Corner", "home"),
    (30, (0.84, 0.45), "", ""),
    (32, (0.975, 0.52), "Goal", "home"),
    (36, (0.975, 0.52), "", ""),
    (39, (0.5, 0.5), "", ""),
    (41, (0.5, 0.5), "Kick-off", "away"),
    (47, (0.2, 0.6), "Shots off target", "away"),
    (48, (0.01, 0.7), "", ""),
    (53, (0.01, 0.7), "Substitution", "away"),
    (58, (0.08, 0.5), "", ""),
)


def sample_match() -> Video:
    path = data_folder() / "Sample match.mp4"
    if not path.is_file():
        times, places = [step[0] for step in _PLAY], np.array([step[1] for step in _PLAY])
        draw_play(
            path,
            times[-1],
            lambda at: (np.interp(at, times, places[:, 0]), np.interp(at, times, places[:, 1])),
            (640, 360),
        )
    actions = tuple(Action(1000 * at, label, side).as_line() for at, _, label, side in _PLAY if label)
    match = Match(home="Red Town", away="Blue City")
    return with_file(Video("Sample match", (Track("Actions", actions, kind="actions"),), match=match), path)


def draw_play(
    path: Path, seconds: int, ball_at: Callable[[float], Place], size: tuple[int, int], seed: int = 0
) -> None:
    """The players drift towards the ball, each with a wobble of his own."""
    phases = np.random.default_rng(seed).uniform(0, 7, (2 * len(_SHAPE), 2))
    homes = np.array([*_SHAPE, *((1 - x, y) for x, y in _SHAPE)])
    with replacing(path) as temporary, av.open(temporary, "w") as video:
        stream = video.add_stream("libx264", _FRAMES_PER_SECOND, {"preset": "ultrafast"}, width=size[0], height=size[1])
        for at in np.arange(seconds * _FRAMES_PER_SECOND) / _FRAMES_PER_SECOND:
            ball = np.array(ball_at(at))
            pulls = np.where(np.abs(homes[:, :1] - 0.5) > 0.4, 0.03, 0.3)
            players = homes + pulls * (ball - homes) + 0.03 * np.sin(0.7 * at + phases)
            video.mux(stream.encode(av.VideoFrame.from_ndarray(_picture(size, players, ball))))
        video.mux(stream.encode())


def _picture(size: tuple[int, int], players: np.ndarray, ball: np.ndarray) -> np.ndarray:
    image, (width, height) = Image.new("RGB", size, "#2f8a46"), size
    pen = ImageDraw.Draw(image)
    for left, top, right, bottom in ((0.04, 0.05, 0.5, 0.95), (0.04, 0.28, 0.18, 0.72), (0.02, 0.42, 0.04, 0.58)):
        for one, other in ((left, right), (1 - right, 1 - left)):
            pen.rectangle((one * width, top * height, other * width, bottom * height), outline="#cfe8d4")
    pen.circle((width / 2, height / 2), height * 0.13, outline="#cfe8d4")
    for number, (x, y) in enumerate(players):
        pen.circle((x * width, y * height), height * 0.025, "#d9342b" if number < len(_SHAPE) else "#2259d6")
    pen.circle((ball[0] * width, ball[1] * height), height * 0.018, "white", "black")
    return np.asarray(image)
