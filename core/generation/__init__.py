"""Asking for generated or checked commentary. The work itself is done in `models`."""
