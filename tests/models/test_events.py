import numpy as np
import pytest
from msgspec.structs import replace
from synthetic import (
    ARMS_UP,
    BENT,
    LYING,
    MIDDLE,
    OFF_LEFT,
    OFF_RIGHT,
    SEATED,
    STANDING,
    Actor,
    cut_together,
    film,
    scenery,
    timeline_of,
)


def events(observations):
    return sorted(timeline_of(observations).events, key=lambda event: event.start_ms)


def moves(observations):
    return [f"{event.move} {event.direction}".strip() for event in events(observations)]


def visit():
    return Actor(OFF_LEFT).waits(2).walks_to(MIDDLE, 2.5).waits(4).walks_to(OFF_RIGHT, 2.5).waits(3)


def change(before, after, seconds):
    """It starts at 3 s."""
    return Actor(pose=before).waits(3).takes(after, seconds).waits(3)


def major(observations):
    return [move for move in moves(observations) if move.startswith(("enters", "leaves"))]


def test_a_visitor_enters_and_leaves():
    assert [move for move in moves(film(visit())) if "crosses" not in move] == ["enters left", "leaves right"]


def test_a_visit_is_one_figure_who_is_present_only_meanwhile():
    timeline = timeline_of(film(visit()))
    [visitor] = {event.tracked for event in timeline.events}
    assert [timeline.objects_at(time_ms) for time_ms in (1000, 6000, 13_000)] == [[], [visitor], []]


def test_coming_and_going_are_timed_to_the_edge_of_the_picture():
    times = {event.move: event for event in events(film(visit()))}
    assert 2000 <= times["enters"].start_ms <= 3000
    assert 10_000 <= times["leaves"].end_ms <= 11_000


def test_a_mirror_swaps_the_sides_and_changes_nothing_else():
    plain, mirrored = (events(film(visit(), is_mirrored=own)) for own in (False, True))
    other_side = {"left": "right", "right": "left", "": ""}
    assert {"left", "right"} <= {event.direction for event in plain}
    assert [(own.move, own.start_ms, own.direction) for own in mirrored] == [
        (own.move, own.start_ms, other_side[own.direction]) for own in plain
    ]


@pytest.mark.parametrize(("start", "end", "side"), [(0.3, 1.4, "right"), (1.4, 0.3, "left")])
def test_a_walk_across_the_room_is_one_crossing(start, end, side):
    assert moves(film(Actor(start).waits(2).walks_to(end, 3).waits(4))) == [f"crosses {side}"]


@pytest.mark.parametrize("label", ["dog", "car"])
def test_animals_and_vehicles_come_and_go_too(label):
    assert major(film(visit(), label=label)) == ["enters left", "leaves right"]


def test_someone_who_is_there_from_the_start_and_only_sways_makes_no_event():
    actor, dice = Actor().waits(20), np.random.default_rng(0)
    actor.joints = [joints + dice.normal(0, 0.004, joints.shape) for joints in actor.joints]
    assert moves(film(actor)) == []


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (STANDING, SEATED, ("sinks", "standing", "seated")),
        (SEATED, STANDING, ("rises", "seated", "standing")),
        (STANDING, BENT, ("bends", "standing", "bent")),
        (LYING, SEATED, ("rises", "lying", "seated")),
    ],
)
def test_a_change_of_posture_is_one_event_that_knows_both_ends(before, after, expected):
    [event] = events(film(change(before, after, 1)))
    assert (event.move, event.before, event.after) == expected
    assert 2500 <= event.start_ms < event.end_ms <= 4500


def test_going_down_fast_is_a_plunge():
    [event] = events(film(change(STANDING, LYING, 0.75)))
    assert (event.move, event.after) == ("plunges", "lying")
    assert abs(event.start_ms - 3000) <= 500


def test_lying_down_slowly_is_no_plunge():
    found = events(film(Actor().waits(3).takes(SEATED, 1.5).waits(2).takes(LYING, 2.5).waits(3)))
    assert [(event.move, event.after) for event in found] == [("sinks", "seated"), ("sinks", "lying")]


def test_a_fall_in_the_last_second_of_a_video_is_not_lost():
    assert moves(film(Actor().waits(3).takes(LYING, 0.75).waits(0.25))) == ["plunges"]


def test_someone_who_falls_out_of_sight_has_not_left():
    seen = film(Actor(0.35).waits(3).takes(LYING, 0.75).waits(1))
    hidden = [replace(own, detections=()) for own in scenery(10)[len(seen) :]]
    assert moves(seen + hidden) == ["plunges"]


def test_one_wild_pose_is_no_fall():
    observations = film(Actor().waits(8))
    observations[13] = replace(observations[13], body=film(Actor(pose=LYING))[0].body)
    assert not {"plunges", "sinks"} & {*moves(observations)}


def test_a_pose_that_shrinks_onto_the_furniture_is_no_fall():
    shrunken = tuple((x / 30, 0.85 + y / 30) for x, y in ARMS_UP)
    observations = film(Actor().waits(8))
    ghost = film(Actor(pose=shrunken))[0].body
    observations[13:] = [replace(own, body=ghost) for own in observations[13:]]
    assert not {"plunges", "sinks"} & {*moves(observations)}


def test_a_camera_that_pans_past_someone_makes_no_event():
    passing = Actor(OFF_LEFT).waits(2).walks_to(OFF_RIGHT, 6).waits(3)
    assert major(film(passing)) == ["enters left", "leaves right"]
    assert moves(film(passing, is_camera=True)) == []


def test_a_camera_that_tilts_does_not_sit_anyone_down():
    higher = np.subtract(SEATED, (0, 0.18))
    assert moves(film(change(higher, SEATED, 1))) == ["sinks"]
    assert moves(film(change(higher, SEATED, 1), is_camera=True)) == []


def test_nobody_falls_crosses_comes_or_goes_at_a_cut():
    actors = Actor(OFF_LEFT), Actor(0.4), Actor(0.4, LYING), Actor(0.4), Actor(1.4), Actor(OFF_LEFT)
    observations = cut_together(*(film(actor.waits(4)) for actor in actors))
    assert moves([replace(own, is_cut=False) for own in observations])
    assert moves(observations) == []
