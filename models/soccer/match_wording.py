"""Putting a match's news into words, from the sentences in resources/words/match.toml. It adds no fact."""

import random
import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from commentary_studio.core.domain.commentary import Utterance, count_words, time_to_say_ms, words_that_fit
from commentary_studio.core.domain.details import Details, with_details
from commentary_studio.core.soccer.planning import Slot
from commentary_studio.models.soccer.match_story import MatchNews, Remark
from commentary_studio.resources import FOLDER

_MOST_USES = 2  # Of a sentence in a half, unless its action must be told.
_MOST_ALTERNATIVES = 6
_LONGEST_MS = 12_000
_SLOT = re.compile(r"\{(\w+)\}")
_NAMES = ("player", "first", "assist", "replaced", "scorers")
_ANONYMOUS = dict.fromkeys(_NAMES, "[PLAYER]") | dict.fromkeys(("team", "other", "home", "away", "leader"), "[TEAM]")


class _Wording(NamedTuple):
    text: str
    anonymised: str
    rank: tuple[int, ...]  # The lowest is best.


@cache
def _templates() -> dict[str, list[str]]:
    return tomllib.loads((FOLDER / "words/match.toml").read_text("utf-8"))


class MatchTeller:
    def __init__(self, seed: int, said: Sequence[Utterance]) -> None:
        """The sentences of `said` count as used."""
        self._seed = seed
        self._uses = Counter(own for line in said for own in re.split(r"(?<=[.!]) ", line.text))

    def line_for(self, news: MatchNews, slot: Slot) -> Utterance | None:
        room_ms = int(min(slot.room_ms, _LONGEST_MS))
        room = words_that_fit(room_ms)
        dice = random.Random(f"{self._seed} {news.action.time_ms} {news.action.label}")
        choices = sorted(self._wordings(news.keys, news.slots, dice), key=lambda own: own.rank)
        if not slot.must_speak:
            choices = [own for own in choices if self._uses[own.text] < _MOST_USES and count_words(own.text) <= room]
        if not choices:
            return None
        # The score comes before a fuller wording of the action.
        score = self._remark(news.score, news, room - min(count_words(own.text) for own in choices), dice)
        spare = room - (count_words(score.text) if score else 0)
        main, *others = sorted(choices, key=lambda own: (own.rank[0], max(0, count_words(own.text) - spare)))
        if count_words(main.text) > room:
            main, *others = sorted(choices, key=lambda own: max(0, count_words(own.text) - room))
        parts = [main, *([score] if score and count_words(main.text) <= spare else [])]
        left = room - sum(count_words(own.text) for own in parts)
        parts += [*filter(None, (self._remark(own, news, left, dice) for own in news.remarks))][:1]
        self._uses.update(own.text for own in parts)
        return _line_of(news, parts, others, slot.start_ms, room_ms)

    def _remark(self, remark: Remark | None, news: MatchNews, room: int, dice: random.Random) -> _Wording | None:
        if remark is None:
            return None
        wordings = self._wordings((remark.key,), news.slots | remark.slots, dice)
        usable = (own for own in wordings if count_words(own.text) <= room and self._uses[own.text] < _MOST_USES)
        return min(usable, key=lambda own: own.rank, default=None)

    def _wordings(self, keys: Sequence[str], slots: dict[str, str], dice: random.Random) -> Iterator[_Wording]:
        """A wording leaves out the player, or both the player and the team, only if none has them."""
        known = {name for name, value in slots.items() if value}
        for place, key in enumerate(keys):
            for template in _templates().get(key, ()):
                used = set(_SLOT.findall(template))
                if used <= known and (used or "team" not in known or not _has_team(key)):
                    text = _SLOT.sub(lambda found: slots[found[1]], template)
                    anonymised = _SLOT.sub(lambda found: _ANONYMOUS.get(found[1], slots[found[1]]), template)
                    lacks_player = "player" in known and "player" not in used
                    rank = lacks_player, self._uses[text], place, -len(used & set(_NAMES)), dice.randrange(1000)
                    yield _Wording(text, re.sub(r"(\d)–(\d)", r"\1:\2", anonymised), rank)


@cache
def _has_team(key: str) -> bool:
    """Whether this is an action's key, whose wordings without a slot are only for an action that has no side."""
    return key[0].isupper() and any("{team}" in template for template in _templates()[key])


def _line_of(news: MatchNews, parts: list[_Wording], others: list[_Wording], start_ms: int, room_ms: int) -> Utterance:
    text = " ".join(own.text for own in parts)
    rest = [own.text for own in parts[1:]]
    as_full = [own for own in others if own.rank[0] <= parts[0].rank[0]]
    details = Details(
        action=news.action.label,
        action_id=news.action.id,
        raw="",
        anonymized=" ".join(own.anonymised for own in parts),
        alternatives=[" ".join([own.text, *rest]) for own in as_full[:_MOST_ALTERNATIVES]],
        remembers=bool(rest) or None,
        excitement=news.excitement or None,
    )
    end_ms = start_ms + max(1, min(time_to_say_ms(text), room_ms))
    return with_details(Utterance(start_ms, end_ms, text, machine_text=text), details)
