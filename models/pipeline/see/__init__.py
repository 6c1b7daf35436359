"""See: from glances to figures and events, when to look, and what the model claims when it does."""
