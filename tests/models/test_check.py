"""The four stages together, with a real video, made-up glances and a scripted back end."""

import numpy as np
import pytest
from synthetic import (
    ASPECT,
    LYING,
    MIDDLE,
    OFF_LEFT,
    SEATED,
    Actor,
    Scripted,
    cut_together,
    film,
    planned,
    scenery,
    timeline_of,
    write_video,
)

from commentary_studio import Notes, Utterance
from commentary_studio.core.domain.commentary import count_words, words_that_fit
from commentary_studio.core.domain.evidence import DOUBTFUL_BELOW, evidence_of
from commentary_studio.core.generation.styles import find_style
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.models.backends.base import Verdict
from commentary_studio.models.observers.captions.gathering import Gatherer
from commentary_studio.models.observers.captions.names import usable_names
from commentary_studio.models.observers.cues import Cue
from commentary_studio.models.observers.framing import Framer
from commentary_studio.models.observers.timeline import Timeline
from commentary_studio.models.verifiers.claims import evidence_for
from commentary_studio.models.writers.built_in.commentator import Commentator

POSTURES = {"standing", "sitting", "lying", "crouching"}
PLACES = {"floor", "bed", "couch", "chair"}


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """No two of its frames are alike."""
    noise = np.random.default_rng(0).integers(0, 256, (80, 9, 16, 3), np.uint8).repeat(10, 1).repeat(10, 2)
    with VideoReader(write_video(tmp_path_factory.mktemp("check") / "noise.mp4", noise)) as reader:
        yield reader


def woman(draft, *false, posture="", place="", subject=""):
    """She is in no posture and on no furniture but those given."""
    return Scripted(draft, ("man", "child", *false, *POSTURES - {posture}, *PLACES - {place}), subject)


def commentator(video, backend, timeline, preset="fast", **notes):
    notes = Notes(**notes)
    gatherer = Gatherer(backend, Framer(video), timeline, notes, usable_names(notes.names)[0], lambda: None)
    return Commentator(gatherer, preset, 0, find_style("play-by-play"))


def line_for(video, backend, span=(0, 6000), must_speak=False, **options):
    cue = Cue(span, "given" if must_speak else "scene")
    return commentator(video, backend, timeline_of(scenery(8)), **options).line_for(cue, must_speak=must_speak)


def commentary(video, backend, glances):
    timeline, lines = Timeline(ASPECT), []
    writer = commentator(video, backend, timeline)

    def speak(cue):
        if line := writer.line_for(cue):
            lines.append(line)
        return line and line.end_ms

    planned(glances, timeline, speak)
    return lines


def claims(line, *, kept):
    return " | ".join(finding.claim for finding in evidence_of(line).findings if finding.kept == kept)


@pytest.mark.parametrize(
    ("false", "expected"),
    [
        ("nothing", "A woman rides a brown horse on a beach."),
        ("beach", "A woman rides a brown horse."),
        ("brown", "A woman rides a horse on a beach."),
    ],
)
def test_a_doubtful_detail_is_dropped_and_the_rest_kept(video, false, expected):
    assert line_for(video, woman("A woman is riding a brown horse on a beach.", false)).text == expected


def test_a_dropped_detail_stays_in_the_evidence_and_out_of_the_alternatives(video):
    line = line_for(video, woman("A woman is riding a horse on a beach.", "beach"))
    assert "beach" in claims(line, kept=False)
    assert "horse" in claims(line, kept=True)
    assert not any("beach" in text for text in [claims(line, kept=True), *line.details["alternatives"]])


def test_a_doubtful_object_becomes_something_where_the_verb_is_sure(video):
    class SureOfTheVerb(Scripted):
        def verdict(self, claim):
            return Verdict(12, 0) if claim.keyword == "eating" else super().verdict(claim)

    backend = SureOfTheVerb("A woman is eating a sandwich.", ("man", "sandwich"))
    assert line_for(video, backend).text == "A woman eats something."


@pytest.mark.parametrize(
    ("draft", "false"),
    [
        ("A woman is riding a horse.", "horse"),
        ("A woman is juggling.", "juggling"),
        ("A dog is chasing a ball.", "visible"),
    ],
)
def test_there_is_no_line_when_its_action_or_its_subject_is_in_doubt(video, draft, false):
    assert line_for(video, woman(draft, false)) is None


def test_a_scene_opens_on_where_its_subject_is_when_the_action_is_in_doubt(video):
    assert line_for(video, woman("A woman is riding a horse on a beach.", "horse")).text == "A woman is on a beach."


