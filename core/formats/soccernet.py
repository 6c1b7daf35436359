"""SoccerNet's JSON files: labels, captions, a model's predictions of either, and Echoes transcripts."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from commentary_studio.core.base.errors import ParseError, StudioError
from commentary_studio.core.base.timecodes import parse_time
from commentary_studio.core.domain.actions import Action, action_of, actions_track, half_key, known_label, known_side
from commentary_studio.core.domain.commentary import Match, Track, Utterance, Video
from commentary_studio.core.formats.base import Format, Source
from commentary_studio.core.formats.json_text import dump_json, load_json
from commentary_studio.core.formats.soccernet_folders import match_named

LABELS, SPOTTED, CAPTIONS, PREDICTED, ECHOES = (
    "Actions",
    "Spotted actions",
    "Captions",
    "Predicted captions",
    "Echoes transcript",
)
_GAME_TIME = re.compile(r"\s*(\d)\s*-\s*(\d{1,3}):(\d{1,2})\s*")


def _recognises(text: str) -> bool:
    marks = r'"gameTime"\s*:|"UrlLocal"\s*:|^\s*\{\s*"segments"\s*:\s*\{'
    return text.lstrip().startswith("{") and re.search(marks, text) is not None


def _read(source: Source) -> list[Video]:
    content = load_json(source.text)
    lines: dict[tuple[int, str], list[Utterance | None]] = defaultdict(list)
    number = 0
    try:
        match = _match(source.path, content)
        for number, (half, name, line) in enumerate(_lines(source, content), 1):  # noqa: B007
            if half in (1, 2):  # There is a "3 - 00:00" for full time.
                lines[half, name].append(line)
    except (KeyError, TypeError, ValueError, AttributeError, ParseError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        raise ParseError(f"entry {number + 1} is not as SoccerNet writes it: {cause}") from error
    names = [name for _, name in lines][:1]
    halves = sorted({half for half, _ in lines}) if names == [ECHOES] else (1, 2)
    return [
        half_video(match, half, tuple(_track(source, name, lines[half, name]) for name in names)) for half in halves
    ]


def half_video(match: Match, half: int, tracks: tuple[Track, ...] = ()) -> Video:
    score = "{}–{}".format(*match.final_score) if match.final_score else "v"
    name = f"{match.home} {score} {match.away}, half {half}"
    return Video(name, tracks, key=half_key(match.game, half), match=replace(match, half=half))


def _track(source: Source, name: str, lines: list[Utterance | None]) -> Track:
    track = source.track(lines, name)
    if name in (LABELS, SPOTTED):
        return replace(track, kind="actions")
    fitted = [
        replace(line, end_ms=after.start_ms) if line.start_ms < after.start_ms < line.end_ms else line
        for line, after in pairwise(track.utterances)
    ]
    return replace(
        track, utterances=(*fitted, *track.utterances[-1:]), kind="generated" if name == PREDICTED else "reference"
    )


def _match(path: Path, content: dict[str, Any]) -> Match:
    match = match_named(path.resolve().parent) or match_named(Path(content.get("UrlLocal") or ""))
    match = match or Match(game=path.resolve().parent.name)
    score = re.fullmatch(r"\s*(\d+)\s*-\s*(\d+)\s*", str(content.get("gameScore") or content.get("score")))
    home, away = (
        tuple(
            str(player.get("long_name") or player["name"])
            for player in content.get("lineup", {}).get(side, {}).get("players", ())
        )
        for side in ("home", "away")
    )
    return replace(
        match,
        home=str(content.get("gameHomeTeam") or match.home),
        away=str(content.get("gameAwayTeam") or match.away),
        final_score=(int(score[1]), int(score[2])) if score else match.final_score,
        home_players=home,
        away_players=away,
    )


def _lines(source: Source, content: dict[str, Any]) -> Iterator[tuple[int, str, Utterance | None]]:
    for start, end, text in content.get("segments", {}).values():
        start_ms, end_ms = sorted(parse_time(str(time)) for time in (start, end))
        line = source.utterance(start_ms, end_ms if end_ms > start_ms else None, text, None) if text.strip() else None
        yield 2 if source.path.name.startswith("2") else 1, ECHOES, line
    for entry in content.get("annotations", content.get("predictions", ())):
        if not (clock := _GAME_TIME.fullmatch(entry["gameTime"])):
            raise ValueError(f"the time {entry['gameTime']!r} is not like “1 - 23:45”")
        half, time_ms = int(clock[1]), 1000 * (60 * int(clock[2]) + int(clock[3]))
        time_ms = parse_time(str(entry["position"]), unit_ms=1) if str(entry.get("position") or "").strip() else time_ms
        if "comment" in entry:
            yield half, PREDICTED, source.utterance(time_ms, None, entry["comment"], None)
        elif "description" in entry or "anonymized" in entry:
            line = source.utterance(time_ms, None, entry.get("description") or entry.get("anonymized", ""), None)
            extras = {name: entry[name] for name in ("anonymized", "label") if entry.get(name)}
            yield half, CAPTIONS, line and replace(line, details=line.details | extras)
        elif label := known_label(entry["label"]):
            sureness, is_shown = (
                float(entry["confidence"]) if "confidence" in entry else None,
                entry.get("visibility") != "not shown",
            )
            action = Action(time_ms, label, known_side(entry.get("team", "")), is_shown, sureness)
            yield half, LABELS if "annotations" in content else SPOTTED, action.as_line()
        else:
            source.warn(f"{entry['label']!r} at {entry['gameTime']} is not one of the 17 actions, and was left out")


def _one_match(videos: Sequence[Video], path: Path) -> Match:
    matches = [video.match or Match() for video in videos]
    if len({match.game for match in matches}) > 1 or len({match.half for match in matches}) < len(matches):
        raise StudioError(f"{path}: this format holds the halves of one match; choose with --video")
    return matches[0]


def _when(video: Video, time_ms: int) -> dict[str, str]:
    time_ms = max(0, time_ms - video.offset_ms)
    half = video.match.half if video.match else 1
    return {
        "gameTime": f"{half} - {time_ms // 60_000:02}:{time_ms // 1000 % 60:02}",
        "position": str(time_ms),
        "half": str(half),
    }


def _write_labels(videos: Sequence[Video], path: Path) -> str:
    match = _one_match(videos, path)
    if not any(map(actions_track, videos)):
        raise StudioError(f"{path}: there is no track of actions to write")
    annotations = [
        _when(video, action.time_ms)
        | {
            "label": action.label,
            "team": action.side or "not applicable",
            "visibility": "visible" if action.visible else "not shown",
        }
        for video in videos
        if (track := actions_track(video))
        for action in filter(None, map(action_of, track.utterances))
    ]
    teams = {"gameHomeTeam": match.home, "gameAwayTeam": match.away}
    score = {"gameScore": "{} - {}".format(*match.final_score)} if match.final_score else {}
    return dump_json({"UrlLocal": f"{match.game}/", "UrlYoutube": "", "annotations": annotations} | teams | score)


def _write_captions(videos: Sequence[Video], path: Path) -> str:
    """The challenge scores anonymised text, so a line gives that where it has it."""
    predictions = [
        _when(video, line.start_ms)
        | {
            "label": "comments",
            "comment": line.details.get("anonymized", line.text)
            if line.machine_text in (None, line.text)
            else line.text,
        }
        for video in videos
        for line in video.tracks[0].utterances
    ]
    return dump_json({"UrlLocal": _one_match(videos, path).game, "predictions": predictions})


LABELS_FORMAT = Format("labels-v2", "SoccerNet Labels-v2", (".json",), _recognises, _read, _write_labels, True, True)
CAPTIONS_FORMAT = Format(
    "dense-captioning", "SoccerNet dense captioning", (".json",), write=_write_captions, many_videos=True
)
