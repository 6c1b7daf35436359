"""The built-in writer, on recorded facts."""

from dataclasses import replace
from itertools import pairwise
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import context_for, scenery, timeline_of

from commentary_studio import Notes
from commentary_studio.core.domain.commentary import count_words, words_that_fit
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.models.observers.base import Fact, Subject
from commentary_studio.models.observers.cues import Cue
from commentary_studio.models.pipeline import loop
from commentary_studio.models.writers.built_in.writer import BuiltInWriter

LIFTER = Subject(key="1", introduction="a woman", noun="the lifter", pronoun="she")
DOG = Subject(key="2", introduction="a dog", noun="the dog", pronoun="it")
VIDEO = SimpleNamespace(info=SimpleNamespace(duration_ms=70_000))


def fact(seconds, *spoken, subject=LIFTER, lasts=1, **options):
    span = round(seconds * 1000), round((seconds + lasts) * 1000)
    options = {"key": f"{seconds} {spoken}", "plain": spoken[-1:], "importance": 0.7} | options
    return Fact(span=span, text=spoken[0], source="a test", subject=subject, spoken=spoken, **options)


def loop_on(facts, settings=None, **options):
    def observer(context):
        return SimpleNamespace(
            facts=lambda span: [own for own in facts if own.span[0] < span[1] and own.span[1] > span[0] - 3000]
        )

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loop, "OBSERVERS", [observer])
        context = context_for(VIDEO, None, timeline_of(scenery(1)), **options)
        return loop.Loop(context, settings or GenerationSettings(), BuiltInWriter, None)


def tell(facts, settings=None, **options):
    running = loop_on(facts, settings, **options)
    lines = []
    for start_ms in range(0, 70_000, 7000):
        free_ms = max(start_ms, lines[-1].end_ms + 300 if lines else 0)
        lines += running.lines_for(Cue((start_ms, start_ms + 7000), "window", slots=((free_ms, start_ms + 8500),)))
    return lines


def texts(*given, **options):
    return [line.text for line in tell(*given, **options)]


def test_someone_is_introduced_once_and_a_pronoun_never_follows_a_line_about_another_or_a_long_silence():
    facts = [
        fact(0, "{Who} {grips} the bar."),
        fact(4, "And {who} {lifts} {their} chin."),
        fact(8, "{Who} {barks}.", subject=DOG),
    ]
    assert texts([*facts, fact(12, "Now {who} {smiles}."), fact(50, "{Who} {bows}.")]) == [
        "A woman grips the bar.",
        "And she lifts her chin.",
        "A dog barks.",
        "Now the lifter smiles.",
        "The lifter bows.",
    ]


def test_in_company_there_is_no_pronoun():
    crowded = replace(LIFTER, has_company=True)
    assert texts([fact(0, "{Who} {waits}."), fact(4, "{Who} {lifts}.", subject=crowded)])[1] == "The lifter lifts."


def test_a_name_is_said_at_the_first_chance_and_stays_text():
    named = replace(LIFTER, name="Ana {who}")
    assert texts([fact(0, "It's the snatch.", "{Who} {tries} a snatch.", subject=named)]) == [
        "Ana {who} tries a snatch."
    ]


def test_a_big_moment_keeps_its_time_and_sounds_big_and_the_opening_makes_way():
    opening = fact(0, "This is the clean and jerk, everybody.", kind="state", lasts=8, importance=0.85)
    first, second = tell([opening, fact(1, "Up it goes!", importance=0.9)])
    assert (first.start_ms, first.text, first.details["excitement"]) == (1000, "Up it goes!", 0.8)
    assert second.start_ms >= first.end_ms and "excitement" not in second.details


def test_a_shorter_wording_is_used_before_a_greater_moment_even_in_the_next_window():
    facts = [
        fact(6, "{Who} {takes} a long, slow breath over the bar.", "A deep breath."),
        fact(7.5, "Up!", importance=0.9),
    ]
    assert [(line.start_ms, line.text) for line in tell(facts)] == [(6000, "A deep breath."), (7500, "Up!")]


