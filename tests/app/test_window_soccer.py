import re

import pytest
from PySide6.QtCore import Qt
from synthetic_match import short_broadcast

from commentary_studio.app.timeline.geometry import TRACK_HEIGHT, TRACKS_TOP
from commentary_studio.core.domain import line_edits
from commentary_studio.core.domain.actions import Action, actions_in, actions_track
from commentary_studio.core.sports import edits
from support import DATA, needs_data

PATIENCE = 120_000


@pytest.mark.slow
def test_marked_actions_get_lines_that_follow_every_change(app, qtbot, answer):
    def teams(dialog):
        dialog.home.setText("Chelsea")
        dialog.away.setText("<b>Arsenal")
        dialog.sheets[0].setPlainText("Eden Hazard, Willian")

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
    assert ("<b>Arsenal" in goal, "0–1" in goal) == (True, True)
    assert "Chelsea" in after(1000, Qt.Key.Key_H, Qt.Key.Key_Y)[0]

    answer(lambda dialog: dialog.setTextValue("Willian"))
    actions["name_player"].trigger()
    assert "Willian" in after(1000)[0]
    actions["undo"].trigger()
    assert "Willian" not in session.line.text
    answer(lambda dialog: dialog.label.setCurrentText("Goal"))
    actions["change_action"].trigger()
    first, second = after(0)
    assert ("Chelsea" in first, "1–0" in first, "1–1" in second) == (True, True, True)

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
    qtbot.waitUntil(lambda: "1–0" in app.player.picture.subtitle)
    assert app.banner.notices == []


def settle(app, qtbot):
    qtbot.waitUntil(lambda: not app.jobs.busy and app.window.isActiveWindow(), timeout=PATIENCE)


@pytest.mark.slow
def test_a_broadcast_is_offered_spotted_and_judged_with_single_keys(launch, qtbot, answer, tmp_path):
    app = launch(short_broadcast().write(tmp_path / "match.mp4"))
    session = app.session
    qtbot.waitUntil(app.match_offer.isVisible)
    answer(lambda dialog: [box.setChecked(False) for box in (dialog.listens, dialog.follows_play)])
    app.match_offer.spot_button.click()
    settle(app, qtbot)
    assert (session.video.match.home, session.video.match.opening_score) == ("Brazil", (2, 0))
    assert (session.line.text, app.match_offer.isVisible()) == ("Goal", False)
    goal = session.track.id, [session.line.id]
    answer()
    app.menus.actions["generate"].trigger()
    settle(app, qtbot)
    for key, review, line_count in (("x", "rejected", 1), ("v", "accepted", 2)):
        session.select(*goal)
        qtbot.keyClick(app.timeline, key)
        settle(app, qtbot)
        assert (session.line.review, len(session.video.tracks[-1].utterances)) == (review, line_count)


@pytest.mark.slow
def test_a_video_without_a_board_is_offered_marking(app, qtbot, answer):
    answer(lambda dialog: dialog.follows_play.setChecked(False))
    app.menus.actions["spot"].trigger()
    settle(app, qtbot)
    assert ("No scoreboard" in app.match_offer.label.text(), app.match_offer.mark_button.isVisible()) == (True, True)
    assert app.session.video.match is None


@pytest.mark.slow
def test_editing_a_match_does_what_a_newcomer_expects(launch, qtbot, answer):
    app = launch()
    session, actions = app.session, app.menus.actions
    actions["sample_match"].trigger()
    for _ in range(2):
        answer()
        actions["generate"].trigger()
        settle(app, qtbot)
    marks, first, newest = session.video.tracks
    assert app.timeline.viewport().height() >= TRACKS_TOP + 3 * TRACK_HEIGHT

    def told(label, track=first):
        return next(line for line in session.contents.track(track.id).utterances if line.details["action"] == label)

    session.select(first.id, [told("Yellow card").id])
    qtbot.keyClicks(app.timeline, "k")
    qtbot.keyClicks(app.script.editor.box, "roos")
    qtbot.keyClick(app.script.editor.box, Qt.Key.Key_Escape)
    assert (session.line.text.endswith(" kroos"), session.video.tracks[0]) == (True, marks)

    session.select(first.id, [told("Goal").id])
    answer(lambda dialog: dialog.setTextValue("Ana Ruiz"))
    actions["name_player"].trigger()
    settle(app, qtbot)
    actions["regenerate"].trigger()
    settle(app, qtbot)
    assert ("Ana Ruiz" in told("Goal").text, "Ana Ruiz" in told("Goal", newest).text) == (True, True)

    start_ms = told("Goal").start_ms
    session.select(marks.id, [told("Goal").details["action_id"]])
    actions["later"].trigger()
    assert told("Goal").start_ms == start_ms + 100

    app.playback.seek(told("Shots off target").start_ms + 1000)
    said = []
    session.messages.said.connect(said.append)
    actions["mark Goal"].trigger()
    settle(app, qtbot)
    assert ("takes the place of" in said[-1], session.track.id) == (True, first.id)


@pytest.mark.slow
def test_moving_a_goal_past_another_mends_the_scores_on_every_track(launch, qtbot, answer):
    def scores():
        tracks = session.video.tracks[1:]
        return [re.findall(r"\d–\d", " ".join(line.text for line in track.utterances)) for track in tracks]

    app = launch()
    session, actions = app.session, app.menus.actions
    actions["sample_match"].trigger()
    marks = session.video.tracks[0]
    session.do(line_edits.delete_lines(session.contents, marks.utterances))
    for time_ms, side in ((20_000, "home"), (40_000, "away")):
        session.do(edits.add_action(session.contents, session.video, Action(time_ms, "Goal", side)))
    for _ in range(2):
        answer()
        actions["generate"].trigger()
        settle(app, qtbot)
        assert session.track == session.video.tracks[-1]
    session.do(line_edits.shift_lines(session.contents, session.video.tracks[0].utterances[1:], -35_000))
    settle(app, qtbot)
    assert scores() == [["0–1", "1–1"]] * 2
    actions["undo"].trigger()
    assert scores() == [["1–0", "1–1"]] * 2
