import re
import shutil
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from commentary_studio.app.services.session import ANNOTATE
from commentary_studio.core.domain.correctors import correctors_of
from commentary_studio.core.domain.library_edits import add_videos
from commentary_studio.core.media.videos import describe_video
from commentary_studio.core.project.project import Project
from commentary_studio.core.teamwork.handouts import assign
from support import clock_video, recorded, spoken_line

SPEECH = "she lifts the bar up over her head"


@pytest.fixture
def lead(tmp_path):
    """Three videos, of which the first has a take."""
    video = describe_video(clock_video(tmp_path / "a.mp4", seconds=10))
    copies = [
        replace(video, id=own, name=own, fingerprint=own, path=shutil.copy(video.path, f"{tmp_path}/{own}.mp4"))
        for own in "bc"
    ]
    lines = [spoken_line(0, SPEECH), spoken_line(5000, "a [unintelligible]"), spoken_line(7000, "[unintelligible]")]
    with Project(tmp_path / "lead.commentary", create=True) as project:
        project.apply(add_videos(project.contents, [video, *copies]))
        recorded(
            project, video, "Dee", [replace(line, review="accepted", details={"corrector": "Dee"}) for line in lines]
        )
    return project.path


def states(app):
    model = app.library.list.model()
    return [re.split(" · |\n", model.data(model.index(row)))[-1] for row in range(model.rowCount())]


def do(app, *names):
    for name in names:
        app.menus.actions[name].trigger()


def cells(table):
    model = table.model()
    return [
        [model.index(row, column).data() for column in range(model.columnCount())] for row in range(model.rowCount())
    ]


def test_work_goes_out_and_a_spoilt_first_viewing_comes_back(launch, qtbot, lead, answer, tmp_path):
    app = launch(lead)

    def fill(dialog):
        assert (dialog.accept_button.isEnabled(), dialog.example.currentData()) == (False, "")
        dialog.people.setPlainText("Ana\nBen")
        dialog.overlap.setValue(100)
        dialog.example.setCurrentIndex(1)

    answer(fill)
    do(app, "assign")
    qtbot.waitUntil(lambda: not app.jobs.busy)
    app.files.open_paths([folder := tmp_path / "lead assignments/Ana"])
    assert states(app) == ["Example", "Round 1 to record", "Round 1 to record"]
    app.playback.play()
    qtbot.waitUntil(lambda: app.playback.position_ms > 700)
    do(app, "next_unfinished")  # Leaving the example as it plays shows nothing of the next video.
    assert (app.session.video.name, app.viewings.hides_what_is_coming) == ("b", True)

    def record_a_moment():
        def fill(dialog):
            fields = dialog.annotator_fields
            assert (fields.annotator_and_round, fields.annotator.isReadOnly()) == (("Ana", 1), True)
            dialog.count_in.setValue(0)
            dialog.transcribe.setChecked(False)

        answer(fill)
        do(app, "record")
        qtbot.waitUntil(lambda: app.playback.position_ms > 700, timeout=20_000)
        do(app, "record")
        qtbot.waitUntil(lambda: not app.jobs.busy)
        return app.session.track.origin.get("seen_before")

    assert (record_a_moment(), states(app)[1], app.viewings.hides_what_is_coming) == (None, "Round 1 failed", True)
    do(app, "undo")
    assert not app.session.video.tracks
    assert list(record_a_moment()) == ["take"]
    app.reviewing.invite(app.session.track.id)
    assert app.banner.notices[-1].startswith("Round 1 has failed")
    app.session.show_video("c")
    app.playback.seek(8000)
    app.playback.seek(0)
    assert "will be noted" in app.banner.notices[-1]

    app.files.open_paths([lead])
    (folder / "torn.commentary").write_text("not a project")
    app.teamwork.merge_from(folder.parent)
    qtbot.waitUntil(lambda: not app.jobs.busy)
    assert app.banner.notices[-1].startswith("Merged 2 of 3 projects.\ntorn.commentary was not merged.")
    do(app, "team_progress")
    view = app.teamwork.progress_view
    qtbot.waitUntil(view.export.isEnabled)
    assert cells(view.people)[0][-1] == "100% of takes failed; watched 2 videos beforehand"
    failed, scrubbed, *_ = cells(view.videos)
    assert failed[:5] == ["b", "Ana", "record", "failed", "not recorded"] and "an earlier take" in failed[-1]
    assert scrubbed[-1] == "Round 1: Watched beforehand: scrubbed to 00:08."
    do(app, "undo")
    qtbot.waitUntil(lambda: "0 of 1 take failed" in view.summary.text())


