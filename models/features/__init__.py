"""Frames in, timestamped vectors out."""
