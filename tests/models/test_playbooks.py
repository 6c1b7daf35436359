"""Playbooks: their files, their grammar, and following their steps."""

import re
from itertools import product
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic import Actor, context_for, film, noise, scenery, timeline_of, woman

import commentary_studio
from commentary_studio import Notes, StudioError
from commentary_studio.core.catalogue.models import MODELS, RECOGNISERS
from commentary_studio.core.generation import playbooks
from commentary_studio.core.generation.playbooks import (
    BLANK,
    SUBJECT_BLANKS,
    Playbook,
    Step,
    find_playbook,
    parse_playbook,
    shipped_playbooks,
)
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.models.features.recognisers import SHIPPED_VECTORS, shipped_vectors, text_number
from commentary_studio.models.language import words
from commentary_studio.models.language.blanks import fill
from commentary_studio.models.observers.activity import shipped_phrases
from commentary_studio.models.observers.movement.posture import sweep_of, torso_of
from commentary_studio.models.observers.replays import Replays
from commentary_studio.models.observers.second_opinion import SecondOpinion
from commentary_studio.models.observers.step_following import FrameEvidence, Occurrence, follow, propose
from commentary_studio.models.soccer.broadcast.shots import shot_phrases
from support import DATA, ffmpeg, needs_data, studio

SUBJECTS = [
    ("she", "she", False),
    ("he", "he", False),
    ("Ana", "she", False),
    ("someone", "", False),
    ("the pair", "", True),
]
OWN = """title = "juggling"
say = ["{Who} {juggles}."]
[[steps]]
name = "up"
looks = ["balls"]
say = ["Up!"]
plain = "Up."
"""
STEPS = [
    Step(name=name, looks=(name,), say=(name,), plain=name, quick=name == "lift") for name in ("grip", "lift", "drop")
]
FAINT = [[-5.0, -5, -5], [-5, -5, -5], [-6, -6, -2], [-6, -6, -1.5], [-6, -6, -2]]
LIFT = DATA / "eventful/sport_weightlifting_jerk.mp4"


def test_every_shipped_playbook_loads_and_can_be_named_and_copied():
    shipped = shipped_playbooks()
    assert sum(bool(own.steps) for own in shipped.values()) >= 120
    for name, playbook in shipped.items():
        assert not playbook.family or not shipped[playbook.family].family, name
        assert not playbook.say or (playbook.plain and playbook.looks and playbook.recognise), name
        assert all(len(step.say) >= 2 and "!" not in step.plain for step in playbook.steps), name
    for name in ("clean-and-jerk", "playing-harp"):
        assert parse_playbook(playbooks.playbook_text(name)) == shipped[name]


def test_every_wording_is_grammatical_with_every_kind_of_subject():
    wordings = {own for playbook in shipped_playbooks().values() for own in playbook.wordings}
    for wording in wordings:
        assert not re.search(r"\{[Ww]ho\}(?! \{)", wording), wording
        assert not re.search(r"\b(he|she|his|her|him|we see)\b", wording, re.IGNORECASE), wording
    for verb in {own for wording in wordings for own in BLANK.findall(wording) if own.lower() not in SUBJECT_BLANKS}:
        plural = fill(f"they {{{verb}}}", "", is_plural=True).removeprefix("they ")
        assert plural != verb and (verb == "is" or verb in words.forms_of(plural) | {f"{plural}s"}), verb
    for wording, (who, pronoun, is_plural) in product(wordings, SUBJECTS):
        text = fill(wording, who, pronoun, is_plural=is_plural)
        assert re.fullmatch(r"[A-Z0-9][^{}]*[.!?]", text) and "  " not in text, text


def test_verbs_and_possessives_agree():
    wording = "And {who} {is} up, and {has} {their} arms out, and {flies}!"
    assert fill(wording, "Ana", "she") == "And Ana is up, and has her arms out, and flies!"
    assert fill(wording, "the pair", is_plural=True) == "And the pair are up, and have their arms out, and fly!"


