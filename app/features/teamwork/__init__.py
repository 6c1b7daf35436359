"""Assignments, merging and the corrected set."""
