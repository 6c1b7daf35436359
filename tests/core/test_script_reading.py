"""Finding each line in a recording of a script, reading an untimed script, and judging lengths."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from takes import spoken, write_tape

from commentary_studio import Track, Utterance, Video
from commentary_studio.core.domain import library_edits
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.line_takes import chosen_take, takes_of
from commentary_studio.core.domain.quiet import Quiet
from commentary_studio.core.domain.untimed_script import Placing, ScriptLine, likely_unit, parse_script, script_track
from commentary_studio.core.media.samples import PER_MS, RATE, mix_into
from commentary_studio.core.project.project import Project
from commentary_studio.core.recording.readings import add_readings, store_readings
from commentary_studio.core.recording.tape import Tape
from commentary_studio.core.tts.lengths import estimated_ms
from commentary_studio.core.tts.schedule import schedule, tight_slots
from support import ignore

SCRIPT = {
    12_000: "She takes her grip, and looks up.",
    14_500: "Up to the shoulders!",
    17_000: "She steadies herself.",
    21_000: "Yes!",
    30_000: "And down comes the bar, with a crash.",
}


def read_aloud(folder, sounds, seconds, *, rate=RATE, gain=1.0, latency_ms=0):
    """The script's lines after a recording from 10 s on, in which `sounds` are heard at their times on the video."""
    room = np.random.default_rng(0).normal(0, 0.001, seconds * RATE).astype(np.float32)
    for at_ms, sound in sounds.items():
        mix_into(room, sound, (at_ms - 10_000 + latency_ms) * PER_MS)
    lines = tuple(Utterance(at_ms, at_ms + estimated_ms(Track(""), text), text) for at_ms, text in SCRIPT.items())
    video = Video("v", (Track("t", lines),))
    with Project(folder / "a.commentary", create=True) as project:
        project.apply(library_edits.add_videos(project.contents, [video]))
        tape = Tape(write_tape(project, lines, room * gain, 10_000, rate=rate, latency_ms=latency_ms))
        project.apply(add_readings(project.contents, store_readings(project.path, tape, ignore)))
        return project.contents.videos[0].tracks[0].utterances


@pytest.mark.parametrize("microphone", [{}, {"rate": 44_100, "gain": 0.05, "latency_ms": 200}])
def test_each_line_gets_what_was_read_for_it_though_early_late_or_left_out(tmp_path, microphone):
    texts = list(SCRIPT.values())
    slow = spoken(texts[0], 105)
    overrun_ms = 11_600 + len(slow) // PER_MS
    assert overrun_ms > 14_700
    read = {11_600: slow, overrun_ms + 200: spoken(texts[1]), 21_300: spoken(texts[3]), 30_100: spoken(texts[4])}
    click = np.random.default_rng(1).normal(0, 0.2, 15 * PER_MS).astype(np.float32)
    lines = read_aloud(tmp_path, read | {18_000: click, 25_500: spoken("Hm, okay.")}, 25, **microphone)
    takes = [(line.start_ms + take.offset_ms, take.length_ms) for line in lines if (take := chosen_take(line))]
    assert takes_of(lines[2]) == ()
    assert [start_ms + 30 for start_ms, _ in takes] == pytest.approx(list(read), abs=20)
    assert [length_ms - 90 for _, length_ms in takes] == pytest.approx([len(s) / PER_MS for s in read.values()], abs=50)


def test_a_line_that_is_broken_off_is_kept_but_not_chosen(tmp_path):
    first, *rest = read_aloud(tmp_path, {12_200: spoken(SCRIPT[12_000])}, 3)
    assert (len(takes_of(first)), chosen_take(first), any(map(takes_of, rest))) == (1, None, False)


def test_a_line_that_is_read_in_far_fewer_words_is_kept(tmp_path):
    first, *rest = read_aloud(tmp_path, {12_600: spoken("Grip.")}, 8)
    assert (chosen_take(first).offset_ms, any(map(takes_of, rest))) == (pytest.approx(570, abs=20), False)


def test_words_after_a_long_pause_in_a_line_are_kept(tmp_path):
    read = {12_000: spoken(SCRIPT[12_000]), 14_500: spoken(SCRIPT[14_500]), 17_000: spoken("She steadies")}
    *_, paused, unread, _ = read_aloud(tmp_path, read | {19_600: (last := spoken("herself"))}, 14)
    assert takes_of(unread) == ()
    assert 17_000 + chosen_take(paused).excerpts[0].end_ms == pytest.approx(19_660 + len(last) / PER_MS, abs=50)