def test_a_repeat_takes_another_wording_and_one_key_is_told_once():
    facts = [fact(seconds, "Up it goes!", "Overhead again!") for seconds in (0, 10)]
    assert texts(facts) == ["Up it goes!", "Overhead again!"]
    assert texts([replace(own, key="lift") for own in facts]) == ["Up it goes!"]


def test_background_only_fills_a_lull_is_marked_and_is_at_most_one_line_in_four():
    steps = [fact(seconds, f"Step at {seconds}.") for seconds in range(0, 70, 10)]
    lore = [fact(0, f"Lore {number}.", kind="background", lasts=70, importance=0.3) for number in range(9)]
    lines = tell([*steps, *lore])
    marks = [line.details.get("is_background", False) for line in lines]
    assert marks == [line.text.startswith("Lore") for line in lines] and sum(marks) == 2
    assert all(4 * sum(marks[:count]) <= count for count in range(len(marks) + 1))
    assert all(line.start_ms - before.end_ms >= 2500 for before, line in pairwise(lines) if "Lore" in line.text)


def test_audio_description_is_plain_and_has_no_background():
    steps = [fact(seconds, "Up it goes!", f"The bar rises {seconds} cm.", importance=0.9) for seconds in (0, 10, 20)]
    lines = tell(
        [*steps, fact(0, "Lore.", kind="background", lasts=70, plain=())], GenerationSettings(style="audio-description")
    )
    assert [line.text for line in lines] == [f"The bar rises {seconds} cm." for seconds in (0, 10, 20)]
    assert not any("excitement" in line.details for line in lines)


def test_what_is_doubtful_minor_or_avoided_is_not_said():
    facts = [
        fact(0, "Doubtful.", confidence=0.3),
        fact(5, "Minor.", importance=0.4),
        fact(10, "He falls.", "Down he goes."),
    ]
    assert texts(facts, GenerationSettings(talkativeness=0), notes=Notes(avoid=("fall",))) == ["Down he goes."]


def test_a_new_observers_bare_fact_is_said_and_a_hint_is_not():
    dark = Fact(span=(0, 1000), text="It is {dark}.", source="brightness")
    assert texts([dark, replace(dark, span=(9000, 9500), text="A cut.", kind="hint")]) == ["It is {dark}."]


def test_a_long_given_span_tells_its_facts_in_order_and_old_news_is_better_than_none():
    running = loop_on(
        [fact(1, "{Who} {grips} the bar.", lasts=12, kind="state"), fact(5, "Up it goes!", importance=0.9)],
        must_speak=True,
    )
    lines = [line for span in [(0, 9000), (11_000, 13_000)] for line in running.lines_for(Cue(span, "given"))]
    assert [line.text for line in lines] == ["A woman grips the bar. Up it goes!", "She grips the bar."]


FACTS = st.builds(
    lambda tenths, words, **options: fact(tenths / 10, f"{tenths} {'word ' * words}end.", **options),
    st.integers(0, 300),
    st.integers(0, 14),
    importance=st.floats(0.3, 1),
    lasts=st.integers(1, 9),
    kind=st.sampled_from(["event", "state", "background"]),
)


@settings(max_examples=60)
@given(st.lists(FACTS, max_size=20))
def test_lines_never_overlap_always_fit_and_stay_near_their_facts(facts):
    lines = tell(facts)
    assert all(one.end_ms <= other.start_ms for one, other in pairwise(lines))
    for line in lines:
        assert count_words(line.text) <= words_that_fit(line.end_ms - line.start_ms)
        spans = [own.span for own in facts if own.text == line.text]
        assert any(start_ms - 1400 <= line.start_ms <= end_ms + 3000 for start_ms, end_ms in spans)


def test_a_big_moment_waits_a_moment_for_the_shortest_opening_but_no_longer():
    opening = fact(0, "We are here for the baseball.", "It's baseball.", kind="state", lasts=8, is_opening=True)
    swing = fact(0.5, "A swing!", importance=0.9)
    assert texts([opening, swing]) == ["It's baseball.", "A swing!"]
    wordy = replace(opening, spoken=opening.spoken[:1], plain=())
    assert texts([wordy, swing]) == ["A swing!", "We are here for the baseball."]
