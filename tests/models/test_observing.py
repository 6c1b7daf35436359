"""The small model's drafts and people's movements, through the loop, with a scripted back end."""

import numpy as np
import pytest
from synthetic import (
    LYING,
    MIDDLE,
    OFF_LEFT,
    SEATED,
    Actor,
    Scripted,
    context_for,
    cut_together,
    film,
    noise,
    scenery,
    timeline_of,
    woman,
    write_video,
)

from commentary_studio import Notes
from commentary_studio.core.domain.evidence import DOUBTFUL_BELOW, evidence_of
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.models.observers.cues import Cue
from commentary_studio.models.pipeline.loop import Loop
from commentary_studio.models.pipeline.windows import WindowPlanner
from commentary_studio.models.writers.built_in.writer import BuiltInWriter


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    with VideoReader(noise(tmp_path_factory.mktemp("noise") / "noise.mp4")) as reader:
        yield reader


def loop_for(video, backend, timeline, **options):
    return Loop(
        context_for(video, backend, timeline, composes=True, **options), GenerationSettings(), BuiltInWriter, None
    )


def commentary(video, backend, observations=None, **options):
    observations = observations or film(Actor().waits(6))
    timeline = timeline_of(observations)
    loop = loop_for(video, backend, timeline, **options)
    planner = WindowPlanner(timeline, 0.5, 0)
    lines = []
    while cue := planner.next_cue(10**6, timeline.reached_ms):
        lines += loop.lines_for(cue)
        planner.spoke(lines[-1].end_ms if lines else -1000)
    return lines


def texts(*given, **options):
    return [line.text for line in commentary(*given, **options)]


def for_span(video, backend, span):
    return loop_for(video, backend, timeline_of(film(Actor().waits(8))), must_speak=True).lines_for(Cue(span, "given"))


@pytest.mark.parametrize(
    ("draft", "false", "expected"),
    [
        ("A woman is riding a brown horse on a beach.", "nothing", ["A woman rides a horse on a beach."]),
        ("A woman is riding a horse on a beach.", "beach", ["A woman rides a horse."]),
        ("A man is brushing his hair.", "nothing", ["A woman brushes her hair."]),
        ("A woman is typing on their computer.", "nothing", ["A woman types on the computer."]),
        ("Two dogs are chasing a ball.", "nothing", ["Two dogs chase a ball."]),
        ("A woman is riding a horse.", "horse", []),
        ("A woman is juggling.", "juggling", []),
        ("A dog is chasing a ball.", "visible", []),
        ("A dog is chasing a ball.", "ball", ["Here is a dog."]),
        ("A woman is standing in a room.", "nothing", []),
        ("A woman is holding an object.", "nothing", []),
        ("A dark street at night.", "nothing", []),
    ],
)
def test_only_what_is_borne_out_and_worth_hearing_is_said(video, draft, false, expected):
    assert texts(video, woman(draft, false)) == expected


def test_a_dropped_detail_stays_in_the_evidence_and_out_of_the_alternatives(video):
    [line] = commentary(video, woman("A woman is riding a horse on a beach.", "beach"))
    assert [own.kept for own in evidence_of(line).findings if "beach" in own.claim] == [False]
    assert line.details["alternatives"] == ["A woman is riding a horse."]


def test_a_guess_at_gender_is_never_said(video):
    assert texts(video, Scripted("A man is riding a horse.")) == ["Someone rides a horse."]


@pytest.mark.parametrize("preset", ["fast", "best"])
def test_claims_are_checked_against_frames_that_they_were_not_drafted_from(video, preset):
    backend = woman("A woman is riding a horse.")
    commentary(video, backend, preset=preset)
    drafted = {picture.tobytes() for picture in backend.described}
    checked = {picture.tobytes() for picture, statement in backend.judged if "horse" in statement}
    assert drafted and checked and not drafted & checked


def test_an_action_is_told_once_and_a_fruitless_look_is_not_soon_repeated(video):
    backend = woman("A woman is riding a horse.")
    assert len(commentary(video, backend, cut_together(scenery(15, is_moving=True), scenery(5)))) == 1
    assert len(backend.described) <= 3


