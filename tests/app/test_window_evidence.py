import pytest
from checked import DAMAGED, EXTREME, checked, evidence_for
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import commentary_studio
from commentary_studio import Track, Utterance
from commentary_studio.app.features.compare.line_sources import LineSources
from commentary_studio.app.shell.menu_item import items_of
from commentary_studio.app.shell.menu_rows import MENUS
from commentary_studio.core.catalogue.models import DEFAULT_UTTERANCE, ModelRow
from commentary_studio.core.domain import line_edits
from commentary_studio.core.domain.doubts import confidence_of
from commentary_studio.core.domain.evidence import Finding
from commentary_studio.core.generation.jobs import LineChecked
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.jobs.messages import Ended
from commentary_studio.core.runs import models
from support import SMALL_MODEL, clock_video, cues, second_shown, track_of

PATIENCE = 600_000  # The first run downloads the models.
FINDINGS = (
    Finding(claim="holds a blender", confidence=0.05, kept=False, checked_ms=(4000,)),
    Finding(claim="falls", confidence=0.9, witness="pose", checked_ms=(4000,)),
    Finding(claim="<b>drinks</b>", confidence=0.3, drafted_ms=(3500,), checked_ms=(5500,), box=(0, 0, 0.3, 0.3)),
)


def press(*keys):
    for key in keys:
        QTest.keySequence(QApplication.focusWidget(), QKeySequence(key))


@pytest.fixture
def open_lines(launch, tmp_path):
    def open_with(*lines):
        commentary_studio.write(Track("Lines", lines), tmp_path / "lines.json")
        return launch(
            clock_video(tmp_path / "clock.mp4", "-s", "90x160", "-aspect", "9:16", seconds=10), tmp_path / "lines.json"
        )

    return open_with


@pytest.fixture
def doubted(open_lines):
    return open_lines(checked(1000, "one", 0.9), checked(4000, "two", 0.3, *FINDINGS), checked(7000, "three", 0.1))


@pytest.fixture
def begin_check(monkeypatch):
    """Starts a check with no worker. Returns its job, and the function that takes its events."""

    def begin(app):
        submitted = []
        monkeypatch.setattr(app.jobs.worker, "submit", lambda *given: submitted.extend(given))
        press("Ctrl+Shift+K")
        return submitted

    return begin


def test_keys_go_round_the_doubtful_lines_until_each_is_dealt_with(doubted):
    model = doubted.script.table.model()
    assert [model.index(row, 3).data() for row in range(3)] == [None, "30%", "10%"]
    assert doubted.timeline.layouts()[0].doubtful.tolist() == [False, True, True]
    visited = []
    for key in ("F4", "F4", "F4", "Shift+F4"):
        press(key)
        visited.append(doubted.playback.position_ms)
    assert visited == [4000, 7000, 4000, 7000]
    assert doubted.script.editor.verdict.label.text() == "Doubtful: 10% confidence"
    press("Ctrl+Return", "F4", "F2", "s", "F4")
    assert doubted.script.editor.verdict.label.text() == "The evidence is for earlier wording"
    assert doubted.status.label.text() == "No line of this track is doubtful."


@pytest.mark.parametrize("key", ["Ctrl+Return", "Ctrl+Shift+X"])
def test_dealing_with_a_doubtful_line_does_not_make_the_next_step_skip_its_neighbour(open_lines, key):
    app = open_lines(checked(1000, "one", 0.1), checked(4000, "two", 0.2), checked(7000, "three", 0.3))
    press("F4", key, "F4")
    assert app.session.line.text == "two"
    press("F4")
    assert app.session.line.text == "three"


def test_an_unchecked_track_says_so(app):
    press("F4")
    assert "has not been checked" in app.status.label.text()
    assert not app.script.editor.verdict.isVisible()


def test_the_panel_follows_the_selection_and_a_frame_seeks(doubted, qtbot):
    press("Ctrl+4", "F4")
    panel = doubted.evidence.built
    claims, frames = panel.claims, panel.frames
    assert [claims.item(row, 0).text() for row in range(3)] == ["falls", "<b>drinks</b>", "Left out: holds a blender"]
    assert [frames.item(row).text() for row in range(2)] == ["Drafted from\n00:03.5", "Checked against\n00:05.5"]
    assert frames.picture_size.width() / frames.picture_size.height() == 9 / 16
    qtbot.waitUntil(lambda: None not in frames.images(), timeout=30_000)
    assert [second_shown(image.pixelColor(9, 9).red()) for image in frames.images()] == [3, 5]
    QTest.mouseClick(frames.viewport(), Qt.MouseButton.LeftButton, pos=frames.visualItemRect(frames.item(0)).center())
    assert doubted.playback.position_ms == 3500
    assert [frames.box_at(time_ms) for time_ms in (3500, 5500)] == [None, (0, 0, 0.3, 0.3)]
    facts = LineSources(doubted.session.track, doubted.session.line, doubted.playback.reader, 0.5).facts
    assert doubted.menus.actions["inspect"].isEnabled()
    assert "falls: 90% (body pose)" in facts["Claims"]
    press("F4")
    assert (panel.wording.text(), claims.rowCount(), frames.count()) == ("three", 1, 1)


