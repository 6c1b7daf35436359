"""Speech in, timed lines out."""
