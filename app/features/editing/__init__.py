"""The script, and editing lines and tracks."""
