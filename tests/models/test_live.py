from dataclasses import replace
from itertools import chain, count, pairwise

import pytest
from scripted import SCRIPTED_MODEL

import commentary_studio
from commentary_studio.core.jobs.lines import Collector
from commentary_studio.core.live.jobs import LiveJob
from commentary_studio.models.pipeline.live import comment_live
from support import ffmpeg, ignore, studio


def live(video, settings, wait_ms=1000, times=None):
    """On a clock that moves a quarter of a second each time that it is read."""
    job = LiveJob(str(video), settings, wait_ms=wait_ms)
    comment_live(job, made := Collector(ignore), (times or count(0, 250)).__next__)
    return [(line.start_ms, line.end_ms, line.text, line.details) for line in made.lines]


@pytest.mark.slow
def test_changing_later_frames_never_changes_earlier_lines(tmp_path, sample, scripted):
    def lossless(name, effect):
        ffmpeg("-i", sample, "-vf", effect, "-t", 20, "-qp", 0, "-preset", "ultrafast", tmp_path / name)
        return tmp_path / name

    lines = live(lossless("same.mp4", "null"), scripted)
    last_seen = lines[1][0]
    changed = live(lossless("changed.mp4", f"negate=enable='gt(t,{last_seen / 1000 + 0.001})'"), scripted)
    assert changed[:2] == lines[:2]
    assert changed[2:] != lines[2:]
    assert all(max(facts["frames_ms"]) <= start - facts["delay_ms"] < start for start, _, _, facts in lines)
    assert all(one[1] <= other[0] for one, other in pairwise(lines))


def test_a_capable_model_calls_what_has_just_been_on_show(sample, scripted, server):
    lines = live(sample, replace(scripted, server=server.url, utterance_model="large"))
    assert [text.split()[2] for _, _, text, _ in lines] == ["car", "boat", "boy", "rocket"]
    assert all(max(facts["frames_ms"]) < start for start, _, _, facts in lines)
    assert not any("what this video is about" in prompt for prompt in server.prompts)
    assert sum("frames of one video" in prompt for prompt in server.prompts) <= 2 + 2 * 6  # The trial, and 24 s.


@pytest.mark.slow
def test_a_line_waits_as_long_as_it_is_told_to_and_a_jump_is_not_caught_up_with(sample, scripted):
    lines = live(sample, scripted, 2000, chain(range(0, 3000, 250), [3000] * 200, count(18_000, 250)))
    seen = [time_ms for *_, details in lines for time_ms in details["frames_ms"]]
    assert lines[0][3]["waited_ms"] == 2000
    assert (max(seen) >= 16_000, any(3000 < time_ms < 16_000 for time_ms in seen)) == (True, False)


@pytest.mark.slow
def test_the_command_plays_in_real_time_and_keeps_each_lines_delay(tmp_path, sample, sound_server, scripted):
    ffmpeg("-i", sample, "-t", 4, short := tmp_path / "short.mp4")
    result = studio("generate", short, "--live", "-o", tmp_path / "live.json", "--utterance-model", SCRIPTED_MODEL)
    assert "warning" not in result.stderr
    line = commentary_studio.read(tmp_path / "live.json")[0].tracks[0].utterances[0]
    assert line.text in result.stderr and line.details["delay_ms"] > 0
    assert studio("generate", short, short, "--live", "-o", tmp_path).returncode == 2
