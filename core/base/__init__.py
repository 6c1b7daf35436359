"""Errors, files, folders, times and wording. Nothing here knows what commentary is."""
