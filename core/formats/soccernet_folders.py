"""SoccerNet's folders, known by their names, so that a whole tree lists without a file being opened."""

import os
import re
from pathlib import Path

from commentary_studio.core.domain.commentary import Match

_CAPTIONS_TREE = "caption-2023"
_NAME = re.compile(r"\d{4}-\d\d-\d\d - \d\d-\d\d (.+?) (\d+) - (\d+) (.+)")
_SEASON = re.compile(r"\d{4}-\d{4}")
_LEAGUE_AND_SEASON = re.compile(r"(.+)_(\d{4}-\d{4})")
_MATCH_FILES = {"Labels-v2.json", "Labels-caption.json", "results_spotting.json"}
_DEEPEST = 5  # Deep enough for any layout of SoccerNet, and no further, since the folder may be a whole disk.


def match_named(folder: Path) -> Match | None:
    """The match that a folder's name describes. Its game is `league/season/name`, however the tree is laid out."""
    name = _NAME.fullmatch(folder.name)
    if name is None:
        return None
    home, home_goals, away_goals, away = name.groups()
    game = "/".join([*_league_and_season(folder), folder.name])
    return Match(home=home, away=away, final_score=(int(home_goals), int(away_goals)), game=game)


def _league_and_season(folder: Path) -> tuple[str, ...]:
    if joined := _LEAGUE_AND_SEASON.fullmatch(folder.parent.name):
        return joined.groups()
    return folder.parts[-3:-1] if _SEASON.fullmatch(folder.parent.name) else ()


def find_matches(root: Path) -> dict[str, list[Path]]:
    """Each game's folders: its captions may be in a tree of their own."""
    found: dict[str, list[Path]] = {}
    root = root.resolve()
    for name, subfolders, files in os.walk(root, followlinks=True):
        folder = Path(name)
        match = match_named(folder)
        if match or _MATCH_FILES.intersection(files):
            found.setdefault(match.game if match else folder.name, []).append(folder)
            subfolders.clear()
        elif len(folder.parts) - len(root.parts) >= _DEEPEST:
            subfolders.clear()
    return {game: _with_captions_folder(game, found[game]) for game in sorted(found)}


def _with_captions_folder(game: str, folders: list[Path]) -> list[Path]:
    """The captions' tree lies beside the leagues. Its folder comes last, since the first is the match's own."""
    above_league = folders[0].parent.parent.parent
    captions = above_league / _CAPTIONS_TREE / game
    if captions not in folders and captions.is_dir():
        folders = [*folders, captions]
    return sorted(folders, key=lambda folder: _CAPTIONS_TREE in folder.parts)