def test_a_span_that_must_have_a_line_gets_one_that_is_marked_doubtful(video):
    [line] = for_span(video, woman("A woman is riding a horse.", "horse"), (1000, 5000))
    assert (line.start_ms, line.end_ms) == (1000, 5000)
    assert evidence_of(line).confidence < DOUBTFUL_BELOW


def test_details_go_before_the_action_does_when_room_is_short(video):
    [line] = for_span(video, woman("A woman is riding a horse on a beach."), (0, 1600))
    assert line.text == "A woman rides a horse."


def test_the_model_is_never_shown_a_blank_frame(tmp_path):
    backend = woman("A woman is riding a horse.")
    with VideoReader(write_video(tmp_path / "black.mp4", np.zeros((32, 90, 160, 3), np.uint8))) as plain:
        assert for_span(plain, backend, (0, 6000)) == []
    assert not backend.described and not backend.judged


def test_a_still_picture_bears_out_no_action(tmp_path):
    frame = np.random.default_rng(0).integers(0, 256, (1, 9, 16, 3), np.uint8).repeat(10, 1).repeat(10, 2)
    with VideoReader(write_video(tmp_path / "still.mp4", frame.repeat(40, 0))) as still:
        assert texts(still, woman("A woman is cleaning a bed.")) == []
        assert texts(still, woman("A woman is holding a cup.")) == ["A woman holds a cup."]


def test_notes_give_names_and_ban_words(video):
    notes = Notes(names=("Ana: woman", "Rex: dog"), avoid=("parks",))
    assert texts(video, woman("A woman is walking a dog in a park."), notes=notes) == ["Ana walks Rex."]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (("Ana",), "Ana"),
        (("Ana", "Bea"), "A woman"),
        (("Ana: woman", "Bea: woman"), "A woman"),
        (("Ana: woman in red", "Bea: woman in blue"), "Bea"),
        (("Tom: man",), "A woman"),
    ],
)
def test_a_name_is_used_only_when_it_alone_fits_the_picture(video, names, expected):
    assert texts(video, woman("A woman is riding a horse.", "red"), notes=Notes(names=names)) == [
        f"{expected} rides a horse."
    ]


@pytest.mark.parametrize(
    ("pose", "seconds", "posture", "place", "expected"),
    [
        (LYING, 0.75, "lying", "floor", "falls to the floor"),
        (LYING, 3, "lying", "bed", "lies down on the bed"),
        (SEATED, 1, "sitting", "couch", "sits down on the couch"),
        (SEATED, 1, "sitting", "", "sits down."),
        (SEATED, 1, "crouching", "", "crouches"),
    ],
)
def test_a_later_frame_settles_how_and_where_a_body_went_down(video, pose, seconds, posture, place, expected):
    backend = woman("A woman is in a room.", posture=posture, place=place)
    lines = commentary(video, backend, film(Actor().waits(8).takes(pose, seconds).waits(4)))
    assert any(expected in line.text and abs(line.start_ms - 8000) <= 2000 for line in lines), lines


def test_no_fall_is_told_when_the_picture_shows_someone_still_standing(video):
    backend = woman("A woman is in a room.", posture="standing")
    lines = commentary(video, backend, film(Actor().waits(8).takes(LYING, 0.75).waits(4)))
    assert [line.text for line in lines if line.start_ms > 6000] == []


def test_an_entrance_is_told_with_its_side_and_the_tracker_as_witness(video):
    backend = woman("A woman is in a room.", posture="standing")
    lines = commentary(video, backend, film(Actor(OFF_LEFT).waits(8).walks_to(MIDDLE, 2.5).waits(4)))
    assert lines[0].text.startswith("A woman walks in from the left")
    assert "tracker" in {finding.witness for finding in evidence_of(lines[0]).findings}


def test_someone_who_has_fallen_and_does_not_move_lies_still(video):
    backend = woman("A woman is in a room.", posture="lying", place="floor")
    assert texts(video, backend, film(Actor().waits(1).takes(LYING, 0.75).waits(6))) == [
        "A woman falls to the floor.",
        "She lies still.",
    ]
