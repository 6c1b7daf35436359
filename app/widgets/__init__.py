"""Widgets and colours that several features use. None of them knows the open project."""
