"""Putting a broadcast's seconds together into scenes: replays, attacks, and what the close-ups show."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

import msgspec
import numpy as np

from commentary_studio.core.domain.scenes import ATTACK, CAPTION, DIRECTION, ENDS, GOALMOUTH, PLAY, REPLAY, Scene
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.media.reader import Picture, VideoReader
from commentary_studio.core.runs.models import recogniser_models
from commentary_studio.models.runtime.devices import choose_device
from commentary_studio.models.runtime.loading import model_cache
from commentary_studio.models.soccer.broadcast.clock import MatchClock
from commentary_studio.models.soccer.broadcast.kits import Kits, kits_in
from commentary_studio.models.soccer.broadcast.replays import PER_SECOND, THUMBNAIL, Seconds, replays_in
from commentary_studio.models.soccer.broadcast.shots import Shot, ShotReader

# The probability that each kind needs in two seconds running. Set pieces are the most often seen where there are none.
_LEAST_ODDS = {
    "corner": 0.8,
    "free kick": 0.6,
    "player down": 0.7,
    "celebration": 0.6,
    "substitution": 0.9,
    "coach": 0.56,
    "bench": 0.55,
    "crowd": 0.6,
    "referee": 0.45,
    "goalkeeper": 0.4,
}
_SURE = 0.95  # Of a player who is down, for one second to be enough.
_OF_ONE_SIDE = ("corner", "player down")
_LEAST_CORNERS = 5  # Views of a corner of the pitch, from which the goal line's slope is learnt.
# Shares of that slope.
_AT_AN_END = 0.6
_AT_THE_GOAL = 0.85
_IN_MIDFIELD = 0.16
_LEAST_REACH = 0.4
_LEAST_SECONDS = 3
_KEEPER_SECONDS = 6  # One who is shown so soon after a goalmouth is that goal's.
_MIDFIELD_SECONDS = 9


class PlayFollower:
    """It is shown a broadcast once through, a second at a time."""

    def __init__(self, video: VideoReader, device: str, report: Report) -> None:
        row, _ = recogniser_models()
        model = model_cache.get(row, choose_device(device), report, row.name)
        model.prepare(report)
        self._video = video
        self._shots = ShotReader(model)
        self._thumbnails: list[Picture] = []

    def see(self, second: int, picture: Picture) -> None:
        self._shots.see(picture)
        for time_ms in range(1000 * second, 1000 * (second + 1), 1000 // PER_SECOND):
            if (thumbnail := self._video.picture_at(time_ms, THUMBNAIL)) is not None:
                self._thumbnails.append(thumbnail)

    def scenes(self, cuts: Sequence[int], clock: MatchClock, captioned: Sequence[Scene]) -> list[Scene]:
        """In time order. A name that is shown over a replay or a wide view may be of anyone."""
        seen = scenes_in(self._shots.shots(), np.array(self._thumbnails), cuts, clock)
        busy = [scene for scene in seen if scene.kind in (PLAY, REPLAY)]
        timed = []
        for scene in sorted([*seen, *captioned], key=lambda own: own.start_ms):
            if scene.kind != CAPTION or not any(own.start_ms <= scene.start_ms + 1000 < own.end_ms for own in busy):
                clock_ms, half = clock.at(scene.start_ms / 1000)
                timed.append(msgspec.structs.replace(scene, clock_ms=clock_ms, half=half))
        return timed


def scenes_in(shots: Sequence[Shot], thumbnails: np.ndarray, cuts: Sequence[int], clock: MatchClock) -> list[Scene]:
    replays = replays_in(thumbnails, [shot.view is not None for shot in shots], cuts)
    is_live = [not any(first - 1 < second < last + 0.5 for first, last in replays) for second in range(len(shots))]
    live = [shot for shot, own in zip(shots, is_live, strict=True) if own]
    kits = kits_in(live)
    zones = _zones(shots, live)
    scenes = [
        *(_replay(span, shots, zones) for span in replays),
        *_play([zone if own else "" for zone, own in zip(zones, is_live, strict=True)]),
        *_close_ups(
            [shot if own and not shot.view else None for shot, own in zip(shots, is_live, strict=True)], kits, zones
        ),
    ]
    for _, first, last in _runs([clock.at(second)[1] for second in range(len(shots))]):
        left = kits.attacking_left([shots[own] for own in range(first, last) if is_live[own]]) if kits else None
        if kits and left is not None:
            scenes += [
                Scene(1000 * first, 1000 * last, DIRECTION, end, kits.name(left ^ (end == "right"))) for end in ENDS
            ]
    return scenes


def _zones(shots: Sequence[Shot], live: Sequence[Shot]) -> list[str]:
    """Where the main camera looks in each second: "left goal", "left", "midfield", "play" and so on, or nowhere."""
    corners = [abs(shot.view.slope) for shot in live if shot.view and shot.view.has_corner]
    goal_line = float(np.median(corners)) if len(corners) >= _LEAST_CORNERS else 0

    def zone(shot: Shot) -> str:
        if shot.view is None or not goal_line:
            return PLAY if shot.view else ""
        share = abs(shot.view.slope) / goal_line
        end = ENDS[shot.view.slope > 0]
        if share >= _AT_THE_GOAL and shot.view.reach >= _LEAST_REACH:
            return f"{end} goal"
        return end if share >= _AT_AN_END else "midfield" if share <= _IN_MIDFIELD else PLAY

    return _steadied(list(map(zone, shots)))


def _steadied(values: list[str]) -> list[str]:
    """One second that differs from the two beside it is a misreading."""
    steady = list(values)
    for index in range(1, len(values) - 1):
        steady[index] = values[index + 1] if steady[index - 1] == values[index + 1] else values[index]
    return steady


def _runs(values: Sequence[object]) -> Iterator[tuple[object, int, int]]:
    first = 0
    for value, run in groupby(values):
        last = first + len(list(run))
        yield from [(value, first, last)] if value else ()
        first = last


def _play(zones: Sequence[str]) -> Iterator[Scene]:
    for _, first, last in _runs([bool(zone) for zone in zones]):
        yield Scene(1000 * first, 1000 * last, PLAY)
    for zone, first, last in _runs(zones):
        if zone == "midfield" and last - first >= _MIDFIELD_SECONDS:
            yield Scene(1000 * first + 1000, 1000 * last - 3000, "midfield")
    for end in ENDS:
        for _, first, last in _runs([zone == f"{end} goal" for zone in zones]):
            yield from [Scene(1000 * first, 1000 * last, GOALMOUTH, end)] if last - first >= 2 else ()
        for _, first, last in _runs([zone.startswith(end) for zone in zones]):
            before = zones[max(0, first - 2 * _LEAST_SECONDS) : first]
            has_come = sum(zone in (PLAY, "midfield") for zone in before) >= 4 and before[-1]
            has_arrived = f"{end} goal" in zones[first:last]
            if (
                has_come
                and has_arrived
                and last - first >= _LEAST_SECONDS
                and not any(zone.startswith(end) for zone in before)
            ):
                yield Scene(1000 * first - 1500, 1000 * first + 2500, ATTACK, end)


def _replay(span: Seconds, shots: Sequence[Shot], zones: Sequence[str]) -> Scene:
    seconds = range(int(span[0]) + 1, min(len(shots), int(span[1])))
    kinds = Counter(max(shots[own].kinds, key=shots[own].kinds.__getitem__) for own in seconds)
    at_the_goal = kinds["(net)"] + sum(zones[own].endswith("goal") for own in seconds)
    shows = ""
    if at_the_goal > 0.3 * len(seconds):
        shows = GOALMOUTH
    elif kinds["player down"] + kinds["(duel)"] > 0.45 * len(seconds) and not at_the_goal:
        shows = "challenge"
    return Scene(round(1000 * span[0]) + 300, round(1000 * span[1]), REPLAY, shows=shows)


def _close_ups(shots: Sequence[Shot | None], kits: Kits | None, zones: Sequence[str]) -> Iterator[Scene]:
    referees = {
        "black",
        "blue",
        *(own.shirt for own in shots if own and own.kinds["referee"] >= _LEAST_ODDS["referee"]),
    }
    keepers = {own.shirt for own in shots if own and kits and not kits.name_of(own.shirt)} - referees - {""}

    def kind_of(shot: Shot | None) -> str:
        """A player in the colours of neither side is a goalkeeper."""
        if shot is None:
            return ""
        if shot.shirt in keepers and shot.kinds["(player)"] + shot.kinds["goalkeeper"] > 0.5:
            return "goalkeeper"
        return next((kind for kind, least in _LEAST_ODDS.items() if shot.kinds[kind] >= least), "")

    for kind, first, last in _runs(_steadied(list(map(kind_of, shots)))):
        run = list(filter(None, shots[first:last]))
        if len(run) >= 2 or (run and kind == "player down" and run[0].kinds["player down"] >= _SURE):
            names = {kits.name_of(shot.shirt) for shot in run} if kits and kind in _OF_ONE_SIDE else set()
            kit = names.pop() if len(names) == 1 and len(run) >= 2 else ""
            last_view = next(filter(None, reversed(zones[max(0, first - _KEEPER_SECONDS) : first])), "")
            end = next((own for own in ENDS if kind == "goalkeeper" and last_view == f"{own} goal"), None)
            yield Scene(max(0, 1000 * first - 300), 1000 * last + 500, str(kind), end or "", kit)
