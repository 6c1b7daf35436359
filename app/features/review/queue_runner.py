"""Going through the correction queue: which line is up, and what becomes of it."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

import msgspec
from PySide6.QtCore import QObject, Signal

from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.session import Session
from commentary_studio.core.domain import line_edits
from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.review import edits
from commentary_studio.core.review.queue import SETTING, Place, QueueState, queue_of

_LEAD_IN_MS = 200
_DRAFTS_SETTING = "queue_drafts"


class QueueRunner(QObject):
    changed = Signal()

    def __init__(self, session: Session, playback: Playback) -> None:
        super().__init__(session)
        self._session = session
        self._playback = playback
        self.is_running = False
        self.state = QueueState()
        self.waiting: deque[Place] = deque()  # The first is the one in hand.
        self.drafts: dict[str, str] = {}  # What was typed for a line, by its id. Undo brings it back with the line.
        self._shown_at = 0.0
        self._is_own_step = False
        session.edited.connect(self._follow_edit)
        session.video_changed.connect(self._stop_if_elsewhere)
        session.about_to_close.connect(self.stop)

    @property
    def line(self) -> Utterance | None:
        is_there = self.is_running and self.waiting and self.waiting[0].line_id in self._session.contents
        return self._session.contents.line(self.waiting[0].line_id) if is_there else None

    def load(self) -> None:
        self.state = QueueState()
        with suppress(msgspec.ValidationError):
            self.state = msgspec.convert(self._session.project.setting(SETTING, {}), QueueState)
        self._list()

    def choose_track(self, name: str) -> None:
        self.state.track_name = name
        self._store()
        self._list()
        self._show()

    def start(self) -> None:
        self.is_running = True
        self.drafts = dict(self._session.project.setting(_DRAFTS_SETTING, {}))
        self.load()
        self._show()

    def stop(self) -> None:
        if self.is_running:
            self.is_running = False
            self._playback.set_loop(None)
            self._playback.pause()
            self._store()
            self.changed.emit()
            self.store_drafts()

    def store_drafts(self) -> None:
        contents = self._session.contents
        waiting = {key for key in self.drafts if key in contents and contents.line(key).review == "unreviewed"}
        with self._session.messages.reporting():
            self._session.project.store_setting(_DRAFTS_SETTING, {key: self.drafts[key] for key in waiting})

    def accept(self, text: str) -> None:
        """`text` is the line's own, one of its alternatives, or what was typed."""
        contents = self._session.contents
        line = self.line
        if line is None:
            return
        if not text.strip():
            self._session.messages.say("The box is empty. Type a line, or press Tab for the machine's.")
            return
        if text == line.text:
            self._judge(lambda: edits.accept(contents, [line]))
        elif text in (details_of(line).alternatives or ()):
            self._judge(lambda: line_edits.choose_alternative(contents, line, text))
        else:
            self._judge(lambda: edits.correct(contents, line, text.strip()))

    def mark_false(self) -> None:
        if line := self.line:
            self._judge(lambda: edits.set_review(self._session.contents, [line], "rejected", "Mark false"))

    def skip(self) -> None:
        if line := self.line:
            waiting_ids = {place.line_id for place in self.waiting} - {line.id}
            self.state.skipped = [*filter(waiting_ids.__contains__, self.state.skipped), line.id]
            self._store()
            self.store_drafts()
            self.waiting.rotate(-1)
            self._show()

    def _judge(self, make_edit: Callable[[], Edit]) -> None:
        """The pace is stored with the verdict, so that the two are one write and one step of Undo."""
        before = self._session.project.setting(SETTING)
        self.state.count_one(time.monotonic() - self._shown_at)
        pace = Edit("", settings=((SETTING, before, msgspec.to_builtins(self.state)),))
        self._is_own_step = True
        is_done = self._session.attempt(lambda: make_edit().then(pace))
        self._is_own_step = False
        if is_done:
            self.waiting.popleft()
            self._show()

    def _list(self) -> None:
        self.waiting = deque(queue_of(self._session.contents.videos, self.state, self._session.diagnostics.threshold))
        self.changed.emit()

    def _store(self) -> None:
        with self._session.messages.reporting():
            self._session.project.store_setting(SETTING, self.state)

    def _follow_edit(self) -> None:
        """Undo brings a line back to the front. A line that is only tagged stays in hand."""
        if self.is_running and not self._is_own_step:
            before = self.waiting[0] if self.waiting else None
            self.load()
            if (self.waiting[0] if self.waiting else None) != before:
                self._show()

    def _stop_if_elsewhere(self) -> None:
        if not self._is_own_step:
            self.stop()

    def _show(self) -> None:
        line = self.line
        if line is None:
            self.stop()
            self.changed.emit()
            return
        place = self.waiting[0]
        span = max(0, line.start_ms - _LEAD_IN_MS), line.end_ms
        with self._session.hurrying():
            self._is_own_step = True
            self._session.show_video(place.video_id)
            self._session.select(place.track_id, [line.id])
            self._is_own_step = False
            self._playback.seek(span[0])
            self._playback.set_loop(span)
            self._playback.play()
        self._shown_at = time.monotonic()
        self.changed.emit()
