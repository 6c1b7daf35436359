import subprocess

import pytest

import commentary_studio
from commentary_studio.core.domain import line_edits
from support import clock_video, heard, onsets_ms, track_of


@pytest.mark.slow
def test_playback_speaks_through_an_edit_and_is_silent_when_paused(app, qtbot, tmp_path):
    session, playback = app.session, app.playback
    app.menus.actions["speak"].trigger()
    qtbot.waitUntil(lambda: len(app.speech.plan.ready) == 3, timeout=60_000)
    session.do(line_edits.delete_lines(session.contents, session.track.utterances[1:2]))
    qtbot.waitUntil(lambda: len(app.speech.plan.ready) == 2)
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


def test_no_output_device_says_what_to_install(app, request):
    import sounddevice  # It lists devices on import, so the sound server must be up first.

    request.addfinalizer(sounddevice.default.reset)
    sounddevice.default.device = 999
    app.menus.actions["speak"].trigger()
    assert "no sound output device" in app.banner.notices[0]
    assert not app.menus.actions["speak"].isChecked()


def test_the_video_is_ducked_only_under_speech(launch, qtbot, tmp_path):
    commentary_studio.write(track_of((500, 2000, "Up it goes")), tmp_path / "a.srt")
    app = launch(clock_video(tmp_path / "a.mp4", sound=True), tmp_path / "a.srt")
    app.menus.actions["speak"].trigger()
    qtbot.waitUntil(lambda: bool(app.speech.plan.ready), timeout=60_000)
    app.playback.play()
    for volume in (0.25, 1):
        qtbot.waitUntil(lambda volume=volume: app.playback.file.player.audioOutput().volume() == volume)
