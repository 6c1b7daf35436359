import shutil

import psutil
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from commentary_studio.core.jobs import GenerationSettings
from support import DATA, SMALL_MODEL, cues, needs_data

PATIENCE = 600_000  # The first run downloads the models.
SMALL = GenerationSettings(utterance_model=SMALL_MODEL, device="cpu")


@needs_data
def test_from_a_real_video_to_a_track_that_survives_a_restart(launch, qtbot):
    window = launch(DATA / "videos/v_GGSY1Qvo990.mp4")

    def answer():
        dialog = QApplication.activeModalWidget()
        dialog.model.setCurrentText(SMALL_MODEL)
        dialog.accept_button.click()

    QTimer.singleShot(0, answer)
    window.menus.actions["generate"].trigger()
    qtbot.waitUntil(lambda: not window.status.busy, timeout=PATIENCE)
    track = window.session.track
    assert (track.kind, window.banner.notices) == ("generated", [])
    assert any(word in track.utterances[0].text for word in ("lift", "barbell", "weight"))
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
        window.generating.start(SMALL)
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
