"""The corner of the menu bar: the command palette's button, and the switch between workspaces."""

from collections.abc import Mapping

from PySide6.QtCore import QMargins, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from commentary_studio.app.shell.workspaces import WORKSPACES
from commentary_studio.app.widgets.building import action_button, configured, hbox, widget_with


def workspace_bar(actions: Mapping[str, QAction]) -> QWidget:
    search = action_button(actions["commands"], Qt.ToolButtonStyle.ToolButtonTextBesideIcon, flat=True)
    row = hbox(search, spacing=0, margins=QMargins(0, 2, 6, 2))
    row.addSpacing(16)
    for name in WORKSPACES:
        button = action_button(actions[name], Qt.ToolButtonStyle.ToolButtonTextOnly)
        row.addWidget(configured(button, objectName="workspace"))
    return widget_with(row)
