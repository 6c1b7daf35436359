"""Putting a match's news into words, from its sport's sentences. It adds no fact."""

import hashlib
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from commentary_studio.core.domain.actions import Action
from commentary_studio.core.domain.commentary import (
    MAX_WORDS_PER_SECOND,
    Match,
    Utterance,
    count_words,
    time_to_say_ms,
    words_that_fit,
)
from commentary_studio.core.domain.details import Details, with_details
from commentary_studio.core.sports.planning import Slot
from commentary_studio.core.sports.sport import AGREEMENT, BLANK, sport_of

BACKGROUND = "background"
_MOST_USES = 2  # Of a sentence in a video, unless it must be said.
_MOST_ALTERNATIVES = 6
_LONGEST_MS = 12_000
_NAMES = ("player", "first", "assist", "replaced", "scorers")
_TEAMS = ("team", "other", "home", "away", "leader", "trailer")
_ANONYMOUS = dict.fromkeys(_NAMES, "[PLAYER]") | dict.fromkeys(_TEAMS, "[TEAM]")
_NUMBERS = "no one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_ORDINALS = "- first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()  # noqa: SIM905
LARGEST_ORDINAL = len(_ORDINALS) - 1


@dataclass(frozen=True)
class Remark:
    key: str  # Of its wordings, in the sport's `sentences`.
    slots: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class MatchNews:
    action: Action
    keys: tuple[str, ...]  # The ways to tell the action itself, the fullest first.
    slots: dict[str, str]
    score: Remark | None = None
    stake: Remark | None = None  # What the score means, such as a break point.
    remarks: tuple[Remark, ...] = ()  # The most worth telling first.
    covers: tuple[str, ...] = ()  # The ids of the actions just before it that it tells of too.
    excitement: float = 0
    is_opening: bool = False

    @property
    def digests(self) -> list[str]:
        """Of the action, the score and the remarks. A line is true for as long as these stay the same."""
        return [digest(self.keys, self.slots), digest(self.score, self.stake), digest(self.remarks)]


def digest(*values: object) -> str:
    return hashlib.blake2b(repr(values).encode(errors="replace"), digest_size=6).hexdigest()


def number_word(count: int) -> str:
    return _NUMBERS[count] if count < len(_NUMBERS) else str(count)


def ordinal(count: int) -> str:
    if count <= LARGEST_ORDINAL:
        return _ORDINALS[count]
    ending = "th" if count % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(count % 10, "th")
    return f"{count}{ending}"


class _Wording(NamedTuple):
    text: str
    anonymised: str
    rank: tuple[int, ...]  # The lowest is best.

    @property
    def words(self) -> int:
        return count_words(self.text)


