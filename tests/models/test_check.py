"""Checking anyone's line, with a real video, made-up observations and a scripted back end."""

import pytest
from synthetic import LYING, Actor, Scripted, context_for, film, noise, scenery, timeline_of, woman

import commentary_studio
from commentary_studio import Notes, Track, Utterance
from commentary_studio.core.domain.evidence import DOUBTFUL_BELOW
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.models.backends.base import Verdict
from commentary_studio.models.verifiers.claims import ClaimVerifier
from support import DATA, needs_data


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    with VideoReader(noise(tmp_path_factory.mktemp("noise") / "noise.mp4")) as reader:
        yield reader


def is_doubted(video, text, backend, observations=None, span=(0, 3000), topic=""):
    context = context_for(video, backend, timeline_of(observations or scenery(8)), notes=Notes(topic=topic))
    return ClaimVerifier(context).evidence_for(Utterance(*span, text)).confidence < DOUBTFUL_BELOW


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


@pytest.mark.slow
@needs_data
def test_a_commentators_true_words_are_not_doubted_and_those_of_another_sport_are():
    texts = ["And overhead it goes, with the arms locked out!", "Over the net and in, what a serve!"]
    track = Track("Mine", tuple(Utterance(6000, 8000, text) for text in texts))
    checked = commentary_studio.check(track, DATA / "eventful/sport_weightlifting_jerk.mp4", device="cpu")
    confidences = {line.text: line.details["confidence"] for line in checked.utterances}
    assert confidences[texts[0]] >= DOUBTFUL_BELOW > confidences[texts[1]]
