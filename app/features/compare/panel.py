"""Which tracks are compared, and keeping the comparison up to date without holding the window up."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

from PySide6.QtCore import QMargins, QTimer, Signal
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QMenu, QStackedWidget, QToolButton, QWidget

from commentary_studio.app.features.compare.ballot import BallotPage
from commentary_studio.app.features.compare.filter_bar import drop_down
from commentary_studio.app.features.compare.results import ResultsPage
from commentary_studio.app.services.background import BackgroundJob
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import (
    NO_MARGINS,
    configured,
    hbox,
    menu_text,
    plain_label,
    plain_tip,
    vbox,
    widget_with,
)
from commentary_studio.core.domain.commentary import Split, Utterance, Video
from commentary_studio.core.domain.evidence import claimed_confidence
from commentary_studio.core.domain.originals import with_original_tags
from commentary_studio.core.evaluation.comparing import judgements, votes
from commentary_studio.core.evaluation.comparing.comparison import (
    Comparison,
    Interim,
    Matrix,
    compare_tracks,
    matrices_for,
    scored_videos,
    systems_named,
    title_of_references,
)
from commentary_studio.core.evaluation.comparing.rows import Row
from commentary_studio.core.evaluation.comparing.sifting import Coverage
from commentary_studio.core.evaluation.comparing.tagging import tag_tables
from commentary_studio.core.evaluation.metrics.evaluation import ScoringSettings
from commentary_studio.core.evaluation.metrics.paper_table import TableChoice
from commentary_studio.core.evaluation.metrics.presenting import aligned
from commentary_studio.core.evaluation.metrics.systems import Basis
from commentary_studio.core.jobs.messages import Event, Progress

_SETTLE_MS = 500  # Scoring waits for a pause in the edits.
_MENU_ACTIONS = (
    "run_models",
    "vote",
    "judge",
    "statistics",
    "scoring",
    "paper_table",
    "copy_markdown",
    "copy_latex",
    "export_comparison",
)
_SCOPES = {
    "video": "This video",
    "project": "Whole project",
    "train": "Training split",
    "valid": "Validation split",
    "test": "Test split",
}
_VERSIONS = {"written": "As written", "corrected": "As corrected"}
_NO_TAGS = "No line of these tracks is tagged yet. In the Lines tab, click a line and press a digit."
_TOO_FEW = "Choose two or more tracks to compare. Generate with another model, or import a reference, to have more."


class _Computation(NamedTuple):
    key: object
    job: BackgroundJob


class _Fingerprints:
    """All that a video's scores depend on, as a number. Tags and notes are no part of it."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[Video, int]] = {}

    def of(self, video: Video) -> int:
        if self._known.get(video.id, (None, 0))[0] is not video:
            lines = tuple(
                (track.name, line.id, line.start_ms, line.end_ms, line.text, line.review, claimed_confidence(line))
                for track in video.tracks
                for line in track.utterances
            )
            kinds = tuple((track.name, track.kind) for track in video.tracks)
            self._known[video.id] = video, hash((video.id, video.name, video.path, kinds, lines))
        return self._known[video.id][1]


