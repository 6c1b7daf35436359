import subprocess
import sys
import time

import jiwer
import numpy as np
import pytest
import soundfile
from PySide6.QtCore import Qt

from commentary_studio.app.features.record import recorder
from commentary_studio.core.recording.mixdown import sound_between
from commentary_studio.core.recording.tape import unfinished_tapes
from support import clock_video, heard, needs_data, onsets_ms, passages

resource = pytest.importorskip("resource")
PATIENCE = 600_000


@pytest.fixture
def record(qtbot, answer):
    def begin(app, mode="protocol", *, transcribe=False, action="record"):
        def fill(dialog):
            dialog.annotator_fields.annotator.setText("Ana")
            dialog.mode.setCurrentIndex(dialog.mode.findData(mode))
            dialog.count_in.setValue(1)
            dialog.transcribe.setChecked(transcribe)

        answer(fill)
        app.menus.actions[action].trigger()
        assert app.recorder.state == "counting"
        qtbot.waitUntil(lambda: app.recorder.state == "recording", timeout=20_000)

    return begin


@pytest.fixture
def beep(tmp_path):
    soundfile.write(tmp_path / "beep.wav", np.sin(np.arange(9600) / 8), 48_000)
    return tmp_path / "beep.wav"


def say(qtbot, file):
    with subprocess.Popen(["paplay", "-d", "microphone", "--latency-msec=30", file]) as player:
        qtbot.waitUntil(lambda: player.poll() is not None, timeout=60_000)


def settle(qtbot, app):
    qtbot.waitUntil(lambda: not app.recorder.active and not app.jobs.busy, timeout=PATIENCE)


def reach(qtbot, app, time_ms):
    qtbot.waitUntil(lambda: app.playback.position_ms >= time_ms, timeout=30_000)


def onsets(app):
    session = app.session
    return onsets_ms(sound_between(session.sounds, session.takes, 0, app.playback.end_ms, 16_000))


@pytest.mark.slow
@needs_data
def test_speech_into_the_microphone_becomes_a_transcribed_track(launch, qtbot, tmp_path, record):
    app, spoken, starts = launch(clock_video(tmp_path / "a.mp4", seconds=20)), passages(4)[1:], []
    record(app, transcribe=True)
    for file, _ in spoken:
        qtbot.wait(1000)
        starts.append(app.playback.position_ms)
        say(qtbot, file)
    qtbot.wait(500)
    qtbot.keyClick(app.window, Qt.Key.Key_R, Qt.KeyboardModifier.ControlModifier)
    settle(qtbot, app)

    track = app.session.track
    assert (track.name, track.kind, track.origin["language"], track.origin["warnings"]) == (
        "Ana, round 1",
        "recorded",
        "en",
        [],
    )
    said, written = " ".join(text for _, text in spoken), " ".join(line.text for line in track.utterances)
    assert jiwer.cer(said.lower(), written.lower()) < 0.1
    assert all(any(abs(line.start_ms - start) < 600 for line in track.utterances) for start in starts)
    assert app.reviewing.correcting
    assert app.session.line == track.utterances[0]


@pytest.mark.slow
def test_the_protocol_hides_other_tracks_locks_the_playhead_and_stops_itself(app, qtbot, record, beep, monkeypatch):
    monkeypatch.setattr(recorder, "OVERRUN_MS", 1500)
    app.playback.seek(5000)
    record(app)
    assert [layout.track.name for layout in app.timeline.layouts()] == ["Ana, round 1"]
    assert app.playback.muted
    assert not any(app.menus.actions[name].isEnabled() for name in ("play", "second_on", "undo"))
    reach(qtbot, app, 1500)
    assert app.player.picture.subtitle == ""
    say(qtbot, beep)
    qtbot.waitUntil(lambda: "clipping" in app.record_bar.advice.text())
    settle(qtbot, app)
    [take] = app.session.takes
    assert (take.start_ms, take.end_ms) == pytest.approx((0, 11_500), abs=500)
    assert (len(app.timeline.layouts()), app.playback.muted) == (2, False)
    assert unfinished_tapes(app.session.project.path) == []
    app.menus.actions["undo"].trigger()
    assert len(app.session.video.tracks) == 1


@pytest.mark.slow
def test_pausing_resumes_elsewhere_and_a_range_is_recorded_again(app, qtbot, record, beep):
    app.playback.seek(1000)
    record(app, "free")
    for beep_ms, stop_ms in ((1500, 3000), (6500, 8000)):
        reach(qtbot, app, beep_ms)
        say(qtbot, beep)
        reach(qtbot, app, stop_ms)
        app.menus.actions["play"].trigger()
        assert app.recorder.state == "paused"
        app.playback.seek(6000)
        app.menus.actions["play" if stop_ms == 3000 else "record"].trigger()
    settle(qtbot, app)
    assert onsets(app) == pytest.approx([1600, 6600], abs=400)

    app.playback.seek(6200)
    app.lines.add()
    record(app, "range", action="record_again")
    settle(qtbot, app)
    assert (len(app.session.takes), len(onsets(app))) == (3, 1)


