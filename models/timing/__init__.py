"""Timestamped features in, spans out."""
