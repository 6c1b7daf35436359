"""Text in, sound out."""
