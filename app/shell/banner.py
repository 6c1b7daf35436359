"""The banner above the picture, for messages that the user should read."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QSizePolicy, QToolButton

from commentary_studio.app.services.messages import Messages
from commentary_studio.app.widgets.building import configured, plain_label, plain_tip

_MOST_NOTICES = 3


class Banner(QFrame):
    """Stays until it is dismissed, but never blocks the window."""

    def __init__(self, messages: Messages) -> None:
        super().__init__()
        self.setObjectName("notice")
        self._messages = messages
        self._label = plain_label(wrap=True)
        self._label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        dismiss = configured(QToolButton(), text="Dismiss", autoRaise=True)
        dismiss.clicked.connect(messages.dismiss)
        messages.notices_changed.connect(self._refresh)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(12, 6, 6, 6)
        layout.addWidget(self._label, 1)
        layout.addWidget(dismiss, 0, Qt.AlignmentFlag.AlignTop)
        self.hide()

    @property
    def notices(self) -> list[str]:
        return self._messages.notices

    def _refresh(self) -> None:
        earlier = len(self.notices) - _MOST_NOTICES
        more = [f"({earlier} earlier; point here to see them)"] if earlier > 0 else []
        self._label.setText("\n".join([*more, *self.notices[-_MOST_NOTICES:]]))
        self.setToolTip(plain_tip("\n".join(self.notices[-40:])) if more else "")
        self.setVisible(bool(self.notices))
