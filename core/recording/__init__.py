"""From a microphone or a file to a take in the project."""