def test_a_second_corrector_goes_from_marker_to_marker(launch, qtbot, lead):
    [given] = assign(lead, None, print, preview=False, people=["Cy"], job="unclear")
    app = launch(given["folder"] / "Cy.commentary")
    assert (states(app), app.session.line.text) == (["2 lines to correct"], "a [unintelligible]")
    QTest.keyClick(box := app.script.editor.box, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
    QTest.keyClicks(box, "a cheer")
    for _ in range(2):
        QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
    assert (states(app), app.session.line.text) == (["1 line to correct"], "[unintelligible]")
    do(app, "reject")
    assert states(app) == ["Done"]

    app.files.open_paths([lead])
    app.teamwork.merge_from(given["folder"])
    qtbot.waitUntil(lambda: not app.jobs.busy)
    assert list(map(correctors_of, app.session.track.utterances)) == [("Dee", ""), ("Dee", "Cy"), ("Dee", "Cy")]


def test_the_split_of_many_videos_is_one_step_of_undo(launch, lead, answer):
    app = launch(lead)
    app.library.list.selectAll()
    answer(lambda dialog: dialog.setTextValue("Validation"))
    do(app, "split_video")
    assert [video.split for video in app.session.contents.videos] == ["valid"] * 3
    do(app, "undo")
    assert [video.split for video in app.session.contents.videos] == [None] * 3

    def divide():
        dialog = QApplication.activeModalWidget()
        dialog.shares[0].setValue(70)
        is_refused = not dialog.accept_button.isEnabled()
        dialog.shares[1].setValue(20)
        dialog.done(is_refused)

    def choose(dialog):
        dialog.setTextValue(dialog.comboBoxItems()[-1])
        QTimer.singleShot(0, divide)

    answer(choose)
    do(app, "split_video")
    assert sorted(video.split for video in app.session.contents.videos) == ["test", "train", "valid"]


def test_a_good_retake_takes_the_place_of_a_failed_one(launch, lead, qtbot, answer, tmp_path):
    [given] = assign(lead, None, print, preview=False, people=["Ana"], rounds=1, videos=["b", "c"])
    app = launch(given["folder"] / "Ana.commentary")
    session, lines = app.session, [spoken_line(0, SPEECH, review="accepted")]
    failed = recorded(session.project, session.video, "Ana", lines, seconds=3)
    session.select(failed.id)
    app.reviewing.invite(failed.id)
    assert app.banner.notices[-1].startswith("Round 1 has failed")
    good = recorded(session.project, session.video, "Ana", [spoken_line(0, SPEECH, review="accepted")])
    session.edited.emit()
    assert not any("failed" in text for text in app.banner.notices)
    session.show_video("c")
    session.show_video("b")
    assert (session.workspace, session.track.id) == (ANNOTATE, good.id)
    assert app.script.tracks.itemText(0) == "Ana, round 1 (failed)"
    qtbot.waitUntil(lambda: app.library.totals.text().endswith("1 done"))

    def export(name, fill):
        def respond(dialog):
            assert dialog.kind.name == "corrected"
            fill(dialog)
            dialog.file.setText(str(tmp_path / name))

        answer(respond)
        app.publishing.export()
        qtbot.waitUntil(lambda: not app.jobs.busy)
        return sorted(file.suffix for file in (tmp_path / name).rglob("*.*"))

    def recordings(dialog, include=False):
        dialog.show_kind("recording")
        dialog.scope.setCurrentIndex(dialog.scope.findData("all"))
        dialog.page.failed.setChecked(include)

    assert export("elan", lambda dialog: dialog.page.file_type.setCurrentIndex(2)) == [".eaf", ".flac"]
    recorded(session.project, session.contents.video("c"), "Ana", [], seconds=3)
    assert export("passing", recordings) == [".wav"]
    assert any(text.startswith("Left out: 2 failed takes") for text in app.banner.notices)
    assert export("all", lambda dialog: recordings(dialog, include=True)) == [".wav"] * 3


def test_the_corrected_set_can_be_exported_from_a_video_with_no_track(launch, lead, qtbot):
    app = launch(lead)
    app.session.show_workspace(ANNOTATE)
    app.session.show_video(app.session.contents.videos[-1].id)
    assert not app.session.video.tracks
    qtbot.waitUntil(app.menus.actions["export"].isEnabled)
