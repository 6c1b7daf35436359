import cv2
import numpy as np
import pytest

from commentary_studio.models.observers.motion import Change, Thumbnail
from commentary_studio.models.observers.observation import Box, Camera

WIDTH, HEIGHT = 400, 300
BLACK = np.zeros((HEIGHT, WIDTH, 3), np.uint8)


def texture(seed, width=WIDTH + 100, height=HEIGHT + 100):
    blobs = np.random.default_rng(seed).integers(30, 220, (height // 20, width // 20, 3), np.uint8)
    return cv2.resize(blobs, (width, height), interpolation=cv2.INTER_LINEAR)


def room(right=0, down=0, seed=0):
    """With the scenery slid by so many pixels."""
    return texture(seed)[50 - down : 50 - down + HEIGHT, 50 - right : 50 - right + WIDTH].copy()


def with_thing(picture, left):
    picture[100:220, left : left + 60] = texture(9, 60, 120)
    return picture


def change(before, after):
    return Thumbnail(after).change_since(Thumbnail(before), [], [])


def test_the_same_picture_with_some_noise_is_no_change():
    noisy = (room() + np.random.default_rng(1).integers(-5, 6, BLACK.shape)).astype(np.uint8)
    assert change(room(), noisy) == Change()


@pytest.mark.parametrize(("right", "down"), [(15, 0), (-15, 0), (0, 12)])
def test_a_pan_is_the_camera_moving_and_nothing_else(right, down):
    found = change(room(), room(right, down))
    assert found.camera == pytest.approx((right / HEIGHT, down / HEIGHT, 1), abs=0.01)
    assert (found.is_cut, found.moving) == (False, ())


def test_a_zoom_is_the_camera_moving_and_nothing_else():
    closer = cv2.warpAffine(room(), cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 0, 1.06), (WIDTH, HEIGHT))
    found = change(room(), closer)
    assert found.camera == pytest.approx((0, 0, 1.06), abs=0.01)
    assert (found.is_cut, found.moving) == (False, ())


def test_a_thing_that_moves_is_boxed_and_the_camera_stands_still():
    found = change(with_thing(room(), 100), with_thing(room(), 125))
    assert (found.is_cut, found.camera) == (False, Camera())
    assert found.moving == (pytest.approx(np.divide([100, 100, 185, 220], HEIGHT), abs=0.04),)


def test_a_thing_that_moves_before_a_plain_wall_is_not_taken_for_a_pan():
    before, after = (Thumbnail(with_thing(BLACK + 128, left)) for left in (100, 112))
    found = after.change_since(before, [], [Box(0.3, 0.33, 0.53, 0.73)])
    assert found.camera == Camera()
    assert found.moving


def test_a_thing_is_found_against_a_pan():
    found = change(with_thing(room(), 200), with_thing(room(15), 180))
    assert found.camera.right == pytest.approx(15 / HEIGHT, abs=0.01)
    assert found.moving == (pytest.approx(np.divide([180, 100, 275, 220], HEIGHT), abs=0.04),)


def test_a_change_of_exposure_is_no_cut():
    assert not change(room(), room() + 30).is_cut


@pytest.mark.parametrize(
    ("before", "after"), [(room(), room(seed=1) // np.uint8([1, 3, 3])), (room(), BLACK), (BLACK, room())]
)
def test_another_picture_is_a_cut_in_which_nothing_moved(before, after):
    found = change(before, after)
    assert (found.is_cut, found.camera, found.moving) == (True, Camera(), ())


def test_one_plain_colour_is_blank_and_a_dim_room_is_not():
    assert all(Thumbnail(BLACK + np.uint8(colour)).is_blank for colour in (0, 255, (0, 0, 255)))
    assert not Thumbnail(room() // 4).is_blank


def test_a_fade_between_plain_colours_is_no_cut():
    assert not change(BLACK, BLACK + 100).is_cut


@pytest.mark.parametrize("size", [(2, 2), (16, 900), (900, 16)])
def test_a_picture_of_any_shape_can_be_watched(size):
    before, after = (cv2.resize(own, size) for own in (room(), 255 - room()))
    assert change(before, after).motion > 0
