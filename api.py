"""Commentary Studio."""
