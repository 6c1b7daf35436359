from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import commentary_studio
from commentary_studio import Track, Video
from commentary_studio.core.domain import line_edits
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.edits import Row, track_rows
from commentary_studio.core.domain.word_times import words_of
from commentary_studio.core.recording.checks import coverage_warnings
from commentary_studio.core.review.difference import difference
from commentary_studio.core.review.edits import take_transcribed
from commentary_studio.core.review.fillers import without_fillers
from commentary_studio.core.review.spelling import Speller
from support import cues, spoken_line


def holding(*lines):
    video = Video("v")
    return Contents([Row(video, None, 0), *track_rows(video.id, Track("t", lines, id="t"), 0)])


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Um, so he, uh, lifts the the bar.", "So he lifts the bar."),
        ("Uh. It's heavy, you know. Ummm... yes", "It's heavy. Yes"),
        ("I like it, like, a lot", "I like it a lot"),
        ("You know the ER? It's 5 mm, very very thin. To err is human, uh-huh", None),
    ],
)
def test_fillers(said, kept):
    assert without_fillers(said) == (kept or said)


@given(st.lists(st.sampled_from(["Um,", "uh", "the", "bar.", "you know,", "Ana", "up,"])))
def test_removing_fillers_keeps_every_other_word(words):
    cleaned = without_fillers(" ".join(words))
    assert [cleaned.lower().count(word) for word in ("bar", "ana", "up", "um", "\0")] == [
        *(words.count(word) for word in ("bar.", "Ana", "up,")),
        0,
        0,
    ]


@given(st.text(), st.text())
def test_a_difference_holds_both_wordings(old, new):
    pieces = difference(old, new)
    assert ["".join(text for kind, text in pieces if kind != absent) for absent in ("added", "removed")] == [old, new]


def test_a_difference_keeps_the_longest_run_of_words_and_not_a_stray_one():
    assert difference("So the car is on the road, by trees.", "A car is on the road by the trees.") == [
        ("removed", "So the"),
        ("added", "A"),
        ("same", " car is on the road"),
        ("removed", ","),
        ("same", " by "),
        ("added", "the "),
        ("same", "trees."),
    ]


def test_spelling_knows_the_videos_names():
    speller = Speller("en", ["Mbappé: man in blue"])
    assert [word[0] for word in speller.misspelt("Mbappé’s VAR 2nd shot isn't wide, Mbappe is strnog")] == [
        "Mbappe",
        "strnog",
    ]
    assert [speller.suggestions(word)[0] for word in ("Mbappe", "strnog")] == ["Mbappé", "strong"]


@given(st.integers(1, 4), st.sampled_from(["", "Well then, "]))
def test_a_split_falls_between_the_words_and_a_merge_mends_it(count, typed):
    heard = spoken_line(1000, "a extraordinarily b c d")
    line = replace(heard, text=typed + heard.text)
    contents, at = holding(line), len(typed + " ".join(heard.text.split()[:count]))
    contents.apply(line_edits.split_line(contents, line, at_character=at))
    first, second = contents.track("t").utterances
    assert (first.end_ms, second.start_ms, first.text) == (900 + 500 * count, 1000 + 500 * count, line.text[:at])
    contents.apply(line_edits.merge_lines(contents, [first, second]))
    assert words_of(contents.line(line.id)) == words_of(line)


def test_transcribing_again_keeps_peoples_work_and_says_nothing_twice():
    noted = spoken_line(5000, "six")
    old = (
        spoken_line(0, "won too"),
        spoken_line(1000, "THREE FOUR", review="corrected"),
        replace(noted, details={"note": "?"}),
    )
    contents = holding(*old)
    contents.apply(
        take_transcribed(contents, "t", [line.id for line in old], spoken_line(0, "one two three four five"))
    )
    assert [text for *_, text in cues(contents.track("t"))] == ["one two", "THREE FOUR", "five", "six"]


def test_rejected_lines_are_left_out_of_subtitles_but_not_of_our_own_json(tmp_path):
    track = Track("t", (spoken_line(0, "yes"), spoken_line(1000, "no", review="rejected")))
    for name, count in (("a.srt", 1), ("a.json", 2)):
        commentary_studio.write(track, tmp_path / name)
        assert len(commentary_studio.read(tmp_path / name)[0].tracks[0].utterances) == count


@pytest.mark.parametrize(("length_ms", "words", "count"), [(9000, 7, 0), (8000, 7, 1), (20_500, 5, 2), (20_000, 24, 1)])
def test_the_papers_checks(length_ms, words, count):
    assert len(coverage_warnings(length_ms, [spoken_line(0, "word " * words)], 10_000)) == count
