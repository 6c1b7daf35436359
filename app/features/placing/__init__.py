"""Pasting an untimed script, and placing its lines while the video plays."""
