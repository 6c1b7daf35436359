"""Handing videos out to annotators, and gathering what they made."""
