"""The timeline: ruler, filmstrip and tracks."""
