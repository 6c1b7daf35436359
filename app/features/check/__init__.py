"""Checking lines against the picture, and showing their evidence."""
