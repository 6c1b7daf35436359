"""Synthetic soccer broadcasts in many styles, and how well their actions are spotted."""
