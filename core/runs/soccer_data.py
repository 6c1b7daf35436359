"""Captions paired with their actions: from a soccer table, a project or a SoccerNet tree."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from commentary_studio.core.base.errors import ParseError, StudioError, naming_file
from commentary_studio.core.base.timecodes import parse_time
from commentary_studio.core.domain.actions import LABELS, Action, actions_track, known_label, known_side
from commentary_studio.core.domain.commentary import Match, Utterance, Video
from commentary_studio.core.formats.decoding import read_source
from commentary_studio.core.formats.sheet import Sheet, read_sheet
from commentary_studio.core.formats.soccernet import ECHOES, half_video
from commentary_studio.core.formats.soccernet_folders import find_matches, match_named
from commentary_studio.core.formats.soccernet_matches import MatchOptions, read_match
from commentary_studio.core.review.states import is_trusted
from commentary_studio.core.runs.data import Line, Sample, Selection
from commentary_studio.core.soccer.halves import Half, half_of
from commentary_studio.core.soccer.placeholders import anonymised, with_sides
from commentary_studio.core.soccer.wording import words_for

Warn = Callable[[str], None]

_COLUMNS = ("game", "half", "position", "team", "named")
_EARLIEST_MS, _LATEST_MS, _USUAL_LAG_MS = -10_000, 45_000, 12_000  # A caption trails its event.


@dataclass(frozen=True)
class TableHalf:
    video: Video
    half: Half
    rows: dict[int, Action]  # By the line that each stands on.


def game_fingerprint(match: Match) -> str:
    return hashlib.sha256(f"{match.game}|{match.half}".encode()).hexdigest()[:16]


def read_soccer_table(path: Path, root: Path | None, warn: Warn) -> tuple[Sheet, list[TableHalf]]:
    """`root` has the games' other actions, videos and features."""
    rows: dict[str, dict[int, dict[int, Action]]] = defaultdict(lambda: defaultdict(dict))
    with naming_file(path):
        source = read_source(path)
        sheet = read_sheet(source.text, ("game", "half", "position", "action"), {name: name for name in _COLUMNS})
        for row in sheet.rows:
            game, half, position, team, label = (sheet.cell(row, name) for name in (*_COLUMNS[:4], "action"))
            if not (known := known_label(label)):
                raise ParseError(f"{label!r} is not an action; they are {', '.join(LABELS)}", row.line)
            if not game or not re.fullmatch(r"[12]([.,]0+)?", half):
                raise ParseError("the row needs a game, and a half that is 1 or 2", row.line)
            if not known_side(team) and team.lower() not in ("", "not applicable", "n/a", "none"):
                raise ParseError(f"the team {team!r} must be home, away or empty", row.line)
            time_ms = parse_time(re.sub(r"(?<=\d)[,.](?=\d{3}(?!\d))", "", position), row.line, unit_ms=1)
            rows[game.replace("\\", "/").strip("/")][int(half[0])][row.line] = Action(time_ms, known, known_side(team))
        if not rows:
            raise ParseError("has no rows")
    for warning in source.warnings:
        warn(warning)
    return sheet, _with_matches(rows, root, warn)


def _with_matches(rows: dict[str, dict[int, dict[int, Action]]], root: Path | None, warn: Warn) -> list[TableHalf]:
    if root and not root.is_dir():
        raise StudioError(f"{root}: is not a folder")
    folders, found, unknown = find_matches(root) if root else {}, [], 0
    for game, halves in rows.items():
        match = match_named(Path(game)) or Match(game=game)
        unknown += match.game not in folders
        videos = read_match(folders[match.game], MatchOptions(size="224p"), warn) if match.game in folders else []
        for number, own in halves.items():
            video = videos[number - 1] if videos else half_video(match, number)
            shifted = {line: Action(a.time_ms + video.offset_ms, a.label, a.side) for line, a in own.items()}
            found.append(TableHalf(video, half_of(video, videos, actions_track(video))[0], shifted))
    if unknown:
        warn(f"{unknown} of {len(rows)} games are not in a --soccernet folder, so their other actions are not known.")
    return found


def samples_from_table(path: Path, root: Path | None, warn: Warn) -> list[tuple[Video, Sample]]:
    sheet, halves = read_soccer_table(path, root, warn)
    if "text" not in sheet.columns:
        raise StudioError(f"{path}: has no `caption` column")
    texts = {row.line: (sheet.cell(row, "text"), sheet.cell(row, "named")) for row in sheet.rows}
    return [
        (
            each.video,
            _sample(
                each.half,
                [(a, with_sides(*texts[n], each.half.match, a.side)) for n, a in each.rows.items() if texts[n][0]],
            ),
        )
        for each in halves
    ]


def samples_from_videos(videos: Sequence[Video], selection: Selection) -> list[tuple[Video, Sample]]:
    """A transcript of a broadcast is talk about anything, and is used only if it is asked for."""
    found = []
    for video in videos:
        if not (actions := actions_track(video)):
            continue
        half = half_of(video, videos, actions)[0]
        tracks = [t for t in video.tracks if selection.admits(t) and (t.name != ECHOES or selection.tracks)]
        lines = [
            u
            for t in tracks
            for u in t.utterances
            if is_trusted(t, u) or (selection.unreviewed and u.review == "unreviewed" and t.kind != "actions")
        ]
        pairs = [(action, _template(line, half.match, action)) for line in lines if (action := _subject(line, half))]
        found += [(video, _sample(half, pairs, video.id))] if pairs else []
    return found


def _subject(line: Utterance, half: Half) -> Action | None:
    """The action that it was written for, or else the likeliest near one whose words it has."""
    if own := next((action for action in half.actions if action.id == line.details.get("action_id")), None):
        return own
    text, lag_ms = line.text.lower(), _USUAL_LAG_MS if "anonymized" in line.details else 0
    near = [action for action in half.actions if _EARLIEST_MS <= line.start_ms - action.time_ms <= _LATEST_MS]
    fitting = [action for action in near if re.search(words_for(action.label).telltale, text)]
    return min(fitting, key=lambda a: (-words_for(a.label).rank, abs(line.start_ms - lag_ms - a.time_ms)), default=None)


def _template(line: Utterance, match: Match, action: Action) -> str:
    if "anonymized" in line.details and line.machine_text is None:
        return with_sides(line.details["anonymized"], line.details.get("named", line.text), match, action.side)
    return anonymised(line.text, match, action.side)


def _sample(half: Half, pairs: list[tuple[Action, str]], own_id: str = "") -> Sample:
    lines = tuple(Line(action.time_ms, action.time_ms + 1, text) for action, text in pairs)
    mark = game_fingerprint(half.match) if half.match.game else own_id
    return Sample(half.video, mark, 0, lines, half=half, subjects=tuple(action for action, _ in pairs))
