"""Which tracks are compared, and keeping the comparison up to date without holding the window up."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import QMargins, QTimer, Signal
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QComboBox, QMenu, QStackedWidget, QToolButton, QWidget

from commentary_studio.app.features.compare.ballot import BallotPage
from commentary_studio.app.features.compare.results import ResultsPage
from commentary_studio.app.services.background import BackgroundJob
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import (
    NO_MARGINS,
    choice,
    configured,
    hbox,
    menu_text,
    plain_label,
    vbox,
    widget_with,
)
from commentary_studio.core.domain.commentary import TrackKind, Video, commentary_of
from commentary_studio.core.evaluation.comparing import votes
from commentary_studio.core.evaluation.comparing.comparison import Comparison, Matrix, compare_tracks, matrices_for
from commentary_studio.core.evaluation.comparing.rows import Row
from commentary_studio.core.evaluation.metrics.evaluation import ScoringSettings
from commentary_studio.core.jobs.messages import Event, Progress

_SETTLE_MS = 500  # Scoring waits for a pause in the edits.
_MENU_ACTIONS = ("run_models", "vote", "statistics", "scoring", "export_comparison")
_TOO_FEW = "Choose two or more tracks to compare. Generate with another model, or import a reference, to have more."


class _Computation(NamedTuple):
    arguments: tuple[object, ...]
    job: BackgroundJob


class ComparePanel(QWidget):
    updated = Signal()

    def __init__(self, session: Session, playback: Playback, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session = session
        self._playback = playback
        self.comparison: Comparison | None = None
        self.settings = ScoringSettings()
        self._left_out: set[str] = set()
        self._reference: str | None = None  # It is None until the user chooses, and empty for no reference.
        self._computations: dict[object, _Computation] = {}  # The latest of each function.
        self._tracks_menu = QMenu(self)
        self.reference = _drop_down("Reference", {})
        self.scope = _drop_down("Videos", {"video": "This video", "project": "Whole project"})
        self.order = _drop_down("Order", {"time": "By time", "worst": "Worst first", "different": "Most different"})
        self.results = ResultsPage()
        self.ballots = BallotPage(session)
        self._message = configured(plain_label(style="faint", wrap=True), margin=24)
        self._controls = self._build_controls(actions)
        self._pages = QStackedWidget()
        for page in (self._message, self.results, self.ballots):
            self._pages.addWidget(page)
        self.setLayout(vbox(self._controls, self._pages, spacing=0, margins=NO_MARGINS, stretch=self._pages))
        self._refresh_timer = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._connect()

    @property
    def videos(self) -> list[Video]:
        if self.scope.currentData() == "project":
            return self._session.contents.videos
        return [self._session.video] if self._session.video else []

    @property
    def tallies(self) -> list[str]:
        if self.comparison is None:
            return []
        video_ids = {video.id for video in self.videos}
        names = [*self.comparison.names, self.comparison.reference]
        cast = [vote for vote in votes.stored_votes(self._session.project) if vote.video_id in video_ids]
        return list(map(str, votes.tallies(cast, names)))

    def choose(self, *, reference: str | None = None, toggled: str | None = None) -> None:
        """Sets the reference track, or takes the `toggled` track into or out of the comparison."""
        if reference is not None:
            self._reference = reference
        if toggled:
            self._left_out ^= {toggled}
        self.refresh()

    def begin_voting(self, voter: str) -> None:
        assert self.comparison
        names = list(self.comparison.names)
        if len(names) == 1:  # A lone track is set against the reference.
            names.append(self.comparison.reference)
        self.ballots.begin(self.comparison.rows, names, voter)
        self._controls.hide()
        self._pages.setCurrentWidget(self.ballots)
        self.ballots.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible() or self.ballots.is_open:
            return
        reference = self._chosen_reference()
        names = [name for name in self._track_kinds() if name not in self._left_out and name != reference]
        track_count = len(names) + 1 if reference else len(names)
        self._list_references(reference)
        self.results.show_votes(self.tallies)
        if self._session.video is None or track_count < 2:
            self._stop()
            self._show_message(_TOO_FEW)
            return
        if self.comparison is None:
            self._message.setText("Scoring…")
        self._compute(compare_tracks, (self.videos, names, reference, self.settings), self._show_comparison)
        self._compute(matrices_for, (self._session.video, names, reference, self.settings), self._show_matrices)

    def _compute(self, work: Callable[..., Any], arguments: tuple[object, ...], show: Callable[[Any], None]) -> None:
        """Runs `work` in the background, unless its last run had the same arguments."""
        if earlier := self._computations.get(work):
            if earlier.arguments == arguments:
                return
            earlier.job.cancel(wait=False)
        job = BackgroundJob(self, partial(work, *arguments), lambda: None)

        def show_unless_cancelled(result: object) -> None:
            if not job.cancelled:
                show(result)

        job.reported.connect(self._show_progress)
        job.succeeded.connect(show_unless_cancelled)
        job.failed.connect(self._show_message)
        self._computations[work] = _Computation(arguments, job)
        job.start()

    def _show_matrices(self, matrices: list[Matrix]) -> None:
        self.results.heat_map.show_matrices(matrices)

    def _track_kinds(self) -> dict[str, TrackKind]:
        """Tracks go by their names from one video to the next."""
        return {track.name: track.kind for video in self.videos for track in commentary_of(video)}

    def _chosen_reference(self) -> str:
        """The user's choice while it exists, and otherwise the first track that a person made."""
        kinds = self._track_kinds()
        if self._reference is not None and self._reference in ("", *kinds):
            return self._reference
        return next((name for name, kind in kinds.items() if kind != "generated"), "")

    def _list_references(self, current: str) -> None:
        self.reference.clear()
        self.reference.addItem("No reference", "")
        for name in self._track_kinds():
            self.reference.addItem(f"Against {name}", name)
        self.reference.setCurrentIndex(self.reference.findData(current))

    def _list_tracks(self) -> None:
        self._tracks_menu.clear()
        for name in self._track_kinds():
            is_reference = name == self.reference.currentData()
            action = self._tracks_menu.addAction(menu_text(name), partial(self.choose, toggled=name))
            action.setCheckable(True)
            action.setChecked(is_reference or name not in self._left_out)
            action.setEnabled(not is_reference)

    def _show_progress(self, event: Event) -> None:
        if isinstance(event, Progress) and self.comparison is None:
            self._message.setText(f"{event.label}…")

    def _show_comparison(self, comparison: Comparison) -> None:
        self.comparison = comparison
        if not self.ballots.is_open:
            self.results.show_comparison(comparison, self.order.currentData())
            self.results.show_votes(self.tallies)
            self._pages.setCurrentWidget(self.results)
        self.updated.emit()

    def _show_message(self, text: str) -> None:
        self.comparison = None
        self._message.setText(text)
        self._pages.setCurrentWidget(self._message)
        self.updated.emit()

    def _stop(self) -> None:
        self.ballots.end()
        for computation in self._computations.values():
            computation.job.cancel(wait=False)
        self._computations = {}

    def _end_voting(self) -> None:
        self._controls.show()
        self._pages.setCurrentWidget(self.results)
        self._refresh_timer.start()

    def _play_row(self, row: Row) -> None:
        if row.video and row.span:
            self._play(row.video.id, *row.span)

    def _play(self, video_id: str, start_ms: int, end_ms: int) -> None:
        if video_id in self._session.contents:
            self._session.show_video(video_id)
            self._playback.seek(start_ms)
            self._playback.play(until_ms=min(end_ms, self._playback.end_ms))

    def _build_controls(self, actions: Mapping[str, QAction]) -> QWidget:
        actions_menu = QMenu(self)
        actions_menu.addActions([actions[name] for name in _MENU_ACTIONS])
        bar = hbox(spacing=4, margins=QMargins(6, 2, 6, 4))
        bar.addWidget(_menu_button("Tracks", self._tracks_menu))
        bar.addWidget(self.reference, stretch=2)
        bar.addWidget(self.scope, stretch=1)
        bar.addWidget(self.order, stretch=1)
        bar.addWidget(_menu_button("Actions", actions_menu))
        return widget_with(bar)

    def _connect(self) -> None:
        self._refresh_timer.timeout.connect(self.refresh)
        self._tracks_menu.aboutToShow.connect(self._list_tracks)
        self.reference.activated.connect(lambda: self.choose(reference=self.reference.currentData()))
        self.scope.currentIndexChanged.connect(self.refresh)
        self.order.currentIndexChanged.connect(lambda: self.results.sort(self.order.currentData()))
        self.results.row_chosen.connect(self._play_row)
        self.ballots.moment_wanted.connect(self._play)
        self.ballots.finished.connect(self._end_voting)
        self._session.edited.connect(self._refresh_timer.start)
        self._session.video_changed.connect(self._refresh_timer.start)
        self._session.winding_up.connect(self._stop)


def _drop_down(name: str, options: Mapping[str, str]) -> QComboBox:
    return configured(choice(options), accessibleName=name, minimumContentsLength=8)


def _menu_button(text: str, menu: QMenu) -> QToolButton:
    button = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    button.setText(f"{text}  ")  # The spaces leave room for the arrow.
    button.setMenu(menu)
    return button
