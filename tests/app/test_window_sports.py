import av
import pytest
from PySide6.QtCore import Qt

from commentary_studio.app.widgets.theme import colours
from commentary_studio.core.domain.actions import actions_in, actions_track
from support import clock_video


def texts(app):
    return [line.text for line in app.session.video.tracks[-1].utterances]


@pytest.fixture
def app(launch, tmp_path):
    return launch(clock_video(tmp_path / "clock.mp4", seconds=16))


@pytest.fixture
def basketball(app, qtbot, answer):
    def teams(dialog):
        dialog.sport.setCurrentText("Basketball")
        dialog.home.setText("Hawks")
        dialog.away.setText("<b>Owls")
        dialog.sheets[0].setPlainText("22 Ana Ruiz")
        dialog.sheets[1].setPlainText("Cy Lee 7")

    answer(teams)
    app.menus.actions["teams"].trigger()
    qtbot.waitUntil(app.window.isActiveWindow)
    app.timeline.setFocus()

    def press(time_ms, keys):
        app.playback.seek(time_ms)
        for key in keys:
            qtbot.keyClick(app.window.focusWidget(), Qt.Key.Key_Return if key == "\n" else key)
        return texts(app)

    return press


def test_each_mark_has_its_line_at_once_and_later_scores_follow(app, basketball, answer):
    [three] = basketball(8000, "22t")
    assert ("Ana Ruiz" in three, "3–0" in three, app.jobs.worker.is_running) == (True, True, False)
    dunk, three = basketball(2000, "7, dunk\n")
    assert ("Cy Lee" in dunk, "2–0" in dunk, "3–2" in three) == (True, True, True)
    assert "4–3" in basketball(11_000, "ag")[2]  # G is a basket here, and no soccer goal.
    assert app.palette.score.text() == "Hawks 3–4 <b>Owls"
    basketball(11_500, "/juggling\n")
    assert (len(texts(app)), app.palette.box.text()) == (3, "juggling")
    app.menus.actions["undo"].trigger()
    app.menus.actions["undo"].trigger()
    assert ["3–0" in text for text in texts(app)] == [True]
    app.palette.box.clear()
    app.timeline.setFocus()
    assert "6–0" in basketball(14_000, "h/3pt\n")[1]
    answer(lambda dialog: dialog.goals[1].setValue(10))
    app.menus.actions["teams"].trigger()
    assert "10–3" in texts(app)[0]


@pytest.mark.slow
def test_a_marked_match_gets_two_voices_and_becomes_a_reel(app, basketball, answer, qtbot, tmp_path):
    for time_ms in (0, 2000):
        basketball(time_ms, "22t")
    answer(lambda dialog: dialog.two_voices.setChecked(True))
    app.menus.actions["generate"].trigger()
    qtbot.waitUntil(lambda: not app.jobs.busy, timeout=120_000)
    assert {line.speaker for line in app.session.track.utterances} == {"Caller", "Analyst"}
    picture = app.timeline.grab().toImage()
    pixels = {
        picture.pixelColor(x, y).name() for x in range(0, picture.width(), 3) for y in range(0, picture.height(), 3)
    }
    assert set(colours().speakers[:2]) <= pixels

    def reel(dialog):
        assert (len(dialog.page.moments.ticked), dialog.page.shows_score.isChecked()) == (2, True)
        dialog.file.setText(str(tmp_path / "reel"))

    answer(reel)
    app.menus.actions["export_highlights"].trigger()
    qtbot.waitUntil(lambda: not app.jobs.busy, timeout=120_000)
    with av.open(tmp_path / "reel.mp4") as container:
        assert 8 < container.duration / 1e6 < 18

    answer()
    app.menus.actions["run_on_project"].trigger()
    qtbot.waitUntil(lambda: not app.jobs.busy, timeout=120_000)
    assert (len(app.session.video.tracks), "6–0" in texts(app)[-1]) == (4, True)
    assert len(actions_in(actions_track(app.session.video))) == 2
