"""Blind voting: two lines for a moment, with no names, and the rest of the window showing no track."""

import random
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QMargins, Qt, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QPushButton, QWidget

from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import configured, plain_label
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.evaluation.comparing import votes
from commentary_studio.core.evaluation.comparing.rows import Row

_GRID_COLUMNS = 6  # It takes rows of two buttons and of three.


class _Button(NamedTuple):
    text: str
    key: Qt.Key
    run: Callable[[], None]


class BallotPage(QWidget):
    moment_wanted = Signal(str, int, int)  # A video's id, a start and an end.
    finished = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.is_open = False
        self._waiting: list[votes.Vote] = []  # The last is the one on show.
        self.sides = [_centred_label("ballot", wrap=True), _centred_label("ballot", wrap=True)]
        self._question = _centred_label()
        self._upper_buttons = (
            _Button("A is better (1)", Qt.Key.Key_1, partial(self.vote, 0)),
            _Button("B is better (2)", Qt.Key.Key_2, partial(self.vote, 1)),
        )
        self._lower_buttons = (
            _Button("No preference (0)", Qt.Key.Key_0, partial(self.vote, None)),
            _Button("Replay (R)", Qt.Key.Key_R, self._play),
            _Button("Finish (Esc)", Qt.Key.Key_Escape, self.end),
        )
        self._lay_out()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def begin(self, rows: Sequence[Row], names: Sequence[str], voter: str) -> None:
        self._waiting = votes.ballots(rows, names, voter, votes.stored_votes(self._session.project), random.Random())
        if not self._waiting:
            raise StudioError(f"{voter} has voted on every moment where these tracks say different things.")
        self.is_open = True
        self._session.show_only("")  # No track has this id.
        self._ask()

    def vote(self, winner: int | None) -> None:
        """`winner` is 0 for the left line, 1 for the right, and None for a tie."""
        if not self.is_open or not self._session.attempt(lambda: votes.cast(self._waiting[-1], winner)):
            return
        self._waiting.pop()
        if self._waiting:
            self._ask()
        else:
            self.end()

    def end(self) -> None:
        if self.is_open:
            self.is_open = False
            self._session.show_only(None)
            self.finished.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        for button in (*self._upper_buttons, *self._lower_buttons):
            if event.key() == button.key and not event.isAutoRepeat():
                button.run()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # Minimising the window does not end the voting.
            self.end()

    def _lay_out(self) -> None:
        rows: list[Sequence[QWidget]] = [
            [self._question],
            self.sides,
            [_push_button(button) for button in self._upper_buttons],
            [_push_button(button) for button in self._lower_buttons],
        ]
        grid = configured(QGridLayout(self), contentsMargins=QMargins(16, 16, 16, 16))
        grid.setSpacing(10)
        for row, widgets in enumerate(rows):
            width = _GRID_COLUMNS // len(widgets)
            for place, widget in enumerate(widgets):
                grid.addWidget(widget, row, place * width, 1, width)
        for column in range(_GRID_COLUMNS):
            grid.setColumnStretch(column, 1)
        grid.setRowMinimumHeight(rows.index(self.sides), 160)
        grid.setRowStretch(len(rows), 1)

    def _ask(self) -> None:
        self._question.setText(f"Which line is better for this moment?  {len(self._waiting):,} to go")
        for side, text in zip(self.sides, self._waiting[-1].texts, strict=True):
            side.setText(text)
        self._play()

    def _play(self) -> None:
        ballot = self._waiting[-1]
        self.moment_wanted.emit(ballot.video_id, *ballot.span)
        self.setFocus()


def _centred_label(style: str = "", *, wrap: bool = False) -> QLabel:
    return configured(plain_label(style=style, wrap=wrap), alignment=Qt.AlignmentFlag.AlignCenter)


def _push_button(button: _Button) -> QPushButton:
    """It takes no focus, so that the page goes on getting the keys."""
    widget = configured(QPushButton(button.text), focusPolicy=Qt.FocusPolicy.NoFocus)
    widget.clicked.connect(lambda: button.run())
    return widget
