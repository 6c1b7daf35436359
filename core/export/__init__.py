"""Finished files: a video with its commentary, the narration alone, or subtitles."""
