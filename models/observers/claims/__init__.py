"""Putting closed questions about a frame to the small model, and weighing its answers."""
