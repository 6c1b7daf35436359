"""What happens in a match. On an actions track each is a line: its text is the label, and its speaker the side."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from commentary_studio.core.domain.commentary import Match, Track, Utterance, Video, new_id

GOAL = "Goal"
LABELS = (
    GOAL,
    "Shots on target",
    "Shots off target",
    "Corner",
    "Foul",
    "Offside",
    "Penalty",
    "Direct free-kick",
    "Indirect free-kick",
    "Yellow card",
    "Yellow->red card",
    "Red card",
    "Substitution",
    "Kick-off",
    "Throw-in",
    "Clearance",
    "Ball out of play",
)
SIDES = ("home", "away")
_MARK_MS = 400  # A line needs a length, though an action has none.
_DUPLICATE_MS = 2000

Score = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Action:
    time_ms: int
    label: str
    side: str = ""  # Or none, where it has none or that is not known.
    visible: bool = True
    confidence: float | None = None
    id: str = field(default_factory=new_id, compare=False)

    def as_line(self) -> Utterance:
        details = {"visible": self.visible} | ({} if self.confidence is None else {"confidence": self.confidence})
        return Utterance(
            self.time_ms, self.time_ms + _MARK_MS, self.label, speaker=self.side, details=details, id=self.id
        )


def _plain(label: str) -> str:
    return re.sub(r"[\W_]", "", label.lower()).replace("shots", "shot")


_BY_PLAIN_NAME = {_plain(label): label for label in LABELS}


def known_label(text: str) -> str | None:
    return _BY_PLAIN_NAME.get(_plain(text))


def known_side(text: str) -> str:
    return text.strip().lower() if text.strip().lower() in SIDES else ""


def action_of(line: Utterance) -> Action | None:
    label, details = known_label(line.text), line.details
    if label is None or line.review == "rejected":
        return None
    return Action(
        line.start_ms,
        label,
        known_side(line.speaker),
        bool(details.get("visible", True)),
        details.get("confidence"),
        line.id,
    )


def actions_track(video: Video, name: str | None = None) -> Track | None:
    """The first that is not hidden, unless one is named."""
    tracks = [track for track in video.tracks if track.kind == "actions"]
    return next((track for track in tracks if (track.name == name if name else not track.hidden)), None)


def actions_in(track: Track | None) -> list[Action]:
    """SoccerNet's labels hold some events twice."""
    found: list[Action] = []
    last: dict[tuple[str, str], int] = {}
    for action in filter(None, map(action_of, track.utterances if track else ())):
        kind = action.label, action.side
        if action.label == "Substitution" or action.time_ms - last.get(kind, -_DUPLICATE_MS - 1) > _DUPLICATE_MS:
            found.append(action)
        last[kind] = action.time_ms
    return found


def goals(actions: Iterable[Action], start: Score = (0, 0)) -> Score | None:
    """None if a goal's side is not known."""
    sides = [action.side for action in actions if action.label == GOAL]
    return None if "" in sides else (start[0] + sides.count("home"), start[1] + sides.count("away"))


def half_key(game: str, half: int) -> str:
    return f"{game}|{half}"


def opening_score(video: Video, videos: Sequence[Video], track: Track | None) -> tuple[Score | None, str]:
    """The score as `video` begins, counted from the goals; or why the score is to be left unsaid."""
    match = video.match or Match()
    others = [other for other in videos if match.game and other.match and other.match.game == match.game]
    halves = {
        other.match.half: actions_in(found)
        for other in others
        if other.match and (found := actions_track(other, track.name if track else None))
    }
    halves[match.half] = actions_in(track)
    total = goals(action for actions in halves.values() for action in actions)
    unsaid = f"{video.name}: the score is left unsaid, since"
    if total is None:
        return None, f"{unsaid} the actions do not say whose the goals are."
    if any(half not in halves for half in range(1, max(match.half, 2 * bool(match.final_score)) + 1)):
        return None, f"{unsaid} the other half's actions are missing."
    if match.final_score and total != match.final_score:
        return None, "{} the goals add up to {}–{}, and the final score is {}–{}.".format(
            unsaid, *total, *match.final_score
        )
    return goals(action for half, actions in halves.items() if half < match.half for action in actions), ""
