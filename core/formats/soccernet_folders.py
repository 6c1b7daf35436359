"""SoccerNet's folders, known by their names, so that a whole tree lists without a file being opened."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from commentary_studio.core.base.files import as_file_name
from commentary_studio.core.domain.commentary import Match, Video

_CAPTION_TREES = ("caption-2023", "caption-2024")
_SPLITS = ("", "train", "valid", "test", "challenge")  # Some copies have a folder for each.
_NAME = re.compile(r"\d{4}-\d\d-\d\d - \d\d-\d\d (.+?) (\d+) - (\d+) (.+)")
_SEASON = re.compile(r"\d{4}-\d{4}")
_LEAGUE_AND_SEASON = re.compile(r"(.+)_(\d{4}-\d{4})")
MATCH_FILES = {"Labels-v2.json", "Labels-caption.json", "results_spotting.json"}
_DEEPEST = 6  # Deep enough for any layout of SoccerNet, and no further, since the folder may be a whole disk.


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
        if match or MATCH_FILES.intersection(files):
            found.setdefault(match.game if match else folder.name, []).append(folder)
            subfolders.clear()
        elif len(folder.parts) - len(root.parts) >= _DEEPEST:
            subfolders.clear()
    return {game: with_caption_folders(game, found[game]) for game in sorted(found)}


def with_caption_folders(game: str, folders: list[Path]) -> list[Path]:
    """The captioning tasks' trees lie beside the leagues. They come last, since the first is the match's own."""
    league, _, rest = game.partition("/")
    roots = folders[0].parents[1:5]
    names = game, f"{league}_{rest}"
    others = (
        root / tree / split / name
        for root in roots
        for tree in _CAPTION_TREES
        if (root / tree).is_dir()
        for split in _SPLITS
        for name in names
    )
    found = dict.fromkeys([*folders, *filter(Path.is_dir, others)])
    return sorted(found, key=lambda folder: any(tree in folder.parts for tree in _CAPTION_TREES))


def by_game(halves: Iterable[Video], root: Path, file_name: str) -> dict[Path, list[Video]]:
    """Where SoccerNet's scorers look for each game's results: in league/season/game under one folder."""
    files: dict[Path, list[Video]] = {}
    for video in halves:
        game = video.match.game if video.match and video.match.game else video.name
        parts = [as_file_name(part) for part in game.split("/") if part.strip(".")]
        files.setdefault(root.joinpath(*parts, file_name), []).append(video)
    return files
