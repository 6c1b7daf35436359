from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import (
    ASPECT,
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
    planned,
    scenery,
    timeline_of,
)

from commentary_studio.models.observers.cues import Cue, spoken_span
from commentary_studio.models.observers.observation import STEP_MS
from commentary_studio.models.observers.timeline import Timeline


def cues(observations, talkativeness=0.5):
    """Each gets a line that fills it."""
    return planned(observations, Timeline(ASPECT), lambda cue: cue.span[1], talkativeness)


def starts(observations, talkativeness=0.5):
    return [cue.span[0] for cue in cues(observations, talkativeness)]


def told(observations, talkativeness=0.5):
    begun = {cue.changed_ms for cue in cues(observations, talkativeness) if cue.reason == "event"}
    return [event.move for event in timeline_of(observations).events if event.start_ms in begun]


def test_a_still_video_is_spoken_of_only_at_its_cuts():
    assert starts(cut_together(*map(scenery, [29, 32, 100, 9]))) == [0, 29_000, 61_000, 161_000]


def test_cutting_back_and_forth_within_a_scene_calls_for_no_more_lines():
    shots = [scenery(4)] * 8
    assert len(cues(cut_together(*shots))) > 4
    assert len(cues(cut_together(*shots, places=[0, 1] * 4))) <= 2


def test_a_blank_picture_gets_no_cue_until_there_is_something_to_see():
    assert starts(scenery(20, is_blank=True)) == []
    assert starts(cut_together(scenery(5, is_blank=True), scenery(10))) == [5000]


def test_a_video_of_one_second_still_gets_a_cue():
    assert [cue.span for cue in cues(scenery(1))] == [(0, 1000)]


def test_talkativeness_sets_the_pace_of_a_video_that_keeps_moving():
    def speak(cue):
        return spoken_span(cue, "A flag waves in the wind.")[1]

    observations = scenery(120, is_moving=True)
    quiet, usual, chatty = (len(planned(observations, Timeline(ASPECT), speak, level)) for level in (0, 0.5, 1))
    assert quiet < usual < chatty
    assert 4 <= 120 / usual <= 15


def test_looks_that_find_nothing_to_say_come_more_seldom():
    observations = scenery(120, is_moving=True)
    assert 1 < len(planned(observations, Timeline(ASPECT), lambda cue: None)) < len(cues(observations))


@pytest.mark.parametrize("seconds", [9, 11.5, 14])
def test_cues_land_on_events_and_not_on_a_beat(seconds):
    actor = Actor().waits(seconds).takes(SEATED, 1).waits(12).takes(STANDING, 1).waits(5)
    sits, stands = (cue for cue in cues(film(actor)) if cue.reason == "event")
    assert told(film(actor)) == ["sinks", "rises"]
    assert [cue.span[0] / 1000 for cue in (sits, stands)] == pytest.approx([seconds, seconds + 13], abs=1)


def test_the_line_before_a_fall_makes_way_for_it():
    opening, fall = cues(film(Actor().waits(3).takes(LYING, 0.75).waits(5)))
    assert fall.reason == "event"
    assert opening.span[1] <= fall.span[0] <= 4500


def test_a_line_does_not_run_on_into_another_scene():
    first, second = cues(cut_together(scenery(4), scenery(8)))
    assert first.span[1] <= 4000 <= second.span[0]


def test_a_quiet_commentator_skips_a_bend_but_not_a_fall():
    observations = film(
        Actor().waits(9).takes(BENT, 1).waits(9).takes(STANDING, 1).waits(9).takes(LYING, 0.75).waits(5)
    )
    assert told(observations, 0) == ["plunges"]
    assert {"bends", "plunges"} <= {*told(observations, 1)}


def test_the_steps_towards_the_door_are_part_of_leaving():
    observations = film(Actor().waits(9).walks_to(OFF_RIGHT, 2).waits(5))
    assert [event.move for event in timeline_of(observations).events] == ["crosses", "leaves"]
    assert told(observations) == ["leaves"]


def test_a_planned_line_lasts_as_long_as_its_words_and_no_longer_than_its_room():
    short, middling, long = (spoken_span(Cue((1000, 7000), "scene"), "word " * count)[1] for count in (2, 10, 60))
    assert 1000 < short < middling < long == 7000


SECONDS = st.integers(1, 32).map(lambda steps: steps * STEP_MS / 1000)
STEPS = st.one_of(
    st.tuples(st.just(Actor.waits), SECONDS),
    st.tuples(st.just(Actor.walks_to), st.sampled_from([OFF_LEFT, 0.4, MIDDLE, OFF_RIGHT]), SECONDS),
    st.tuples(st.just(Actor.takes), st.sampled_from([STANDING, SEATED, BENT, LYING]), st.sampled_from([0.5, 1, 2])),
)


def acted(steps):
    actor = Actor()
    for step, *arguments in steps:
        step(actor, *arguments)
    return film(actor)


SHOTS = st.builds(scenery, SECONDS, is_moving=st.booleans()) | st.lists(STEPS, min_size=1, max_size=6).map(acted)


@settings(max_examples=40)
@given(st.lists(SHOTS, min_size=1, max_size=5), st.floats(0, 1))
def test_cues_are_in_order_inside_the_video(shots, talkativeness):
    observations = cut_together(*shots)
    found = cues(observations, talkativeness)
    assert all(0 <= cue.span[0] < cue.span[1] <= len(observations) * STEP_MS for cue in found)
    assert all(one.span[1] <= other.span[0] for one, other in pairwise(found))


@given(st.lists(st.integers(4, 12), min_size=1, max_size=6), st.booleans(), st.floats(0, 1))
def test_a_video_whose_shots_have_room_for_a_line_always_gets_a_cue(shot_seconds, is_moving, talkativeness):
    assert cues(cut_together(*(scenery(own, is_moving=is_moving) for own in shot_seconds)), talkativeness)
