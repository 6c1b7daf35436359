import subprocess

import pytest

from commentary_studio.core import line_edits
from support import heard, onsets_ms


def test_playback_speaks_through_an_edit_and_is_silent_when_paused(window, qtbot, tmp_path):
    session, playback = window.session, window.playback
    window.menus.actions["speak"].trigger()
    qtbot.waitUntil(lambda: len(window.speech.plan.ready) == 3, timeout=60_000)
    session.do(line_edits.delete_lines(session.contents, session.track.utterances[1:2]))
    qtbot.waitUntil(lambda: len(window.speech.plan.ready) == 2)
    capture = tmp_path / "heard.wav"
    recorder = subprocess.Popen(["parec", "-d", "speakers.monitor", "--latency-msec=20", "--file-format=wav", capture])
    try:
        qtbot.wait(1000)
        playback.play()
        qtbot.waitUntil(lambda: playback.position_ms > 8000, timeout=30_000)
        playback.pause()
        playback.seek(1200)
        qtbot.wait(1000)
    finally:
        recorder.terminate()
        recorder.wait()
    onsets = onsets_ms(heard(capture))
    assert len(onsets) == 2


def test_no_output_device_says_what_to_install(window, monkeypatch):
    import sounddevice  # It lists devices on import, so the sound server must be up first.

    monkeypatch.setattr(sounddevice.default, "device", 999)
    window.menus.actions["speak"].trigger()
    assert "no sound output device" in window.banner.notices[0]
    assert not window.menus.actions["speak"].isChecked()


def test_exporting_speech_runs_beside_the_window(window, qtbot, tmp_path):
    window.speaking.export_to(tmp_path / "voiced.mkv")
    assert window.status.busy
    qtbot.waitUntil(lambda: not window.status.busy, timeout=60_000)
    assert onsets_ms(heard(tmp_path / "voiced.mkv")) == pytest.approx([1000, 4000, 7000], abs=50)
