"""The three workspaces, and the commentator's room to work."""

import re

import pytest
from PySide6.QtCore import QPoint, Qt, QTimer, QUrl
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDockWidget, QMainWindow

import commentary_studio
from commentary_studio.app.features.generate.cast import CastTable
from commentary_studio.app.features.generate.dialogs import GenerateDialog
from commentary_studio.app.shell.manual import Manual
from commentary_studio.app.shell.menu_item import items_of
from commentary_studio.app.shell.menu_rows import MENUS
from commentary_studio.app.shell.workspaces import SUBMENUS, WORKSPACES
from commentary_studio.core.domain import line_edits
from commentary_studio.core.domain.commentary import Track, Utterance
from commentary_studio.core.domain.library_edits import add_tracks
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.jobs.messages import Progress
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.project.project import Project
from commentary_studio.resources import MANUAL
from support import clock_video, cues, talking_video, track_of

LEFT = Qt.MouseButton.LeftButton


def press(*keys):
    for key in keys:
        QTest.keySequence(QApplication.focusWidget(), QKeySequence(key))


def type_in(text):
    QTest.keyClicks(QApplication.focusWidget(), text)


def do(app, *names):
    for name in names:
        app.menus.actions[name].trigger()


def docks_of(app):
    return {title for title, dock in app.window.docks.items() if not dock.isHidden()}


def listed(app):
    model = app.library.list.model()
    return [model.index(row).data().replace("\n", ", ") for row in range(model.rowCount())]


def context_menu(widget):
    widget.customContextMenuRequested.emit(QPoint(300, 150))
    menu = QApplication.activePopupWidget()
    texts = [action.text() for action in menu.actions() if not action.isSeparator()]
    menu.close()
    return texts


@pytest.fixture
def three(launch, tmp_path):
    commentary_studio.write(track_of((1000, 2000, "A zebra.")), tmp_path / "lines.srt")
    app = launch(clock_video(tmp_path / "one.mp4", seconds=4), tmp_path / "lines.srt")
    first = app.session.video.id
    app.files.open_paths([clock_video(tmp_path / f"{name}.mp4", seconds=n) for name, n in (("two", 2), ("three", 3))])
    app.session.show_video(first)
    return app


def test_each_workspace_has_few_menus_labelled_buttons_and_its_own_panels(app):
    seen = {}
    for name in (*WORKSPACES, *WORKSPACES):  # The second time, it is a stored layout.
        do(app, name)
        assert len(app.window.menuBar().actions()) <= 8
        buttons = [app.menus.toolbar.widgetForAction(action) for action in app.menus.toolbar.actions()]
        assert len(buttons) <= 6 and all(button.text() for button in buttons)
        [main] = (button.text() for button in buttons if button.objectName() == "primary")
        seen[name] = main, docks_of(app) - {"Library", "Timeline", "Script", "Evidence"}
    assert seen == {
        "commentate": ("Export", {"Cast", "Gaps"}),
        "annotate": ("Record", {"Cast", "Queue"}),
        "research": ("Run Models", {"Compare", "Runs"}),
    }


def test_a_key_works_anywhere_and_brings_the_workspace_that_it_needs(app):
    assert app.session.workspace == "commentate"
    for keys, workspace in (("Ctrl+3", "research"), ("F6", "annotate"), ("Ctrl+7", "commentate")):
        QTest.keySequence(app.window, QKeySequence(keys))
        assert app.session.workspace == workspace
    assert not app.reviewing.correcting


def test_no_default_key_has_two_uses():
    keys = [keys.toString() for item in items_of(MENUS) for keys in item.keys_with({})]
    assert len(keys) == len(set(keys))


def test_a_project_keeps_its_workspace_and_a_workspace_its_layout(app, launch, qtbot, tmp_path):
    script = app.window.docks["Script"]
    edge, width = script.geometry().topLeft() + QPoint(-2, 100), script.width()
    qtbot.mousePress(app.window, LEFT, pos=edge)
    qtbot.mouseMove(app.window, edge - QPoint(60, 0))
    qtbot.waitUntil(lambda: script.width() == width + 60)
    qtbot.mouseRelease(app.window, LEFT, pos=edge - QPoint(60, 0))
    do(app, "library", "research")
    app.window.close()
    again = launch()
    assert (again.session.workspace, "Library" in docks_of(again)) == ("research", True)
    again.session.open(Project(tmp_path / "new.commentary", create=True))
    assert (again.session.workspace, docks_of(again)) == (
        "commentate",
        {"Script", "Cast", "Gaps", "Evidence", "Timeline"},
    )
    qtbot.waitUntil(lambda: abs(again.window.docks["Script"].width() - width - 60) <= 2)