class ComparePanel(QWidget):
    updated = Signal()
    tag_wanted = Signal(object, int)  # Lines, and the number of a tag.
    note_wanted = Signal(object)
    judged = Signal(object, object, str)  # A project, a model's judgement and its run's gesture, from any thread.

    def __init__(self, session: Session, playback: Playback, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session = session
        self._playback = playback
        self.comparison: Comparison | None = None
        self.is_stale = False  # Whether something has changed since `comparison` was made.
        self.settings = ScoringSettings()
        self._basis = Basis()
        self._left_out: set[str] = set()
        self._baseline = ""
        self.table_choice: TableChoice | None = None  # For a paper, once the user has made one.
        self.references: tuple[str, ...] = ()  # Those in use.
        self._chosen_references: tuple[str, ...] | None = None  # It is None until the user chooses.
        self._computations: dict[object, _Computation] = {}  # The latest of each function.
        self._fingerprints = _Fingerprints()
        self._tracks_menu = QMenu(self)
        self._references_menu = QMenu("References", self)
        self.reference = drop_down("Reference", {})
        self.scope = drop_down("Videos", _SCOPES)
        self.version = drop_down("Lines to score", _VERSIONS)
        self.version.setToolTip("Whether a machine's lines are scored as it wrote them, or with people's edits")
        self.results = ResultsPage(self.current)
        self.order = self.results.filters.order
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
        scope = self.scope.currentData()
        if scope == "video":
            return [self._session.video] if self._session.video else []
        return [video for video in self._session.contents.videos if scope in ("project", video.split)]

    @property
    def split(self) -> Split | None:
        scope = self.scope.currentData()
        return None if scope in ("video", "project") else cast(Split, scope)

    def current(self, line: Utterance) -> Utterance:
        contents = self._session.contents
        return with_original_tags(contents.line(line.id)) if line.id in contents else line

    @property
    def tallies(self) -> list[str]:
        if self.comparison is None:
            return []
        video_ids = {video.id for video in scored_videos(self.videos, self.comparison.names, self._basis)}
        names = [*self.comparison.names, *self.comparison.references]
        made = [vote for vote in votes.stored_votes(self._session.project) if vote.video_id in video_ids]
        verdicts = judgements.verdicts(judgements.stored_judgements(self._session.project), self.comparison.systems)
        return [*map(str, votes.tallies(made, names)), *map(str, verdicts)]

    def choose(self, *, references: Sequence[str] | None = None, toggled: str | None = None) -> None:
        """Sets the reference tracks, or takes the `toggled` track into or out of the comparison."""
        if references is not None:
            self._chosen_references = tuple(references)
        if toggled:
            self._left_out ^= {toggled}
        self.refresh()

    def set_basis(self, **changes: bool) -> None:
        self._basis = replace(self._basis, **changes)
        self.refresh()

    def begin_voting(self, voter: str) -> None:
        assert self.comparison
        names = list(self.comparison.names)
        if len(names) == 1:  # A lone track is set against the reference.
            names += self.comparison.references[:1]
        self.ballots.begin(self.comparison.rows, names, voter)
        self._controls.hide()
        self._pages.setCurrentWidget(self.ballots)
        self.ballots.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible() or self.ballots.is_open:
            return
        videos = self.videos
        coverage = Coverage(videos)
        references = self.references = self._references_in(coverage)
        names = [name for name in coverage.rivals_of(references) if name not in self._left_out]
        names.sort(key=lambda name: name != self._baseline)
        track_count = len(names) + bool(references)
        self._list_references(coverage)
        self.results.show_votes(self.tallies)
        self.results.show_tags(self._session.tags)
        self._show_tag_counts()
        if self._session.video is None or track_count < 2:
            self._stop()
            self._show_message(_TOO_FEW)
            return
        if self.comparison is None:
            self._message.setText("Scoring…")
        threshold = self._session.diagnostics.threshold
        settings = replace(self.settings, threshold=threshold, basis=self._basis, split=self.split)
        for work, subject, scored, show in (
            (compare_tracks, videos, videos, self._show_comparison),
            (matrices_for, self._session.video, [self._session.video], self._show_matrices),
        ):
            key = list(map(self._fingerprints.of, scored)), names, references, settings
            self._compute(work, (subject, names, references, settings), key, show)

    def _compute(
        self, work: Callable[..., Any], arguments: tuple[object, ...], key: object, show: Callable[[Any], None]
    ) -> None:
        """Runs `work` in the background, unless its last run had the same key."""
        if earlier := self._computations.get(work):
            if earlier.key == key:
                return
            earlier.job.cancel(wait=False)
        if work is compare_tracks and self.comparison:
            self.is_stale = True
            self.results.show_stale()
        job = BackgroundJob(self, partial(work, *arguments), lambda: None)

        def show_unless_cancelled(result: object) -> None:
            if not job.cancelled:
                show(result)

        job.reported.connect(lambda event: None if job.cancelled else self._show_progress(event))
        job.succeeded.connect(show_unless_cancelled)
        job.failed.connect(self._show_message)
        self._computations[work] = _Computation(key, job)
        job.start()

    def _show_matrices(self, matrices: list[Matrix]) -> None:
        self.results.heat_map.show_matrices(matrices)

    def _references_in(self, coverage: Coverage) -> tuple[str, ...]:
        """The user's choice, while any of it exists."""
        present = tuple(name for name in self._chosen_references or () if name in coverage.video_ids)
        return present if present or self._chosen_references == () else coverage.likeliest_references()

    def _list_references(self, coverage: Coverage) -> None:
        usual = coverage.likeliest_references()
        choices = list(dict.fromkeys([(), usual, self.references, *((name,) for name in coverage.video_ids)]))
        self.reference.clear()
        for names in choices:
            self.reference.addItem(f"Against {title_of_references(names)}" if names else "No reference", list(names))
        self.reference.setCurrentIndex(choices.index(self.references))
        self.reference.setToolTip(plain_tip("\n".join([*self.references, "Tracks ▸ References chooses several."])))

    def _show_tag_counts(self) -> None:
        if self.comparison and self.results.tabs.currentWidget() is self.results.tags:
            tables = tag_tables(systems_named(self.comparison.names, self.videos, (), self._basis))
            self.results.tags.setPlainText("\n\n".join(map(aligned, tables)) or _NO_TAGS)

    def _mark(self, key: str) -> None:
        lines = [self.current(line) for line in self.results.rows.current_lines if line.id in self._session.contents]
        if lines and key.isdigit():
            self.tag_wanted.emit(lines, int(key))
        elif lines:
            self.note_wanted.emit(lines[0])
        self.results.rows.show_marks()

    def _show_video(self, video_id: str) -> None:
        if video_id in self._session.contents:
            self._session.show_video(video_id)
            self.results.filters.words.setText(self._session.contents.video(video_id).name)
            self.results.tabs.setCurrentIndex(0)

    def _list_tracks(self) -> None:
        self._tracks_menu.clear()
        coverage = Coverage(self.videos)
        for name in coverage.rivals_of(self.references):
            action = self._tracks_menu.addAction(menu_text(name), partial(self.choose, toggled=name))
            action.setCheckable(True)
            action.setChecked(name not in self._left_out)
        self._tracks_menu.addSeparator()
        self._references_menu.clear()
        self._tracks_menu.addMenu(self._references_menu)
        for name in coverage.video_ids:
            toggled = [own for own in coverage.video_ids if (own in self.references) != (own == name)]
            action = self._references_menu.addAction(menu_text(name), partial(self.choose, references=toggled))
            action.setCheckable(True)
            action.setChecked(name in self.references)
        if self.comparison and self.comparison.names[1:]:
            self._tracks_menu.addSeparator()
            for name in self.comparison.names[1:]:
                self._tracks_menu.addAction(f"Put {menu_text(name)} First", partial(self._put_first, name))
        self._tracks_menu.addSeparator()
        include = self._tracks_menu.addAction("Include Training Videos")
        include.setCheckable(True)
        include.setChecked(self._basis.include_trained)
        include.triggered.connect(lambda is_ticked: self.set_basis(include_trained=is_ticked))

    def _put_first(self, name: str) -> None:
        self._baseline = name
        self.refresh()

    def _show_progress(self, event: Event) -> None:
        if isinstance(event, Interim):
            self._show_comparison(event.comparison)
        elif isinstance(event, Progress):
            text = f"{event.label}… {event.done / event.total:.0%}" if event.total else f"{event.label}…"
            (self._message if self.comparison is None else self.results.remarks).setText(text)

    def _show_comparison(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self.is_stale = False
        if not self.ballots.is_open:
            self.results.show_comparison(comparison)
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

    def _go_to_row(self, row: Row) -> None:
        """A video that is playing plays the row, and one that is paused stays paused."""
        if self._playback.playing:
            self._play_row(row)
        elif row.video and row.span and row.video.id in self._session.contents:
            self._session.show_video(row.video.id)
            self._playback.seek(row.span[0])

    def _keep_judgement(self, project: object, judgement: judgements.Judgement, gesture: str) -> None:
        if project is self._session.project:
            self._session.attempt(lambda: judgements.keeping(judgement), gesture)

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
        bar.addWidget(self.version, stretch=1)
        bar.addWidget(_menu_button("Actions", actions_menu))
        return widget_with(bar)

    def _connect(self) -> None:
        self._refresh_timer.timeout.connect(self.refresh)
        self._tracks_menu.aboutToShow.connect(self._list_tracks)
        self.reference.activated.connect(lambda: self.choose(references=self.reference.currentData()))
        self.scope.currentIndexChanged.connect(self.refresh)
        self.version.currentIndexChanged.connect(
            lambda: self.set_basis(as_corrected=self.version.currentData() == "corrected")
        )
        self.results.rows.chosen.connect(self._play_row)
        self.results.rows.stepped.connect(self._go_to_row)
        self.judged.connect(self._keep_judgement)
        self.results.rows.key_typed.connect(self._mark)
        self.results.videos.chosen.connect(self._show_video)
        self.results.tabs.currentChanged.connect(self._show_tag_counts)
        self.ballots.moment_wanted.connect(self._play)
        self.ballots.finished.connect(self._end_voting)
        self._session.edited.connect(self._refresh_timer.start)
        self._session.video_changed.connect(self._refresh_timer.start)
        self._session.about_to_close.connect(self._stop)


def _menu_button(text: str, menu: QMenu) -> QToolButton:
    button = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    button.setText(f"{text}  ")  # The spaces leave room for the arrow.
    button.setMenu(menu)
    return button
