"""The video's own sound: its speech, and where commentary keeps quiet."""