def test_claims_and_frames_are_reached_from_the_keyboard(doubted):
    press("F4", "Ctrl+4", "Up")
    assert doubted.evidence.built.claims.finding.claim == "falls"
    press("Down", "Tab", "Right", "Return")
    assert doubted.playback.position_ms == 5500


@pytest.mark.parametrize(("base", "judge"), [("", DEFAULT_UTTERANCE), (SMALL_MODEL, SMALL_MODEL)])
def test_a_trained_model_chosen_in_generate_is_not_the_judge(app, begin_check, monkeypatch, base, judge):
    run = ModelRow("run", "utterance", "Run", "", revision="1", built_on=base)
    monkeypatch.setattr(models, "find_model", lambda *_: run)
    app.preferences.generation = GenerationSettings(utterance_model="run")
    assert begin_check(app)[0].settings.utterance_model == judge


def test_a_check_survives_edits_made_meanwhile_and_undoes_in_one_step(app, begin_check):
    session = app.session
    job, hear = begin_check(app)
    first, second, third = job.lines
    hear(LineChecked(first.id, evidence_for(first, 0.2)))
    session.do(line_edits.set_text(session.contents, second, "other words"))
    session.do(line_edits.delete_lines(session.contents, [third]))
    edited = session.track
    unchecked = (first, second, third)
    for line in (second, third):
        hear(LineChecked(line.id, evidence_for(line, 0.2)))
    hear(Ended())
    assert app.status.label.text() == "The line is doubtful. It skipped 2 lines that changed meanwhile."
    assert (cues(session.track), session.diagnostics.doubts(session.track)) == (cues(edited), {first.id: 0.2})
    for _ in range(2):
        session.undo()
    assert (len(cues(session.track)), session.diagnostics.doubts(session.track)) == (3, {first.id: 0.2})
    session.undo()
    assert session.track.utterances == unchecked


def test_a_locked_track_is_checked_and_closing_keeps_the_results_so_far(app, launch, begin_check):
    app.menus.actions["lock"].trigger()
    job, hear = begin_check(app)
    hear(LineChecked(job.lines[0].id, evidence_for(job.lines[0], 0.7)))
    app.window.close()
    assert app.status.label.text().startswith("The check was cancelled after 1 of 3 lines.")
    assert [confidence_of(line) for line in launch().session.track.utterances] == [0.7, None, None]


def test_damaged_evidence_harms_nothing(open_lines, tmp_path):
    app = open_lines(*(Utterance(1000, 3000, "one", details={"evidence": bad}) for bad in (*DAMAGED, *EXTREME)))
    press("Ctrl+4")
    track = app.session.track
    for line in track.utterances:
        app.session.select(track.id, [line.id])
        app.window.grab()
        LineSources(track, line, app.playback.reader, 0.5)
    commentary_studio.write(track, tmp_path / "out.csv")
    assert (len(app.session.diagnostics.doubts(track)), app.banner.notices) == (1, [])
    assert app.window.width() <= 1440


def test_a_key_that_the_user_had_bound_is_not_taken_by_a_default():
    assert [row.name for row in items_of(MENUS) if QKeySequence("F4") in row.keys_with({"to_end": "F4"})] == ["to_end"]


@pytest.mark.slow
def test_the_menu_item_scores_a_true_line_above_a_false_one(launch, qtbot, sample, tmp_path, scripted):
    track = track_of((0, 3000, "A red car drives along a road."), (3000, 6000, "An elephant eats a pizza."))
    commentary_studio.write(track, tmp_path / "lines.srt")
    app = launch(sample, tmp_path / "lines.srt")
    app.preferences.generation = scripted
    app.menus.actions["check"].trigger()
    qtbot.waitUntil(lambda: not app.jobs.busy, timeout=PATIENCE)
    assert app.banner.notices == []
    true, false = map(confidence_of, app.session.track.utterances)
    assert true > false
    assert cues(app.session.track) == cues(track)
    assert "of 2 lines" in app.status.label.text()
