import gc
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing
from itertools import pairwise

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import commentary_studio
from commentary_studio import StudioError, Utterance, Voice
from commentary_studio.core.media.loudness import levelled_speech
from commentary_studio.core.media.samples import RATE, at_speed
from commentary_studio.core.tts.pronunciation import as_spoken
from commentary_studio.core.tts.schedule import schedule
from commentary_studio.core.tts.speaker import Speaker
from commentary_studio.core.tts.voice_choice import Saying
from support import clock_video, cues, ffmpeg, heard, ignore, loudness_of, onsets_ms, track_of

LINES = ((1000, 2500, "Up it goes."), (4000, 5500, "And <b> down."))


@given(st.lists(st.tuples(st.integers(0, 30_000), st.integers(1, 9000)), min_size=1, max_size=10))
def test_lines_never_overlap_and_every_delay_is_flagged(spoken):
    spoken.sort()
    slots = schedule(
        [Utterance(start, start + 1, "x") for start, _ in spoken], [length for _, length in spoken], 30_000
    )
    assert len(slots) == len(spoken)
    assert all(one.end_ms <= other.start_ms for one, other in pairwise(slots))
    assert all(1 <= slot.speed <= 1.3 and (slot.start_ms == slot.line.start_ms or slot.problem) for slot in slots)


def test_a_long_line_uses_the_gap_then_hurries_then_is_flagged():
    lines = track_of((0, 1000, "a"), (4080, 5000, "b")).utterances
    first = [schedule(lines, [length, 500], 9000)[0] for length in (4000, 4800, 6000)]
    assert [(slot.speed, bool(slot.problem)) for slot in first] == [(1, False), (1.2, False), (1.3, True)]


def test_hurrying_keeps_the_pitch():
    faster = at_speed(np.sin(np.arange(RATE) * 2 * np.pi * 440 / RATE).astype("f4"), 1.3)
    assert len(faster) == int(RATE / 1.3)
    assert np.abs(np.fft.rfft(faster, RATE)).argmax() == pytest.approx(440, abs=3)


def test_pronunciations_replace_whole_words_once():
    assert as_spoken("VAR various c++ Ali", {"var": "V A R", "C++": "Ali", "Ali": r"\1"}) == r"V A R various Ali \1"


@pytest.mark.slow
@pytest.mark.parametrize("voice", ["", "piper:en_US-ljspeech-medium"])
def test_speech_is_on_time_and_at_an_even_level(tmp_path, voice):
    if voice:
        pytest.importorskip("piper", reason="Piper is an optional extra")
    commentary_studio.speak(track_of(*LINES, voice=Voice(name=voice)), tmp_path / "a.flac")
    assert onsets_ms(heard(tmp_path / "a.flac")) == pytest.approx([1000, 4000], abs=50)
    levels = [loudness_of(tmp_path / "a.flac", half) for half in ("end=3", "start=3")]
    assert levels == pytest.approx([-18, -18], abs=2)


@pytest.mark.parametrize(
    ("source", "output"), [("a.mp4", "b.mp4"), ("late.mkv", "b.mkv"), ("late.mkv", "b.mov"), ("a.webm", "b.webm")]
)
def test_a_voiced_video_copies_the_picture_and_ducks_the_sound(tmp_path, source, output):
    offset = ("-output_ts_offset", 5) if "late" in source else ()
    video = clock_video(tmp_path / source, *offset, seconds=7, sound=True)
    commentary_studio.speak(track_of(*LINES), voiced := tmp_path / output, video=video)
    pictures = []
    for path in (video, voiced):
        with av.open(path) as container:
            pictures.append([bytes(packet) for packet in container.demux(video=0)])
    assert pictures[0] == pictures[1]
    assert onsets_ms(heard(voiced, "-af", "lowpass=1000,lowpass=1000")) == pytest.approx([1000, 4000], abs=50)
    sound = heard(voiced)
    alone, ducked = (np.abs(np.fft.rfft(sound[start * 16 :][:4000]))[1500] for start in (300, 1100))
    assert ducked / alone == pytest.approx(0.25, abs=0.05)
    ffmpeg("-i", voiced, tmp_path / "back.srt")
    subtitles = cues(commentary_studio.read(tmp_path / "back.srt")[0].tracks[0])
    assert ([start for start, *_ in subtitles], subtitles[0][2]) == (pytest.approx([1000, 4000], abs=30), "Up it goes.")


