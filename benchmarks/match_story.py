"""`python -m benchmarks.match_story` audits the composed commentary of every shared match against its labels.

Each claim is read back out of a line's words, and counted anew from the labels.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import commentary_studio
from benchmarks.common import DATA
from commentary_studio import Utterance, Video
from commentary_studio.core.domain.actions import Action, actions_in, actions_track
from commentary_studio.core.formats.soccernet_folders import find_matches
from commentary_studio.core.jobs.lines import Collector
from commentary_studio.core.sports.halves import half_of
from commentary_studio.core.sports.jobs import CaptionJob
from commentary_studio.models.soccer.commentary import comment_on_half

_CARDINALS = "no one two three four five six seven eight nine ten eleven twelve"
_ORDINALS = "- first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_VALUES = {word: value for words in (_CARDINALS, _ORDINALS) for value, word in enumerate(words.split())}
_N = f"({'|'.join(list(_VALUES)[1:])})".replace("|-|", "|")
_REDS = ("Red card", "Yellow->red card")
_SHOTS = ("Shots on target", "Shots off target")
# What a phrase counts: these actions of its own side, over this part of the match.
_COUNTS = {
    rf"{_N} corners?(?: for them)? in five minutes": (("Corner",), "five minutes"),
    rf"{_N} corners?(?: for them this| of the) half": (("Corner",), "half"),
    rf"{_N} attempts?(?: for them this| of the) half": (_SHOTS, "half"),
    rf"{_N} (?:offside of the|times this) half": (("Offside",), "half"),
    rf"{_N} fouls?(?: by them this| of the) half": (("Foul",), "half"),
    rf"(?:their|makes) {_N} bookings?": (("Yellow card",), "match"),
    rf"their {_N} (?:shot )?on target": (("Shots on target",), "match"),
}
_CARDS = {r"yellow|book|caution": ("Yellow card", "Yellow->red card"), r"\bred\b|sent off|sending-off": _REDS}
_MARGINS = {  # The scoring side's lead that each phrase claims, at least and at most.
    r"equaliser|are level|All square": (0, 0),
    r"in front|them ahead|first goal|opens the scoring": (1, 1),
    r"stretch|further away": (2, 99),
    r"one back|cuts the lead|still trail": (-99, -1),
}
_FACT_TYPES = {"Goal": "3", "Yellow card": "1", "Substitution": "7"}


@dataclass
class Audit:
    counts: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)
    most_uses: int = 0
    least_distinct: float = 1


def composed(video: Video, halves: Sequence[Video]) -> list[Utterance]:
    made = Collector(lambda event: None)
    comment_on_half(CaptionJob(half_of(video, halves, actions_track(video))[0]), made)
    return made.lines


def audit(root: Path) -> Audit:
    halves = commentary_studio.read(root)
    folders = find_matches(root)
    result = Audit()
    for first, second in zip(halves[::2], halves[1::2], strict=True):
        earlier: list[Action] = []
        for video in (first, second):
            actions = actions_in(actions_track(video))
            lines = composed(video, halves)
            _count_repeats([_without_teams(line, video) for line in lines], result)
            for line in lines:
                faults = _false_claims(line, video, earlier, actions, result.counts)
                result.faults += [f"{video.name}: {line.text} ({fault})" for fault in faults]
            for folder in folders[video.match.game]:
                if (folder / "Labels-caption.json").is_file():
                    result.faults += _wrong_names(folder / "Labels-caption.json", video, lines, result.counts)
            earlier = actions
    return result


def _without_teams(line: Utterance, video: Video) -> str:
    """A team's name may hold a full stop or a number."""
    return line.text.replace(video.match.home, "HOME").replace(video.match.away, "AWAY")


def _count_repeats(lines: list[str], result: Audit) -> None:
    sentences = Counter(own for line in lines for own in re.split(r"(?<=[.!]) ", line))
    result.counts.update(halves=1, lines=len(lines))
    result.most_uses = max(result.most_uses, *sentences.values())
    result.least_distinct = min(result.least_distinct, len(set(lines)) / len(lines))


