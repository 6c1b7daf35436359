import numpy as np
import pytest

from commentary_studio import Notes
from commentary_studio.models.backends.base import Candidate, Proposal
from commentary_studio.models.language.english import words_of
from commentary_studio.models.language.sentences import Draft, sentences_in
from commentary_studio.models.pipeline.moments import Moment
from commentary_studio.models.pipeline.narrator import Narrator


def sentences(text):
    words = tuple(words_of(text))
    return sentences_in(Draft(words, (0.1,) * (len(words) - 1) + (float(text.endswith(".")),)))


def narrate(*drafts, notes=None, continuity="shot", length_ms=6000):
    narrator, said = Narrator(notes or Notes(), (), must_speak=False), []
    for index, draft in enumerate(drafts):
        moment = Moment(
            (index * 7000, index * 7000 + length_ms), [0], continuity if index else "none", True, np.ones((1, 1))
        )
        candidates = [
            Candidate(sentence, 0.6 + 0.02 * len(sentence.words), draft) for sentence in reversed(sentences(draft))
        ]
        line = narrator.say(moment, Proposal(candidates, ""))
        said.append(line and line.text)
    return said


@pytest.mark.parametrize(
    ("draft", "expected"),
    [
        ("A man is playing a guitar and singing.", "A man plays a guitar and sings."),
        ("Two dogs are running on a beach.", "Two dogs run on a beach."),
        ("A man is sitting at a desk, typing on a keyboard.", "A man types on a keyboard."),
        ("A graphic shows a plane flying over a globe.", "A plane flies over a globe."),
    ],
)
def test_captions_become_the_simple_present(draft, expected):
    assert expected in [sentence.text for sentence in sentences(draft)]


def test_padding_and_unfinished_ends_are_never_offered():
    found = sentences("A woman is holding a cup, with a sign in the background and a")
    assert [sentence.text for sentence in found] == ["A woman holds a cup."]


def test_later_lines_know_the_earlier_ones():
    drafts = (
        "A woman is gripping a barbell in a gym.",
        "A woman is lifting a barbell in a gym.",
        "A person is dropping a towel.",
    )
    assert narrate(*drafts) == ["A woman grips a barbell in a gym.", "She lifts the barbell.", "Now she drops a towel."]


def test_after_a_cut_a_woman_is_someone_new():
    assert (
        narrate("A woman is riding a horse.", "A woman is baking bread.", continuity="none")[1]
        == "A woman bakes bread."
    )


def test_nothing_new_is_nothing_said():
    assert narrate(*["A man is riding a horse."] * 2) == ["A man rides a horse.", None]


def test_a_line_fits_its_span():
    assert narrate("A man in a red coat is riding a horse on a beach.", length_ms=1600) == ["A man rides a horse."]


def test_notes_give_names_and_ban_words():
    notes = Notes(names=("Ana: woman", "Rex: dog"), avoid=("parks",))
    assert narrate("A woman is walking a dog in a park.", notes=notes) == ["Ana walks Rex."]


def test_names_that_cannot_be_told_apart_are_not_guessed():
    assert narrate("A woman is riding a horse.", notes=Notes(names=("Ana", "Bea"))) == ["A woman rides a horse."]
