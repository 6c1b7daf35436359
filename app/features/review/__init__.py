"""Accepting, correcting and rejecting lines."""
