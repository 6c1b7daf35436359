"""What checks a line against the picture, whoever wrote it."""
