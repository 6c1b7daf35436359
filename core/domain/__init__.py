"""Videos, tracks, lines, takes and actions, and the edits to them."""
