"""Showing why a line was said, and how sure it is."""
