from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic import BLUE, RED, figure

from commentary_studio.core.domain.commentary import count_words
from commentary_studio.core.domain.evidence import Finding
from commentary_studio.models.language.avoiding import Avoided
from commentary_studio.models.language.grammar import Noun
from commentary_studio.models.language.parsing import parse
from commentary_studio.models.language.words import words_of
from commentary_studio.models.observers.captions.findings import Activity, Change, Facts, Label, Subject, Version
from commentary_studio.models.observers.captions.names import usable_names
from commentary_studio.models.observers.captions.news import Story
from commentary_studio.models.writers.built_in.sentences import Teller

WOMAN, MAN, UNSURE = 0.999, 0.001, 0.6
PRONOUNS = {"she", "he", "her", "his"}


def sure(claim):
    return (Finding(claim=claim, confidence=0.99),)


def person(p_female, noun="person", **options):
    options.setdefault("figure", figure())
    gender = Finding(claim="a woman or girl", confidence=p_female)
    return Subject(Noun("a", noun), sure(noun), p_female=gender, **options)


def doing(subject, *wordings):
    """One activity, with its fullest wording first."""
    versions = (Version(parse(f"A person is {own}.").clauses[0], sure(own)) for own in wordings)
    return Facts(subject, activities=(Activity(tuple(versions)),))


def does(subject, *happenings, **options):
    return Facts(subject, tuple(Change(own, sure(own), **options) for own in happenings))


class Listener:
    """Hears the best telling of each piece of news, five seconds apart."""

    def __init__(self, avoid=(), names=()):
        self.story = Story()
        self.time_ms = 0
        self._teller = Teller(Avoided(avoid), usable_names(names)[0])
        self._heard = []

    def tellings(self, facts, room=14, **options):
        self.time_ms += 5000
        news = self.story.news(facts, self.time_ms, **options)
        tellings = self._teller.tellings(news, room, self._heard) if news else []
        if tellings:
            self.story.told(news.character, tellings[0].changes, tellings[0].clauses, self.time_ms)
            self._heard.append(tellings[0].text)
        return tellings

    def hears(self, facts, **options):
        return next((own.text for own in self.tellings(facts, **options)), None)


def narrate(*facts, **notes):
    return list(map(Listener(**notes).hears, facts))


def pronouns_in(text):
    return PRONOUNS & {*words_of(text)}


def test_the_same_action_in_another_word_is_no_news():
    woman = person(WOMAN)
    assert narrate(doing(woman, "speaking"), doing(woman, "talking")) == ["A woman speaks.", None]


def test_later_lines_know_the_earlier_ones():
    woman = person(WOMAN)
    actions = "gripping a barbell in a gym", "lifting a barbell", "dropping a towel"
    assert narrate(*(doing(woman, own) for own in actions)) == [
        "A woman grips a barbell in a gym.",
        "She lifts the barbell.",
        "Now she drops a towel.",
    ]


def test_clothes_are_told_once():
    man = person(MAN, clothes=Label("in a red coat"))
    assert narrate(doing(man, "riding a horse"), does(man, "falls", place="floor")) == [
        "A man in a red coat rides a horse.",
        "He falls to the floor.",
    ]


def test_two_changes_share_a_sentence_in_their_order():
    changes = Change("enters", sure("enters"), "left"), Change("sits down", sure("sits"), place="bed")
    assert narrate(Facts(person(WOMAN), changes)) == ["A woman comes in from the left, and sits down on the bed."]


@pytest.mark.parametrize("noun", ["person", "woman", "man"])
def test_a_guess_at_gender_is_never_said(noun):
    someone = person(UNSURE, noun)
    first, second = narrate(doing(someone, "riding a horse"), does(someone, "falls"))
    assert first == "Someone rides a horse."
    assert not (PRONOUNS | {"woman", "man"}) & {*words_of(second)}