def _false_claims(
    line: Utterance, video: Video, earlier: list[Action], actions: list[Action], counts: Counter[str]
) -> Iterator[str]:
    action = next((own for own in actions if own.id == line.details["action_id"]), None)
    half = actions[: actions.index(action) + 1] if action else actions
    match = earlier + half
    score = [sum(own.label == "Goal" and own.side == side for own in match) for side in ("home", "away")]
    text = _without_teams(line, video)
    for said in re.findall(r"(\d+)–(\d+)", text) + [("0", "0")] * len(re.findall("no score|goalless", text)):
        counts["scores"] += 1
        if list(map(int, said)) != score:
            yield f"the score is {score}"
    if leader := re.search(r"(HOME|AWAY) (?:lead|in front|are ahead|win|take it)\b[,.]", text):
        counts["scores"] += 1
        if score[leader[1] == "AWAY"] <= score[leader[1] == "HOME"]:
            yield f"the score is {score}"
    if attempts := re.search(r"had (\d+) attempts?, and AWAY had (\d+)", text):
        counts["counts"] += 1
        if [sum(own.label in _SHOTS and own.side == side for own in match) for side in ("home", "away")] != list(
            map(int, attempts.groups())
        ):
            yield "the attempts differ"
    if action:
        yield from _false_of_action(text, action, half, match, counts)


def _false_of_action(
    text: str, action: Action, half: list[Action], match: list[Action], counts: Counter[str]
) -> Iterator[str]:
    recent = [own for own in half if own.time_ms >= action.time_ms - 300_000]
    for pattern, (labels, part) in _COUNTS.items():
        if found := re.search(pattern, text):
            counts["counts"] += 1
            within = {"five minutes": recent, "half": half, "match": match}[part]
            if _VALUES[found[1]] != sum(own.label in labels and own.side == action.side for own in within):
                yield "the count differs"
    if found := re.search(rf"(?:down to|leaves \w+ with) {_N}", text):
        counts["counts"] += 1
        if _VALUES[found[1]] != 11 - sum(own.label in _REDS and own.side == action.side for own in match):
            yield "the players left differ"
    if re.search("first (?:booking|card) of the match", text) and sum("card" in own.label for own in match) != 1:
        yield "there was a card before"
    for pattern, labels in _CARDS.items():
        if re.search(pattern, text):
            counts["cards"] += 1
            if action.label not in labels or {"home": "AWAY", "away": "HOME"}.get(action.side, "\0") in text:
                yield "there is no such card"
    lead = sum(1 if own.side == action.side else -1 for own in match if own.label == "Goal")
    for pattern, (least, most) in _MARGINS.items():
        if action.label == "Goal" and re.search(pattern, text) and not least <= lead <= most:
            yield f"the lead is {lead}"


def _wrong_names(file: Path, video: Video, lines: list[Utterance], counts: Counter[str]) -> Iterator[str]:
    """Each scorer, booking and substitute of the line-up is named within two minutes, and nobody else in that role."""
    line_ups = json.loads(file.read_text())["lineup"]
    players = [player for side in ("home", "away") for player in line_ups[side]["players"]]
    for label, kind in _FACT_TYPES.items():
        told = [line for line in lines if line.details["action"] == label]
        for player in players:
            facts = [(own["type"], re.match(r"(\d+)\+?(\d*)", own["time"])) for own in player["facts"]]
            seconds = {
                (own_kind, 60 * (int(time[1]) + int(time[2] or 0) - 45 * (video.match.half - 1)))
                for own_kind, time in facts
                if (int(time[1]) > 45) == (video.match.half == 2)
            }
            named = [line for line in told if player["long_name"] in line.text]
            for second in (second for own_kind, second in seconds if own_kind == kind):
                counts[f"{label} in the line-ups"] += 1
                if not any(abs(line.start_ms / 1000 - second) <= 150 for line in named):
                    yield f"{video.name}: {player['long_name']} is not named for a {label}"
            roles = {kind, {"3": "8", "7": "6"}.get(kind)}  # An assist goes with a goal, and going off with coming on.
            for line in named:
                if not any(own in roles and abs(line.start_ms / 1000 - second) <= 150 for own, second in seconds):
                    yield f"{video.name}: {line.text} (a wrong name)"


if __name__ == "__main__":
    found = audit(DATA / "soccer/SoccerNet")
    print(*found.faults, dict(found.counts), sep="\n")
    print(f"{len(found.faults)} faults. A sentence is said at most {found.most_uses} times in a half.")
    print(f"At least {found.least_distinct:.0%} of a half's lines are distinct.")
