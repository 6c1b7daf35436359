"""Blind voting: two lines for a moment, with no names, and the rest of the window showing no track."""

import random
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import configured, plain_label
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.evaluation.comparing import votes
from commentary_studio.core.evaluation.comparing.rows import Row


class BallotPage(QWidget):
    moment_wanted = Signal(str, int, int)
    finished = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.is_open = False
        self._waiting: list[votes.Vote] = []
        self.sides = [
            configured(plain_label(style="ballot", wrap=True), alignment=Qt.AlignmentFlag.AlignCenter) for _ in "AB"
        ]
        self._question = configured(plain_label(), alignment=Qt.AlignmentFlag.AlignCenter)
        self._keys: dict[int, tuple[str, Callable[[], None], tuple[int, int, int, int]]] = {
            Qt.Key.Key_1: ("A is better (1)", partial(self.vote, 0), (2, 0, 1, 3)),
            Qt.Key.Key_2: ("B is better (2)", partial(self.vote, 1), (2, 3, 1, 3)),
            Qt.Key.Key_0: ("No preference (0)", partial(self.vote, None), (3, 0, 1, 2)),
            Qt.Key.Key_R: ("Replay (R)", self._play, (3, 2, 1, 2)),
            Qt.Key.Key_Escape: ("Finish (Esc)", self.end, (3, 4, 1, 2)),
        }
        grid = configured(QGridLayout(self), contentsMargins=self.contentsMargins() + 16)
        grid.setSpacing(10)
        grid.addWidget(self._question, 0, 0, 1, 6)
        for number, side in enumerate(self.sides):
            grid.addWidget(side, 1, 3 * number, 1, 3)
        for text, act, place in self._keys.values():
            grid.addWidget(button := configured(QPushButton(text), focusPolicy=Qt.FocusPolicy.NoFocus), *place)
            button.clicked.connect(lambda _=False, act=act: act())
        for column in range(6):
            grid.setColumnStretch(column, 1)
        grid.setRowMinimumHeight(1, 160)
        grid.setRowStretch(4, 1)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def begin(self, rows: Sequence[Row], names: Sequence[str], voter: str) -> None:
        self._waiting = votes.ballots(rows, names, voter, votes.stored_votes(self._session.project), random.Random())
        if not self._waiting:
            raise StudioError(f"{voter} has voted on every moment where these tracks say different things.")
        self.is_open = True
        self._session.show_only("")
        self._ask()

    def vote(self, winner: int | None) -> None:
        if self.is_open and self._session.attempt(lambda: votes.cast(self._waiting[-1], winner)):
            self._waiting.pop()
            self._ask() if self._waiting else self.end()

    def end(self) -> None:
        if self.is_open:
            self.is_open = False
            self._session.show_only(None)
            self.finished.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in self._keys and not event.isAutoRepeat():
            self._keys[event.key()][1]()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.end()

    def _ask(self) -> None:
        self._question.setText(f"Which line is better for this moment?  {len(self._waiting):,} to go")
        for side, text in zip(self.sides, self._waiting[-1].texts, strict=True):
            side.setText(text)
        self._play()

    def _play(self) -> None:
        self.moment_wanted.emit(self._waiting[-1].video_id, *self._waiting[-1].span)
        self.setFocus()
