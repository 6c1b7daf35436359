"""The project file, its undo history, and bringing commentary into it."""
