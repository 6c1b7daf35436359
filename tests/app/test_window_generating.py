import shutil

import psutil
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from commentary_studio.core.generation.settings import GenerationSettings
from support import DATA, cues, ffmpeg, needs_data

PATIENCE = 600_000  # The first run downloads the models.
ON_CPU = GenerationSettings(device="cpu")  # The smaller model finds little to say about the cartoon.


@needs_data
def test_from_a_real_video_to_a_track_that_survives_a_restart(launch, qtbot):
    window = launch(DATA / "videos/v_ZNVhz7ctTq0.mp4")

    def answer():
        dialog = QApplication.activeModalWidget()
        dialog.accept_button.click()

    QTimer.singleShot(0, answer)
    window.menus.actions["generate"].trigger()
    qtbot.waitUntil(lambda: not window.status.busy, timeout=PATIENCE)
    track = window.session.track
    assert (track.kind, window.banner.notices) == ("generated", [])
    assert "dog" in track.utterances[0].text
    assert window.script.table.model().rowCount() == len(track.utterances)

    window.session.select(track.id, [track.utterances[0].id])
    window.menus.actions["regenerate"].trigger()
    qtbot.waitUntil(lambda: not window.status.busy, timeout=PATIENCE)
    assert track.utterances[0].text in (window.session.line.text, *window.session.line.details["alternatives"])
    window.playback.seek(1500)
    window.timeline.zoom(3)
    video, zoom = window.session.video, window.timeline.scale.ms_per_pixel
    window.close()

    again = launch()
    assert (again.session.video, again.playback.position_ms, again.timeline.scale.ms_per_pixel) == (video, 1500, zoom)
    assert again.player.picture.subtitle == video.tracks[0].utterances[0].text


def test_a_killed_worker_and_cancelling_both_keep_what_was_made(launch, qtbot, sample):
    window = launch(sample)
    for count, stop in enumerate(
        (lambda: psutil.Process(window.worker.process.processId()).kill(), window.status.cancel_button.click), 1
    ):
        window.generating.start(ON_CPU)
        qtbot.waitUntil(lambda count=count: len(window.session.video.tracks) == count, timeout=PATIENCE)
        assert window.status.busy
        stop()
        qtbot.waitUntil(lambda: not window.status.busy)
        assert 1 <= len(cues(window.session.video.tracks[-1])) < 4
    assert ["stopped unexpectedly" in notice for notice in window.banner.notices] == [True]
    window.menus.actions["undo"].trigger()
    assert len(window.session.video.tracks) == 1


def test_a_moved_video_is_relinked(launch, tmp_path, sample):
    launch(shutil.copy(sample, tmp_path / "here.mp4")).close()
    (tmp_path / "here.mp4").rename(tmp_path / "there.mp4")
    window = launch()
    assert not window.menus.actions["generate"].isEnabled()
    window.files.relink_to(tmp_path / "there.mp4")
    assert window.playback.reader.path == tmp_path / "there.mp4"
    assert window.menus.actions["generate"].isEnabled()


def test_queued_videos_are_done_in_turn_and_a_replaced_one_stops_no_other(launch, qtbot, answer, tmp_path, sample):
    files = [tmp_path / f"{index}.mp4" for index in range(3)]
    for index, file in enumerate(files):
        ffmpeg("-ss", 6 * index, "-i", sample, "-t", 4, file)
    window = launch(*files)
    shutil.copy(sample, files[1])
    answer(lambda dialog: dialog.scope.setCurrentIndex(1))
    window.generating.generate(ON_CPU)
    qtbot.waitUntil(lambda: not window.status.busy, timeout=PATIENCE)
    assert [len(video.tracks) for video in window.session.contents.videos] == [1, 0, 1]
    assert window.status.label.text() == "Generated commentary for 2 of 3 videos."
    assert ["replaced" in notice for notice in window.banner.notices] == [True]


def test_live_follows_the_playhead_speaks_and_leaves_a_track(launch, qtbot, answer, tmp_path, sample):
    ffmpeg("-stream_loop", 9, "-i", sample, "-c", "copy", tmp_path / "long.mp4")
    window = launch(tmp_path / "long.mp4")
    window.playback.seek(12_000)
    answer(lambda dialog: None)
    window.menus.actions["live"].trigger()
    qtbot.waitUntil(lambda: bool(window.speech.plan.ready), timeout=PATIENCE)
    line = window.session.track.utterances[0]
    assert window.playback.playing and window.menus.actions["live"].isChecked()
    assert 12_000 <= line.details["frames_ms"][-1] <= line.start_ms - line.details["delay_ms"]
    window.menus.actions["live"].trigger()
    assert not window.status.busy and "median delay" in window.status.label.text()
