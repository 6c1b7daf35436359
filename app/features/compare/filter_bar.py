"""Which of a comparison's rows are listed, and in which order."""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import QMargins, QSignalBlocker, QTimer, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from commentary_studio.app.widgets.building import choice, configured, hbox
from commentary_studio.core.evaluation.comparing.sifting import ANY_TAG, RowFilter

_TYPING_MS = 200
_ORDERS = {
    "time": "By time",
    "worst": "Worst first",
    "gap": "Largest gap",
    "different": "Most different",
    "doubtful": "Most doubtful",
}
_CONFIDENCES = {"": "Any confidence"} | {str(share / 100): f"Under {share}%" for share in (25, 50, 75)}


def drop_down(name: str, options: Mapping[str, str]) -> QComboBox:
    return configured(choice(options), accessibleName=name, minimumContentsLength=8)


class FilterBar(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.order = drop_down("Order", _ORDERS)
        self.words = configured(
            QLineEdit(), placeholderText="Words, or a video", accessibleName="Words", clearButtonEnabled=True
        )
        self.action = drop_down("Action", {"": "Any action"})
        self.confidence = drop_down("Confidence", _CONFIDENCES)
        self.tag = drop_down("Tag", {"": "Tagged or not", ANY_TAG: "With any tag"})
        boxes = self.order, self.action, self.confidence, self.tag
        bar = hbox(spacing=4, margins=QMargins(6, 2, 6, 2))
        for widget in (self.words, *boxes):
            bar.addWidget(widget, stretch=1)
        self.setLayout(bar)
        pause = QTimer(self, singleShot=True, interval=_TYPING_MS)
        pause.timeout.connect(self.changed)
        self.words.textChanged.connect(lambda: pause.start())
        for box in boxes:
            box.currentIndexChanged.connect(self.changed)

    @property
    def filter(self) -> RowFilter:
        below = self.confidence.currentData()
        return RowFilter(
            action=self.action.currentData(),
            below=float(below) if below else None,
            tag=self.tag.currentData(),
            words=self.words.text(),
        )

    def offer_actions(self, actions: Iterable[str]) -> None:
        _offer(self.action, actions, fixed=1)
        self.action.setVisible(self.action.count() > 1)

    def offer_tags(self, tags: Iterable[str]) -> None:
        _offer(self.tag, tags, fixed=2)


def _offer(box: QComboBox, values: Iterable[str], fixed: int) -> None:
    current = box.currentData()
    with QSignalBlocker(box):
        while box.count() > fixed:
            box.removeItem(fixed)
        for value in values:
            box.addItem(value, value)
        box.setCurrentIndex(max(0, box.findData(current)))
