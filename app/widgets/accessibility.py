"""Forms for screen readers and the keyboard."""

from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QLabel, QLayout, QWidget


def name_fields(form: QFormLayout) -> None:
    """Each field that has no name takes its row's label, which Qt only does by itself for a label's one buddy."""
    for row in range(form.rowCount()):
        label, field = (
            form.itemAt(row, role) for role in (QFormLayout.ItemRole.LabelRole, QFormLayout.ItemRole.FieldRole)
        )
        if label and field and isinstance(title := label.widget(), QLabel):
            for widget in _widgets(layout) if (layout := field.layout()) else [field.widget()]:
                if widget and not widget.accessibleName() and not isinstance(widget, QLabel):
                    widget.setAccessibleName(title.text().replace("&", ""))


def order_by_rows(form: QFormLayout) -> None:
    """Tab goes down the rows, whatever the order that they were added in."""
    widgets = []
    for row in range(form.rowCount()):
        if field := form.itemAt(row, QFormLayout.ItemRole.FieldRole) or form.itemAt(
            row, QFormLayout.ItemRole.SpanningRole
        ):
            widgets += _widgets(layout) if (layout := field.layout()) else [field.widget()]
    stops = [widget for widget in widgets if widget and widget.focusPolicy() & Qt.FocusPolicy.TabFocus]
    for one, following in pairwise(stops):
        QWidget.setTabOrder(one, following)


def _widgets(layout: QLayout) -> list[QWidget | None]:
    return [item.widget() for index in range(layout.count()) if (item := layout.itemAt(index))]
