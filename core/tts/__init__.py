"""Text to speech: voices, speech during playback, and voiced files."""
