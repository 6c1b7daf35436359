"""Asking the system for the microphone."""

import sys

from PySide6.QtCore import QCoreApplication, QEventLoop, QMicrophonePermission, Qt

from commentary_studio.core.base.errors import StudioError


def ask_for_the_microphone() -> None:
    """On macOS, a program that has not asked records silence. A terminal asks for itself."""
    application = QCoreApplication.instance()
    permission = QMicrophonePermission()
    if application is None or sys.platform != "darwin" or not getattr(sys, "frozen", False):
        return
    if application.checkPermission(permission) == Qt.PermissionStatus.Undetermined:
        waiting = QEventLoop()
        application.requestPermission(permission, waiting, lambda *_: waiting.quit())
        waiting.exec()
    if application.checkPermission(permission) != Qt.PermissionStatus.Granted:
        raise StudioError("Allow Commentary Studio in System Settings ▸ Privacy & Security ▸ Microphone.")
