import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from commentary_studio.models.language import words
from commentary_studio.models.language.avoiding import Avoided
from commentary_studio.models.language.grammar import Clause, Noun, Phrase, progressive, sentence
from commentary_studio.models.language.parsing import parse, parse_subject
from commentary_studio.models.verifiers.reading import read_line


def retold(text):
    statement = parse(text)
    clauses = " and ".join(clause.present(is_plural=statement.is_plural) for clause in statement.clauses)
    return sentence(f"{statement.subject.text} {clauses}")


@pytest.mark.parametrize(
    ("draft", "expected"),
    [
        ("A man is playing a guitar and singing.", "A man plays a guitar and sings."),
        ("Two dogs are running on a beach.", "Two dogs run on a beach."),
        ("A man is sitting at a desk, typing on a keyboard.", "A man sits at a desk and types on a keyboard."),
        ("A woman is seated on a couch.", "A woman sits on a couch."),
        ("A man is laying on the floor.", "A man lies on the floor."),
        ("A woman is bending down.", "A woman bends down."),
        ("A boy is standing in front of a mirror.", "A boy stands in front of a mirror."),
        ("A man and a woman are dancing.", "A man and a woman dance."),
        ("A group of people are dancing.", "A group of people dance."),
        ("They are carrying a box.", "People carry a box."),
        ("She washes a plate.", "A woman washes a plate."),
    ],
)
def test_captions_become_the_simple_present(draft, expected):
    assert retold(draft) == expected


@pytest.mark.parametrize("preamble", ["A graphic shows a", "In this image, a", "The video features a", "Now, a"])
def test_words_about_the_footage_are_not_the_subject(preamble):
    assert retold(f"{preamble} plane flying over a globe.") == "A plane flies over a globe."


@pytest.mark.parametrize(
    "draft",
    [
        "A woman is holding a cup, with a sign in the background and a",
        "A woman is holding a cup in the background.",
        "A woman is holding a cup in a kit",
        "A woman is holding a cup to drink some tea.",
        "A woman is holding a cup. A dog is barking.",
        "A young woman is holding a large cup.",
    ],
)
def test_padding_guesses_and_unfinished_ends_are_left_out(draft):
    assert retold(draft) == "A woman holds a cup."


@pytest.mark.parametrize(
    "draft", ["", "...", "A woman.", "A woman is holding", "A woman is holding a cu", "There is a dog.", "猫が走る。"]
)
def test_a_text_without_a_subject_and_a_whole_clause_is_no_statement(draft):
    assert parse(draft) is None


@pytest.mark.parametrize(
    "text",
    [
        "Mr. Lee holds a 3.5 kg weight.",
        "Mr. Jones drinks a Red Bull.",
        "Dr. Smith lifts 1,000 kg at 5 p.m.",
        "A scoreboard shows 2:1.",
        "A scoreboard shows a score of 2 - 1.",
        "A clock shows 10:30 AM.",
        "A thermometer reads -5°C.",
        "A man waves a U.S. flag.",
        "A man drives in the U.S.",
        "A man runs at 10 km/h.",
        "An NBA player holds a $5 bill.",
        "An 11-year-old boy holds an iPhone.",
        "The Lakers play basketball.",
        "Golden Gate Bridge stands in fog.",
        "Kelly walks through Beijing.",
        "A man holds a bottle of Coca-Cola at McDonald's.",
        'A banner reads "Stop, or go. Now".',
        "2 dogs chase 3 painted balls.",
        "José eats a crème brûlée in 東京.",
        "A man holds a किताब.",
    ],
)
def test_numbers_names_and_other_scripts_are_retold_as_they_were_written(text):
    assert retold(text) == text
    assert [reading.text for reading in read_line(text, [])] == [text]


@pytest.mark.parametrize(
    "draft",
    [
        "A MAN IS HOLDING A CUP.",
        "A Man is Holding a Cup.",
        "**A man** is holding a `cup`!",
        "A man is holding a cup (coffee).",
        "A man is holding a cup—red, with stripes.",
        "A man is holding a cup; dogs bark.",
    ],
)
def test_styling_and_asides_do_not_run_into_a_name(draft):
    assert retold(draft) == "A man holds a cup."


def test_a_title_makes_a_name_a_person():
    assert parse("Mrs. Adams is eating.").is_of_one_person
    assert not parse("Mrs. Adams's dog is eating.").is_of_one_person


