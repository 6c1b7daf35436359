"""A field for each of a run's settings, with what it means."""

from collections.abc import Callable
from typing import Any

from msgspec import inspect
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QScrollArea, QWidget

from commentary_studio.app.widgets.building import choice, configured, plain_label, widget_with
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.runs.config import AnyConfig
from commentary_studio.core.runs.setting_help import meaning_of

_TITLES = {
    "epochs": "Passes over the data",
    "patience": "Passes without gain before stopping",
    "learning_rate": "Learning rate",
    "batch_size": "Examples in a batch",
    "accumulation": "Batches in a step",
    "warm_up": "Share of steps to warm up in",
    "most_valid_lines": "Most lines to check on",
    "feature_fps": "Imported features a second",
}


class SettingsForm(QScrollArea):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.fields: dict[str, QWidget] = {}
        self._readers: dict[str, Callable[[], object]] = {}

    @property
    def values(self) -> dict[str, Any]:
        return {name: read() for name, read in self._readers.items()}

    def show_config(self, config: AnyConfig) -> None:
        layout = QFormLayout()
        self.fields = {}
        self._readers = {}
        described = inspect.type_info(type(config))
        assert isinstance(described, inspect.StructType)
        for field in sorted(described.fields, key=lambda field: [*_TITLES, field.name].index(field.name)):
            title = _TITLES.get(field.name, field.name.replace("_", " ").capitalize())
            widget = self._field_for(field, getattr(config, field.name), title)
            meaning = meaning_of(config.kind, field.name)
            self.fields[field.name] = configured(widget, toolTip=f"In a settings file, this is {field.name}.")
            widget.setAccessibleName(title)
            widget.setAccessibleDescription(meaning)
            layout.addRow(title, widget)
            layout.addRow(plain_label(meaning, "faint", wrap=True))
        self.setWidget(widget_with(layout))

    def _field_for(self, field: inspect.Field, value: Any, title: str) -> QWidget:
        if isinstance(value, bool):
            tick = configured(QCheckBox(), checked=value)
            tick.toggled.connect(self.changed)
            self._readers[field.name] = tick.isChecked
            return tick
        if isinstance(field.type, inspect.LiteralType):
            box = choice({str(own): str(own) for own in field.type.values}, value)
            box.currentIndexChanged.connect(self.changed)
            self._readers[field.name] = box.currentData
            return box
        line = QLineEdit(", ".join(value) if isinstance(value, tuple) else "" if value is None else str(value))
        line.textChanged.connect(self.changed)
        self._readers[field.name] = lambda: _parsed(line.text().strip(), value, title)
        return line


def _parsed(text: str, like: object, title: str) -> object:
    if isinstance(like, tuple):
        return text.replace(",", " ").split()
    if isinstance(like, str):
        return text
    if like is None and not text:
        return None
    try:
        number = float(text.replace(",", "."))
    except ValueError as error:
        raise StudioError(f"“{title}” must be a number.") from error
    return int(number) if number.is_integer() else number