@pytest.mark.slow
def test_a_dropout_shifts_nothing_and_a_dead_microphone_keeps_the_take(launch, qtbot, tmp_path, record, beep, request):
    def suspend(state):
        subprocess.run(["pactl", "suspend-sink", "microphone", state], check=True)

    request.addfinalizer(lambda: suspend("0"))
    app = launch(clock_video(tmp_path / "a.mp4", seconds=30))
    record(app)
    reach(qtbot, app, 1500)
    suspend("1")
    reach(qtbot, app, 3000)
    suspend("0")
    reach(qtbot, app, 5000)
    say(qtbot, beep)
    reach(qtbot, app, 7000)
    suspend("1")
    settle(qtbot, app)
    [take] = app.session.takes
    assert take.dropouts >= 1
    assert (*onsets(app), take.end_ms) == pytest.approx((5100, 7000), abs=400)
    assert all(any(word in notice for notice in app.banner.notices) for word in ("unplugged", "dropout"))


@pytest.mark.slow
def test_a_full_disk_keeps_the_take_up_to_that_moment(app, qtbot, record):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    record(app)
    resource.setrlimit(resource.RLIMIT_FSIZE, (300_001, limits[1]))
    try:
        settle(qtbot, app)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert app.session.takes[0].length_ms == pytest.approx(300_000 / 96, abs=150)
    assert "could not be written" in app.banner.notices[0]


CRASHING = """
import pathlib, sys
from PySide6.QtWidgets import QApplication
from commentary_studio.app.shell.launch import open_window
from commentary_studio.app.features.record.recorder import TakePlan
from commentary_studio.core.domain.takes import recorded_track
from commentary_studio.core.preferences import RecordingSettings
application, app = QApplication(), open_window([pathlib.Path(sys.argv[1])])
app.preferences.recording = RecordingSettings(count_in_seconds=1, transcribe=False)
app.preferences.save()
app.recorder.begin(TakePlan(app.preferences.recording, recorded_track("Ana", 1), 0))
app.playback.moved.connect(lambda position: print(position, flush=True))
application.exec()
"""


@pytest.mark.slow
def test_a_killed_take_reopens_with_at_most_its_last_second_missing(launch, qtbot, tmp_path):
    video = clock_video(tmp_path / "a.mp4", seconds=20)
    with subprocess.Popen([sys.executable, "-c", CRASHING, video], stdout=subprocess.PIPE) as crashing:
        next(position for position in map(int, crashing.stdout) if position > 4000)
        crashing.kill()
        killed_at = max([4000, *map(int, crashing.stdout)])
    app = launch()
    settle(qtbot, app)
    assert killed_at - 1000 <= app.session.takes[0].end_ms <= killed_at + 500
    assert "was recovered" in app.banner.notices[0]


def test_quitting_mid_take_leaves_it_in_the_project(app, launch, qtbot, record):
    record(app)
    reach(qtbot, app, 1500)
    app.window.close()
    assert unfinished_tapes(app.session.project.path) == []
    assert launch().session.takes[0].end_ms > 1000


@pytest.mark.slow
def test_an_imported_take_plays_in_time_and_can_be_nudged(app, qtbot, tmp_path, answer):
    sound = np.zeros(6 * 44_100)
    sound[44_100:48_000] = sound[4 * 44_100 : 4 * 44_100 + 4000] = 0.5
    soundfile.write(tmp_path / "mine.ogg", sound * np.sin(np.arange(len(sound)) / 8), 44_100)
    app.preferences.recording = type(app.preferences.recording)(annotator="Ana", transcribe=False)
    answer()
    app.files.open_paths([tmp_path / "mine.ogg"])
    settle(qtbot, app)
    for _ in range(5):
        app.menus.actions["take_later"].trigger()
    assert onsets(app) == pytest.approx([1050, 4050], abs=15)

    capture = tmp_path / "heard.wav"
    with subprocess.Popen(
        ["parec", "-d", "speakers.monitor", "--latency-msec=20", "--file-format=wav", capture]
    ) as ear:
        time.sleep(1)
        app.playback.set_rate(0.75)
        app.playback.play()
        reach(qtbot, app, 5000)
        ear.terminate()
    first, second = onsets_ms(heard(capture))
    assert second - first == pytest.approx(4000, abs=200)


def test_without_portaudio_the_window_works_and_says_what_to_install(app, monkeypatch, tmp_path):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    app.menus.actions["record"].trigger()
    assert "libportaudio2" in app.banner.notices[0]
    app.menus.actions["play"].trigger()
    assert app.playback.playing
