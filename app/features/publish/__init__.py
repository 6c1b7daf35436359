"""Exporting a finished video, its narration or its subtitles."""
