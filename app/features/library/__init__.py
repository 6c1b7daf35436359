"""The project's videos, and opening, importing and exporting files."""
