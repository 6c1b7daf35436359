"""Voices, pronunciations and voiced exports."""