def test_the_shipped_vectors_are_up_to_date():
    commits = [next(row.commit for row in MODELS if row.name == name) for name in RECOGNISERS]
    for_pictures, for_clips = shipped_phrases()
    for commit, texts in zip(commits, ([*for_pictures, *shot_phrases()], for_clips), strict=True):
        stored = shipped_vectors(SHIPPED_VECTORS / f"{commit[:12]}.safetensors")
        assert [text for text in texts if text_number(text) not in stored] == [], "run scripts/embed_playbooks.py"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('name = "up"', 'name = "up"\nafter = ["down"]', "comes after 'down', which is not a step"),
        ("{juggles}", "{juggle}", "braces may hold only"),
        ("{juggles}", "{juggles", "braces may hold only"),
        ('["balls"]', "[]", "step 1 looks"),
        ('"Up."', '"Up."\npose = ["hands up"]', "step 1 pose.*choose hands low, "),
        ('"Up."', "“Up.”", "straight quotation marks"),
        ('"Up."', '""', "Expected some text"),
        ('say = ["{', 'family = "jugling"\nsay = ["{', "Did you mean juggling"),
        ("title", "tilte", "unknown field `tilte`"),
        ('"Up."', '"Up.', "line 7"),
        ("juggling", "x" * 200_000, "too large"),
    ],
    ids=lambda own: own[:20],
)
def test_a_faulty_playbook_is_refused_with_its_file_and_the_cause(tmp_path, old, new, cause):
    (path := tmp_path / "mine.toml").write_text(OWN.replace(old, new), encoding="utf-8")
    with pytest.raises(StudioError, match=f"mine.toml.*{cause}"):
        find_playbook(str(path))


@given(st.integers(0, len(OWN)), st.integers(0, 9), st.text('[]{}"=.\n\\a1 ', max_size=5))
def test_any_slip_in_a_playbook_gives_a_clear_error_or_wordings_that_can_be_filled(place, length, typed):
    try:
        playbook = parse_playbook(OWN[:place] + typed + OWN[place + length :])
    except StudioError as error:
        assert str(error)
    else:
        assert not any("{" in fill(own, "she", is_plural=True) for own in playbook.wordings)


def test_the_users_playbook_is_listed_printed_and_takes_the_place_of_a_shipped_one(tmp_path):
    assert playbooks.save_playbook("Clean and Jerk", OWN) == "clean-and-jerk"
    assert find_playbook("the clean and jerk")[1].title == "juggling"
    assert re.search(r"clean-and-jerk +everyday +1 step +juggling", studio("playbooks").stdout)
    assert studio("playbooks", "clean-and-jerk").stdout == OWN
    refusal = studio("generate", tmp_path, "--playbook", "javlin")
    assert refusal.returncode == 2 and "Did you mean javelin" in refusal.stderr


def test_a_faulty_file_stops_no_other_and_a_copy_is_recognised_in_place_of_its_original():
    playbooks.save_playbook("mine", playbooks.playbook_text("discus"))
    (playbooks.own_playbooks_folder() / "BAD.TOML").write_text("title = “x”", encoding="utf-8")
    (playbooks.own_playbooks_folder() / "javelin.toml").touch()
    found = playbooks.all_playbooks((warnings := []).append)
    assert (found["mine"].looks, found["discus"].looks) == (shipped_playbooks()["discus"].looks, ())
    assert ["BAD.TOML" in text for text in warnings] == [True]
    assert parse_playbook(playbooks.playbook_text("javelin")) == shipped_playbooks()["javelin"]


def called(fits, poses=None, motion=0.1):
    fits = np.array(fits, float)
    poses = np.zeros_like(fits) if poses is None else np.array(poses)
    frames = [FrameEvidence(500 * index, *own, motion) for index, own in enumerate(zip(fits, poses, strict=True))]
    return [(own.step.name, own.start_ms) for own in follow(STEPS, frames)]


def test_steps_are_called_in_their_moments_and_a_flicker_is_not():
    grip, flicker, lift, drop = [3, -2, -2], [1, -2, 1.5], [-2, 3, -2], [-2, -2, 3]
    assert called([grip, grip, flicker, grip, lift, lift, drop, drop, drop]) == [
        ("grip", 0),
        ("lift", 2000),
        ("drop", 3000),
    ]


def test_a_step_needs_looks_that_fit_a_picture_that_moves_and_no_close_rival():
    assert called([[-9, -3, -9]] * 4 + [[-3, -9, -9]] * 4) == []
    assert called([[3, -2, -2]] * 6, motion=0) == []
    assert called([[1, -5, 1]] * 6) == []


def test_the_pose_settles_what_the_picture_leaves_open():
    assert called([[0, 0, -5]] * 7, [[0, -1, 0]] * 4 + [[0, 1, 0]] * 3)[-1] == ("lift", 2000)
    assert called([[-5, 3, -5]] * 4, [[0, -1, 0]] * 4) == []