def test_a_layout_of_the_last_release_brings_no_other_panels(launch):
    old = QMainWindow()
    for title in ("Script", "Compare", "Runs"):
        old.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, QDockWidget(title, objectName=title))
    Preferences(window_state=bytes(old.saveState().data())).save()
    assert docks_of(launch()) == {"Library", "Script", "Cast", "Gaps", "Evidence", "Timeline"}


def test_the_palette_runs_a_command_that_no_menu_here_has(app):
    def choose():
        palette = QApplication.activeModalWidget()
        assert len(palette.found) == len(items_of(MENUS))
        QTest.keyClicks(palette.search, "scores timing\r")

    QTimer.singleShot(0, choose)
    press("Ctrl+Shift+P")
    assert app.timeline.shows_scores


def test_a_context_menu_has_only_what_applies(app):
    assert context_menu(app.script.table) == ["Add Line", "Paste a Script…", "Select All Lines"]
    do(app, "next_line")
    one = context_menu(app.script.table)
    do(app, "select_all")
    assert len(one) <= 10 and "Change Action…" not in one
    assert "Split" in set(one) - set(context_menu(app.script.table))


def test_the_manual_opens_and_every_link_finds_its_heading(app):
    do(app, "manual")
    manual = app.window.findChild(Manual)
    assert manual.text.toPlainText().startswith("For commentators")
    texts = {page.name: page.read_text() for page in MANUAL.glob("*.md")}
    links = {
        (page or name, anchor)
        for name, text in texts.items()
        for page, anchor in re.findall(r"\]\((\w+\.md)?#([\w-]+)\)", text)
    }
    lost = []
    for page, anchor in sorted(links):
        manual.text.moveCursor(manual.text.textCursor().MoveOperation.End)
        manual.follow(QUrl(f"{page}#{anchor}"))
        if manual.text.textCursor().block().blockFormat().headingLevel() < 2:
            lost.append((page, anchor))
    assert links and not lost


def test_ten_rows_fit_a_laptop_and_a_line_is_edited_in_its_row(app, qtbot):
    app.window.showNormal()
    app.window.resize(1366, 700)  # Less a title bar and a task bar.
    do(app, "next_line")
    table, box = app.script.table, app.script.editor.box
    qtbot.waitUntil(lambda: app.window.height() == 700 and table.viewport().height() >= 10 * table.rowHeight(1))
    cell = table.visualRect(table.model().index(1, 2))
    for _ in range(2):
        qtbot.mouseClick(table.viewport(), LEFT, pos=cell.topRight() + QPoint(-5, 5))
    assert (box.hasFocus(), box.geometry(), box.text) == (True, cell, "<b>five</b> six")
    type_in(" and a good many more words" * 8)
    assert table.rowHeight(1) > cell.height() and box.verticalScrollBar().maximum() == 0
    press("Return")
    assert (table.rowHeight(1), box.text, box.hasFocus()) == (cell.height(), "seven", True)


def test_times_are_shown_and_typed_as_drop_frame_timecode(launch, answer, tmp_path):
    commentary_studio.write(track_of((60_060, 62_000, "One.")), tmp_path / "lines.srt")
    app = launch(tmp_path / "lines.srt")

    def fill(dialog):
        dialog.rate.setCurrentText("29.97")
        QTest.keyClicks(dialog.start, "01:00:00;00")

    answer(fill)
    do(app, "timecode", "next_line")
    start = app.script.editor.start
    assert start.text() == app.player.clock.text() == "01:01:00;02"
    refusals = []
    for typed in ("01:01:00;00", "01:00:10;00"):
        start.setFocus()
        start.selectAll()
        type_in(f"{typed}\r")
        refusals.append(["that minute begins at 01:01:00;02" in notice for notice in app.banner.notices])
    assert (app.session.line.start_ms, refusals, app.script.table.hasFocus()) == (10_010, [[True], []], True)
    app.window.close()
    assert launch().times.format(0) == "01:00:00;00"


