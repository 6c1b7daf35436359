"""The main window: it puts the parts together, and holds no logic of its own."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QStackedWidget, QTabWidget, QWidget

from commentary_studio.app.features.check.commands import CheckingCommands
from commentary_studio.app.features.check.panel import EvidencePanel
from commentary_studio.app.features.compare.commands import ComparingCommands
from commentary_studio.app.features.editing.line_commands import LineCommands
from commentary_studio.app.features.editing.script import Script
from commentary_studio.app.features.editing.track_commands import TrackCommands
from commentary_studio.app.features.generate.commands import GeneratingCommands
from commentary_studio.app.features.generate.live import LiveCommands
from commentary_studio.app.features.library.commands import FileCommands
from commentary_studio.app.features.library.file_watch import FileWatch
from commentary_studio.app.features.library.panel import Library
from commentary_studio.app.features.record.commands import RecordingCommands
from commentary_studio.app.features.record.record_bar import RecordBar
from commentary_studio.app.features.record.recorder import Recorder
from commentary_studio.app.features.record.take_playback import TakePlayback
from commentary_studio.app.features.record.transcribing import TranscribingCommands
from commentary_studio.app.features.review.commands import ReviewingCommands
from commentary_studio.app.features.soccer.action_palette import ActionPalette
from commentary_studio.app.features.soccer.commands import SoccerCommands
from commentary_studio.app.features.speak.commands import SpeakingCommands
from commentary_studio.app.features.teamwork.commands import TeamworkCommands
from commentary_studio.app.features.train.commands import TrainingCommands
from commentary_studio.app.services.model_worker import ModelWorker
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.app.services.speech import Speech
from commentary_studio.app.shell.menu_rows import VIEW
from commentary_studio.app.shell.menus import LINE_MENU, Menus
from commentary_studio.app.shell.player import Player
from commentary_studio.app.shell.settings.commands import SettingUpCommands
from commentary_studio.app.shell.side_panels import LatePanel, Widener, place_new_dock
from commentary_studio.app.shell.status import Banner, StatusBar
from commentary_studio.app.shell.welcome import Welcome
from commentary_studio.app.timeline.view import Timeline
from commentary_studio.app.widgets.building import configured, plain_tip, stacked
from commentary_studio.app.widgets.theme import apply_theme
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.project.project import Project

if TYPE_CHECKING:
    from commentary_studio.app.features.compare.panel import ComparePanel
    from commentary_studio.app.features.train.panel import RunsPanel

_Area = Qt.DockWidgetArea
_DOCKS = {
    "Library": _Area.LeftDockWidgetArea,
    **dict.fromkeys(("Script", "Evidence", "Compare", "Runs"), _Area.RightDockWidgetArea),
    "Timeline": _Area.BottomDockWidgetArea,
}
_USUAL_SIZE = QSize(1440, 860)


class MainWindow(QMainWindow):
    preferences: Preferences
    session: Session
    playback: Playback
    worker: ModelWorker
    status: StatusBar
    banner: Banner
    files: FileCommands
    generating: GeneratingCommands
    checking: CheckingCommands
    lines: LineCommands
    tracks: TrackCommands
    speaking: SpeakingCommands
    speech: Speech
    recorder: Recorder
    take_playback: TakePlayback
    recording: RecordingCommands
    transcribing: TranscribingCommands
    reviewing: ReviewingCommands
    teamwork: TeamworkCommands
    comparing: ComparingCommands
    training: TrainingCommands
    evidence: LatePanel[EvidencePanel]
    compare: "LatePanel[ComparePanel]"
    runs: "LatePanel[RunsPanel]"
    soccer: SoccerCommands
    live: LiveCommands
    setting_up: SettingUpCommands
    menus: Menus
    script: Script
    timeline: Timeline

    def __init__(self, project: Project, preferences: Preferences) -> None:
        super().__init__()
        self.preferences, self.session = preferences, Session(project)
        self.session.setParent(self)
        self.playback, self.worker = Playback(self.session), ModelWorker(self)
        self.status, self.banner = StatusBar(), Banner()
        self.files, self.generating = FileCommands(self), GeneratingCommands(self)
        self.lines, self.tracks = LineCommands(self), TrackCommands(self)
        self.speech, self.speaking = Speech(self.session, self.playback, self.status), SpeakingCommands(self)
        self.recorder = Recorder(self.session, self.playback)
        self.take_playback = TakePlayback(self.session, self.playback, self.recorder)
        self.recording, self.transcribing = RecordingCommands(self), TranscribingCommands(self)
        self.reviewing, self.teamwork = ReviewingCommands(self), TeamworkCommands(self)
        self.comparing, self.training = ComparingCommands(self), TrainingCommands(self)
        self.soccer, self.live = SoccerCommands(self), LiveCommands(self)
        self.checking = CheckingCommands(self)
        self.setting_up = SettingUpCommands(self)
        self._file_watch = FileWatch(self.session, self.playback, self.recorder)
        self.docks = {title: self._dock(title, area) for title, area in _DOCKS.items()}
        self.evidence = LatePanel(self.docks["Evidence"], self._build_evidence)
        self.compare = LatePanel(self.docks["Compare"], self._build_compare)
        self.runs = LatePanel(self.docks["Runs"], self._build_runs)
        self.menus = Menus(self)
        self.record_bar = RecordBar(self.recorder, self.playback, self.menus.actions)
        self.player = Player(self.session, self.playback, self.menus.actions)
        self.library = Library(self.session)
        self.script = Script(self.session, self.playback, self.menus.actions)
        self.timeline = Timeline(self.session, self.playback)
        self._is_closed = False
        self._lay_out()
        self._connect()
        self.timeline.setFocus()
        self.session.announce()

    def set_theme(self, name: str) -> None:
        self.preferences.theme = name
        apply_theme(name)
        self.menus.refresh(repaint_icons=True)

    @property
    def script_is_in_front(self) -> bool:
        return not (self.compare.is_on_show or self.runs.is_on_show)

    def show_script(self) -> None:
        self.docks["Script"].show()
        self.docks["Script"].raise_()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)  # A move would have the file manager delete the file.
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.files.open_paths([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._is_closed and not self.files.may_leave():
            event.ignore()
        elif not self._is_closed:
            self._is_closed = True
            self.session.close()
            self.worker.stop()
            self._widener.restore()
            self.preferences.window_geometry = bytes(self.saveGeometry().data())
            self.preferences.window_state = bytes(self.saveState().data())
            self.preferences.save()

    def _lay_out(self) -> None:
        self._centre = QStackedWidget()
        self.welcome = Welcome(self.menus.actions)
        self._centre.addWidget(self.welcome)
        self._centre.addWidget(self.player)
        self.setCentralWidget(stacked(self.banner, self.record_bar, self._centre))
        self.setStatusBar(self.status)
        self.setAcceptDrops(True)
        self.menus.by_title[VIEW].addSeparator()
        self.docks["Library"].setWidget(self.library)
        self.docks["Script"].setWidget(self.script)
        self.docks["Timeline"].setWidget(
            stacked(self.menus.toolbar(), ActionPalette(self.session, self.menus.actions), self.timeline)
        )
        for title, dock in self.docks.items():
            self.menus.by_title[VIEW].addAction(dock.toggleViewAction())
            if title != "Library":
                dock.setTitleBarWidget(QWidget())  # Height is scarce on a laptop.
        self.setTabPosition(_Area.RightDockWidgetArea, QTabWidget.TabPosition.North)
        for title in ("Evidence", "Compare", "Runs"):
            self.tabifyDockWidget(self.docks["Script"], self.docks[title])
        self.docks["Script"].raise_()
        self._widener = Widener(self, self.docks["Script"], [self.compare, self.runs])
        self.resize(_USUAL_SIZE.boundedTo(self.screen().availableSize() * 0.92))
        if self.size() != _USUAL_SIZE and not self.preferences.window_geometry:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.resizeDocks([self.docks["Library"], self.docks["Script"]], [220, 400], Qt.Orientation.Horizontal)
        self.restoreGeometry(self.preferences.window_geometry)
        self.restoreState(self.preferences.window_state)
        place_new_dock(self, self.docks["Evidence"], self.docks["Script"], self.preferences.window_state)

    def _build_evidence(self) -> EvidencePanel:
        return EvidencePanel(self.session, self.playback, self.menus.actions)

    def _build_compare(self) -> "ComparePanel":
        from commentary_studio.app.features.compare.panel import ComparePanel

        return ComparePanel(self.session, self.playback, self.menus.actions)

    def _build_runs(self) -> "RunsPanel":
        from commentary_studio.app.features.train.panel import RunsPanel

        panel = RunsPanel(self.menus.actions)
        panel.changed.connect(self.menus.refresh)
        return panel

    def _dock(self, title: str, area: Qt.DockWidgetArea) -> QDockWidget:
        dock = configured(QDockWidget(title, self), objectName=title)
        dock.setWidget(QWidget())
        self.addDockWidget(area, dock)
        return dock

    def _connect(self) -> None:
        session = self.session
        session.noticed.connect(self.banner.add)
        self.welcome.project_chosen.connect(
            lambda path: self.files.open_paths([path]), Qt.ConnectionType.QueuedConnection
        )
        session.winding_up.connect(self.recording.wind_up)
        session.opened.connect(self.teamwork.greet)
        session.video_changed.connect(self.reviewing.resume)
        self.script.editor.saving_failed.connect(
            lambda failed: self.status.saved.setText("Not saved" if failed else "Saved")
        )
        self.script.editor.box.entered.connect(self.reviewing.on_enter)
        self.script.table.edit_requested.connect(self.menus.actions["edit_text"].trigger)
        self.recorder.changed.connect(self._show_recording)
        session.opened.connect(self._show_project)
        session.video_changed.connect(lambda: self._centre.setCurrentIndex(int(session.video is not None)))
        for signal in (session.edited, session.selection_changed, self.playback.changed):
            signal.connect(lambda: self.menus.refresh())
        self.timeline.action_requested.connect(lambda name: self.menus.actions[name].trigger())
        self.speech.changed.connect(self._show_activity)
        self.status.jobs_changed.connect(self._show_activity)
        self.timeline.button_pressed.connect(self._press_track_button)
        self.menus.offer(self.timeline, LINE_MENU)
        self.menus.offer(self.script.table, LINE_MENU)
        self.menus.offer(self.library.list, ("open", "import", "", "split_video", "relink", "remove_video"))

    def _press_track_button(self, name: str, track_id: str) -> None:
        with self.session.reporting():
            {"hide": self.tracks.toggle_hidden, "lock": self.tracks.toggle_locked, "speak": self.speech.toggle}[name](
                track_id
            )

    def _show_activity(self) -> None:
        self.timeline.awaits_lines = self.status.busy
        self.timeline.spoken_track_id = self.take_playback.replaced_by_voice = self.speech.track_id
        self.timeline.viewport().update()
        self.menus.refresh()

    def _show_recording(self) -> None:
        recorder = self.recorder
        for widget in (self.library, self.script, self.docks["Evidence"], self.docks["Compare"], self.player.rate):
            widget.setEnabled(not recorder.active)
        self.timeline.setEnabled(recorder.state in ("idle", "paused"))
        self.timeline.show_recording(
            recorder.active, recorder.booking.track.id if recorder.booking else "", recorder.tape
        )
        self.player.picture.show_count(recorder.count if recorder.state == "counting" else 0)
        self.menus.refresh()

    def _show_project(self) -> None:
        path = self.session.project.path
        self.setWindowTitle(f"{path.stem.replace('[*]', '[*][*]')} – Commentary Studio")
        self.status.saved.setToolTip(plain_tip(f"Every edit is saved as it is made, in\n{path}"))
        self.status.say("")
        self.preferences.remember_project(path)
        self.welcome.offer([other for other in map(Path, self.preferences.recent_projects[1:]) if other.is_file()])
