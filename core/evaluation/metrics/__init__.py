"""Scores for timing and wording. Training picks its checkpoints by these too."""
