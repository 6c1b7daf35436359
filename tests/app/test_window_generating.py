import shutil

import psutil
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from commentary_studio.core.domain import line_edits
from support import DATA, cues, ffmpeg, needs_data

PATIENCE = 600_000  # The first run downloads the models.
RETYPED = "Words that no model would choose"


def retype_and_regenerate(app):
    """The first line. Retyped, it shows a change even if the model says what it said before."""
    session = app.session
    first = session.track.utterances[0]
    session.do(line_edits.set_text(session.contents, first, RETYPED))
    session.select(session.track.id, [first.id])
    app.menus.actions["regenerate"].trigger()


@pytest.mark.slow
@needs_data
def test_from_a_real_video_to_a_track_that_survives_a_restart(launch, qtbot):
    app = launch(DATA / "videos/v_ZNVhz7ctTq0.mp4")

    def answer():
        dialog = QApplication.activeModalWidget()
        dialog.accept_button.click()

    QTimer.singleShot(0, answer)
    app.menus.actions["generate"].trigger()
    qtbot.waitUntil(lambda: not app.jobs.busy, timeout=PATIENCE)
    track = app.session.track
    assert (track.kind, app.banner.notices) == ("generated", [])
    assert any("dog" in line.text for line in track.utterances)
    assert app.script.table.model().rowCount() == len(track.utterances)

    retype_and_regenerate(app)
    qtbot.waitUntil(lambda: not app.jobs.busy, timeout=PATIENCE)
    assert app.session.line.text != RETYPED
    assert RETYPED in app.session.line.details["alternatives"]
    at_ms = app.session.track.utterances[0].start_ms + 500
    app.playback.seek(at_ms)
    app.timeline.zoom(3)
    video, zoom = app.session.video, app.timeline.scale.ms_per_pixel
    app.window.close()

    again = launch()
    assert (again.session.video, again.playback.position_ms, again.timeline.scale.ms_per_pixel) == (video, at_ms, zoom)
    assert again.player.picture.subtitle == video.tracks[0].utterances[0].text


def test_a_short_job_gets_in_between_a_long_jobs_steps(launch, qtbot, sample, scripted, hold):
    app = launch(sample)
    session = app.session
    app.generating.start(scripted)
    qtbot.waitUntil(lambda: "line at 00:18" in app.status.label.text(), timeout=60_000)  # There it is held.
    retype_and_regenerate(app)
    qtbot.waitUntil(lambda: session.line.text != RETYPED, timeout=60_000)
    assert "car" in session.line.text
    assert app.jobs.busy
    assert not any("rocket" in line.text for line in session.track.utterances)

    hold.unlink()
    qtbot.waitUntil(lambda: not app.jobs.busy, timeout=PATIENCE)
    assert "rocket" in session.track.utterances[-1].text
    assert app.banner.notices == []


@pytest.mark.slow
def test_a_killed_worker_and_cancelling_both_keep_what_was_made(launch, qtbot, sample, scripted, hold):
    app = launch(sample)
    for count, stop in enumerate(
        (lambda: psutil.Process(app.jobs.worker.process.processId()).kill(), app.status.cancel_button.click), 1
    ):
        app.generating.start(scripted)
        qtbot.waitUntil(lambda count=count: len(app.session.video.tracks) == count, timeout=PATIENCE)
        assert app.jobs.busy
        stop()
        qtbot.waitUntil(lambda: not app.jobs.busy)
        assert 1 <= len(cues(app.session.video.tracks[-1])) < 4
    assert ["stopped unexpectedly" in notice for notice in app.banner.notices] == [True]
    app.menus.actions["undo"].trigger()
    assert len(app.session.video.tracks) == 1


@pytest.mark.slow
def test_models_load_while_the_dialog_is_open_but_never_download(launch, qtbot, sample, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    app = launch(sample)
    worker = app.jobs.worker
    was_running = []

    def cancel_once_loaded():
        qtbot.waitUntil(lambda: not worker._listeners, timeout=60_000)
        was_running.append(worker.is_running)
        QApplication.activeModalWidget().reject()

    QTimer.singleShot(0, cancel_once_loaded)
    app.menus.actions["generate"].trigger()
    assert (was_running, worker.is_running, app.banner.notices) == ([True], False, [])
    assert not list(tmp_path.glob("hub/models--*"))


def test_a_moved_video_is_relinked(launch, tmp_path, sample):
    launch(shutil.copy(sample, tmp_path / "here.mp4")).window.close()
    (tmp_path / "here.mp4").rename(tmp_path / "there.mp4")
    app = launch()
    assert not app.menus.actions["generate"].isEnabled()
    app.videos.relink_to(tmp_path / "there.mp4")
    assert app.playback.reader.path == tmp_path / "there.mp4"
    assert app.menus.actions["generate"].isEnabled()


@pytest.mark.slow
def test_queued_videos_are_done_in_turn_and_a_replaced_one_stops_no_other(
    launch, qtbot, answer, tmp_path, sample, scripted
):
    files = [tmp_path / f"{index}.mp4" for index in range(3)]
    for index, file in enumerate(files):
        ffmpeg("-ss", 6 * index, "-i", sample, "-t", 4, file)
    app = launch(*files)
    shutil.copy(sample, files[1])
    answer(lambda dialog: dialog.scope.setCurrentIndex(1))
    app.generating.generate(scripted)
    qtbot.waitUntil(lambda: not app.jobs.busy, timeout=PATIENCE)
    assert [len(video.tracks) for video in app.session.contents.videos] == [1, 0, 1]
    assert app.status.label.text() == "Generated commentary for 2 of 3 videos."
    assert ["replaced" in notice for notice in app.banner.notices] == [True]


@pytest.mark.slow
def test_live_follows_the_playhead_speaks_and_leaves_a_track(launch, qtbot, answer, tmp_path, sample, scripted):
    ffmpeg("-stream_loop", 9, "-i", sample, "-c", "copy", tmp_path / "long.mp4")
    app = launch(tmp_path / "long.mp4")
    app.preferences.generation = scripted
    app.playback.seek(12_000)
    answer(lambda dialog: None)
    app.menus.actions["live"].trigger()
    qtbot.waitUntil(lambda: bool(app.speech.plan.ready), timeout=PATIENCE)
    line = app.session.track.utterances[0]
    assert app.playback.playing and app.menus.actions["live"].isChecked()
    # The glance that the playhead is in began a quarter of a second before it, at most.
    assert 11_750 <= line.details["frames_ms"][-1] <= line.start_ms - line.details["delay_ms"]
    app.menus.actions["live"].trigger()
    assert not app.jobs.busy and "median delay" in app.status.label.text()


@pytest.mark.slow
def test_undo_during_generation_takes_back_the_users_edit(launch, qtbot, sample, scripted, hold):
    app = launch(sample)
    session = app.session
    app.generating.start(scripted)
    qtbot.waitUntil(lambda: "line at 00:18" in app.status.label.text(), timeout=60_000)
    first = session.track.utterances[0]
    session.do(line_edits.set_text(session.contents, first, "Mine."))
    hold.unlink()
    qtbot.waitUntil(lambda: not app.jobs.busy, timeout=60_000)
    session.undo()
    assert (session.track.utterances[0], "rocket" in session.track.utterances[-1].text) == (first, True)
    session.undo()
    assert session.video.tracks == ()
