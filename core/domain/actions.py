"""What happens in a match. On an actions track each is a line: its text is the label, and its speaker the side."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from commentary_studio.core.domain.commentary import Match, Track, Utterance, Video, new_id
from commentary_studio.core.domain.details import Details, details_of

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
# A broadcast shows these too, but they are not among SoccerNet's classes.
ADDED_TIME = "Added time"
END_OF_HALF = "End of half"
RULED_OUT = "Goal ruled out"
MARKERS = (ADDED_TIME, END_OF_HALF, RULED_OUT)
KICK_OFF = "Kick-off"
SUBSTITUTION = "Substitution"
YELLOW = "Yellow card"
REDS = ("Red card", "Yellow->red card")
HALF_MS = 45 * 60_000
SIDES = ("home", "away")
_MARK_MS = 400  # A line needs a length, though an action has none.
_DUPLICATE_MS = 2000  # The same action again within this time is one event, labelled twice.

Score = tuple[int, int]  # The home side's goals, then the away side's.


@dataclass(frozen=True, slots=True)
class Action:
    time_ms: int
    label: str
    side: str = ""  # Empty where the action has no side, or the side is not known.
    visible: bool = True
    confidence: float | None = None
    id: str = field(default_factory=new_id, compare=False)
    # What else is known of it does not make it another action.
    player: str = field(default="", compare=False)
    replaced: str = field(default="", compare=False)  # Whom a substitute comes on for.
    assist: str = field(default="", compare=False)  # These two come from a team sheet, and are not stored.
    is_own_goal: bool = field(default=False, compare=False)
    clock_ms: int | None = field(default=None, compare=False)
    half: int | None = field(default=None, compare=False)
    witnesses: tuple[str, ...] = field(default=(), compare=False)
    number: str = field(default="", compare=False)  # On the player's shirt.
    sport: str = field(default="", compare=False)  # It is empty for soccer, whose labels are SoccerNet's.

    def as_line(self) -> Utterance:
        details = Details(
            visible=self.visible,
            confidence=self.confidence,
            player=self.player or None,
            replaced=self.replaced or None,
            clock_ms=self.clock_ms,
            half=self.half,
            witnesses=self.witnesses or None,
            number=self.number or None,
            sport=self.sport or None,
        ).as_mapping()
        end_ms = self.time_ms + _MARK_MS
        return Utterance(self.time_ms, end_ms, self.label, speaker=self.side, details=details, id=self.id)


def _plain_name(label: str) -> str:
    return re.sub(r"[\W_]", "", label.lower()).replace("shots", "shot")


_BY_PLAIN_NAME = {_plain_name(label): label for label in LABELS}


def known_label(text: str) -> str | None:
    return _BY_PLAIN_NAME.get(_plain_name(text))


def known_side(text: str) -> str:
    side = text.strip().lower()
    return side if side in SIDES else ""


def other_side(side: str) -> str:
    return {"home": "away", "away": "home"}.get(side, "")


def action_of(line: Utterance, *, or_marker: bool = False) -> Action | None:
    details = details_of(line)
    label = line.text if details.sport or (or_marker and line.text in MARKERS) else known_label(line.text)
    if label is None or line.review == "rejected":
        return None
    return Action(
        line.start_ms,
        label,
        side=known_side(line.speaker),
        visible=details.visible is not False,
        confidence=details.confidence,
        id=line.id,
        player=details.player or "",
        replaced=details.replaced or "",
        clock_ms=details.clock_ms,
        half=details.half,
        witnesses=tuple(details.witnesses or ()),
        number=details.number or "",
        sport=details.sport or "",
    )


def markers_in(track: Track | None) -> list[Action]:
    lines = [line for line in track.utterances if line.text in MARKERS] if track else []
    return list(filter(None, (action_of(line, or_marker=True) for line in lines)))


def actions_track(video: Video, name: str | None = None) -> Track | None:
    """The video's actions track with this name. Without a name, it is the first that is not hidden."""
    tracks = [track for track in video.tracks if track.kind == "actions"]
    if name:
        return next((track for track in tracks if track.name == name), None)
    return next((track for track in tracks if not track.hidden), None)