@pytest.mark.parametrize(
    ("draft", "subject", "false", "expected"),
    [
        ("A woman in a red hat is juggling.", "a woman", "juggling", ["We see a woman in a red hat."]),
        ("A dark street at night.", "a blue van with white doors", "blue", ["We see a van."]),
        ("A person is fighting.", "a wrestling match", "fighting", ["We see a wrestling match."]),
        ("The screen displays a quote.", "white text", "nothing", ["We see some text on the screen."]),
        ("A dark street at night.", "a van", "van", []),
        ("A person is juggling.", "a person", "juggling", []),
        ("A dark street at night.", "a yellow object", "nothing", []),
    ],
)
def test_a_scene_with_no_action_to_tell_opens_on_its_checked_subject(video, draft, subject, false, expected):
    lines = commentary(video, woman(draft, false, subject=subject), scenery(4))
    assert [line.text for line in lines] == expected
    assert all(evidence_of(line).findings[0].checked_ms for line in lines)


def test_a_subject_alone_is_told_once_in_a_scene_and_with_another_opening_after_a_cut(video):
    backend = woman("A dark street at night.", subject="a van")
    lines = commentary(video, backend, cut_together(scenery(15, is_moving=True), scenery(4)))
    assert [line.text for line in lines] == ["We see a van.", "Now we see a van."]
    assert lines[0].start_ms > 0, "the opening gets a second look for an action first"
    assert lines[1].start_ms == 15_000


def test_an_action_is_not_told_again_straight_after_a_cut(video):
    lines = commentary(video, woman("A woman is riding a horse."), cut_together(scenery(5), scenery(5)))
    assert [line.text for line in lines] == ["A woman rides a horse."]


def test_doubtful_clothes_and_a_doubtful_trade_are_left_out_of_an_introduction(video):
    draft = "A chef in a red coat is slicing a lemon."
    assert line_for(video, woman(draft)).text == "A chef in a red coat slices a lemon."
    assert line_for(video, woman(draft, "red", "chef")).text == "Someone slices a lemon."


def test_gender_comes_from_the_check_and_not_from_the_draft(video):
    draft = "A man is riding a horse."
    assert line_for(video, woman(draft)).text == "A woman rides a horse."
    assert line_for(video, Scripted(draft)).text == "Someone rides a horse."


@pytest.mark.parametrize("preset", ["fast", "best"])
def test_claims_are_checked_against_frames_that_they_were_not_drafted_from(video, preset):
    backend = woman("A woman is riding a horse.")
    line = line_for(video, backend, preset=preset)
    drafted = {picture.tobytes() for picture in backend.described}
    checked = {picture.tobytes() for picture, statement in backend.judged if "horse" in statement}
    assert drafted and checked and not drafted & checked
    [finding] = (own for own in evidence_of(line).findings if "horse" in own.claim)
    assert finding.drafted_ms and finding.checked_ms and not {*finding.drafted_ms} & {*finding.checked_ms}


def test_a_line_is_as_sure_as_its_weakest_kept_detail(video):
    def evidence(yes_logit):
        class Wavering(Scripted):
            def verdict(self, claim):
                return Verdict(yes_logit, 0) if claim.statement.endswith("horse.") else super().verdict(claim)

        line = line_for(video, Wavering("A woman is riding a horse on a beach.", ("man", "beach")))
        return line and evidence_of(line)

    surest, *_, least_sure = filter(None, map(evidence, range(12, -4, -1)))
    [horse] = (own for own in least_sure.findings if own.kept and "horse" in own.claim)
    beach, *_ = (own for own in least_sure.findings if "beach" in own.claim)
    assert beach.confidence < horse.confidence == least_sure.confidence < surest.confidence


def test_a_span_that_must_have_a_line_gets_one_that_is_marked_doubtful(video):
    line = line_for(video, woman("A woman is riding a horse.", "horse"), (1000, 5000), must_speak=True)
    assert (line.start_ms, line.end_ms) == (1000, 5000)
    assert evidence_of(line).confidence < DOUBTFUL_BELOW


def test_a_long_given_span_also_names_a_checked_thing_that_its_action_leaves_out(video):
    def text(span, subject, *false):
        return line_for(video, woman("A woman is running.", *false, subject=subject), span, must_speak=True).text

    assert text((0, 9000), "a bull") == "A woman runs. We also see a bull."
    assert (
        text((0, 9000), "a bull", "bull") == text((0, 9000), "a woman") == text((0, 5000), "a bull") == "A woman runs."
    )


def test_the_model_is_never_shown_a_blank_frame(tmp_path):
    backend = woman("A woman is riding a horse.")
    with VideoReader(write_video(tmp_path / "black.mp4", np.zeros((32, 90, 160, 3), np.uint8))) as plain:
        assert line_for(plain, backend, must_speak=True) is None
    assert not backend.described and not backend.judged


