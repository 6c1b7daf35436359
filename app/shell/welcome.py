"""What an empty project shows: where to begin, and the recent projects."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QHBoxLayout, QLabel, QListWidget, QListWidgetItem, QPushButton, QVBoxLayout, QWidget

from commentary_studio.app.widgets.building import configured, plain_label, plain_tip
from commentary_studio.resources import ICON

_WIDTH, _MOST_SHOWN = 440, 4
_STARTS = (("Open…", "open", "primary"), ("Try the sample", "sample", ""), ("Try soccer", "sample_match", ""))


class Welcome(QWidget):
    project_chosen = Signal(Path)

    def __init__(self, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        buttons = configured(QHBoxLayout(), spacing=10)
        for text, name, style in _STARTS:
            buttons.addWidget(button := configured(QPushButton(text), objectName=style))
            button.clicked.connect(actions[name].trigger)
        logo = QLabel(pixmap=QIcon(str(ICON)).pixmap(56))
        self._title = plain_label("Recent projects", "faint")
        self.recent = configured(QListWidget(), accessibleName="Recent projects", maximumWidth=_WIDTH, minimumWidth=300)
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for signal in (self.recent.itemClicked, self.recent.itemActivated):
            signal.connect(lambda item: self.project_chosen.emit(item.data(Qt.ItemDataRole.UserRole)))
        layout = configured(QVBoxLayout(self), spacing=8)
        layout.addStretch()
        hint = plain_label("Then press Generate, or record your own commentary.", "faint")
        for widget in (logo, plain_label("Drop a video here", "heading"), hint):
            layout.addWidget(widget, alignment=Qt.AlignmentFlag.AlignHCenter)
        layout.addLayout(buttons)
        layout.setAlignment(buttons, Qt.AlignmentFlag.AlignHCenter)
        layout.addSpacing(8)
        for part in (self._title, self.recent):
            layout.addWidget(part, alignment=Qt.AlignmentFlag.AlignHCenter)
        layout.addStretch()

    def offer(self, projects: list[Path]) -> None:
        self.recent.clear()
        for path in projects:
            item = QListWidgetItem(f"{path.stem}  ·  {path.parent.name}", self.recent)
            item.setData(Qt.ItemDataRole.UserRole, path)
            item.setToolTip(plain_tip(str(path)))
        self.recent.setFixedHeight(min(len(projects), _MOST_SHOWN) * max(1, self.recent.sizeHintForRow(0)) + 4)
        for part in (self._title, self.recent):
            part.setVisible(bool(projects))
