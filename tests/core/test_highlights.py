from dataclasses import replace

import av
import numpy as np
import pytest
import soundfile

import commentary_studio
from commentary_studio import Match, StudioError, Track, Video
from commentary_studio.core.domain.actions import Action
from commentary_studio.core.export.highlights import Highlights, best_moments, reel_length_ms
from commentary_studio.core.export.job import Export
from commentary_studio.core.media.reader import VideoReader
from support import ffmpeg, studio

MARKS = "time,team,action\n0:01,Hawks,dunk\n0:20,Owls,rebound\n0:40,Owls,three-pointer made\n"


@pytest.fixture(scope="module")
def clock(tmp_path_factory):
    """A synthetic minute whose brightness is four times its second, and whose tone rises by 20 Hz a second."""
    file = tmp_path_factory.mktemp("clock") / "clock.mp4"
    picture = "color=black:s=320x180:r=5:d=60,format=gray,geq=lum='4*floor(T)',format=yuv420p"
    ffmpeg("-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", "aevalsrc='0.3*sin(2*PI*t*(200+10*t))':d=60", file)
    return file


def second_shown(reel, time_ms):
    with VideoReader(reel) as reader:
        return round(float(np.median(reader.picture_at(time_ms)[60:100])) / 4)


@pytest.mark.slow
def test_a_table_of_marks_becomes_a_reel_whose_picture_sound_and_score_agree(clock, tmp_path):
    (marks := tmp_path / "marks.csv").write_text(MARKS)
    reel = tmp_path / "reel.mp4"
    options = "--sport", "basketball", "--video", clock, "--show-score", "--preset", "subtitled"
    assert studio("highlights", marks, *options, "-o", reel).returncode == 0
    with av.open(reel) as container:
        end_ms = container.duration // 1000
    shown = [second_shown(reel, time_ms) for time_ms in range(200, end_ms - 300, 1000)]
    assert (
        shown[:3] == [0, 0, 0] and {1, 36, 40, 42} <= set(shown) and 20 not in shown
    )  # The opening line is waited for.
    at = shown.index(38)
    ffmpeg("-ss", at + 0.2, "-t", 0.2, "-i", reel, "-ac", 1, tmp_path / "tone.wav")
    samples, rate = soundfile.read(tmp_path / "tone.wav")
    assert np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples) == pytest.approx(200 + 20 * 38.5, abs=20)
    with VideoReader(reel) as reader:
        before, same, after = (reader.picture_at(1000 * own + 200)[:35, :170] > 205 for own in (at - 1, at, at + 3))
    assert before.any() and (before != same).sum() < (before != after).sum() / 3


@pytest.mark.slow
def test_chosen_ranges_of_any_video_keep_their_lines(clock, tmp_path):
    (lines := tmp_path / "lines.csv").write_text("start,end,text\n11,13,First.\n25,27,Left out.\n51,53,Second.\n")
    ranges = "--range", "50-54", "--range", "10-14", "--opening", ""
    assert studio("highlights", lines, "--video", clock, *ranges, "-o", tmp_path / "reel.mkv").returncode == 0
    ffmpeg("-i", tmp_path / "reel.mkv", tmp_path / "reel.srt")
    cues = commentary_studio.read(tmp_path / "reel.srt")[0].tracks[0].utterances
    assert [(round(cue.start_ms, -2), cue.text) for cue in cues] == [(1000, "First."), (5000, "Second.")]
    refused = studio("highlights", lines, "--video", clock, "--range", "70-80", "-o", tmp_path / "late.mp4")
    assert (refused.returncode, "the video ends" in refused.stderr) == (2, True)


def test_a_score_on_the_screen_may_not_contradict_the_voice(tmp_path):
    track = Track("Actions", (Action(9000, "Goal", "home").as_line(),), kind="actions")
    video = Video("", (track,), match=Match(), duration_ms=20_000)
    job = Export(Highlights(video).composed_track(), tmp_path / "reel.mp4")
    assert Highlights(video).reel(job, [(5000, 15_000)], "", shows_score=True).scores[-1].text == "Home 1–0 Away"
    with pytest.raises(StudioError, match="another score"):
        Highlights(replace(video, match=Match(opening_score=(0, 3)))).reel(job, [(5000, 15_000)], "", shows_score=True)


def test_goals_come_first_and_are_trimmed_before_any_is_left_out():
    actions = [Action(200_000 * number, "Shots on target" if number % 2 else "Goal", "home") for number in range(1, 17)]
    track = Track("Actions", tuple(own.as_line() for own in actions), kind="actions")
    reel = Highlights(Video("", (track,), match=Match(), duration_ms=3_600_000))
    moments = reel.moments(reel.composed_track())
    for length_ms, run_up_ms in ((90_000, 3000), (200_000, 10_000)):
        best = best_moments(moments, length_ms)
        assert reel_length_ms(own.span for own in best) <= length_ms
        assert sum(own.label == "Goal" for own in best) == 8
        assert {own.time_ms - own.span[0] for own in best if own.label == "Goal"} == {run_up_ms}
