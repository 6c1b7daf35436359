"""Opening and importing tables in frame timecode."""

import pytest

from commentary_studio.app.features.library.import_dialog import ImportDialog
from support import clock_video, cues


@pytest.fixture
def script(tmp_path):
    (tmp_path / "script.csv").write_text("TC In,TC Out,Description\n01:00:02:00,01:00:04:00,A door opens.\n")
    return tmp_path / "script.csv"


def test_the_open_video_gives_the_rate_and_keeps_the_start(launch, tmp_path, script):
    app = launch(clock_video(tmp_path / "clock.mp4"), script)
    assert cues(app.session.track) == [(2000, 4000, "A door opens.")]
    assert app.session.video.notes.start_timecode == "01:00:00:00"
    app.menus.actions["undo"].trigger()
    assert not (app.session.tracks or app.session.video.notes.start_timecode)


def test_without_a_video_the_rate_and_then_the_start_are_asked_for(launch, answer, script):
    shown = []

    def fill(dialog):
        fields = dialog.fields
        shown.append((fields.fps.isVisible(), fields.start.isVisible()))
        fields.fps.setCurrentIndex(fields.fps.findData("29.97ndf"))
        dialog.accept()
        shown.append((dialog.isVisible(), fields.start.isVisible()))
        fields.start.setText("1:00:00:00")

    app = launch()
    answer(fill)
    app.files.open_paths([script])
    assert shown == [(True, False), (True, True)]
    assert cues(app.session.track) == [(2002, 4004, "A door opens.")]
    assert (app.session.video.notes.frame_rate, app.session.video.notes.start_timecode) == ("29.97ndf", "01:00:00:00")


def test_the_import_dialog_asks_only_for_what_no_video_gives(app, qtbot, script):
    def opened(videos, current):
        dialog = ImportDialog(app.window, [script], videos, current)
        qtbot.waitUntil(lambda: not dialog.is_reading)
        return dialog

    with_video = opened([app.session.video], app.session.video)
    assert (with_video.timing.fps.isHidden(), with_video.placed[0].target) == (True, app.session.video)
    dialog = opened([], None)
    assert "Choose the frame rate" in dialog.summary.text() and not dialog.timing.fps.isHidden()
    dialog.timing.fps.setCurrentIndex(dialog.timing.fps.findData("25"))
    dialog.timing.start.setText("01:00")
    qtbot.waitUntil(lambda: "is not a timecode" in dialog.summary.text())
    dialog.timing.start.setText("01:00:00:00")
    qtbot.waitUntil(lambda: not dialog.is_reading)
    assert cues(dialog.placed[0].found.tracks[0]) == [(2000, 4000, "A door opens.")]