@pytest.mark.slow
@needs_data
def test_a_real_lift_is_named_and_its_steps_are_called_in_order():
    opening, *steps = commentary_studio.generate(LIFT, device="cpu").utterances
    assert "clean and jerk" in opening.text
    assert [line.details["tells"][0].split()[1] for line in steps] == ["shoulders", "overhead", "down"]
    assert [line.start_ms for line in steps[1:]] == pytest.approx([5500, 8500], abs=1000)


@pytest.mark.slow
@needs_data
def test_what_the_user_states_settles_the_activity_but_no_step_is_recited(tmp_path):
    ffmpeg("-i", LIFT, "-t", 3, short := tmp_path / "short.mp4")
    notes = Notes(topic="Making pancakes", names=("Ana",))
    [line] = commentary_studio.generate(short, notes=notes, device="cpu").utterances
    assert line.text == "Ana is making pancakes."


def test_a_proposal_needs_only_to_lead_the_other_steps():
    frames = [FrameEvidence(1000 * index, np.array(fits), np.zeros(3), 0.1) for index, fits in enumerate(FAINT)]
    assert [(own.step.name, own.start_ms, own.clearest_ms) for own in propose(STEPS, frames)] == [("drop", 2000, 3000)]
    assert called(FAINT) == []


def test_an_ending_that_looks_like_the_beginning_is_told_by_its_turn():
    steps = [*STEPS[:2], msgspec.structs.replace(STEPS[2], after=("lift",))]
    low, high = [2, -4, 2], [-4, 3, -4]
    rows = [low] * 4 + [high] * 2 + [low] * 4
    frames = [FrameEvidence(500 * index, np.array(fits, float), np.zeros(3), 0.1) for index, fits in enumerate(rows)]
    assert [own.step.name for own in follow(steps, frames)] == ["grip", "lift", "drop"]


@pytest.mark.parametrize(
    ("refused", "is_live", "is_called"), [("", False, True), ("drink", False, False), ("", True, False)]
)
def test_the_small_model_decides_on_a_step_with_a_modest_lead_but_is_not_waited_for(
    tmp_path, refused, is_live, is_called
):
    step = Step(name="pour", looks=("pouring",), say=("In it goes.",), plain="{Who} {pours} a drink.")
    timeline = timeline_of(scenery(4))
    timeline.is_live = is_live
    with VideoReader(noise(tmp_path / "noise.mp4", 4)) as video:
        opinion = SecondOpinion(context_for(video, woman("", *filter(None, [refused])), timeline))
        confidence = opinion.on_step(Occurrence(step, 0, 2000, 0.8, 1000), Playbook(title="drinks"))
    assert (confidence > 0.5) == is_called


@pytest.mark.parametrize(
    ("shown_ms", "told"),
    [
        (lambda since_ms: 1000 + since_ms, ["The action is replayed."]),
        (lambda since_ms: 1000 + since_ms // 3, ["The action is replayed in slow motion."]),
        (lambda since_ms: 5000 - since_ms, []),
        (lambda since_ms: 1000, []),
        (lambda since_ms: 12_000 + since_ms, []),
    ],
    ids=["again", "slowly", "backwards", "frozen", "later"],
)
def test_a_replay_is_the_same_frames_in_the_same_order_after_a_cut(shown_ms, told):
    def picture_at(time_ms):
        left = (time_ms if time_ms < 6000 else shown_ms(time_ms - 6000)) // 100
        picture = np.zeros((224, 224, 3), np.uint8)
        picture[50:170, left : left + 40] = 255
        return picture

    timeline = timeline_of([msgspec.structs.replace(own, is_cut=own.time_ms == 6000) for own in scenery(11)])
    vectors = SimpleNamespace(picture_at=picture_at)
    context = SimpleNamespace(timeline=timeline, composes=True, recognisers=True, shared=lambda _: vectors)
    assert [fact.text for fact in Replays(context).facts((0, 10_000))] == told


def test_a_hand_that_sweeps_round_the_shoulders_is_a_swing_and_a_step_sideways_is_not():
    still = next(own.body for own in film(Actor().waits(2)) if own.body)
    torso = torso_of(still)
    raised = still._replace(hands=tuple(hand._replace(y=hand.y - 2 * torso) for hand in still.hands))
    joints = {
        name: tuple(own._replace(x=own.x + 2 * torso) for own in getattr(still, name)) for name in still._fields[2:]
    }
    assert [sweep_of(still, own) for own in (raised, still, still._replace(**joints))] == pytest.approx([2, 0, 0])
