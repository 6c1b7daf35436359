"""SoccerNet's JSON files: labels, captions, a model's predictions of either, and Echoes transcripts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from commentary_studio.core.base.errors import ParseError, StudioError
from commentary_studio.core.base.timecodes import parse_time
from commentary_studio.core.domain.actions import (
    MARKERS,
    Action,
    action_of,
    actions_track,
    half_key,
    known_label,
    known_side,
    parse_score,
    score_text,
)
from commentary_studio.core.domain.commentary import Match, Track, Utterance, Video
from commentary_studio.core.domain.details import Details, details_of, with_details
from commentary_studio.core.domain.origin import Origin, with_origin
from commentary_studio.core.formats.base import Format, Source, ending_in_turn
from commentary_studio.core.formats.json_text import dump_json, is_json_object, load_json
from commentary_studio.core.formats.soccernet_folders import match_named

# The name of the track that each kind of file gives.
LABELS = "Actions"
SPOTTED = "Spotted actions"
CAPTIONS = "Captions"
PREDICTED = "Predicted captions"
ECHOES = "Echoes transcript"

_HALVES = (1, 2)
_DEEDS = {"1": "yellow", "3": "goal", "6": "off", "7": "on", "8": "assist"}  # By the type of a line-up's fact.
_GAME_TIME = re.compile(r"\s*(\d)\s*-\s*(\d{1,3}):(\d{1,2})\s*")


class _Entry(NamedTuple):
    half: int
    track_name: str
    line: Utterance | None  # None if it has no text.


def _recognises(text: str) -> bool:
    marks = r'"gameTime"\s*:|"UrlLocal"\s*:|^\s*\{\s*"segments"\s*:\s*\{'
    return is_json_object(text) and re.search(marks, text) is not None


def _read(source: Source) -> list[Video]:
    """A file holds one kind of track, and its first entry says which."""
    content = load_json(source.text)
    match, entries = _parse(source, content)
    scenes = content["scenes"] if isinstance(content.get("scenes"), dict) else {}  # By half.
    entries = [entry for entry in entries if entry.half in _HALVES]  # There is a "3 - 00:00" for full time.
    if not (entries or scenes):
        return [half_video(match, half) for half in _HALVES]
    name = entries[0].track_name if entries else SPOTTED
    is_one_video = name == ECHOES or match.opening_score is not None  # Echoes has a file a half.
    halves = (
        [own for own in _HALVES if str(own) in scenes or own in {entry.half for entry in entries}]
        if is_one_video
        else _HALVES
    )
    videos = []
    for half in halves:
        lines = [entry.line for entry in entries if entry.half == half and entry.track_name == name]
        track = with_origin(_track(source, name, lines), Origin(scenes=scenes.get(str(half))))
        videos.append(half_video(match, half, (track,)))
    return videos


def _parse(source: Source, content: Any) -> tuple[Match, list[_Entry]]:
    entries: list[_Entry] = []
    try:
        match = _match(source.path, content)
        for entry in _entries(source, content):  # One at a time, so that a fault can be given its number.
            entries.append(entry)
    except (KeyError, TypeError, ValueError, AttributeError, ParseError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        raise ParseError(f"entry {len(entries) + 1} is not as SoccerNet writes it: {cause}") from error
    return match, entries


def half_video(match: Match, half: int, tracks: tuple[Track, ...] = ()) -> Video:
    score = score_text(match.final_score) if match.final_score else "v"
    name = f"{match.home} {score} {match.away}, half {half}"
    return Video(name, tracks, key=half_key(match.game, half), match=replace(match, half=half))


def _track(source: Source, name: str, lines: list[Utterance | None]) -> Track:
    track = source.track(lines, name)
    if name in (LABELS, SPOTTED):
        return replace(track, kind="actions")
    fitted = ending_in_turn(track.utterances, may_shorten=lambda line: True)
    return replace(track, utterances=fitted, kind="generated" if name == PREDICTED else "reference")


def _match(path: Path, content: dict[str, Any]) -> Match:
    match = match_named(path.resolve().parent) or match_named(Path(content.get("UrlLocal") or ""))
    match = match or Match(game=path.resolve().parent.name)
    return replace(
        match,
        home=str(content.get("gameHomeTeam") or match.home),
        away=str(content.get("gameAwayTeam") or match.away),
        final_score=parse_score(str(content.get("gameScore") or content.get("score"))) or match.final_score,
        opening_score=parse_score(str(content.get("openingScore"))),
        home_players=_players(content, "home"),
        away_players=_players(content, "away"),
        home_sheet=_sheet(content, "home"),
        away_sheet=_sheet(content, "away"),
    )


def _line_up(content: dict[str, Any], side: str) -> list[dict[str, Any]]:
    return list(content.get("lineup", {}).get(side, {}).get("players", ()))


def _name_of(player: dict[str, Any]) -> str:
    return str(player.get("long_name") or player["name"])


def _players(content: dict[str, Any], side: str) -> tuple[str, ...]:
    return tuple(map(_name_of, _line_up(content, side)))


def _sheet(content: dict[str, Any], side: str) -> str:
    """The line-up as a team sheet, which a user can read and correct."""
    players = _line_up(content, side)
    names = {player["name"]: _name_of(player) for player in players if "name" in player}
    rows = []
    for player in players:
        deeds = filter(None, (_deed(fact, names) for fact in player.get("facts") or ()))
        rows.append(f"{_name_of(player)}: {', '.join(deeds)}".removesuffix(": "))
    return "\n".join(rows)


def _deed(fact: dict[str, Any], names: dict[str, str]) -> str | None:
    description = str(fact.get("description") or "")
    told = str(fact.get("time") or "").strip()  # Such as "63' Ruiz A. (Tripping)".
    minute = re.match(r"\d{1,3}(\+\d{1,2})?'?", told)
    deed = _DEEDS.get(str(fact.get("type")))
    if "own goal" in f"{description} {told}".lower() and deed != "assist":
        deed = "own goal"
    elif description.lower().endswith("red card"):
        deed = "red"
    if deed is None or minute is None:
        return None
    return (
        f"on {minute[0]} for {names[description]}" if deed == "on" and description in names else f"{deed} {minute[0]}"
    )


def _entries(source: Source, content: dict[str, Any]) -> Iterator[_Entry]:
    for segment in content.get("segments", {}).values():
        half = 2 if source.path.name.startswith("2") else 1
        yield _Entry(half, ECHOES, _transcribed_line(source, segment))
    for entry in content.get("markers", ()):
        if entry["label"] in MARKERS:
            half, time_ms = _half_and_time(entry)
            yield _Entry(half, SPOTTED, _action(entry, entry["label"], time_ms).as_line())
    for entry in content.get("annotations", content.get("predictions", ())):
        half, time_ms = _half_and_time(entry)
        if "comment" in entry:
            yield _Entry(half, PREDICTED, source.utterance(time_ms, None, entry["comment"]))
        elif "description" in entry or "anonymized" in entry:
            yield _Entry(half, CAPTIONS, _caption(source, entry, time_ms))
        elif label := known_label(entry["label"]):
            name = LABELS if "annotations" in content else SPOTTED
            yield _Entry(half, name, _action(entry, label, time_ms).as_line())
        else:
            source.warn(f"{entry['label']!r} at {entry['gameTime']} is not one of the 17 actions, and was left out")


def _transcribed_line(source: Source, segment: Any) -> Utterance | None:
    start, end, text = segment
    start_ms, end_ms = sorted(parse_time(str(time)) for time in (start, end))
    if not text.strip():
        return None
    return source.utterance(start_ms, end_ms if end_ms > start_ms else None, text)


def _half_and_time(entry: dict[str, Any]) -> tuple[int, int]:
    """The position is exact to the millisecond, but not every file has one."""
    clock = _GAME_TIME.fullmatch(entry["gameTime"])
    if clock is None:
        raise ValueError(f"the time {entry['gameTime']!r} is not like “1 - 23:45”")
    half, minutes, seconds = map(int, clock.groups())
    position = str(entry.get("position") or "")
    if position.strip():
        return half, parse_time(position, unit_ms=1)
    return half, 1000 * (60 * minutes + seconds)


def _caption(source: Source, entry: dict[str, Any], time_ms: int) -> Utterance | None:
    line = source.utterance(time_ms, None, entry.get("description") or entry.get("anonymized", ""))
    if line is None:
        return None
    return with_details(line, Details(anonymized=entry.get("anonymized") or None, label=entry.get("label") or None))


def _action(entry: dict[str, Any], label: str, time_ms: int) -> Action:
    return Action(
        time_ms,
        label,
        confidence=float(entry["confidence"]) if "confidence" in entry else None,
        visible=entry.get("visibility") != "not shown",
        side=known_side(entry.get("team", "")),
        player=str(entry.get("player") or ""),
        replaced=str(entry.get("replaced") or ""),
        clock_ms=parse_time(entry["clock"]) if "clock" in entry else None,
        half=int(entry["period"]) if "period" in entry else None,
        witnesses=tuple(map(str, entry.get("witnesses", ()))),
    )


def one_match(videos: Sequence[Video], path: Path) -> Match:
    matches = [video.match or Match() for video in videos]
    if len({match.game for match in matches}) > 1 or len({match.half for match in matches}) < len(matches):
        raise StudioError(f"{path}: this format holds the halves of one match; choose with --video")
    if any(line.details.get("sport") for video in videos for track in video.tracks for line in track.utterances):
        raise StudioError(f"{path}: SoccerNet's formats hold only soccer; write the studio's own JSON")
    return matches[0]


def when(video: Video, time_ms: int) -> dict[str, str]:
    time_ms = max(0, time_ms - video.offset_ms)
    half = video.match.half if video.match else 1
    return {
        "gameTime": f"{half} - {time_ms // 60_000:02}:{time_ms // 1000 % 60:02}",
        "position": str(time_ms),
        "half": str(half),
    }


def _write_labels(videos: Sequence[Video], path: Path) -> str:
    match = one_match(videos, path)
    if not any(map(actions_track, videos)):
        raise StudioError(f"{path}: there is no track of actions to write")
    content = {
        "UrlLocal": f"{match.game}/",
        "UrlYoutube": "",
        "annotations": [annotation for video in videos for annotation in _annotations(video)],
        "gameHomeTeam": match.home,
        "gameAwayTeam": match.away,
    }
    if match.final_score:
        content["gameScore"] = score_text(match.final_score, dash=" - ")
    return dump_json(content)


def _annotations(video: Video) -> Iterator[dict[str, str]]:
    track = actions_track(video)
    if track is None:
        return
    for action in filter(None, map(action_of, track.utterances)):
        yield when(video, action.time_ms) | {
            "label": action.label,
            "team": action.side or "not applicable",
            "visibility": "visible" if action.visible else "not shown",
        }


def _write_captions(videos: Sequence[Video], path: Path) -> str:
    predictions = [
        when(video, line.start_ms) | {"label": "comments", "comment": _comment(line)}
        for video in videos
        for line in video.tracks[0].utterances
    ]
    return dump_json({"UrlLocal": one_match(videos, path).game, "predictions": predictions})


def _comment(line: Utterance) -> str:
    """The challenge scores anonymised text, so a line gives that where it has it and has not been corrected."""
    anonymized = details_of(line).anonymized
    is_corrected = line.machine_text not in (None, line.text)
    return line.text if is_corrected or anonymized is None else anonymized


def lists_entries(key: str, text: str, *, having: str) -> bool:
    """Whether it is SoccerNet's JSON with a list under `key`, all of whose entries have the field `having`."""
    entries = load_json(text).get(key) if _recognises(text) else None
    return isinstance(entries, list) and all(isinstance(entry, dict) and having in entry for entry in entries)


def _is_labels(text: str) -> bool:
    """Labels-caption.json has the same outline, and is told by its captions."""
    return lists_entries("annotations", text, having="label") and not re.search(r'"(description|anonymized)"\s*:', text)


LABELS_FORMAT = Format(
    name="labels-v2",
    title="SoccerNet Labels-v2",
    suffixes=(".json",),
    recognises=_recognises,
    read=_read,
    write=_write_labels,
    recognises_output=_is_labels,
    many_tracks=True,
    many_videos=True,
    holds_match=True,
    whose_json="SoccerNet's",
)
CAPTIONS_FORMAT = Format(
    name="dense-captioning",
    title="SoccerNet dense captioning",
    suffixes=(".json",),
    write=_write_captions,
    recognises_output=partial(lists_entries, "predictions", having="comment"),
    many_videos=True,
    holds_match=True,
)
