"""The buttons, the keys and the box that mark an action at the playhead, shown for a video that is a match."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QLineEdit, QMenu, QToolBar, QWidget

from commentary_studio.app.features.matches.commands import MarkCommands
from commentary_studio.app.services.session import Session
from commentary_studio.app.widgets.building import NO_MARGINS, configured, menu_text, plain_label, plain_tip, vbox
from commentary_studio.core.base.errors import ParseError, StudioError
from commentary_studio.core.domain.actions import actions_track
from commentary_studio.core.sports.halves import half_of
from commentary_studio.core.sports.sport import Sport, soccer, sport_of
from commentary_studio.core.sports.stories import Story, story_of

_LONGEST_NAME = 14
_BOX_WIDTH = 240


class ActionPalette(QWidget):
    """Soccer's actions are menu items, whose keys the user can change. Another sport's are made from its file."""

    typing_ended = Signal()

    def __init__(self, session: Session, marking: MarkCommands, actions: Mapping[str, QAction], menu: QMenu) -> None:
        super().__init__()
        self._session = session
        self._marking = marking
        self._menu = menu
        self._home = actions["home"]
        self._away = actions["away"]
        self._soccer = {label: actions[f"mark {label}"] for label in soccer().marked}
        self._sport: Sport | None = None
        self.own_actions: list[QAction] = []
        self._typed_at_ms = 0
        self._began_with_digit = False  # Otherwise "3pt" is a word, and not a number and the key P.
        self.box = configured(
            QLineEdit(), accessibleName="Type a mark", maximumWidth=_BOX_WIDTH, minimumWidth=_BOX_WIDTH
        )
        self.score = plain_label()
        self.score.setContentsMargins(10, 0, 0, 0)
        self._story: Story | None = None
        self._told: tuple[object, ...] = ()  # What that story was made from.
        sides = configured(QToolBar(), accessibleName="Whose action it is", objectName="palette")
        sides.addActions([self._home, self._away])
        sides.addWidget(self.box)
        sides.addWidget(self.score)
        self._buttons = configured(QToolBar(), accessibleName="Mark an action", objectName="palette")
        self.setLayout(vbox(sides, self._buttons, spacing=0, margins=NO_MARGINS))
        for label, action in self._soccer.items():
            action.setIconText(soccer().actions[label].button or label)
            self._buttons.addAction(action)
        self.box.installEventFilter(self)
        self.box.returnPressed.connect(self._take_typed)
        self.box.textEdited.connect(self._follow_typing)
        marking.playback.moved.connect(self._show_score)
        self._home.enabledChanged.connect(self._enable)
        for signal in (session.video_changed, session.edited):
            signal.connect(self._refresh)

    def begin_typing(self, text: str = "") -> None:
        self.box.setFocus()
        self.box.setText(text)
        self._began_with_digit = bool(text)
        self._typed_at_ms = self._marking.playback.position_ms

    def mark(self, label: str) -> None:
        """A number or a name in the box is whoever did it."""
        who = self.box.text().strip()
        with self._session.messages.reporting():
            self._marking.mark(label, who, self._typed_at_ms if who else None)
            self._end_typing()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_key = isinstance(event, QKeyEvent) and event.type() in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress)
        if not (is_key and isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape):
            return False
        if event.type() == QEvent.Type.KeyPress:
            self._end_typing()
        event.accept()
        return True

    def _follow_typing(self, text: str) -> None:
        """The mark is for the moment at which its typing began. A number and then an action's key need no Enter."""
        if len(text) == 1:
            self._typed_at_ms = self._marking.playback.position_ms
        is_quick = self._sport is not None and (self._began_with_digit or self._sport.is_soccer)
        if self._sport and is_quick and (found := re.fullmatch(r"(\d{1,2})([A-Za-z])", text)):
            labels = {action.key.upper(): label for label, action in self._sport.marked.items()}
            if (key := found[2].upper()) in (*labels, "H", "A"):
                self.box.setText(found[1])
                if key in labels:
                    self.mark(labels[key])
                else:
                    (self._home if key == "H" else self._away).trigger()

    def _take_typed(self) -> None:
        with self._session.messages.reporting():
            try:
                if self.box.text().strip():
                    self._marking.mark_typed(self.box.text(), self._typed_at_ms)
                self._end_typing()
            except ParseError as error:  # The text stays in the box, to be put right.
                self._session.messages.say(f"Nothing was marked: {error}")

    def _end_typing(self) -> None:
        self.box.clear()
        self._began_with_digit = False
        if self.box.hasFocus():
            self.typing_ended.emit()

    def _refresh(self) -> None:
        match = self._session.video.match if self._session.video else None
        sport = None
        with suppress(StudioError):  # Generating says what is wrong with it.
            sport = sport_of(match) if match else None
        self.setVisible(sport is not None)
        if match:
            self._home.setIconText(menu_text(match.home[:_LONGEST_NAME]))
            self._away.setIconText(menu_text(match.away[:_LONGEST_NAME]))
        if sport is not self._sport:
            self._show_sport(sport)
        video = self._session.video
        source = (match, actions_track(video)) if video and sport else ()
        if source != self._told:
            self._told, self._story = source, None
            with suppress(StudioError):
                self._story = (
                    story_of(half_of(video, self._session.contents.videos, actions_track(video))[0])
                    if video and sport
                    else None
                )
        self._show_score()

    def _show_score(self) -> None:
        """As it stands at the playhead. Marks of one moment are a few milliseconds apart."""
        self.score.setText(self._story.score_at(self._marking.playback.position_ms + 20) if self._story else "")

    def _show_sport(self, sport: Sport | None) -> None:
        self._sport = sport
        for action in self.own_actions:
            self._buttons.removeAction(action)
            self._menu.removeAction(action)
            action.deleteLater()
        self.own_actions = []
        is_other = sport is not None and sport is not soccer()
        for action in self._soccer.values():
            action.setVisible(not is_other)
        example = next(iter(sport.marked)).lower() if sport and sport.marked else ""
        self.box.setPlaceholderText(f"/  {example}" if sport and sport.sides == "players" else f"/  22, {example}")
        if sport and is_other:
            self._add_actions(sport)

    def _add_actions(self, sport: Sport) -> None:
        for label, kind in sport.marked.items():
            action = QAction(menu_text(label), self, iconText=menu_text(kind.button or label))
            action.setShortcut(QKeySequence(kind.key.upper()))
            action.setToolTip(plain_tip(f"{label}  ({kind.key.upper()})" if kind.key else label))
            action.triggered.connect(partial(self._trigger, label))
            self._buttons.addAction(action)
            self._menu.addAction(action)
            self.own_actions.append(action)
        for digit in "" if sport.is_soccer else "0123456789":
            action = QAction(self, shortcut=QKeySequence(digit))
            action.triggered.connect(lambda _=False, digit=digit: self.begin_typing(digit))
            self.window().addAction(action)
            self.own_actions.append(action)
        self._enable()

    def _trigger(self, label: str) -> None:
        self._session.settling.emit()
        self.mark(label)

    def _enable(self) -> None:
        self.box.setEnabled(self._home.isEnabled())
        for action in self.own_actions:
            action.setEnabled(self._home.isEnabled())
