"""What commands and panels work with: the session, playback, jobs and dialogs."""
