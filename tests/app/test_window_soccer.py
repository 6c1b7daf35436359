import pytest
from PySide6.QtCore import Qt

from commentary_studio.core.domain.actions import actions_in, actions_track
from support import DATA, needs_data

PATIENCE = 120_000


@pytest.mark.slow
def test_marked_actions_get_lines_that_follow_every_change(app, qtbot, answer):
    def teams(dialog):
        dialog.home.setText("Chelsea")
        dialog.away.setText("<b>Arsenal")
        dialog.players[0].setText("Eden Hazard, Willian")

    def after(time_ms, *keys):
        app.playback.seek(time_ms)
        for key in keys:
            qtbot.keyClick(app.timeline, key)
        qtbot.waitUntil(lambda: not app.jobs.busy, timeout=PATIENCE)
        return [line.text for line in app.session.video.tracks[-1].utterances]

    actions, session = app.menus.actions, app.session
    assert not actions["mark Goal"].isEnabled()
    answer(teams)
    actions["teams"].trigger()
    qtbot.waitUntil(app.window.isActiveWindow)
    [goal] = after(9000, Qt.Key.Key_A, Qt.Key.Key_G)
    assert ("Goal for <b>Arsenal" in goal, "0–1" in goal) == (True, True)
    assert "Chelsea" in after(1000, Qt.Key.Key_H, Qt.Key.Key_Y)[0]

    answer(lambda dialog: dialog.setTextValue("Willian"))
    actions["name_player"].trigger()
    assert "Willian" in session.line.text
    actions["undo"].trigger()
    answer(lambda dialog: dialog.label.setCurrentText("Goal"))
    actions["change_action"].trigger()
    first, second = after(0)
    assert ("Goal for Chelsea" in first, "1–0" in first, "1–1" in second) == (True, True, True)

    track = actions_track(session.video)
    session.select(track.id, [track.utterances[0].id])
    actions["delete"].trigger()
    [goal] = after(0)
    assert "0–1" in goal
    actions["undo"].trigger()
    assert after(0) == [first, second]


@pytest.mark.slow
@needs_data
def test_a_match_without_video_is_found_in_the_tree_captioned_and_played(launch, qtbot, answer):
    def choose(dialog):
        dialog.search.setText("chelsea 3 leicester")
        dialog.tree.selectAll()

    app = launch()
    answer(choose)
    app.files.open_paths([DATA / "soccer/SoccerNet"])
    qtbot.waitUntil(lambda: not app.jobs.busy, timeout=PATIENCE)
    assert [video.name for video in app.session.contents.videos] == [f"Chelsea 3–0 Leicester, half {n}" for n in (1, 2)]
    answer()
    app.menus.actions["generate"].trigger()
    qtbot.waitUntil(lambda: not app.jobs.busy, timeout=PATIENCE)
    goal = next(action for action in actions_in(actions_track(app.session.video)) if action.label == "Goal")
    app.playback.seek(goal.time_ms - 300)
    app.playback.play()
    qtbot.waitUntil(lambda: "Goal for Chelsea" in app.player.picture.subtitle)
    assert app.banner.notices == []