def test_a_silent_room_gives_no_take(tmp_path):
    assert not any(map(takes_of, read_aloud(tmp_path, {}, 6)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("One. Two.\r\nThree\n\n\nFour", ["One. Two.", "Three", "Four"]),
        ("Dr. Li runs 3.5 km. She wins! Why?", ["Dr. Li runs 3.5 km.", "She wins!", "Why?"]),
        (
            "She opens the\ndoor. It is dark.\n\nHe waits by\nthe car.",
            ["She opens the door. It is dark.", "He waits by the car."],
        ),
        ("she runs\nshe jumps\nshe lands", ["she runs", "she jumps", "she lands"]),
        ("1. Go\n2) 2-1 now\n3\t1966. A year\n- Last\n***", ["Go", "2-1 now", "1966. A year", "Last"]),
        ("ANA: Hi.\nStill me.\nDR LI (V.O.):\nAt 3:05.", ["Ana|Hi.", "Ana|Still me.", "Dr Li|At 3:05."]),
        ("Ana: Hi.\nBo: Score: two.", ["Ana|Hi.", "Bo|Score: two."]),
        ("Night.\nCaption: London.\nA sign reads: Stop.", ["Night.", "Caption: London.", "A sign reads: Stop."]),
        ("她举起杠铃。成功了！", ["她举起杠铃。", "成功了！"]),
        (" \n\ufeff\n", []),
    ],
)
def test_a_script_is_cut_into_lines_as_it_was_laid_out(text, expected):
    lines = parse_script(text, likely_unit(text))
    assert ["|".join(filter(None, (line.speaker, line.text))) for line in lines] == expected


@given(st.text("abcXY .!?:\n\t\r“é", max_size=60), st.sampled_from(["row", "paragraph", "sentence"]))
def test_no_letter_of_a_script_is_lost(text, unit):
    lines = parse_script(text, unit, has_speakers=False)
    assert [letter for line in lines for letter in line.text if letter.isalpha()] == list(filter(str.isalpha, text))
    assert all(line.text for line in parse_script(text, likely_unit(text)))


@given(st.lists(st.sampled_from(["skip", "back"]) | st.integers(0, 6000), max_size=14))
def test_placing_skipping_and_going_back_lose_no_line_and_repeat_none(presses):
    contents, video, track, stored = Contents(), Video("v"), script_track(), None
    contents.apply(library_edits.add_videos(contents, [video]))
    for press in ["paste", *presses]:
        placing = Placing(contents, video.id, stored)
        if press == "paste":
            edit = placing.add([ScriptLine(text) for text in "abcde"], track)
        elif press == "back" and placing.state.steps:
            edit = placing.back()
        elif press != "back" and placing.state.waiting:
            edit = placing.skip() if press == "skip" else placing.place(press, 1500)
        else:
            continue
        contents.check(edit)
        contents.apply(edit)
        [(_, _, stored)] = edit.settings
        lines = (*contents.track(track.id).utterances, *Placing(contents, video.id, stored).state.waiting)
        assert sorted(line.text for line in lines) == list("abcde")


@given(st.lists(st.tuples(st.integers(0, 30_000), st.integers(1, 5000)), max_size=10), st.integers(0, 30_000))
def test_the_windows_verdict_is_that_of_the_export(said, quiet_ms):
    lines = [Utterance(start_ms, start_ms + 500, "x") for start_ms, _ in sorted(said)]
    given = lines, [length_ms for _, length_ms in sorted(said)], 30_000, Quiet(chosen=((quiet_ms, quiet_ms + 2000),))
    assert tight_slots(*given) == {slot.line.id: slot for slot in schedule(*given) if slot.problem or slot.speed > 1}


@pytest.mark.parametrize(
    ("text", "kokoro_ms"),
    [("44-38", 1466), ("Their first title since 1983.", 2071), ("A crowd of 67,600 is on its feet.", 3384)],
)
def test_numbers_are_estimated_as_the_words_that_they_are_read_as(text, kokoro_ms):
    assert estimated_ms(Track(""), text) == pytest.approx(kokoro_ms, rel=0.15)
