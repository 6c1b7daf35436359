"""Preferences, models, keys, and checking this computer."""

from importlib.metadata import version

from PySide6.QtCore import QProcess, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFormLayout, QScrollArea, QWidget

from commentary_studio.app.services import dialogs
from commentary_studio.app.services.commands import Commands
from commentary_studio.app.shell.settings.keys_dialog import KeysDialog
from commentary_studio.app.shell.settings.models_dialog import ModelsDialog
from commentary_studio.app.shell.settings.preferences_dialog import PreferencesDialog
from commentary_studio.app.widgets.building import configured, plain_label
from commentary_studio.core.base.log import log_file
from commentary_studio.core.base.processes import own_command


class SettingUpCommands(Commands):
    def edit_preferences(self) -> None:
        window = self._window
        dialog = PreferencesDialog(window, window.preferences, self.edit_keys, self.manage_models)
        if dialog.ask():
            dialog.store_in(window.preferences)
            window.set_theme(dialog.theme.currentData())
            window.preferences.save()

    def edit_keys(self) -> None:
        preferences = self._window.preferences
        dialog = KeysDialog(self._window, preferences.keys)
        if dialog.ask():
            preferences.keys = dialog.overrides
            preferences.save()
            self._window.menus.bind_keys()

    def manage_models(self) -> None:
        ModelsDialog(self._window, self._window.preferences).ask()

    def check_computer(self) -> None:
        """`doctor`, in a process of its own, since it loads torch."""
        area = configured(QScrollArea(widgetResizable=True), accessibleName="Findings")
        form, process = QFormLayout(sheet := QWidget(), verticalSpacing=8), QProcess(area)
        form.addRow(waiting := plain_label("Checking…", "faint"))
        area.setWidget(sheet)

        def show() -> None:
            while process.canReadLine():
                line = bytes(process.readLine().data()).decode(errors="replace").rstrip()
                mark, title, text = line[:10].strip(), line[10:23].strip(), line[23:]
                if style := {"ok": "plain", "optional": "faint", "MISSING": "warning"}.get(mark):
                    form.insertRow(
                        form.rowCount() - 1,
                        f"{'✓' if mark == 'ok' else '–' if style == 'faint' else '✗'} {title}",
                        plain_label(text, style, wrap=True),
                    )

        process.readyReadStandardOutput.connect(show)
        process.finished.connect(waiting.hide)
        program, *arguments = own_command("doctor")
        process.start(program, arguments)
        dialogs.show(self._window, "This computer", area)
        process.kill()
        process.waitForFinished()

    def show_log(self) -> None:
        self._window.status.say(f"Commentary Studio {version('commentary-studio')} keeps its log in {log_file()}")
        QDesktopServices.openUrl(QUrl.fromLocalFile(log_file().parent))
