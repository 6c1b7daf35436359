"""Files that ship with the program. Private."""

from pathlib import Path

FOLDER = Path(__file__).parent