def actions_in(track: Track | None) -> list[Action]:
    """Each action once, since SoccerNet's labels hold some twice. Substitutions do come in pairs, so all are kept."""
    if track is None:
        return []
    found: list[Action] = []
    last_ms: dict[tuple[str, str], int] = {}
    for action in filter(None, map(action_of, track.utterances)):
        kind = action.label, action.side
        is_repeat = kind in last_ms and action.time_ms - last_ms[kind] <= _DUPLICATE_MS
        if action.sport or action.label == SUBSTITUTION or not is_repeat:
            found.append(action)
        last_ms[kind] = action.time_ms
    return found


def score_from_goals(actions: Iterable[Action], start: Score = (0, 0)) -> Score | None:
    """The score after these actions, or None if a goal's side is not known."""
    sides = [action.side for action in actions if action.label == GOAL and not action.sport]
    if "" in sides:
        return None
    home, away = start
    return home + sides.count("home"), away + sides.count("away")


def half_key(game: str, half: int) -> str:
    return f"{game}|{half}"


def opening_score(video: Video, videos: Sequence[Video], track: Track | None) -> tuple[Score | None, str]:
    """The score as `video` begins, counted from the goals; or None and a warning that it is to be left unsaid."""
    match = video.match or Match()
    if match.opening_score and score_from_goals(actions_in(track)):
        return match.opening_score, ""
    halves = actions_by_half(match, videos, track)
    if reason := _why_score_is_unknown(match, halves):
        return None, f"{video.name}: the score is left unsaid, since {reason}."
    return score_from_goals(action for half, actions in halves.items() if half < match.half for action in actions), ""


def actions_by_half(match: Match, videos: Sequence[Video], track: Track | None) -> dict[int, list[Action]]:
    """`track` gives this half's actions, and the track of the same name gives the other half's."""
    halves = {}
    for video in videos:
        if match.game and video.match and video.match.game == match.game:
            namesake = actions_track(video, track.name if track else None)
            if namesake:
                halves[video.match.half] = actions_in(namesake)
    halves[match.half] = actions_in(track)
    return halves


def _why_score_is_unknown(match: Match, halves: dict[int, list[Action]]) -> str | None:
    total = score_from_goals(action for actions in halves.values() for action in actions)
    if total is None:
        return "the actions do not say whose the goals are"
    last_half = max(match.half, 2) if match.final_score else match.half  # A final score is checked against both.
    if any(half not in halves for half in range(1, last_half + 1)):
        return "the other half's actions are missing"
    if match.final_score and total != match.final_score:
        return f"the goals add up to {score_text(total)}, and the final score is {score_text(match.final_score)}"
    return None


def score_text(score: Score, dash: str = "–") -> str:
    home, away = score
    return f"{home}{dash}{away}"


def parse_score(text: str) -> Score | None:
    found = re.fullmatch(r"\s*(\d{1,3})\s*[-–:]\s*(\d{1,3})\s*", text)
    return (int(found[1]), int(found[2])) if found else None


def is_unconfirmed(line: Utterance) -> bool:
    """Whether it is a spotted action that nobody has confirmed or rejected."""
    return line.review == "unreviewed" and details_of(line).confidence is not None


def describe_action(line: Utterance, match: Match | None) -> str:
    details = details_of(line)
    team = {"home": match.home, "away": match.away}.get(line.speaker, line.speaker) if match else line.speaker
    text = f"{team}: {line.text}" if team else line.text
    text += f", {details.player}" if details.player else f", number {details.number}" if details.number else ""
    return f"{text} ({details.confidence:.0%})" if is_unconfirmed(line) else text
