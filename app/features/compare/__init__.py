"""Comparing tracks, scoring them and voting on them."""