def test_a_pronoun_is_given_up_when_later_looks_turn_against_it():
    body = figure()
    facts = [doing(person(WOMAN, figure=body), "riding a horse"), *[Facts(person(MAN, figure=body))] * 3]
    assert "she" not in words_of(narrate(*facts, does(person(MAN, figure=body), "falls"))[-1])


def test_in_company_people_are_told_apart_by_their_clothes_and_not_by_a_pronoun():
    red = person(WOMAN, has_company=True, clothes=Label("in red"))
    blue = person(WOMAN, has_company=True, clothes=Label("in blue"), figure=figure(BLUE))
    lines = narrate(doing(red, "riding a horse"), doing(blue, "opening a gate"), does(blue, "falls"))
    assert lines[1:] == ["Another woman in blue opens a gate.", "The woman in blue falls."]


def test_no_pronoun_follows_a_line_that_named_two_people():
    woman = person(WOMAN)
    assert narrate(doing(woman, "hugging a girl"), does(woman, "falls"))[1] == "The woman falls."


def test_no_pronoun_follows_a_line_about_someone_else():
    woman, dog = person(WOMAN), Subject(Noun("a", "dog"), sure("dog"))
    lines = narrate(doing(woman, "riding a horse"), doing(dog, "chasing a ball"), does(woman, "falls"))
    assert lines[1:] == ["A dog chases a ball.", "The woman falls."]


def test_no_pronoun_follows_a_long_silence():
    listener, woman = Listener(), person(WOMAN)
    listener.hears(doing(woman, "riding a horse"))
    listener.time_ms += 300_000
    assert listener.hears(does(woman, "falls")) == "The woman falls."


def test_a_baby_who_is_tracked_apart_from_a_woman_is_not_she():
    woman, baby = person(WOMAN), person(UNSURE, "baby", figure=figure(BLUE))
    assert narrate(doing(woman, "folding a towel"), doing(baby, "crawling on a rug"))[1] == "A baby crawls on a rug."


def test_a_man_after_a_woman_is_someone_new_even_if_neither_was_tracked():
    lines = narrate(doing(person(WOMAN, figure=None), "riding a horse"), doing(person(MAN, figure=None), "singing"))
    assert lines[1] == "A man sings."


def test_in_a_new_scene_a_woman_and_her_things_are_new():
    listener = Listener()
    listener.hears(doing(person(WOMAN, figure=figure(gone_ms=6000)), "riding a horse"))
    listener.story.begin_scene(7000)
    assert listener.hears(doing(person(WOMAN), "feeding a horse")) == "A woman feeds a horse."


@pytest.mark.parametrize(("clothes", "expected"), [(RED, "comes back"), (BLUE, "Another woman comes in")])
def test_only_someone_in_the_same_clothes_comes_back(clothes, expected):
    first, second = person(WOMAN, figure=figure(gone_ms=11_000)), person(WOMAN, figure=figure(clothes))
    assert expected in narrate(doing(first, "singing"), does(first, "leaves"), does(second, "enters"))[2]


def test_names_stand_for_people_and_their_animals():
    ana = person(WOMAN, name=Label("Ana"))
    lines = narrate(doing(ana, "walking a dog"), does(ana, "falls"), names=("Ana: woman", "Rex: dog"))
    assert lines == ["Ana walks Rex.", "She falls."]


def test_a_name_that_fits_two_animals_is_not_guessed():
    assert narrate(doing(person(MAN), "walking a dog"), names=("Rex: dog", "Fido: dog")) == ["A man walks a dog."]


def test_nothing_new_is_nothing_said():
    assert narrate(*[doing(person(MAN), "riding a horse")] * 3) == ["A man rides a horse.", None, None]


def test_a_span_that_must_have_a_line_gets_old_news():
    listener, facts = Listener(), doing(person(MAN), "riding a horse")
    listener.hears(facts)
    assert listener.hears(facts, must_speak=True) == "He rides the horse."