def test_the_cast_is_shared_and_each_video_has_its_own_members(three, qtbot):
    do(three, "cast")
    members, session = three.cast.members, three.session

    def names():
        return [video.notes.names for video in session.contents.videos]

    members.new_name.setFocus()
    type_in("Ana: woman in red, with a hat; <b>Rex\r")
    session.show_video(session.contents.videos[1].id)
    table = members.table
    assert [table.item(row, 0).checkState() for row in range(2)] == [Qt.CheckState.Unchecked] * 2
    table.item(0, 0).setCheckState(Qt.CheckState.Checked)
    table.item(0, 0).setText("Anna")
    table.item(0, 2).setText("Ah-na")
    anna = "Anna: woman in red, with a hat"
    assert names() == [(anna, "<b>Rex"), (anna,), ()]
    assert session.project.setting("pronunciations") == {"Anna": "Ah-na"}
    table.cellWidget(0, 3).click()
    qtbot.waitUntil(lambda: three.status.label.text() == "“Ah-na.”", timeout=30_000)
    assert len(three.speaking.audition.output.ready[0][1]) > 10_000
    table.item(0, 0).setText("")
    assert (table.item(0, 0).text(), members.hint.text()) == ("Anna", "A member of the cast needs a name.")
    table.selectRow(1)
    members.everywhere.click()
    assert names()[2] == ("<b>Rex",)
    members.remove_button.click()
    assert (names(), table.rowCount()) == ([(anna,), (anna,), ()], 1)
    session.undo()
    assert table.rowCount() == 2


def test_the_library_searches_filters_totals_and_selects_several(three, qtbot):
    library = three.library
    assert listed(three) == ["one, 00:04 · 1 line", "two, 00:02 · No commentary", "three, 00:03 · No commentary"]
    library.search.setText("ZEBRA")
    assert len(listed(three)) == 1
    library.search.clear()
    library.filter.setCurrentText("No commentary")
    qtbot.waitUntil(lambda: library.totals.text() == "2 of 3 videos · 00:05 · 0 lines")
    library.list.setFocus()
    press("Ctrl+A")
    assert [video.name for video in three.session.selected_videos] == ["two", "three"]
    library.filter.setCurrentIndex(0)
    press("Ctrl+A")
    assert three.session.track is None and three.menus.actions["export"].isEnabled()
    library.filter.setCurrentText("No commentary")
    do(three, "remove_video")
    assert [video.name for video in three.session.contents.videos] == ["one"]


def test_gaps_are_listed_and_written_in(launch, qtbot, tmp_path):
    app = launch(talking_video(tmp_path / "film.mp4", clock_video(tmp_path / "c.mp4", seconds=12), 5000, seconds=12))
    qtbot.waitUntil(lambda: bool(app.listening.soundtrack.speech), timeout=60_000)
    [(start_ms, end_ms)] = app.listening.soundtrack.speech
    do(app, "next_gap")
    panel = app.gaps.built
    assert (panel.gaps, app.playback.position_ms) == ([(0, start_ms), (end_ms, 12_000)], end_ms)
    panel.write_button.click()
    type_in("He leaves.")
    app.session.settling.emit()
    assert cues(app.session.track) == [(end_ms, end_ms + 3000, "He leaves.")]


def test_shot_changes_are_found_unasked_and_stepped_through(launch, qtbot, sample):
    app = launch(sample)
    qtbot.waitUntil(lambda: bool(app.shots.cuts_ms), timeout=60_000)
    assert app.shots.cuts_ms == (6000, 12_000, 18_000)
    press("Ctrl+Right", "Ctrl+Right", "Ctrl+Right", "Ctrl+Left")
    assert app.playback.position_ms == 12_000


def test_the_player_fills_the_screen_and_gives_it_back(app):
    before = docks_of(app)
    press("Alt+Return")
    assert (app.window.isFullScreen(), docks_of(app)) == (True, set())
    QTest.keyClick(app.player.picture, Qt.Key.Key_Escape)
    assert (app.window.isFullScreen(), docks_of(app)) == (False, before)


def test_audio_description_never_inherits_talking_over_speech(app):
    for style in ("play-by-play", "audio-description"):
        dialog = GenerateDialog(app.window, app.session.video, GenerationSettings(style=style, dialogue="ignore"))
        assert not dialog.dialogue.isVisibleTo(dialog)
        dialog.manner.setCurrentText("Audio description")
        assert dialog.settings.dialogue == "avoid"
    dialog.show_speech(())
    assert dialog.speech.text().startswith("No speech was found")


def test_new_lines_never_overlap(app):
    do(app, "add_track")
    for text, at_ms in (("One.", 0), ("Two.", None), ("Three.", 4500)):
        if at_ms is not None:
            app.playback.seek(at_ms)
        do(app, "add_line")
        type_in(text)
    app.session.settling.emit()
    assert cues(app.session.track) == [(0, 3000, "One."), (3000, 4500, "Two."), (4500, 7500, "Three.")]
    do(app, "add_line", "add_line")
    assert (app.session.line.end_ms, len(app.session.track.utterances)) == (10_000, 4)
    assert "no room" in app.banner.notices[0]


