"""Reading video and sound, playing sound, and drawing the samples."""
