"""What an empty project shows: where to begin, and the recent projects."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QLabel, QListWidget, QListWidgetItem, QPushButton, QVBoxLayout, QWidget

from commentary_studio.app.widgets.building import configured, hbox, plain_label, plain_tip
from commentary_studio.resources import ICON

_MOST_SHOWN = 4  # Further projects are a scroll away.
_CENTRED = Qt.AlignmentFlag.AlignHCenter
_PATH_ROLE = Qt.ItemDataRole.UserRole


class Welcome(QWidget):
    project_chosen = Signal(Path)

    def __init__(self, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._title = plain_label("Recent projects", "faint")
        self.recent = configured(QListWidget(), accessibleName="Recent projects", maximumWidth=440, minimumWidth=300)
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for signal in (self.recent.itemClicked, self.recent.itemActivated):
            signal.connect(lambda item: self.project_chosen.emit(item.data(_PATH_ROLE)))
        self._lay_out(actions)

    def offer(self, projects: list[Path]) -> None:
        self.recent.clear()
        for path in projects:
            item = QListWidgetItem(f"{path.stem}  ·  {path.parent.name}", self.recent)
            item.setData(_PATH_ROLE, path)
            item.setToolTip(plain_tip(str(path)))
        row_height = max(1, self.recent.sizeHintForRow(0))
        self.recent.setFixedHeight(min(len(projects), _MOST_SHOWN) * row_height + 4)
        self._title.setVisible(bool(projects))
        self.recent.setVisible(bool(projects))

    def _lay_out(self, actions: Mapping[str, QAction]) -> None:
        buttons = hbox(
            _button("Open…", actions["open"], style="primary"),
            _button("Try the sample", actions["sample"]),
            _button("Try soccer", actions["sample_match"]),
            spacing=10,
        )
        hint = plain_label("Then press Generate, or record your own commentary.", "faint")
        layout = configured(QVBoxLayout(self), spacing=8)
        layout.addStretch()
        layout.addWidget(QLabel(pixmap=QIcon(str(ICON)).pixmap(56)), alignment=_CENTRED)
        layout.addWidget(plain_label("Drop a video here", "heading"), alignment=_CENTRED)
        layout.addWidget(hint, alignment=_CENTRED)
        layout.addLayout(buttons)
        layout.setAlignment(buttons, _CENTRED)
        layout.addSpacing(8)
        layout.addWidget(self._title, alignment=_CENTRED)
        layout.addWidget(self.recent, alignment=_CENTRED)
        layout.addStretch()


def _button(text: str, action: QAction, style: str = "") -> QPushButton:
    button = configured(QPushButton(text), objectName=style)
    button.clicked.connect(action.trigger)
    return button
