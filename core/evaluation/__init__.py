"""Scoring tracks, and comparing them side by side."""
