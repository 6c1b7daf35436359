"""Tracks side by side: rows, votes and reports."""
