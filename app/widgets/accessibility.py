"""Makes forms usable with a screen reader and from the keyboard."""

from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QLabel, QLayoutItem, QWidget

_Role = QFormLayout.ItemRole


def name_fields(form: QFormLayout) -> None:
    """Names each unnamed field after its row's label. Qt does that by itself only for a row with one field."""
    for row in range(form.rowCount()):
        label_item = form.itemAt(row, _Role.LabelRole)
        label = label_item.widget() if label_item else None
        if not isinstance(label, QLabel):
            continue
        for widget in _widgets_in(form.itemAt(row, _Role.FieldRole)):
            if not widget.accessibleName() and not isinstance(widget, QLabel):
                widget.setAccessibleName(label.text().replace("&", ""))


def order_by_rows(form: QFormLayout) -> None:
    """Makes Tab go down the rows, whatever the order that they were added in."""
    widgets = []
    for row in range(form.rowCount()):
        widgets += _widgets_in(form.itemAt(row, _Role.FieldRole) or form.itemAt(row, _Role.SpanningRole))
    stops = [widget for widget in widgets if widget.focusPolicy() & Qt.FocusPolicy.TabFocus]
    for widget, following in pairwise(stops):
        QWidget.setTabOrder(widget, following)


def _widgets_in(cell: QLayoutItem | None) -> list[QWidget]:
    """A form's cell holds either one widget or a layout of them."""
    layout = cell.layout() if cell else None
    items = [layout.itemAt(index) for index in range(layout.count())] if layout else [cell]
    widgets = [item.widget() for item in items if item]
    return [widget for widget in widgets if widget]
