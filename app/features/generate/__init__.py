"""Generating commentary, for a whole video or live."""