def test_a_line_fits_its_span(video):
    line = line_for(video, woman("A woman in a red coat is riding a horse on a beach."), (0, 1600))
    assert line.text.endswith("rides a horse.")
    assert count_words(line.text) <= words_that_fit(1600)


def test_notes_give_names_and_ban_words(video):
    backend = woman("A woman is walking a dog in a park.")
    assert line_for(video, backend, names=("Ana: woman", "Rex: dog"), avoid=("parks",)).text == "Ana walks Rex."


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
    assert line_for(video, woman("A woman is riding a horse.", "red"), names=names).text == f"{expected} rides a horse."


def test_the_same_action_is_told_once_in_a_scene_and_afresh_after_a_cut(video):
    backend = woman("A woman is riding a horse.")
    assert len(commentary(video, backend, scenery(20, is_moving=True))) == 1
    lines = commentary(video, backend, cut_together(scenery(10), scenery(10)))
    assert [line.start_ms for line in lines] == [0, 10_000]
    assert all(line.text.startswith(("A woman", "Someone")) and "a horse" in line.text for line in lines)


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


def is_doubted(video, text, backend, glances=None, span=(0, 3000), topic=""):
    gatherer = Gatherer(
        backend, Framer(video), timeline_of(glances or scenery(8)), Notes(topic=topic), (), lambda: None
    )
    return evidence_for(Utterance(*span, text), gatherer, "fast").confidence < DOUBTFUL_BELOW


@pytest.mark.parametrize("lead_in", ["Now we see", "Cut to", "Here we have", "There's"])
def test_a_line_that_only_names_its_subject_is_checked_by_that_subject(video, lead_in):
    doubts = [is_doubted(video, f"{lead_in} a red van.", woman("", false)) for false in ("van", "red", "we", "there")]
    assert doubts == [True, True, False, False]


@pytest.mark.parametrize("text", ["She is not holding a cup.", "She isn't holding a cup."])
def test_a_denial_is_as_true_as_what_it_denies_is_false(video, text):
    assert is_doubted(video, text, woman(""))
    assert not is_doubted(video, text, woman("", "cup"))


def test_that_nobody_is_there_is_doubted_when_the_detector_sees_someone(video):
    text, backend = "There is nobody in the room.", woman("", "person")
    assert is_doubted(video, text, backend, film(Actor().waits(8)))
    assert not is_doubted(video, text, backend)


@pytest.mark.parametrize("text", ["Oh no, down she goes!", "She falls.", "A woman in black falls to the floor."])
def test_a_fall_is_borne_out_by_the_observers_however_it_is_put(video, text):
    backend, span = woman("", posture="lying", place="floor"), (8000, 10_000)
    assert not is_doubted(video, text, backend, film(Actor().waits(8).takes(LYING, 0.75).waits(4)), span)
    assert is_doubted(video, text, backend, film(Actor().waits(13)), span)


@pytest.mark.parametrize(
    ("text", "thing"),
    [("The bar falls to the floor.", "bar"), ("A swimmer enters the water.", "water"), ("The ball goes out.", "ball")],
)
def test_what_the_observers_do_not_follow_is_judged_from_the_picture(video, text, thing):
    assert not is_doubted(video, text, woman("", place="floor"))
    assert is_doubted(video, text, woman("", thing, place="floor"))


def test_the_topic_is_not_overruled_by_the_model(video):
    text, backend = "She holds a discus.", woman("", "discus")
    assert not is_doubted(video, text, backend, topic="how to hold a discus")
    assert is_doubted(video, text, backend)
    assert is_doubted(video, text, backend, topic="She does not hold a discus")


def test_a_resting_place_must_beat_the_floor(video):
    class PrefersTheFloor(Scripted):
        def verdict(self, claim):
            return Verdict(14, 0) if "floor" in claim.statement else super().verdict(claim)

    backend = PrefersTheFloor("A woman is lying on a bed.", ("man", "standing", "sitting", "crouching"))
    assert is_doubted(video, "She lies on the bed.", backend)
    assert not is_doubted(video, "She lies on the floor.", backend)
    assert line_for(video, backend).text == "A woman is lying down."


def test_a_still_picture_bears_out_no_action(tmp_path):
    frame = np.random.default_rng(0).integers(0, 256, (1, 9, 16, 3), np.uint8).repeat(10, 1).repeat(10, 2)
    with VideoReader(write_video(tmp_path / "still.mp4", frame.repeat(40, 0))) as still:
        assert line_for(still, woman("A woman is cleaning a bed.")) is None
        assert line_for(still, woman("A woman is holding a cup.")).text == "A woman holds a cup."
