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


@pytest.fixture(scope="module")
def ball(tmp_path_factory):
    """Seven synthetic seconds at 10 frames a second."""
    dice = np.random.default_rng(0)
    walls = [cv2.resize(dice.integers(low, low + 90, (20, 60), np.uint8), (540, 180)) for low in (30, 130)]
    with av.open(file := tmp_path_factory.mktemp("ball") / "ball.mp4", "w") as container:
        stream = container.add_stream("libx264", 10, width=320, height=180)
        for number in range(70):
            left = round(np.interp(number, (20, 40), (160, 0)))
            picture = cv2.cvtColor(walls[number >= 50][:, left : left + 320], cv2.COLOR_GRAY2RGB)
            cv2.circle(
                picture, (round(320 * ball_at(number / 10)), round(90 + 20 * np.sin(number))), 12, (255, 0, 0), -1
            )
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())
    return file


def test_the_crop_rests_pans_smoothly_and_jumps_only_at_the_cut(ball):
    with VideoReader(ball) as reader:
        path = CropPath(reader, [(0, 7000)], SHARE, ignore)
    centres = np.array([path.centre_at(time_ms) for time_ms in range(0, 7000, 100)])
    assert np.abs(centres - [ball_at(number / 10) for number in range(70)]).max() < 0.4 * SHARE
    steps = np.diff(centres)
    assert np.flatnonzero(np.abs(steps) > 0.06).tolist() == [49]
    assert (np.ptp(centres[:10]) < 0.002, np.ptp(centres[50:]) < 0.002) == (True, True)
    assert np.abs(np.diff(steps[:49])).max() < 0.012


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