def test_a_line_is_read_in_whole_sentences_and_whole_words():
    def read(text):
        return [reading.text for reading in read_line(text, [])]

    assert read("Mr. Lee lifts 3.5 kg... and down he goes!") == ["Mr. Lee lifts 3.5 kg.", "He goes down."]
    assert read("猫が走る。犬も走る。") == ["猫が走る。", "犬も走る。"]
    assert read("iPhones ring") == ["iPhones ring."]
    assert read("It is" + " 1,234.5" * 60)[0].endswith(" 1,234.5.")


def test_clothes_are_kept_apart_from_the_subject_and_the_action():
    statement = parse("A man in a red coat and black pants stands on a beach.")
    assert statement.subject == Noun("a", "man")
    assert [trait.text for trait in statement.traits] == ["in a red coat", "in black pants"]
    assert [clause.present() for clause in statement.clauses] == ["stands on a beach"]


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("a person's hand holding a cup.", "a person's hand"),
        ("a machine that cuts wood.", "a machine"),
        ("a basketball game.", "a basketball game"),
    ],
)
def test_a_subject_can_be_read_without_a_clause(text, subject):
    assert parse_subject(text).subject.text == subject


@pytest.mark.parametrize("clothes", ["black", "black boots", "a black coat"])
def test_a_colour_alone_can_be_what_someone_is_in(clothes):
    statement = parse(f"A man in {clothes} comes in.")
    assert (statement.traits[0].text, statement.clauses[0].present()) == (f"in {clothes}", "comes in")


def test_a_name_with_and_in_it_is_not_two_subjects():
    assert retold("A track and field athlete is running a race.") == "A track and field athlete runs a race."


def test_what_an_object_does_is_not_credited_to_the_subject():
    assert retold("A man is watching a dog running on a beach.") == "A man watches a dog."


def test_a_colour_is_a_detail_of_its_own_unless_there_are_two():
    assert parse("A man is holding a red cup.").clauses[0].nouns == [Noun("a", "cup", "red")]
    assert parse("A man is holding a red and white cup.").clauses[0].nouns == [Noun("a", "cup")]


@pytest.mark.parametrize(
    ("subject", "expected"), [("A chef is", True), ("A dog is", False), ("A man and a woman are", False)]
)
def test_one_person_is_told_from_a_pair_and_from_an_animal(subject, expected):
    assert parse(f"{subject} eating.").is_of_one_person is expected


@pytest.mark.parametrize(
    "expected",
    [
        *("an apple", "a cup", "an umbrella", "a uniform", "a ukulele", "an hourglass", "an éclair", "an Italian"),
        *("an 8-ball", "an 18-wheeler", "a 180", "an X-ray", "an SUV", "a UFO", "a NASA", "an F1", "an HDMI"),
    ],
)
def test_the_article_follows_the_sound(expected):
    assert {Noun(article, expected.split()[1]).text for article in ("a", "an")} == {expected}


def test_the_article_is_mended_when_a_colour_is_dropped():
    cup, apple = Noun("an", "cup", "orange"), Noun("a", "apple", "red")
    assert [cup.text, cup.without_colour().text] == ["an orange cup", "a cup"]
    assert [apple.text, apple.without_colour().text] == ["a red apple", "an apple"]


@pytest.mark.parametrize(
    ("verb", "singular", "plural", "participle"),
    [
        ("carry", "carries", "carry", "carrying"),
        ("wash", "washes", "wash", "washing"),
        ("go", "goes", "go", "going"),
        ("lie", "lies", "lie", "lying"),
        ("sit", "sits", "sit", "sitting"),
        ("have", "has", "have", "having"),
        ("be", "is", "are", ""),
    ],
)
def test_verbs_take_their_irregular_forms(verb, singular, plural, participle):
    clause = Clause(verb)
    assert (clause.present(), clause.present(is_plural=True), clause.participle()) == (singular, plural, participle)


def test_a_claim_is_put_as_a_picture_would_be_described():
    cup = (Phrase("", Noun("a", "cup")),)
    assert progressive("two men", Clause("hold", cup), is_plural=True) == "Two men are holding a cup."
    assert progressive("a man", Clause("have", cup)) == "A man has a cup."
    assert progressive("a dog", Clause("be", (Phrase("on", Noun("a", "bed")),))) == "A dog is on a bed."


def test_not_every_word_in_ing_is_a_verb():
    assert [word for word in ("running", "something", "ring", "king", "lying") if words.is_gerund(word)] == [
        "running",
        "lying",
    ]


