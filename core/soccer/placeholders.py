"""Captions with placeholders for names: making them, and filling them in.

[TEAM] is the side that acted and [OTHER] any other, a difference that SoccerNet's own placeholders lose.
"""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

from commentary_studio.core.domain.actions import Score
from commentary_studio.core.domain.commentary import Match

_PLACEHOLDER = re.compile(r"(\[(?:PLAYER|TEAM|COACH|REFEREE)\])")
_SCORE = re.compile(r"\b\d{1,2} ?[:–] ?\d\b")


def with_sides(anonymised: str, named: str, match: Match, side: str) -> str:
    """By the names that stand in the placeholders' places in `named`."""
    parts = _PLACEHOLDER.split(anonymised)
    found = re.fullmatch(
        "".join("(.+?)" if n % 2 else re.escape(part) for n, part in enumerate(parts)), named, re.DOTALL
    )
    names = found.groups() if found else [""] * len(parts)
    for index, name in zip(range(1, len(parts), 2), names, strict=False):
        if parts[index] == "[TEAM]" and (not side or (name and _side_named(name, match) != side)):
            parts[index] = "[OTHER]"
    return _SCORE.sub("[SCORE]", "".join(parts))


def _side_named(name: str, match: Match) -> str:
    home, away = (SequenceMatcher(None, name.lower(), team.lower()).ratio() for team in (match.home, match.away))
    return "home" if home >= away else "away"


def anonymised(text: str, match: Match, side: str) -> str:
    """For a line that a person wrote or corrected."""
    marks = {team: "[TEAM]" if own == side else "[OTHER]" for own, team in (("home", match.home), ("away", match.away))}
    players = (*match.home_players, *match.away_players)
    marks |= {name: "[PLAYER]" for player in players for name in (player, player.rpartition(" ")[2])}
    known = "|".join(map(re.escape, sorted(filter(None, marks), key=len, reverse=True)))
    text = re.sub(rf"(?<!\w)(?:{known})(?!\w)", lambda found: marks[found[0]], text)
    return _SCORE.sub("[SCORE]", re.sub(r"\b[Aa]n? (\[(?:TEAM|OTHER)\]) player\b", r"[PLAYER] (\1)", text))


def as_template(tokens: Sequence[str]) -> str:
    text = re.sub(r" ([!,.])", r"\1", " ".join(token.upper() if token.startswith("[") else token for token in tokens))
    return _capitalised(re.sub(r"\[PLAYER\] (\[(?:TEAM|OTHER)\])", r"[PLAYER] (\1)", text))


def as_soccernet(template: str, score: Score | None) -> str:
    text = template.replace("[OTHER]", "[TEAM]")
    return text.replace("[SCORE]", "{}:{}".format(*score)) if score else _without_score(text)


def filled(template: str, team: str, other: str, score: Score | None, player: str = "") -> str:
    """Words that can be shown and spoken. `team` is empty where the action has none, and then no team is named."""

    def one_of(name: str) -> str:
        return (
            f"{'an' if re.match('[aeio]|u(?!ni)|[FHLMNRSX](?-i:[A-Z])', name, re.I) else 'a'} {name} player"
            if name
            else "a player"
        )

    names = iter([f"{player} ({team})" if team else player] if player else [])
    words: dict[str, Callable[[], str]] = {
        "[PLAYER] ([TEAM])": lambda: next(names, one_of(team)),
        "[PLAYER] ([OTHER])": lambda: one_of(other),
        "[PLAYER]": lambda: "a player",
        "[TEAM]": lambda: team or "they",
        "[OTHER]": lambda: other or "they",
        "[COACH]": lambda: f"the {team} manager" if team else "the manager",
        "[REFEREE]": lambda: "the referee",
        "[SCORE]": lambda: "{}–{}".format(*score or (0, 0)),
    }
    text = re.sub(r"(?i)(?:the )?referee \[REFEREE\]", "[REFEREE]", template if score else _without_score(template))
    text = re.sub("|".join(map(re.escape, words)), lambda found: _marked(words[found[0]](), found), text)
    return " ".join([text, *(f"It's {player}." for _ in names)])


def _marked(words: str, found: re.Match[str]) -> str:
    """Capitalised by its place in the template, since a name such as "1. FC Köln" has full stops of its own."""
    starts_sentence = re.search(r"(^|[.!] )$", found.string[: found.start()])
    return words[:1].upper() + words[1:] if starts_sentence else words


def _without_score(text: str) -> str:
    return re.sub(r" ?[^.!]*\[SCORE\][^.!]*[.!]?", "", text).strip()


def _capitalised(text: str) -> str:
    return re.sub(r"(^|[.!] )(\w)", lambda found: found[1] + found[2].upper(), text)