class Composer:
    def __init__(self, match: Match, seed: int, said: Sequence[Utterance]) -> None:
        """The sentences of `said` count as used."""
        self._sport = sport_of(match)
        self._seed = seed
        self._names = {"home": match.home, "away": match.away}
        is_pair = re.search(r"[/&+]| and ", f"{match.home} {match.away}")
        self._is_singular = self._sport.sides == "players" and not is_pair
        self._said = "\n".join(line.text for line in said)
        self._uses: Counter[str] = Counter()

    def line_for(self, news: MatchNews, slot: Slot) -> Utterance | None:
        """It has as much of the news as fits the slot."""
        room_ms = int(min(slot.room_ms, _LONGEST_MS))
        room = words_that_fit(room_ms)
        dice = self._dice(news.action.time_ms, news.action.label)
        choices = self._action_wordings(news, dice)
        if not slot.must_speak:
            choices = [own for own in choices if self._is_fresh(own) and own.words <= room]
        if not choices:
            return None
        # The score comes before a fuller wording of the action.
        score = self._remark(news.score, news.slots, room - min(own.words for own in choices), dice)
        spare = room - (score.words if score else 0)
        main, *others = sorted(choices, key=lambda own: (own.rank[0], max(0, own.words - spare)))
        if main.words > room:
            main, *others = sorted(choices, key=lambda own: max(0, own.words - room))
        parts = [main, *([score] if score and main.words <= spare else [])]
        return self._finished(news, parts, others, slot.start_ms, room_ms, dice)

    def line_in_full(self, news: MatchNews, slot: Slot) -> Utterance:
        """It has the action, the score and the stake, in their shortest words if it runs over the slot."""
        dice = self._dice(news.action.time_ms, news.action.label)
        mains = self._action_wordings(news, dice)
        mains = [own for own in mains if own.rank[0] == mains[0].rank[0]]
        musts = filter(None, (news.score, news.stake))
        groups = [mains, *filter(None, (self._remark_wordings(own, news.slots, dice) for own in musts))]
        least = [min(own.words for own in group) for group in groups]
        room_ms = int(max(min(slot.room_ms, _LONGEST_MS), 1000 * sum(least) / MAX_WORDS_PER_SECOND + 1))
        spare = max(0, words_that_fit(room_ms) - sum(least))
        parts = []
        for group, shortest in zip(groups, least, strict=True):
            parts.append(next(own for own in group if own.words - shortest <= spare))
            spare -= parts[-1].words - shortest
        return self._finished(news, parts, [own for own in mains if own != parts[0]], slot.start_ms, room_ms, dice)

    def remark_line(self, remarks: Sequence[Remark], start_ms: int, room_ms: float) -> Utterance | None:
        """The first of the remarks that has a new wording that fits, or else one that has not been worn out."""
        room_ms = int(min(room_ms, _LONGEST_MS))
        groups = (self._remark_wordings(remark, {}, self._dice(start_ms, remark.key)) for remark in remarks)
        usable = [
            [own for own in group if own.words <= words_that_fit(room_ms) and self._is_fresh(own)] for group in groups
        ]
        best = min(filter(None, usable), key=lambda group: self._count(group[0].text), default=None)
        return self._line(best[:1], best[1:], start_ms, room_ms) if best else None

    def _dice(self, time_ms: int, key: str) -> random.Random:
        return random.Random(f"{self._seed} {time_ms} {key}")

    def _is_fresh(self, wording: _Wording) -> bool:
        return self._count(wording.text) < _MOST_USES

    def _count(self, text: str) -> int:
        return self._uses[text] + self._said.count(text)

    def _finished(
        self,
        news: MatchNews,
        parts: list[_Wording],
        others: list[_Wording],
        start_ms: int,
        room_ms: int,
        dice: random.Random,
    ) -> Utterance:
        left = words_that_fit(room_ms) - sum(own.words for own in parts)
        parts = [*parts, *[*filter(None, (self._remark(own, news.slots, left, dice) for own in news.remarks))][:1]]
        memory = " ".join(own.text for own in parts[1:])
        details = Details(
            action=news.action.label,
            action_id=news.action.id,
            raw="",
            remembers=bool(memory) or None,
            memory=memory or None,
            excitement=news.excitement or None,
        )
        as_full = [own for own in others if own.rank[0] <= parts[0].rank[0]]
        return with_details(self._line(parts, as_full, start_ms, room_ms), details)

    def _line(self, parts: list[_Wording], others: list[_Wording], start_ms: int, room_ms: int) -> Utterance:
        self._uses.update(own.text for own in parts)
        text = " ".join(own.text for own in parts)
        rest = [own.text for own in parts[1:]]
        details = Details(
            anonymized=" ".join(own.anonymised for own in parts) if self._sport.is_soccer else None,
            alternatives=[" ".join([own.text, *rest]) for own in others[:_MOST_ALTERNATIVES]],
        )
        end_ms = start_ms + max(1, min(time_to_say_ms(text), room_ms))
        return with_details(Utterance(start_ms, end_ms, text, machine_text=text), details)

    def _remark(self, remark: Remark | None, slots: dict[str, str], room: int, dice: random.Random) -> _Wording | None:
        wordings = self._remark_wordings(remark, slots, dice) if remark else ()
        return next((own for own in wordings if own.words <= room and self._is_fresh(own)), None)

    def _remark_wordings(self, remark: Remark, slots: dict[str, str], dice: random.Random) -> list[_Wording]:
        templates = self._sport.background if remark.key == BACKGROUND else self._sport.remarks(remark.key)
        return sorted(self._wordings(templates, slots | remark.slots, 0, dice), key=lambda own: own.rank)

    def _action_wordings(self, news: MatchNews, dice: random.Random) -> list[_Wording]:
        """A wording leaves out the player, or both the player and the team, only if none has them."""
        found: list[_Wording] = []
        for place, key in enumerate(news.keys):
            templates = self._sport.actions[key].say if key in self._sport.actions else self._sport.remarks(key)
            if news.slots.get("team") and any("{team}" in template for template in templates):
                templates = tuple(filter(BLANK.search, templates))
            found += self._wordings(templates, news.slots, place, dice)
        if not (found or self._sport.is_soccer):
            slots = news.slots | {"action": news.action.label}
            found += self._wordings(self._sport.remarks("any action"), slots, 0, dice)
            found = [own for own in found if news.slots.get("team", "") in own.text] or found
            found = found or [_Wording(f"{news.action.label}.", "", (0,))]
        return sorted(found, key=lambda own: own.rank)

    def _wordings(
        self, templates: Sequence[str], slots: dict[str, str], place: int, dice: random.Random
    ) -> Iterator[_Wording]:
        slots = self._names | slots
        known = {name for name, value in slots.items() if value}
        slots |= {name: forms[self._is_singular] for name, forms in AGREEMENT.items()}
        for template in templates:
            used = set(BLANK.findall(template)) - AGREEMENT.keys()
            if used <= known:
                text = BLANK.sub(lambda found: slots[found[1]], template)
                text = text[:1].upper() + text[1:]
                anonymised = BLANK.sub(lambda found: _ANONYMOUS.get(found[1], slots[found[1]]), template)
                lacks_player = "player" in known and "player" not in used
                rank = lacks_player, self._count(text), place, -len(used & set(_NAMES)), dice.randrange(1000)
                yield _Wording(text, re.sub(r"(\d)–(\d)", r"\1:\2", anonymised), rank)
