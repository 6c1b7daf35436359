"""`python -m benchmarks.broadcasts [--set NAME] [NUMBER ...]` films the broadcasts once, spots them, and counts.

It needs the packages fonts-urw-base35 and fonts-noto-core. An action is found if it has the right side and is within
5 s, and a goal must also give the right score. The held-out styles played no part in tuning, but the same program drew
those that did. These runs do not follow the play.
"""

import argparse
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from benchmarks.broadcasts.filming import Broadcast
from benchmarks.broadcasts.script import Deed
from benchmarks.broadcasts.sets import SETS
from commentary_studio.core.base.folders import cache_folder
from commentary_studio.core.domain.actions import GOAL, KICK_OFF, Action, action_of, score_from_goals
from commentary_studio.core.jobs.lines import Collector
from commentary_studio.core.sports.jobs import SpotJob, Spotted
from commentary_studio.models.soccer.broadcast.spotting import spot_actions
from commentary_studio.models.soccer.broadcast.teams import letters_of

_COUNT = 16
_NEAR_SECONDS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("numbers", nargs="*", type=int, default=range(_COUNT))
    parser.add_argument("--set", choices=SETS, default="held-out")
    parser.add_argument("--fps", type=int, default=5, help="Give 25 to measure the speed.")
    arguments = parser.parse_args()
    totals: Counter[str] = Counter()
    for number in arguments.numbers:
        broadcast = SETS[arguments.set].broadcast(number)
        totals += _measure(replace(broadcast, frames_per_second=arguments.fps))
    for name, count in sorted(totals.items()):
        print(f"{name}: {count}")


def _file_of(broadcast: Broadcast) -> Path:
    path = cache_folder() / "broadcasts" / f"{broadcast.seed}-{broadcast.frames_per_second}.mp4"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        broadcast.write(path.with_suffix(".part.mp4")).rename(path)
    return path


def _measure(broadcast: Broadcast) -> Counter[str]:
    path = _file_of(broadcast)
    made = Collector(lambda event: None)
    began = time.monotonic()
    spot_actions(SpotJob(str(path), follows_play=False), made)
    share = (time.monotonic() - began) / len(broadcast.script.seconds)
    style = broadcast.style
    print(f"{broadcast.seed}: {style.layout}, {broadcast.height}p, crf {broadcast.crf}: {share:.2f} of its length")
    deeds = [deed for deed in broadcast.script.deeds if deed.label != KICK_OFF or style.clock != "none"]
    return _compare(deeds, made.latest(Spotted))


def _compare(deeds: list[Deed], found: Spotted) -> Counter[str]:
    actions = [action for line in found.track.utterances if (action := action_of(line, or_marker=True))]
    spare = list(actions)
    counts: Counter[str] = Counter()
    for deed in deeds:
        counts[f"{deed.label}, in all"] += 1
        action = next((own for own in spare if _is(own, deed, actions, found)), None)
        if action is None:
            print(f"  missed {deed}")
            continue
        spare.remove(action)
        counts[f"{deed.label}, found"] += 1
        counts[f"{deed.label}, found within 2 s"] += abs(action.time_ms - 1000 * deed.second) <= 2000
        if deed.players and action.player:
            is_right = letters_of(action.player) == letters_of(deed.players[0])
            counts[f"{deed.label}, {'named' if is_right else 'named otherwise'}"] += 1
            if not is_right:
                print(f"  read {deed.players[0]} as {action.player}")
    for action in spare:
        counts[f"{action.label}, invented or misplaced"] += 1
        print(f"  invented or misplaced {action.label} at {action.time_ms / 1000}, {action.side}: {action.witnesses}")
    return counts


def _is(action: Action, deed: Deed, actions: list[Action], found: Spotted) -> bool:
    if (action.label, action.side) != (deed.label, deed.side) or abs(
        action.time_ms / 1000 - deed.second
    ) > _NEAR_SECONDS:
        return False
    so_far = (own for own in actions if own.time_ms <= action.time_ms)
    return deed.label != GOAL or score_from_goals(so_far, found.match.opening_score or (0, 0)) == deed.score


if __name__ == "__main__":
    main()