def test_a_draft_and_its_retelling_have_the_same_content():
    assert words.content_lemmas("The children are carrying knives.") == {"child", "carry", "knife"}
    assert words.content_lemmas("A child carries a knife.") == {"child", "carry", "knife"}


@pytest.mark.parametrize(
    ("singular", "plural"),
    [
        ("park", "parks"),
        ("box", "boxes"),
        ("baby", "babies"),
        ("knife", "knives"),
        ("child", "children"),
        ("woman", "women"),
        ("mouse", "mice"),
        ("foot", "feet"),
        ("person", "people"),
        ("tennis racket", "tennis rackets"),
        ("vlogger", "vloggers"),
    ],
)
def test_an_avoided_word_covers_its_plural_and_its_singular(singular, plural):
    assert Avoided([singular]).is_in(f"Look at the {plural}.")
    assert Avoided([plural]).is_in(f"Look at the {singular}.")


def test_an_avoided_verb_covers_its_forms_whatever_the_case():
    assert all(Avoided(["Fall"]).is_in(text) for text in ("She FALLS.", "He is falling.", "Someone fell, hard."))


def test_only_whole_words_and_whole_phrases_are_avoided():
    assert not Avoided(["man", "cup"]).is_in("A woman opens a cupboard.")
    assert not Avoided(["red car"]).is_in("A red bus passes a car.")


@pytest.mark.parametrize(
    ("entry", "with_it", "without_it"),
    [
        ("3", "He lifts 3.", "He lifts 3.5 kg."),
        ("2:1", "It is 2:1.", "At 2, 1 man runs."),
        ("काम", "वह काम करता है", "वह कीम करता है"),
        ("แมว", "แมววิ่ง", "หมาวิ่ง"),
        ("Straße", "DIE STRASSE", "Der Strauß"),
        ("café", "A cafe\u0301.", "A cafeteria."),
    ],
)
def test_numbers_and_other_scripts_are_avoided_as_whole_words(entry, with_it, without_it):
    assert Avoided([entry]).is_in(with_it)
    assert not Avoided([entry]).is_in(without_it)


def test_empty_entries_forbid_nothing():
    assert not any(Avoided(["", "  ", "?!"]).is_in(text) for text in ("A man sings.", ""))


OPEN_WORDS = (
    "man men people dog dogs group cup hands red large has have holds holding sits sitting seated dressed wearing "
    "being parked front top there background slowly something long-sleeved . - '"
)
VOCABULARY = st.sampled_from(sorted(words.FUNCTION_WORDS)) | st.sampled_from(OPEN_WORDS.split())
DRAFTS = st.builds(
    "{} {}{}".format,
    st.sampled_from(["", "A man", "A man is", "Two dogs are", "She", "A man in a"]),
    st.lists(VOCABULARY, max_size=12).map(" ".join),
    st.sampled_from(["", "."]),
)


@settings(max_examples=300)
@given(st.text() | DRAFTS)
def test_any_text_is_refused_or_can_be_said(text):
    if statement := parse(text):
        assert statement.clauses
        assert all(clause.is_whole and clause.participle() for clause in statement.clauses)
        assert retold(text).endswith(".")


@given(st.lists(st.text(), max_size=3), st.text())
def test_any_notes_can_be_avoided(entries, text):
    assert Avoided([*entries, "cup"]).is_in(f"{text} cups")


SINGULAR = ["A man", "The child", "A dog", "Someone", "A bus", "An actress", "A tennis player"]
PLURAL = ["Two men", "The children", "Some dogs", "People", "Three women", "A man and a woman"]
ACTIONS = [
    ("carrying", "carries", "carry", " a box"),
    ("pushing", "pushes", "push", " an orange cart"),
    ("going", "goes", "go", " through a gate"),
    ("lying", "lies", "lie", " on the grass"),
    ("crossing", "crosses", "cross", " a bridge"),
    ("swimming", "swims", "swim", ""),
]


@settings(max_examples=200)
@given(st.sampled_from(SINGULAR + PLURAL), st.sampled_from(["", " in a red hat"]), st.sampled_from(ACTIONS))
def test_the_verb_agrees_with_its_subject(subject, trait, action):
    participle, singular, plural, rest = action
    auxiliary, verb = ("are", plural) if subject in PLURAL else ("is", singular)
    assert retold(f"{subject}{trait} {auxiliary} {participle}{rest}.") == f"{subject} {verb}{rest}."
