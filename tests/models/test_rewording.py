from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from commentary_studio import Utterance
from commentary_studio.core.domain.commentary import count_words
from commentary_studio.core.domain.evidence import evidence_of
from commentary_studio.core.generation.jobs import RewordJob
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.jobs.lines import Collector
from commentary_studio.core.jobs.messages import Notice
from commentary_studio.models.language.words import content_lemmas
from commentary_studio.models.pipeline.rewording import reword_lines
from commentary_studio.models.writers.built_in.variants import other_wordings, shorter_wordings
from support import DATA, needs_data

BUILT_IN = GenerationSettings(device="cpu")
WORDS = "A a man is not in red holds cup and , . the on We see 2:1 é"


def reword(video, text, kind, settings=BUILT_IN, hint=""):
    """The new line, or else the notice that there is none."""
    events = []
    line = Utterance(0, 4000, text) if isinstance(text, str) else text
    reword_lines(RewordJob(str(video), (line,), kind, hint, settings), made := Collector(events.append))
    return made.lines[0] if made.lines else next(event.text for event in events if isinstance(event, Notice))


@pytest.mark.parametrize(
    ("text", "shorter"),
    [
        (
            "A woman in a red shirt comes in from the left, and sits down.",
            "A woman in a red shirt comes in from the left.",
        ),
        ("Then he falls to the floor.", "He falls."),
        ("Now we see a boat.", "A boat."),
        ("Ana is holding an old umbrella.", "Ana holds an umbrella."),
        ("A man stands by a bed. He takes a drink.", "A man stands by a bed."),
    ],
)
def test_the_built_in_model_shortens_by_rule(text, shorter):
    assert reword("unused.mp4", text, "shorter").text == shorter


@pytest.mark.parametrize("text", ["He is not in the red car.", "She looks at the door.", "He puts a cup on the table."])
def test_nothing_is_cut_that_the_sense_needs(text):
    assert reword("unused.mp4", text, "shorter") == "No shorter wording was found for the line at 00:00.0."


def test_another_wording_says_the_same():
    assert "Then she takes a seat on the bed." in other_wordings("Then she sits down on the bed.")
    assert other_wordings("He bends down.") == ["He bends over.", "He stoops.", "He is bending down."]
    assert other_wordings("Two dogs are running across a field.") == ["Two dogs run across a field."]


@given(st.lists(st.sampled_from(WORDS.split()), max_size=12))
def test_a_shorter_wording_of_any_text_adds_nothing(words):
    text = " ".join(words)
    for shorter in shorter_wordings(text):
        assert count_words(shorter) <= count_words(text)
        assert content_lemmas(shorter) <= content_lemmas(text)


def test_a_capable_model_is_told_the_line_and_the_request(server, sample, scripted):
    served = replace(scripted, server=server.url, utterance_model="large")
    text = "A red car drives slowly along a country road."
    server.write = lambda prompt, fact, seed: "A car drives." if "Make it shorter" in prompt else text
    assert reword(sample, text, "shorter", served).text == "A car drives."
    assert "No other wording" in reword(sample, text, "another", served)
    server.write = lambda prompt, fact, seed: "Ana drives!" if '"it is Ana"' in prompt else "An elephant!"
    assert reword(sample, text, "hint", served, "it is Ana").text == "Ana drives!"
    assert "No wording that follows the hint" in reword(sample, text, "hint", served, "funnier")


@pytest.mark.slow
@needs_data
def test_the_built_in_model_takes_a_hint_as_fact_but_not_a_wish_for_another_manner():
    video = DATA / "videos/v_ZNVhz7ctTq0.mp4"
    line = reword(video, "Someone walks.", "hint", hint="mention the dog")
    assert ("dog" in line.text, evidence_of(line).text) == (True, line.text)
    assert "whistle" in reword(video, "Someone walks.", "hint", hint="mention the whistle").text
    assert (
        reword(video, "Someone walks.", "hint", hint="The trainer blows a whistle").text
        == "The trainer blows a whistle."
    )
    for wish in ("add a joke", "this line is boring me"):
        assert "No wording that follows the hint" in reword(video, "Someone walks.", "hint", hint=wish)