def test_a_picture_that_cannot_be_copied_is_encoded_with_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="re-encoded"):
        commentary_studio.speak(track_of(*LINES), tmp_path / "b.webm", video=clock_video(tmp_path / "a.mp4"))
    with av.open(tmp_path / "b.webm") as container:
        assert len(list(container.decode(video=0))) == 60


def test_the_source_video_is_never_the_output(tmp_path):
    video = clock_video(tmp_path / "a.mp4")
    with pytest.raises(StudioError, match="never overwritten"):
        commentary_studio.speak(track_of(*LINES), video, video=video)


@pytest.mark.slow
@pytest.mark.empty_caches
@pytest.mark.skipif(sys.platform == "win32", reason="it needs SIGSTOP")
def test_a_hung_voice_is_replaced_and_clips_are_cached():
    with closing(Speaker(patience_seconds=5)) as speaker:
        first = speaker.clip(Saying("one"), ignore)
        os.kill(speaker.process.pid, signal.SIGSTOP)
        assert speaker.clip(Saying("one"), ignore) == first
        assert speaker.clip(Saying("one", rate=2), ignore).length_ms == pytest.approx(first.length_ms / 2, rel=0.25)


@pytest.mark.skipif(sys.platform != "linux", reason="eSpeak is Linux's voice")
def test_a_line_that_espeak_cancels_is_made_again(tmp_path):
    script = """
import pathlib, sys, time
from pyttsx3.drivers import _espeak
from commentary_studio.core.tts.system import render
render("system", "A reporter interviews a woman.", pathlib.Path(sys.argv[1], "first"))
time.sleep(0.3)
# As on a busy machine: it seems to be still on the last line, and is cancelled before it begins the next.
answers, synths, synth = iter([True]), iter([lambda *_, **__: None]), _espeak.Synth
_espeak.IsPlaying = lambda: next(answers, False)
_espeak.Synth = lambda *arguments, **options: next(synths, synth)(*arguments, **options)
render("system", "A reporter interviews a woman.", pathlib.Path(sys.argv[1], "second"))
"""
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True, timeout=60)
    assert (tmp_path / "second").stat().st_size == pytest.approx((tmp_path / "first").stat().st_size, rel=0.05)


def test_changing_a_lines_speed_leaves_no_filter_graph_behind():
    def graphs():
        return sum(type(each) is av.filter.Graph for each in gc.get_objects())

    gc.collect()
    before = graphs()
    gc.disable()
    try:
        for _ in range(5):
            levelled_speech(at_speed(np.ones(4800, np.float32), 1.2))
        assert graphs() == before
    finally:
        gc.enable()


@pytest.mark.slow
@pytest.mark.empty_caches
@pytest.mark.skipif(sys.platform == "win32", reason="it needs SIGSTOP")
def test_a_voice_that_gets_little_of_the_processor_is_waited_for():
    def starve(process):
        while not done.wait(0.03):
            process.send_signal(signal.SIGSTOP)
            done.wait(0.3)
            process.send_signal(signal.SIGCONT)

    done = threading.Event()
    with closing(Speaker(patience_seconds=1.5)) as speaker:
        speaker._request_pipe()
        worker = speaker.process
        (starver := threading.Thread(target=starve, args=[worker])).start()
        began = time.monotonic()
        try:
            assert speaker.clip(Saying("one"), ignore).length_ms > 100
        finally:
            done.set()
            starver.join()
        assert speaker.process is worker and time.monotonic() - began > 2.5
