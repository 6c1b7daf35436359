"""Making commentary: see, check, story, tell."""
