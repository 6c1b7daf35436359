"""The crop of a vertical picture."""

import av
import cv2
import numpy as np
import pytest

from commentary_studio.core.export.reframing import CropPath
from commentary_studio.core.media.reader import VideoReader
from support import export, ignore, track_of

SHARE = 9 * 180 / (16 * 320)


def ball_at(second):
    """It bounces on the left, crosses while the camera pans the other way, and after a cut is on the left again."""
    return float(np.interp(second, (2, 4), (0.2, 0.8))) if second < 5 else 0.25


def film(file, pictures):
    """A synthetic video at 10 frames a second."""
    with av.open(file, "w") as container:
        stream = container.add_stream("libx264", 10, width=320, height=180)
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())
    return file


def centres_of(file):
    with VideoReader(file) as reader:
        end_ms = reader.info.duration_ms
        path = CropPath(reader, [(0, end_ms)], SHARE, ignore)
    return np.array([path.centre_at(time_ms) for time_ms in range(0, end_ms, 100)])


@pytest.fixture(scope="module")
def ball(tmp_path_factory):
    dice = np.random.default_rng(0)
    walls = [cv2.resize(dice.integers(low, low + 90, (20, 60), np.uint8), (540, 180)) for low in (30, 130)]

    def picture(number):
        left = round(np.interp(number, (20, 40), (160, 0)))
        wall = cv2.cvtColor(walls[number >= 50][:, left : left + 320], cv2.COLOR_GRAY2RGB)
        place = round(320 * ball_at(number / 10)), round(90 + 20 * np.sin(number))
        return cv2.circle(wall, place, 12, (255, 0, 0), -1)

    return film(tmp_path_factory.mktemp("ball") / "ball.mp4", map(picture, range(70)))


def test_the_crop_rests_pans_smoothly_and_jumps_only_at_the_cut(ball):
    centres = centres_of(ball)
    assert np.abs(centres - [ball_at(number / 10) for number in range(70)]).max() < 0.4 * SHARE
    steps = np.diff(centres)
    assert np.flatnonzero(np.abs(steps) > 0.06).tolist() == [49]
    assert (np.ptp(centres[:10]) < 0.002, np.ptp(centres[50:]) < 0.002) == (True, True)
    assert np.abs(np.diff(steps[:49])).max() < 0.012


@pytest.mark.parametrize(
    ("pan", "places", "scratches"),
    [
        pytest.param(14, np.interp(range(30), (3, 22), (0.15, 0.8)), 3, id="outruns a fast pan"),
        pytest.param(14, np.full(30, 0.82), 3, id="is kept at one side by a fast pan"),
        pytest.param(6, 0.8 - np.arange(30) * 6 / 320, 0, id="stands while the camera pans"),
        pytest.param(0, np.full(30, 0.18), 3, id="stands before a still camera"),
    ],
)
def test_a_figure_on_ice_is_kept_without_hunting(tmp_path, pan, places, scratches):
    dice = np.random.default_rng(0)
    rink = cv2.resize(dice.integers(195, 225, (20, 80), np.uint8), (760, 180))
    rink[:30] = cv2.resize(dice.integers(60, 110, (5, 120), np.uint8), (760, 30))

    def picture(number):
        view = cv2.cvtColor(rink[:, number * pan : number * pan + 320], cv2.COLOR_GRAY2RGB)
        for left in range(130, 130 + 20 * scratches, 20):  # On the glass, so they go with the camera.
            cv2.line(view, (left + 15, 40), (left, 170), (180, 180, 180), 2)
        return cv2.ellipse(view, (round(320 * places[number]), 90), (10, 26), 0, 0, 360, (30, 30, 40), -1)

    centres = centres_of(film(tmp_path / "a.mp4", map(picture, range(30))))
    assert np.abs(centres - places).max() < SHARE / 2 - 5 / 320  # Three quarters of it, in every frame.
    assert np.abs(np.diff(centres)).sum() < np.ptp(places) + 0.01


def test_a_small_figure_that_moves_is_preferred_to_a_large_thing_that_stands(tmp_path):
    def picture(number):
        view = cv2.rectangle(np.full((180, 320, 3), 200, np.uint8), (40, 60), (100, 120), (200, 0, 0), -1)
        return cv2.ellipse(view, (230 + 2 * number, 90), (4, 11), 0, 0, 360, (30, 30, 40), -1)

    assert np.abs(centres_of(film(tmp_path / "a.mp4", map(picture, range(20)))) - 0.78).max() < 0.08


def test_the_crop_of_a_blank_picture_is_its_middle(tmp_path):
    assert centres_of(film(tmp_path / "a.mp4", np.full((10, 180, 320, 3), 128, np.uint8))) == pytest.approx(0.5)


@pytest.mark.slow
def test_a_cropped_short_keeps_its_subject_through_a_range_and_a_hold(ball, tmp_path):
    def share_with_ball(**settings):
        track = track_of((3000, 3300, "The ball crosses over."), (3400, 3800, "Yes."))
        output = export(track, tmp_path / "a.mp4", ball, vertical=True, span=(3000, 5600), **settings)[0].path
        with av.open(output) as container:
            frames = [frame.to_ndarray(width=45, height=80, format="rgb24") for frame in container.decode(video=0)]
        return len(frames), np.mean([((frame[..., 0] > 200) & (frame[..., 1] < 60)).sum() > 50 for frame in frames])

    (plain, centred), (held, followed) = (
        share_with_ball(crop="centre"),
        share_with_ball(crop="follow", pause_video=True),
    )
    assert (held > plain + 5, centred < 0.3, followed) == (True, True, 1)
