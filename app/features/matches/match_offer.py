"""The bar that offers soccer commentary for a video that looks like a match."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMargins
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QPushButton, QToolButton

from commentary_studio.app.services.background import BackgroundJob
from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import configured, hbox, plain_label
from commentary_studio.core.sports.pitch import looks_like_a_match

_DECLINED = "not_soccer"


class MatchOffer(QFrame):
    def __init__(self, session: Session, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self.setObjectName("notice")
        self._session = session
        self.label = plain_label(wrap=True)
        self.spot_button = QPushButton("Find Actions…")
        self.mark_button = QPushButton("Mark Actions…")
        self.decline_button = configured(QToolButton(), text="Dismiss", autoRaise=True)
        parts = self.label, self.spot_button, self.mark_button, self.decline_button
        self.setLayout(hbox(*parts, margins=QMargins(12, 4, 6, 4), stretch=self.label))
        self.spot_button.clicked.connect(actions["spot"].trigger)
        self.mark_button.clicked.connect(actions["teams"].trigger)
        self.decline_button.clicked.connect(self._decline)
        session.video_changed.connect(self._look)
        session.edited.connect(self._hide_if_taken)
        self.hide()

    def offer_marking(self) -> None:
        self._offer("No scoreboard was found. You can mark the actions yourself as you watch.", can_spot=False)

    def _look(self) -> None:
        self.hide()
        video = self._session.video
        is_unwanted = self._session.is_hurrying or self._session.view_state(_DECLINED)
        if video and video.path and video.match is None and not is_unwanted:
            path = Path(video.path)
            job = BackgroundJob(self, lambda report: looks_like_a_match(path), lambda: None)
            job.succeeded.connect(partial(self._show_verdict, video.id))
            job.start()

    def _show_verdict(self, video_id: str, is_match: bool) -> None:
        video = self._session.video
        if is_match and video and video.id == video_id and video.match is None:
            self._offer("This looks like a soccer match.", can_spot=True)

    def _offer(self, text: str, *, can_spot: bool) -> None:
        self.label.setText(text)
        self.spot_button.setVisible(can_spot)
        self.show()

    def _hide_if_taken(self) -> None:
        if self._session.video and self._session.video.match:
            self.hide()

    def _decline(self) -> None:
        self._session.remember_view(**{_DECLINED: True})
        self.hide()
