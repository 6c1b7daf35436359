"""What an empty project shows."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from commentary_studio.app.widgets import configured, plain_label


class Welcome(QWidget):
    def __init__(self, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        buttons = configured(QHBoxLayout(), spacing=10)
        for text, name, style in (("Open a video…", "open", "primary"), ("Try the sample", "sample", "")):
            button = configured(QPushButton(text), objectName=style)
            button.clicked.connect(actions[name].trigger)
            buttons.addWidget(button)
        layout = configured(QVBoxLayout(self), spacing=12)
        layout.addStretch()
        for text, style in (
            ("Drop a video here", "heading"),
            ("Then press Generate, and commentary appears on the timeline.", "faint"),
        ):
            layout.addWidget(plain_label(text, style), alignment=Qt.AlignmentFlag.AlignHCenter)
        layout.addLayout(buttons)
        layout.setAlignment(buttons, Qt.AlignmentFlag.AlignHCenter)
        layout.addStretch()
