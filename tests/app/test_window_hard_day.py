"""Faults while the window is open."""

import shutil
import sys
import threading

import psutil
import pytest
from PySide6.QtCore import Qt
from scripted import SCRIPTED_MODEL

import commentary_studio
from commentary_studio.app.features.library import project_commands
from commentary_studio.app.shell import launch as launching
from commentary_studio.core.base.log import log_file
from commentary_studio.core.export.job import Export
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.project.project import Project
from support import FIXTURES, clock_video, cues, full_disk, recorded, studio

SCRIPTED = GenerationSettings(utterance_model=SCRIPTED_MODEL, device="cpu")


def test_text_typed_on_a_full_disk_is_kept_until_it_can_be_saved(app, qtbot):
    track, box = app.session.track, app.script.editor.box
    app.session.select(track.id, [track.utterances[0].id])
    box.setFocus()
    with full_disk():
        qtbot.keyClicks(box, " more")
        qtbot.keyClick(box, Qt.Key.Key_Return)
        app.menus.actions["next_line"].trigger()
    assert "disk" in app.banner.notices[-1]
    app.window.close()
    assert cues(commentary_studio.read(app.session.project.path)[0].tracks[0])[0][2] == "one two three four more"


def test_a_project_that_is_open_elsewhere_or_damaged_leaves_this_one_open(app, launch, tmp_path):
    first, second = app.session.project.path, launch()
    assert second.session.project.path != first and "open in another window" in second.banner.notices[0]
    (link := tmp_path / "link.commentary").symlink_to(first)
    (cut := tmp_path / "cut.commentary").write_bytes(first.read_bytes()[:9000])
    second.files.open_paths([link, cut])
    assert ["open in another" in second.banner.notices[1], "damaged" in second.banner.notices[2]] == [True, True]
    assert studio("add", first, tmp_path / "clock.mp4").returncode == 2
    second.files.open_paths([tmp_path / "clock.mp4"])
    assert second.session.video


def test_a_read_only_project_is_offered_as_a_copy(app, answer, tmp_path, monkeypatch):
    original = shutil.copy(FIXTURES / "0003" / "study.commentary", tmp_path / "locked.commentary")
    monkeypatch.setattr(project_commands, "can_write_beside", lambda path: path != original)  # Root may write anywhere.
    monkeypatch.setattr(app.dialogs, "confirm", lambda *asked: "read-only" in asked[1])
    answer(lambda dialog: dialog.selectFile(str(tmp_path / "copy.commentary")))
    app.files.open_paths([original])
    assert app.session.project.path.name == "copy.commentary"
    assert app.session.contents.videos == commentary_studio.read(original)


def test_a_video_deleted_replaced_and_put_back_while_it_plays(app, qtbot, tmp_path):
    file, lines = tmp_path / "clock.mp4", cues(app.session.track)
    kept = shutil.copy(file, tmp_path / "kept.mp4")
    app.playback.play()
    file.unlink()
    qtbot.waitUntil(lambda: any("is missing" in notice for notice in app.banner.notices))
    assert not app.menus.actions["generate"].isEnabled()
    clock_video(file, seconds=3)
    qtbot.waitUntil(lambda: "replaced" in app.banner.notices[-1])
    app.menus.actions["dismiss"].trigger()
    shutil.copy(kept, file)
    qtbot.waitUntil(lambda: (reader := app.playback.reader) is not None and reader.info.duration_ms == 10_000)
    assert (app.banner.notices, cues(app.session.track)) == ([], lines)


def transcribe(app, folder):
    track = recorded(app.session.project, app.session.video, "A", [])
    app.transcribing.start(track.id)


JOBS = {
    "generating": lambda app, folder: app.generating.queue(SCRIPTED, [app.session.video] * 2),
    "live": lambda app, folder: app.live.start(SCRIPTED, 0),
    "transcribing": transcribe,
    "soccer": lambda app, folder: (app.matches.open_sample(), app.marking.start()),
    "exporting": lambda app, folder: app.publishing.start(
        Export(app.session.track, folder / "voiced.mp4", app.playback.reader.path)
    ),
    "speaking": lambda app, folder: app.speaking.toggle(),
    "comparing": lambda app, folder: (app.tracks.duplicate(), app.compare.show()),
}


@pytest.mark.parametrize("job", JOBS)
def test_quitting_during_a_job_leaves_nothing_running_or_half_written(app, qtbot, tmp_path, scripted, job):
    def children():
        return {child for child in psutil.Process().children(recursive=True) if child.status() != psutil.STATUS_ZOMBIE}

    before, lines = children(), cues(app.session.track)
    JOBS[job](app, tmp_path)
    qtbot.wait(300)
    app.window.close()
    qtbot.waitUntil(lambda: children() <= before)
    assert not list(tmp_path.glob(".*.part*"))
    with Project(app.session.project.path) as project:
        assert cues(project.contents.videos[0].tracks[0]) == lines


@pytest.mark.slow
def test_a_job_never_writes_into_the_project_opened_after_its_own(launch, qtbot, sample, tmp_path, scripted, hold):
    app = launch(sample)
    app.generating.start(SCRIPTED)
    qtbot.waitUntil(lambda: bool(app.session.track), timeout=600_000)
    first, made = app.session.project, cues(app.session.track)
    first.copied_to(tmp_path / "twin.commentary").close()  # Its videos and tracks have the same ids.
    app.projects.open(tmp_path / "twin.commentary")
    assert not app.jobs.busy
    hold.unlink()
    app.generating.start(SCRIPTED, ((0, 4000),))  # It ends only after the worker has left the first job.
    qtbot.waitUntil(lambda: not app.jobs.busy, timeout=600_000)
    assert cues(app.session.video.tracks[0]) == cues(commentary_studio.read(first.path)[0].tracks[0]) == made


@pytest.mark.qt_no_exception_capture
def test_an_unexpected_error_names_the_log_and_the_window_carries_on(app, qtbot, monkeypatch):
    for module in (sys, threading):
        monkeypatch.setattr(module, "excepthook", module.excepthook)
    launching._carry_on_after_errors(app.session)
    monkeypatch.setattr(app.tracks, "add", lambda: 1 / 0)
    app.menus.actions["add_track"].trigger()
    threading.Thread(target=lambda: [][0]).start()
    qtbot.waitUntil(lambda: len(app.banner.notices) == 2)
    assert all(str(log_file()) in notice for notice in app.banner.notices)
    assert "1 / 0" in log_file().read_text()
    app.menus.actions["duplicate_track"].trigger()
    assert len(app.session.video.tracks) == 2