def test_a_line_after_the_end_is_flagged_and_is_not_called_mended(app, qtbot):
    do(app, "select_all")
    last = app.session.selected[-1]
    app.session.do(line_edits.set_start(app.session.contents, last, 15_000), select=True)
    assert app.script.editor.status.pace.text().endswith("after the end")
    do(app, "mend")
    qtbot.waitUntil(lambda: not app.jobs.busy, timeout=60_000)
    assert app.status.label.text().startswith("2 of 3 lines fit")


def test_a_name_is_ticked_for_every_video_that_is_being_generated(three):
    def fill():
        dialog = QApplication.activeModalWidget()
        members = dialog.findChild(CastTable)
        members.new_name.setText("Ana")
        members.add_typed()
        dialog.scope.setCurrentIndex(dialog.scope.findData("all"))
        shown.append(members.table.item(0, 0).checkState())
        members.table.item(0, 0).setCheckState(Qt.CheckState.Checked)
        dialog.reject()

    shown = []
    QTimer.singleShot(0, fill)
    do(three, "generate")
    assert shown == [Qt.CheckState.PartiallyChecked]
    assert [video.notes.names for video in three.session.contents.videos] == [("Ana",)] * 3


def test_a_project_reopens_at_its_playhead_and_typed_lines_await_no_review(app, launch):
    session = app.session
    made = Track("Made", (Utterance(0, 900, "A", machine_text="A"),), kind="generated")
    session.do(add_tracks(session.contents, session.video.id, [made]), select=True)
    session.do(line_edits.set_text(session.contents, made.utterances[0], "B"))
    for track_maker in ((), ("add_track",)):
        do(app, *track_maker, "add_line")
        type_in("Typed.")
        session.set_filter("Unreviewed")
        assert session.listed == ()
        session.set_filter("")
    app.playback.seek(8000)
    app.window.close()
    assert launch().playback.position_ms == 8000


def test_a_warning_stays_with_its_video_and_ends_with_its_project(three, qtbot, tmp_path):
    session = three.session
    first, second, _ = (video.id for video in session.contents.videos)
    session.messages.notify("About one.")
    session.messages.notify_everywhere("A job failed.")
    session.messages.say("Done.")
    qtbot.wait(1)
    session.show_video(second)
    assert (three.banner.notices, three.status.label.text()) == (["A job failed."], "")
    session.show_video(first)
    assert three.banner.notices == ["About one.", "A job failed."]
    session.open(Project(tmp_path / "new.commentary", create=True))
    assert three.banner.isHidden()


def test_the_bar_shows_the_job_that_runs_and_not_one_that_waits(app):
    app.jobs.begin("first", "Starting", lambda: None)
    app.jobs.begin("second", "Starting", lambda: None)
    app.jobs.advance("first", Progress("write", "Writing", 1, 2))
    assert (app.status.bar.value(), app.status.label.text()) == (500, "Writing · 1 more job")


@pytest.mark.slow
def test_a_commentators_tracks_are_numbered_and_a_cached_run_shows_progress(launch, qtbot, sample, scripted):
    app = launch(sample)
    for _ in range(2):
        shown = []
        app.jobs.advanced.connect(lambda shown=shown: shown.append(app.status.bar.value()))
        app.generating.start(scripted)
        qtbot.waitUntil(lambda: not app.jobs.busy, timeout=120_000)
    assert max(shown) > 600
    assert [track.name for track in app.session.tracks] == ["Play-by-play 1", "Play-by-play 2"]


def test_every_menu_path_in_the_manual_and_the_messages_exists():
    titles = {item.name: item.title for item in items_of(MENUS)}

    def paths(prefix, names):
        for name in filter(None, names):
            yield (path := f"{prefix} ▸ {titles.get(name, name.removeprefix('>'))}")
            yield from paths(path, SUBMENUS.get(name, ()))

    menus = ((title.replace("&", ""), names) for space in WORKSPACES.values() for title, names in space.menus.items())
    known = {path for title, names in menus for path in paths(title, names)}
    root = MANUAL.parent
    files = [*MANUAL.glob("*.md"), *root.glob("*.md"), *(root / "app").rglob("*.py"), *(root / "core").rglob("*.py")]
    lost = []
    for file in files:
        text = " ".join(file.read_text().split())
        for found in re.finditer(
            r"(?<!▸ )\b(File|Edit|Line|Track|Commentary|Annotate|Research|Train|Play|View|Help) ▸ ", text
        ):
            rest = text[found.start() :]
            if not any(rest.startswith(path) and not rest.startswith(f"{path} ▸") for path in known):
                lost.append(f"{file.name}: {rest[:60]}")
    assert not lost, "\n".join(lost)
