"""Inference. Private."""