def test_someone_who_has_sat_down_is_not_then_said_to_sit():
    man = person(MAN)
    assert narrate(does(man, "sits down", place="bed"), doing(man, "sitting on a couch"))[1] is None


def test_what_would_fit_any_video_is_not_said():
    assert narrate(doing(person(MAN), "standing in a room"), doing(person(MAN), "holding an object")) == [None, None]


def test_a_repeated_movement_is_told_as_again_and_then_no_more_but_every_fall_is_told():
    _, second, third = narrate(*[does(person(MAN), "bends")] * 3)
    assert second.endswith(" again.")
    assert third is None
    assert all(narrate(*[does(person(MAN), "falls")] * 4))


@pytest.mark.parametrize("p_female", [WOMAN, UNSURE])
def test_no_two_lines_running_open_alike(p_female):
    subject = person(p_female)
    happenings = "enters", "sits down", "drinks", "stands up", "bends", "falls", "leaves"
    openings = [line.split()[0] for line in narrate(*(does(subject, own) for own in happenings))]
    assert all(one != other for one, other in pairwise(openings))


@given(st.integers(3, 30))
def test_a_line_fits_its_room_and_stays_a_sentence(room):
    facts = doing(person(MAN, clothes=Label("in a red coat")), "surfing on a wave near a pier", "surfing")
    line = Listener().hears(facts, room=room)
    assert count_words(line) <= room
    assert line.startswith(("A man", "Someone"))
    assert "surf" in line


def test_details_go_before_the_action_does_when_room_is_short():
    facts = doing(person(MAN, clothes=Label("in a red coat")), "riding a horse on a beach", "riding a horse")
    assert Listener().hears(facts) == "A man in a red coat rides a horse on a beach."
    assert Listener().hears(facts, room=5) == "A man rides a horse."


def test_a_line_rests_only_on_the_findings_that_it_says():
    facts = doing(person(UNSURE, clothes=Label("in red", sure("red"))), "riding a horse on a beach", "riding a horse")
    assert {own.claim for own in Listener().tellings(facts, room=4)[0].findings} == {"person", "riding a horse"}


def test_an_avoided_word_costs_only_its_own_detail():
    facts = doing(person(WOMAN), "walking a dog in a park", "walking a dog")
    assert narrate(facts, avoid=["parks"]) == ["A woman walks a dog."]
    assert narrate(facts, avoid=["women"]) == ["Someone walks a dog in a park."]
    assert narrate(facts, avoid=["dogs"]) == [None]


def test_an_event_is_put_another_way_when_its_word_is_avoided():
    tellings = Listener(avoid=["fall"]).tellings(does(person(MAN), "falls"))
    assert tellings
    assert not any("fall" in own.text for own in tellings)


@pytest.mark.parametrize(("p_female", "possessive"), [(WOMAN, "her"), (MAN, "his"), (UNSURE, "their")])
@pytest.mark.parametrize("drafted", ["her", "his", "their"])
def test_possessives_agree_with_the_subject_whatever_the_draft_said(p_female, possessive, drafted):
    subject = person(p_female)
    hair, hand = narrate(doing(subject, f"brushing {drafted} hair"), does(subject, "lifts hand"))
    assert hair.endswith(f"brushes {possessive} hair.")
    assert hand.endswith(f"{possessive} face.")


def test_nobody_is_said_to_own_a_thing():
    assert narrate(doing(person(MAN), "typing on their computer")) == ["A man types on the computer."]


def test_animals_and_groups_take_their_own_agreement():
    cat, dogs = Subject(Noun("a", "cat"), sure("cat")), Subject(Noun("two", "dogs"), sure("dogs"), is_plural=True)
    assert narrate(doing(cat, "licking his leg"), doing(dogs, "chasing a ball"), does(dogs, "stops")) == [
        "A cat licks its leg.",
        "Two dogs chase a ball.",
        "The dogs stop.",
    ]
