"""Finding speech in a video's sound."""
