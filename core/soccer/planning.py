"""Which actions get a line, when, and in which words. Goals and cards are placed first, so nothing crowds them out."""

import math
from bisect import insort
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from commentary_studio.core.domain.actions import GOAL, SIDES, Action
from commentary_studio.core.domain.commentary import MAX_WORDS_PER_SECOND, Utterance, count_words, time_to_say_ms
from commentary_studio.core.soccer.halves import Half
from commentary_studio.core.soccer.placeholders import as_soccernet, filled
from commentary_studio.core.soccer.wording import ALWAYS_SAID, words_for

_SLOT_MS, _SHORTEST_MS, _BREATH_MS = 4200, 1500, 150
_REPEAT_MS = 300_000
_ALTERNATIVES = 6


@dataclass(frozen=True)
class Slot:
    action: Action
    start_ms: int
    room_ms: float
    must_speak: bool


def slots_for(
    actions: Sequence[Action], talkativeness: float, said: Sequence[Utterance] = (), *, all_wanted: bool = False
) -> list[Slot]:
    """A line starts as its action happens. One that must be said waits for the floor, and a goal takes it."""
    taken = sorted((line.start_ms, line.end_ms) for line in said)
    placed: list[tuple[int, Action, bool]] = []
    for action in sorted(actions, key=lambda action: -words_for(action.label).rank):
        rank, start_ms = words_for(action.label).rank, action.time_ms
        must_speak = all_wanted or rank >= ALWAYS_SAID
        if action.label == GOAL:
            start_ms = max([start_ms, *(at + _SHORTEST_MS for at, _, _ in placed if start_ms - _SHORTEST_MS < at)])
        elif action.label != "Penalty" and must_speak:  # A penalty that is told late is told after its outcome.
            for begin, end in taken:
                start_ms = end + _BREATH_MS if begin < start_ms + _SLOT_MS and start_ms < end else start_ms
        elif not (action.visible or all_wanted) or not _has_room(
            taken, start_ms, 0 if must_speak else _quiet_ms(rank, talkativeness)
        ):
            continue
        insort(taken, (start_ms, start_ms + _SLOT_MS))
        placed.append((start_ms, action, must_speak))
    starts = [at for at, _, _ in placed] + [line.start_ms for line in said]
    return [
        Slot(
            action,
            at,
            min((s for s in starts if s > at and (action.label != GOAL or s - at >= _SHORTEST_MS)), default=math.inf)
            - at
            - _BREATH_MS,
            must,
        )
        for at, action, must in sorted(placed, key=lambda place: place[0])
    ]


def _quiet_ms(rank: int, talkativeness: float) -> float:
    """How much silence an action needs around it to be worth a line: the less it matters, the more."""
    return max(0, 5 - rank) * float(np.interp(talkativeness, [0, 0.5, 1], [40_000, 2500, 0]))


def _has_room(taken: Sequence[tuple[int, int]], start_ms: int, quiet_ms: float) -> bool:
    return not any(begin < start_ms + _SHORTEST_MS + quiet_ms and start_ms - quiet_ms < end for begin, end in taken)


def line_for(half: Half, action: Action, template: str, start_ms: int, player: str = "") -> Utterance:
    other = half.team(SIDES[action.side == "home"]) if action.side else ""
    text, score = (
        filled(template, half.team(action.side), other, half.score_after(action), player),
        half.score_after(action),
    )
    details = {
        "action": action.label,
        "action_id": action.id,
        "raw": template,
        "anonymized": as_soccernet(template, score),
    }
    return Utterance(start_ms, start_ms + time_to_say_ms(text or "."), text, machine_text=text, details=details)


def worded(
    half: Half, slots: Sequence[Slot], templates: Callable[[Action], Sequence[str]], said: Sequence[Utterance] = ()
) -> Iterator[Utterance]:
    """`templates` come best first. The best is taken that fits its time and has not been heard lately."""
    heard = list(said)
    for slot in slots:
        recent = [line for line in heard if abs(line.start_ms - slot.start_ms) <= _REPEAT_MS]
        texts, forms = {line.text for line in recent}, {line.details.get("raw") for line in recent}
        lines = [
            line
            for template in templates(slot.action)
            if (line := line_for(half, slot.action, template, slot.start_ms)).text
        ]

        def faults(line: Utterance, room_ms: float = slot.room_ms, texts: set[str] = texts) -> tuple[float, bool]:
            return max(0, count_words(line.text) / MAX_WORDS_PER_SECOND * 1000 - room_ms), line.text in texts

        lines.sort(key=lambda line: (*faults(line), line.details["raw"] in forms))
        if lines and (not any(faults(lines[0])) or (slot.must_speak and slot.action.label != "Penalty")):
            best = lines[0]
            others = list(dict.fromkeys(line.text for line in lines if line.text != best.text))[:_ALTERNATIVES]
            end_ms = int(min(best.end_ms, best.start_ms + max(1, slot.room_ms)))
            heard.append(replace(best, end_ms=end_ms, details=best.details | {"alternatives": others}))
            yield heard[-1]
