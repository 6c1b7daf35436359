"""SoccerNet's folders, known by their names, so that a whole tree lists without a file being opened."""

import os
import re
from pathlib import Path

from commentary_studio.core.domain.commentary import Match

CAPTIONS_TREE = "caption-2023"
_NAME = re.compile(r"\d{4}-\d\d-\d\d - \d\d-\d\d (.+?) (\d+) - (\d+) (.+)")
_SEASON, _LEAGUE_AND_SEASON = re.compile(r"\d{4}-\d{4}"), re.compile(r"(.+)_(\d{4}-\d{4})")
_TELLING_FILES = {"Labels-v2.json", "Labels-caption.json", "results_spotting.json"}
_DEEPEST = 5


def match_named(folder: Path) -> Match | None:
    """Its game is `league/season/name`, however the folders above it are laid out."""
    name = _NAME.fullmatch(folder.name)
    if name is None:
        return None
    joined = _LEAGUE_AND_SEASON.fullmatch(folder.parent.name)
    above = joined.groups() if joined else folder.parts[-3:-1] if _SEASON.fullmatch(folder.parent.name) else ()
    return Match(
        home=name[1], away=name[4], final_score=(int(name[2]), int(name[3])), game="/".join([*above, folder.name])
    )


def find_matches(root: Path) -> dict[str, list[Path]]:
    """Each game's folders: its captions may be in a tree of their own."""
    found: dict[str, list[Path]] = {}
    root = root.resolve()
    for name, below, files in os.walk(root, followlinks=True):
        folder = Path(name)
        if (match := match_named(folder)) or _TELLING_FILES.intersection(files):
            found.setdefault(match.game if match else folder.name, []).append(folder)
            below.clear()
        elif len(folder.parts) - len(root.parts) >= _DEEPEST:
            below.clear()
    for game, folders in found.items():
        beside = folders[0].parents[min(2, len(folders[0].parents) - 1)] / CAPTIONS_TREE / game
        folders += [beside] if beside not in folders and beside.is_dir() else []
        folders.sort(key=lambda folder: CAPTIONS_TREE in folder.parts)
    return dict(sorted(found.items()))
