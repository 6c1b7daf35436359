import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import commentary_studio
from commentary_studio.app.shell.menu_item import items_of
from commentary_studio.app.shell.menu_rows import MENUS
from support import clock_video, cues, second_shown, track_of

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def press(*keys):
    for key in keys:
        QTest.keySequence(QApplication.focusWidget(), QKeySequence(key))


def drag(app, from_ms, to_ms, rows=(0, 0)):
    timeline, tracks = app.timeline, app.session.video.tracks
    start, end = (
        QPoint(timeline.scale.x(time), timeline.track_top(tracks[row].id) + 20)
        for time, row in zip((from_ms, to_ms), rows, strict=True)
    )
    QTest.mousePress(timeline.viewport(), LEFT, PLAIN, start)
    for point in ((start + end) / 2, end):
        QTest.mouseMove(timeline.viewport(), point)
    QTest.mouseRelease(timeline.viewport(), LEFT, PLAIN, end)


def lines(app):
    return cues(app.session.track)


def test_typing_is_saved_advances_and_undoes_in_one_step(app, qtbot):
    press("Alt+Down", "F2")
    QTest.keyClicks(QApplication.focusWidget(), " j k")
    qtbot.waitUntil(lambda: lines(app)[0][2].endswith(" j k"))
    QTest.keyClicks(QApplication.focusWidget(), " l")
    press("Return")
    assert cues(commentary_studio.read(app.session.project.path)[0].tracks[0])[0][2] == "one two three four j k l"
    assert (app.script.editor.box.text, app.playback.position_ms) == ("<b>five</b> six", 4000)
    assert not app.playback.playing
    press("Ctrl+Z")
    assert lines(app)[0][2] == "one two three four"


@pytest.mark.parametrize("delete", ["Del", "Backspace"])  # The second is a Mac's Delete key.
def test_split_merge_add_and_delete_by_key(app, delete):
    before = lines(app)
    press("Alt+Down", "Shift+Right", "Ctrl+T")
    assert lines(app)[:2] == [(1000, 2000, "one two"), (2000, 3000, "three four")]
    press("Alt+Up", "Ctrl+M")
    assert lines(app) == before
    press("Ctrl+A", delete, "Home", "Ins")
    QTest.keyClicks(QApplication.focusWidget(), "new")
    press("Esc")
    assert lines(app) == [(0, 3000, "new")]
    press(*["Ctrl+Z"] * 3)
    assert lines(app) == before


def test_dragging_moves_trims_snaps_and_copies(app):
    drag(app, 2000, 2970)
    assert lines(app)[0][:2] == (2000, 4000)
    drag(app, 8990, 8000)
    assert lines(app)[2][:2] == (7000, pytest.approx(8000, abs=30))
    press("Ctrl+Z", "Ctrl+Z")
    assert [line[:2] for line in lines(app)] == [(1000, 3000), (4000, 6000), (7000, 9000)]
    app.menus.actions["add_track"].trigger()
    drag(app, 500, 5000)
    drag(app, 2000, 2020, rows=(0, 1))
    assert cues(app.session.video.tracks[1]) == cues(app.session.video.tracks[0])[:2]


def test_a_locked_track_refuses_edits(app):
    before = lines(app)
    app.menus.actions["lock"].trigger()
    drag(app, 2000, 2500)
    press("Del")
    assert lines(app) == before
    assert "locked" in app.banner.notices[0]


def test_one_key_goes_to_each_flagged_line(app):
    drag(app, 8000, 6500)
    press("Home", "F8")
    assert (app.session.line.start_ms, app.status.label.text()) == (4000, "Overlaps another line")


def test_find_and_replace(app):
    press("Ctrl+F")
    QTest.keyClicks(QApplication.focusWidget(), "S")
    app.script.find_bar.replacement.setText("z")
    app.script.find_bar.replace_all.click()
    assert [text for *_, text in lines(app)[1:]] == ["<b>five</b> zix", "zeven"]


def test_keys_are_distinct_and_can_be_rebound(app):
    keys = [key.toString() for row in items_of(MENUS) for key in row.keys_with({})]
    assert len(set(keys)) == len(keys)
    assert all(row.keys_with({}) for row in items_of(MENUS) if row.keys)

    def answer():
        dialog = QApplication.activeModalWidget()
        dialog.fields["to_end"][0].setKeySequence(QKeySequence("F9"))
        dialog.accept_button.click()

    QTimer.singleShot(0, answer)
    press("F1")
    assert (app.menus.actions["to_end"].shortcut(), app.preferences.keys) == (
        QKeySequence("F9"),
        {"to_end": "F9"},
    )


def test_dropped_files_open_and_bad_ones_say_why(app, tmp_path):
    commentary_studio.write(track_of((0, 900, "dropped")), tmp_path / "more.vtt")
    (tmp_path / "bad.mp4").touch()
    files = QMimeData()
    files.setUrls([QUrl.fromLocalFile(tmp_path / name) for name in ("more.vtt", "bad.mp4")])
    app.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, files, LEFT, PLAIN))
    assert [(track.name, track.kind) for track in app.session.video.tracks] == [
        ("lines", "reference"),
        ("more", "reference"),
    ]
    assert "empty" in app.banner.notices[0]


def test_everything_follows_the_playhead_and_a_line_loops(app, qtbot):
    app.playback.seek(3800)
    press("Space")
    qtbot.waitUntil(lambda: app.player.picture.subtitle == "<b>five</b> six")
    assert app.script.table.playing_row == 1
    press("Ctrl+L", "L", "L")
    positions = []
    app.playback.moved.connect(positions.append)
    qtbot.waitUntil(lambda: positions.count(4000) and max(positions) > 5000 > positions[-1])
    assert max(positions) < 6000
    press("K")
    app.playback.seek(1000)
    press("Right", "Right", "Left")
    assert app.playback.position_ms == 1100


@pytest.mark.parametrize("name", ["late.mp4", "late.mkv"])
def test_the_player_counts_from_the_first_frame(launch, qtbot, tmp_path, name):
    app = launch(clock_video(tmp_path / name, "-output_ts_offset", 7, sound=True))

    def second():
        image = app.player.picture.video_item.videoSink().videoFrame().toImage()
        return None if image.isNull() else second_shown(image.pixelColor(5, 5).red())

    for time_ms in (3200, 1700, 5300):
        app.playback.seek(time_ms)
        qtbot.waitUntil(lambda time_ms=time_ms: second() == time_ms // 1000)
