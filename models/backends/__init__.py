"""The models that answer questions about frames, and those that were trained to write whole lines."""
