"""Story: who is who, and what is news. It uses no model."""
