"""How the selected lines are heard: which take, how fast, how loud, and how far the video's sound drops."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QToolButton, QWidget

from commentary_studio.app.services.session import Session
from commentary_studio.app.services.speech import Speech
from commentary_studio.app.widgets.building import NO_MARGINS, choice, configured, hbox, plain_label, vbox
from commentary_studio.app.widgets.theme import icon
from commentary_studio.core.domain import line_edits
from commentary_studio.core.domain.commentary import Utterance, is_commentary, new_id
from commentary_studio.core.domain.details import (
    LEVEL_RANGE,
    SPEED_RANGE,
    Details,
    details_of,
    with_details,
    without_details,
)
from commentary_studio.core.domain.line_takes import (
    DELIVERY,
    chosen_take,
    heard_ms,
    is_of_other_words,
    takes_of,
    with_choice,
    with_wording_accepted,
    without_chosen_take,
)

_SYNTHETIC = "synthetic"
_LATEST = "latest"
_DUCKINGS = {"": "Usual", "0": "None", "6": "6 dB", "12": "12 dB", "18": "18 dB", "24": "24 dB", "60": "Silence"}


class LineDelivery(QWidget):
    """It keeps its place while no line is selected, so that the script above it does not jump."""

    def __init__(self, session: Session, speech: Speech, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session = session
        self._speech = speech
        self._record_again = actions["record_again"]
        self._gesture = new_id()
        self._icons: dict[QToolButton, str] = {}
        self.take = configured(choice({}), accessibleName="Take", toolTip="What is heard for this line")
        self.listen = self._button("play", "Listen to this line", self._listen)
        self.record = self._button("microphone", "Record the selected lines again", self._record_again.trigger)
        self.keep = self._button("check", "This take is right for the new words", self._keep)
        self.delete = self._button("delete-outline", "Delete this take", self._delete)
        self.speed = _spin_box("Speed", SPEED_RANGE, step=0.05, decimals=2, suffix="×")
        self.speed.setToolTip("This line's speed. Once it is set, the line is never sped up to fit.")
        self.level = _spin_box("Level", LEVEL_RANGE, step=1, decimals=0, suffix=" dB")
        self.level.setToolTip("How much louder or softer this line is than the others")
        self.ducking = configured(choice({}), accessibleName="Ducking", minimumContentsLength=4)
        self.ducking.setToolTip(
            "How far the video's sound drops under this line. “Usual” is the export's, 12 dB at first."
        )
        self.reset = self._button("restore", "Reset speed, level and ducking", self._reset)
        fields: list[QWidget] = []
        for title, field in (("Speed", self.speed), ("Level", self.level), ("Ducking", self.ducking)):
            fields += [plain_label(title, "faint"), field]
        takes = hbox(self.take, self.keep, self.listen, self.record, self.delete, spacing=2, stretch=self.take)
        self.setLayout(
            vbox(takes, hbox(*fields, self.reset, spacing=4, stretch=self.ducking), spacing=2, margins=NO_MARGINS)
        )
        self.take.activated.connect(self._choose_take)
        self.speed.valueChanged.connect(lambda value: self._set("Set speed", "speed", None if value == 1 else value))
        self.level.valueChanged.connect(lambda value: self._set("Set level", "level_db", value or None))
        self.ducking.activated.connect(self._choose_ducking)
        self._record_again.enabledChanged.connect(self.record.setEnabled)
        self.record.setEnabled(self._record_again.isEnabled())
        session.settling.connect(self._settle)
        session.edited.connect(self._refresh)
        session.selection_changed.connect(self._refresh)
        self._paint_icons()
        self._refresh()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange):
            self._paint_icons()

    def _button(self, icon_name: str, title: str, run: Callable[[], None]) -> QToolButton:
        button = configured(QToolButton(), autoRaise=True, toolTip=title, accessibleName=title)
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # After a click, Space must still play the video.
        button.clicked.connect(lambda: run())
        self._icons[button] = icon_name
        return button

    def _paint_icons(self) -> None:
        for button, name in self._icons.items():
            button.setIcon(icon(name))

    def _settle(self) -> None:
        """A number that was being typed belongs to the lines that are still selected."""
        for box in (self.speed, self.level):
            box.interpretText()
        self._gesture = new_id()

    def _refresh(self) -> None:
        track = self._session.track
        lines = self._session.selected if track and is_commentary(track) else []
        can_edit = bool(lines and track and not track.locked)
        line = lines[0] if len(lines) == 1 else None
        take = chosen_take(line) if line else None
        details = details_of(lines[0]) if lines else Details()
        self._show_takes(lines)
        ducking = "" if details.duck_db is None else f"{details.duck_db:g}"
        _fill(self.ducking, {**_DUCKINGS, ducking: _DUCKINGS.get(ducking, f"{ducking} dB")}, ducking)
        for box, value in ((self.speed, details.speed or 1), (self.level, details.level_db or 0)):
            if box.value() != value:
                with QSignalBlocker(box):
                    box.setValue(value)
        for field in (self.take, self.speed, self.level, self.ducking):
            field.setEnabled(can_edit)
        self.listen.setEnabled(bool(line and line.review != "rejected" and any(map(str.isalnum, line.text))))
        self.delete.setEnabled(can_edit and take is not None)
        self.keep.setVisible(bool(can_edit and line and take and is_of_other_words(take, line)))
        self.reset.setEnabled(can_edit and any(name in own.details for own in lines for name in DELIVERY))

    def _show_takes(self, lines: list[Utterance]) -> None:
        options = {_SYNTHETIC: "Synthetic voice"}
        current = _SYNTHETIC
        if len(lines) == 1:
            [line] = lines
            for take in takes_of(line):
                remark = " · old wording" if is_of_other_words(take, line) else ""
                options[str(take.number)] = f"Take {take.number} · {heard_ms(line, take) / 1000:.1f} s{remark}"
            current = str(chosen.number) if (chosen := chosen_take(line)) else current
        elif any(map(takes_of, lines)):
            options[_LATEST] = "The latest take of each line"
            if count := sum(chosen_take(line) is not None for line in lines):
                current = ""
                options[current] = f"{count} of {len(lines)} lines use a take"
        _fill(self.take, options, current)

    def _change(self, label: str, changed: Callable[[Utterance], Utterance], gesture: str | None = None) -> None:
        session = self._session
        if gesture is None:
            session.settling.emit()
        lines = [changed(line) for line in session.selected]
        if not session.attempt(lambda: line_edits.rewrite(session.contents, label, lines), gesture):
            self._refresh()

    def _set(self, label: str, name: str, value: float | None) -> None:
        """Several steps of one box undo as one."""
        stored = Details.from_mapping({} if value is None else {name: round(value, 2)})
        self._change(label, lambda line: with_details(without_details(line, name), stored), f"{self._gesture}/{name}")

    def _choose_ducking(self) -> None:
        chosen = self.ducking.currentData()
        self._set("Set ducking", "duck_db", float(chosen) if chosen else None)

    def _choose_take(self) -> None:
        chosen = self.take.currentData()

        def choosing(line: Utterance) -> Utterance:
            if chosen == _LATEST:
                return with_choice(line, max((take.number for take in takes_of(line)), default=None))
            return with_choice(line, None if chosen == _SYNTHETIC else int(chosen))

        if chosen:
            self._change("Choose take", choosing)

    def _keep(self) -> None:
        self._change("Keep take", with_wording_accepted)

    def _delete(self) -> None:
        self._change("Delete take", without_chosen_take)

    def _reset(self) -> None:
        self._change("Reset speed, level and ducking", lambda line: without_details(line, *DELIVERY))

    def _listen(self) -> None:
        self._session.settling.emit()
        with self._session.messages.reporting():
            if line := self._session.line:
                self._speech.play_line(line)


def _spin_box(name: str, limits: tuple[float, float], *, step: float, decimals: int, suffix: str) -> QDoubleSpinBox:
    box = configured(QDoubleSpinBox(), accessibleName=name, decimals=decimals, suffix=suffix, keyboardTracking=False)
    box.setRange(*limits)
    box.setSingleStep(step)
    return box


def _fill(box: QComboBox, options: Mapping[str, str], current: str) -> None:
    """A list that is already right is left alone, since it may be open."""
    if {box.itemData(index): box.itemText(index) for index in range(box.count())} != options:
        box.clear()
        for value, title in options.items():
            box.addItem(title, value)
    box.setCurrentIndex(box.findData(current))
