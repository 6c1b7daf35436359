"""Files that ship with the program. Private."""

from pathlib import Path

FOLDER = Path(__file__).parent
ICON = FOLDER / "icon.png"  # Drawn from icon.svg.
MANUAL = FOLDER.resolve().parent / "docs"
