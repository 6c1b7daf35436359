from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from benchmarks.truth import activity, events, figures
from benchmarks.truth.results import Line
from benchmarks.truth.sheets import frame_times
from benchmarks.truth.verdicts import Verdict, read_labels, read_verdicts, write_todo, write_verdicts
from benchmarks.truth.videos import ONE_BY_ONE, Case, in_split


def line(text, start_ms=0, earlier=()):
    return Line("video", start_ms, start_ms + 2000, text, earlier)


def judged(said, verdict):
    return Verdict(said.key, said.video, said.start_ms, said.end_ms, said.text, verdict, "ok", "")


@pytest.mark.parametrize(
    ("words", "naming", "not_naming"),
    [
        (
            events.FALL,
            ["He falls.", "She collapses on the bed."],
            ["He falls asleep.", "A waterfall.", "He lies down."],
        ),
        (
            events.ENTRANCE,
            ["A man walks in.", "She comes in at the bottom.", "He comes back.", "Someone steps into view."],
            ["A man walks in a room.", "He appears to read.", "She walks in front of a table.", "An entertainer."],
        ),
        (events.EXIT, ["She leaves.", "He walks out of view."], ["He stands on the left.", "She walks outside."]),
        (events.MOVEMENT, ["He sits down.", "She is walking."], ["He sits on a chair.", "She stands by a table."]),
    ],
)
def test_words_that_name_an_event(words, naming, not_naming):
    assert [text for text in naming + not_naming if words.search(text)] == naming


def test_an_event_is_named_by_a_line_that_starts_within_two_seconds():
    starts = [2999, 3000, 7000, 7001]
    assert [start for start in starts if events.is_named(5000, events.FALL, [line("He falls.", start)])] == [3000, 7000]


def test_a_late_line_about_a_real_fall_is_not_a_false_fall():
    early = line("He falls.", 0)
    late = line("He falls.", 11_000)
    assert events.false_falls([early, late, line("He walks.")], [events.Fall(7000, 12_000)]) == [early]


def test_reversal_turns_entrances_into_exits():
    backwards = Case(Path(f"{ONE_BY_ONE}.mp4"), "reversed")
    assert events.known_exits(backwards) == [42_000, 25_000]
    assert events.known_falls(backwards) == []


def test_mirroring_must_swap_sides():
    original = line("She comes in from the left.")
    assert events.sides_swap(original, [line("She comes in from the right.", 500)]) is True
    assert events.sides_swap(original, [line("She comes in from the left.")]) is False
    assert events.sides_swap(original, [line("She has left."), line("She goes right.", 9000)]) is None


def test_a_copy_is_in_its_originals_split():
    assert in_split("room1-fall-15.mirrored", "held-out")
    assert not in_split("room1-fall-15.mirrored", "tuning")
    assert in_split("room1-fall-14.mirrored", "tuning")


def test_only_true_lines_count_as_true():
    lines = [line(text) for text in "abcde"]
    names = ["true", "false", "generic", "cannot tell"]
    verdicts = {said.key: judged(said, name) for said, name in zip(lines, names, strict=False)}
    assert figures.share_true(lines, verdicts) == "1/5 20% (4-62)"
    assert figures.wilson_interval(80, 100) == pytest.approx((0.7112, 0.8666), abs=1e-4)


def test_a_verdict_depends_on_the_previous_line_alone():
    said = line("He sits.", earlier=("A room.", "A man comes in."))
    assert said.key == replace(said, earlier=("A hall.", "A man comes in.")).key
    assert said.key != replace(said, earlier=("A room.", "A woman comes in.")).key


def test_noise_is_not_activity():
    pictures = np.random.default_rng(0).integers(100, 110, (15, 90, 160), dtype=np.uint8)
    pictures[7:, :10, :10] = 255
    assert activity.changing_seconds(zip(range(0, 3000, 200), pictures, strict=True)) == {1}
    assert activity.active_ms({0, 2}, 2500) == 1500


def test_a_sheet_shows_a_second_on_each_side_within_the_video():
    assert frame_times(line("a", 5000), 60_000) == list(range(4000, 8001, 500))
    assert frame_times(line("a"), 2400) == list(range(0, 2401, 300))


def test_labels_are_checked_and_kept(tmp_path):
    said = line("He sits, and reads.")
    write_todo([said], tmp_path)
    assert read_labels(tmp_path / "todo.csv") == []
    filled = tmp_path / "filled.csv"
    filled.write_text(f"sheet,verdict,grammar,why\n{said.key},TRUE,ok,\n")
    write_verdicts(read_labels(filled), tmp_path / "verdicts.csv")
    assert read_verdicts(tmp_path / "verdicts.csv") == {said.key: judged(said, "true")}
    filled.write_text(f"sheet,verdict,grammar,why\n{said.key},maybe,ok,\nnone,true,ok,\n{said.key},false,ok,\n")
    with pytest.raises(SystemExit, match=r"(?s)row 2.*'maybe'.*row 3.*'none'.*row 4.*reason"):
        read_labels(filled)
