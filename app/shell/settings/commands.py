"""Preferences, the theme, keys, models, and checking this computer."""

import threading
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.app.shell.menus import Menus
from commentary_studio.app.shell.settings.computer_check import show_computer_check
from commentary_studio.app.shell.settings.keys_dialog import KeysDialog
from commentary_studio.app.shell.settings.models_dialog import ModelsDialog
from commentary_studio.app.shell.settings.preferences_dialog import PreferencesDialog
from commentary_studio.app.widgets.theme import apply_theme
from commentary_studio.core.base import cache
from commentary_studio.core.base.log import log_file
from commentary_studio.core.preferences import Preferences


@dataclass(kw_only=True, eq=False)
class SettingsCommands(Commands):
    dialogs: Dialogs
    preferences: Preferences
    menus: Menus[Any]

    def edit_preferences(self) -> None:
        dialog = PreferencesDialog(self.dialogs.parent, self.preferences, self.edit_keys, self.manage_models)
        if dialog.ask():
            size_before = self.preferences.cache_bytes
            dialog.store_in(self.preferences)
            if self.preferences.cache_bytes < size_before:
                threading.Thread(target=cache.trim, args=(self.preferences.cache_bytes,), daemon=True).start()
            self.set_theme(dialog.theme.currentData())
            self.preferences.save()

    def set_theme(self, name: str) -> None:
        self.preferences.theme = name
        apply_theme(name)
        self.menus.repaint_icons()

    def edit_keys(self) -> None:
        dialog = KeysDialog(self.dialogs.parent, self.menus.rows, self.preferences.keys)
        if dialog.ask():
            self.preferences.keys = dialog.overrides
            self.preferences.save()
            self.menus.bind_keys(self.preferences.keys)

    def manage_models(self) -> None:
        ModelsDialog(self.dialogs.parent, self.preferences).ask()

    def check_computer(self) -> None:
        show_computer_check(self.dialogs.parent)

    def show_log(self) -> None:
        self.session.messages.say(f"Commentary Studio {version('commentary-studio')} keeps its log in {log_file()}")
        QDesktopServices.openUrl(QUrl.fromLocalFile(log_file().parent))
