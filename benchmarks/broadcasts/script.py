"""What happens in a synthetic broadcast, second by second, and so what a spotter should find."""

import random
from dataclasses import dataclass, field
from typing import NamedTuple

Score = tuple[int, int]

_NAMES = ("Ana Ruiz", "Tomas MÜLLER", "KOVAC", "Li Okafor", "J. Santos", "DE VRIES", "Nils Berg", "Omar HADDAD")


class Deed(NamedTuple):
    second: int
    label: str
    side: str = ""
    score: Score | None = None
    players: tuple[str, ...] = ()


class Shown(NamedTuple):
    view: str  # "wide", "close" or "replay".
    score: Score | None  # None while the board is hidden.
    clock_s: int
    caption: Deed | None


@dataclass
class Script:
    teams: tuple[str, str]
    opening: Score
    clock_s: int
    in_replays: str  # The board "vanishes", "stays", or is "replayed" with the score and the clock that it had then.
    dice: random.Random
    seconds: list[Shown] = field(default_factory=list)
    deeds: list[Deed] = field(default_factory=list)
    roars: list[tuple[int, float]] = field(default_factory=list)  # When, and how loud.

    def __post_init__(self) -> None:
        self.score = self.opening
        if self.clock_s % 2700 == 0:
            self.deeds.append(Deed(0, "Kick-off"))

    def play(self, seconds: int, view: str = "wide", caption: Deed | None = None) -> None:
        for _ in range(seconds):
            self._show(Shown(view, self.score, self.clock_s, caption))

    def goal(self, *, stands: bool = True) -> None:
        side = self.dice.randrange(2)
        before = self.score
        after = (before[0] + 1 - side, before[1] + side)
        scored_at_s = self.clock_s
        deed = Deed(len(self.seconds), "Goal", ("home", "away")[side], after, (self.dice.choice(_NAMES),))
        self.roars.append((deed.second, self.dice.uniform(2, 4)))
        self.play(2)
        lag = self.dice.randint(1, 14) if stands else 2  # A long one changes the score only after the replay.
        self.play(min(lag, 8), "close")
        if lag < 8:
            self.score = after
            self.play(8 - lag, "close")
        self.roars.append((len(self.seconds) + 5, 1.5))
        for second in range(9):
            score = {"vanishes": None, "stays": self.score, "replayed": before}[self.in_replays]
            clock_s = scored_at_s - 5 + second if self.in_replays == "replayed" else self.clock_s
            self._show(Shown("replay", score, clock_s, None))
        self.score = after
        if stands:
            self.deeds.append(deed)
            self.play(6, "close", deed)
        else:
            self.play(12, "close")
            self.score = before
            self.deeds.append(Deed(len(self.seconds), "Goal ruled out", deed.side))

    def stoppage(self, label: str) -> None:
        players = tuple(self.dice.sample(_NAMES, 2 if label == "Substitution" else 1))
        deed = Deed(len(self.seconds), label, self.dice.choice(("home", "away")), players=players)
        self.deeds.append(deed)
        self.play(2, "close")
        self.play(6, "close", deed)

    def near_miss(self) -> None:
        self.roars.append((len(self.seconds), 2))
        self.play(3)
        self.play(3, "close")

    def _show(self, shown: Shown) -> None:
        self.seconds.append(shown)
        self.clock_s += 1


def script_of(seed: int, teams: tuple[str, str], goals: int = 3) -> Script:
    dice = random.Random(f"script {seed}")
    is_from_the_start = dice.random() < 0.4
    opening = (0, 0) if is_from_the_start else (dice.randrange(4), dice.randrange(3))
    clock_s = 0 if is_from_the_start else dice.choice((dice.randint(300, 900), 2700, dice.randint(3200, 3800)))
    script = Script(teams, opening, clock_s, dice.choice(("vanishes", "vanishes", "stays", "replayed")), dice)
    is_highlights = dice.random() < 0.5
    events = ["Goal"] * goals + [
        dice.choice(("Yellow card", "Substitution", "Red card")),
        dice.choice(("miss", "review")),
    ]
    dice.shuffle(events)
    for event in events:
        script.play(dice.randint(12, 20))
        if event in ("Goal", "review"):
            script.goal(stands=event == "Goal")
        elif event == "miss":
            script.near_miss()
        else:
            script.stoppage(event)
        if is_highlights:
            script.clock_s += dice.randint(30, 240)
    script.play(10)
    return script
