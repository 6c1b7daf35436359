"""Which tracks are compared, and keeping the comparison up to date without holding the window up."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QMenu, QStackedWidget, QToolButton, QVBoxLayout, QWidget

from commentary_studio.app.features.compare.ballot import BallotPage
from commentary_studio.app.features.compare.results import ResultsPage
from commentary_studio.app.services.background import BackgroundJob
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import choice, configured, menu_text, plain_label
from commentary_studio.core.domain.commentary import Video, commentary_of
from commentary_studio.core.evaluation.comparing import votes
from commentary_studio.core.evaluation.comparing.comparison import Comparison, Matrix, compare_tracks, matrices_for
from commentary_studio.core.evaluation.comparing.rows import Row
from commentary_studio.core.evaluation.metrics.evaluation import ScoringSettings
from commentary_studio.core.jobs.messages import Event, Progress

_SETTLE_MS = 500
_TOO_FEW = "Choose two or more tracks to compare. Generate with another model, or import a reference, to have more."


class ComparePanel(QWidget):
    updated = Signal()

    def __init__(self, session: Session, playback: Playback, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session, self._playback = session, playback
        self.comparison: Comparison | None = None
        self.settings = ScoringSettings()
        self._left_out: set[str] = set()
        self._reference: str | None = None  # Until the user chooses.
        self._jobs: dict[object, tuple[tuple[object, ...], BackgroundJob]] = {}
        self._tracks = QMenu(self)
        self.reference, self.scope = choice({}), choice({"video": "This video", "project": "Whole project"})
        self.order = choice({"time": "By time", "worst": "Worst first", "different": "Most different"})
        self.results, self.ballots = ResultsPage(), BallotPage(session)
        self._message = plain_label(style="faint", wrap=True)
        self._lay_out(actions)
        self._soon = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._soon.timeout.connect(self.refresh)
        self._tracks.aboutToShow.connect(self._list_tracks)
        self.reference.activated.connect(lambda: self.choose(reference=self.reference.currentData()))
        self.scope.currentIndexChanged.connect(self.refresh)
        self.order.currentIndexChanged.connect(lambda: self.results.sort(self.order.currentData()))
        self.results.row_chosen.connect(self._play_row)
        self.ballots.moment_wanted.connect(self._play)
        self.ballots.finished.connect(self._end_voting)
        for signal in (session.edited, session.video_changed):
            signal.connect(self._soon.start)
        session.winding_up.connect(self._stop)

    @property
    def videos(self) -> list[Video]:
        if self.scope.currentData() == "project":
            return self._session.contents.videos
        return [self._session.video] if self._session.video else []

    @property
    def tallies(self) -> list[str]:
        if self.comparison is None:
            return []
        ids, names = {video.id for video in self.videos}, [*self.comparison.names, self.comparison.reference]
        cast = [vote for vote in votes.stored_votes(self._session.project) if vote.video_id in ids]
        return list(map(str, votes.tallies(cast, names)))

    def choose(self, *, reference: str | None = None, toggled: str | None = None) -> None:
        self._reference = self._reference if reference is None else reference
        self._left_out ^= {toggled} if toggled else set()
        self.refresh()

    def begin_voting(self, voter: str) -> None:
        assert self.comparison
        names = self.comparison.names + [self.comparison.reference] * (len(self.comparison.names) == 1)
        self.ballots.begin(self.comparison.rows, names, voter)
        self._controls.hide()
        self._pages.setCurrentWidget(self.ballots)
        self.ballots.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible() or self.ballots.is_open:
            return
        names, reference = self._chosen()
        self.results.show_votes(self.tallies)
        if self._session.video is None or len(names) + bool(reference) < 2:
            self._stop()
            self._say(_TOO_FEW)
            return
        if self.comparison is None:
            self._message.setText("Scoring…")
        self._compute(compare_tracks, (self.videos, names, reference, self.settings), self._show)
        self._compute(matrices_for, (self._session.video, names, reference, self.settings), self._show_matrices)

    def _compute(self, work: Callable[..., Any], arguments: tuple[object, ...], show: Callable[[Any], None]) -> None:
        """Unless it was last asked the same."""
        asked, earlier = self._jobs.get(work, ((), None))
        if arguments != asked:
            if earlier:
                earlier.cancel(wait=False)
            job = BackgroundJob(self, partial(work, *arguments), lambda: None)
            job.reported.connect(self._hear)
            job.succeeded.connect(lambda result: None if job.cancelled else show(result))
            job.failed.connect(self._say)
            self._jobs[work] = arguments, job
            job.start()

    def _show_matrices(self, matrices: list[Matrix]) -> None:
        self.results.heat_map.show_matrices(matrices)

    def _names(self) -> dict[str, bool]:
        """Each track's name, and whether it is a person's."""
        return {track.name: track.kind != "generated" for video in self.videos for track in commentary_of(video)}

    def _chosen(self) -> tuple[list[str], str]:
        names = self._names()
        usual = next((name for name, is_a_persons in names.items() if is_a_persons), "")
        reference = self._reference if self._reference in (*names, "") else usual
        self.reference.clear()
        for name in ("", *names):
            self.reference.addItem(f"Against {name}" if name else "No reference", name)
        self.reference.setCurrentIndex(self.reference.findData(reference))
        return [name for name in names if name not in self._left_out and name != reference], reference or ""

    def _list_tracks(self) -> None:
        self._tracks.clear()
        for name in self._names():
            action = self._tracks.addAction(menu_text(name), partial(self.choose, toggled=name))
            is_reference = name == self.reference.currentData()
            configured(
                action, checkable=True, checked=is_reference or name not in self._left_out, enabled=not is_reference
            )

    def _hear(self, event: Event) -> None:
        if isinstance(event, Progress) and self.comparison is None:
            self._message.setText(f"{event.label}…")

    def _show(self, comparison: Comparison) -> None:
        self.comparison = comparison
        if not self.ballots.is_open:
            self.results.show_comparison(comparison, self.order.currentData())
            self.results.show_votes(self.tallies)
            self._pages.setCurrentWidget(self.results)
        self.updated.emit()

    def _say(self, text: str) -> None:
        self.comparison = None
        self._message.setText(text)
        self._pages.setCurrentWidget(self._message)
        self.updated.emit()

    def _stop(self) -> None:
        self.ballots.end()
        for _, job in self._jobs.values():
            job.cancel(wait=False)
        self._jobs = {}

    def _end_voting(self) -> None:
        self._controls.show()
        self._pages.setCurrentWidget(self.results)
        self._soon.start()

    def _play_row(self, row: Row) -> None:
        if row.video and row.span:
            self._play(row.video.id, *row.span)

    def _play(self, video_id: str, start_ms: int, end_ms: int) -> None:
        if video_id in self._session.contents:
            self._session.show_video(video_id)
            self._playback.seek(start_ms)
            self._playback.play(until_ms=min(end_ms, self._playback.end_ms))

    def _lay_out(self, actions: Mapping[str, QAction]) -> None:
        more = QMenu(self)
        more.addActions(
            [actions[name] for name in ("run_models", "vote", "statistics", "scoring", "export_comparison")]
        )
        bar = configured(QHBoxLayout(controls := QWidget()), spacing=4)
        bar.setContentsMargins(6, 2, 6, 4)
        titles = {self.reference: "Reference", self.scope: "Videos", self.order: "Order"}
        for text, menu in (("Tracks", self._tracks), ("Actions", more)):
            button = configured(QToolButton(), text=f"{text}  ", popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
            button.setMenu(menu)
            bar.addWidget(button)
            for box, title in titles.items() if menu is self._tracks else ():
                bar.addWidget(
                    configured(box, accessibleName=title, minimumContentsLength=8), 1 + (box is self.reference)
                )
        self._message.setMargin(24)
        self._controls, self._pages = controls, QStackedWidget()
        for page in (self._message, self.results, self.ballots):
            self._pages.addWidget(page)
        layout = configured(QVBoxLayout(self), spacing=0)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(controls)
        layout.addWidget(self._pages, 1)
