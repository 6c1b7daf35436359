"""Which actions get a line, when, and in which words. Goals and cards are placed first, so nothing crowds them out."""

import math
from bisect import insort
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from commentary_studio.core.domain.actions import GOAL, Action
from commentary_studio.core.domain.commentary import MAX_WORDS_PER_SECOND, Span, Utterance, count_words, time_to_say_ms
from commentary_studio.core.domain.details import Details, details_of, with_details
from commentary_studio.core.sports.caption_wording import words_for
from commentary_studio.core.sports.halves import Half
from commentary_studio.core.sports.placeholders import as_soccernet, filled
from commentary_studio.core.sports.sport import ALWAYS_SAID

_SLOT_MS = 4200  # The time that is kept for a line before its words are known.
_SHORTEST_MS = 1500  # No line fits in less.
BREATH_MS = 150  # The gap between two lines.
_REPEAT_MS = 300_000  # The same words are not said twice within this time.
_MOST_ALTERNATIVES = 6
_PENALTY = "Penalty"  # It is told on time or not at all, since a late line would come after its outcome.

# An action needs this much silence around it for each rank that it is below `_RANK_NEEDING_NO_QUIET`.
_QUIET_MS_BY_TALKATIVENESS = {0: 40_000, 0.5: 2500, 1: 0}
_RANK_NEEDING_NO_QUIET = 5


@dataclass(frozen=True)
class Slot:
    """When an action is to be told."""

    action: Action
    start_ms: int
    must_speak: bool
    room_ms: float = math.inf  # The time until the next line.


def slots_for(
    actions: Sequence[Action], talkativeness: float, said: Sequence[Utterance] = (), *, all_wanted: bool = False
) -> list[Slot]:
    """A line starts as its action happens. One that must be said waits for a gap, and a goal interrupts."""
    taken = sorted((line.start_ms, line.end_ms) for line in said)
    slots: list[Slot] = []
    for action in sorted(actions, key=lambda action: -words_for(action.label).rank):
        rank = words_for(action.label).rank
        must_speak = all_wanted or rank >= ALWAYS_SAID
        start_ms = action.time_ms
        if action.label == GOAL:  # The slots so far are other goals', and it follows those.
            start_ms = max([start_ms, *(slot.start_ms + _SHORTEST_MS for slot in slots)])
        elif must_speak and action.label != _PENALTY:
            start_ms = _first_gap_ms(taken, start_ms)
        else:
            quiet_ms = 0 if must_speak else _quiet_ms(rank, talkativeness)
            if not (action.visible or all_wanted) or not _has_room(taken, start_ms, quiet_ms):
                continue
        insort(taken, (start_ms, start_ms + _SLOT_MS))
        slots.append(Slot(action, start_ms, must_speak))
    slots.sort(key=lambda slot: slot.start_ms)
    starts = [slot.start_ms for slot in slots] + [line.start_ms for line in said]
    return [replace(slot, room_ms=_room_ms(slot, starts)) for slot in slots]


def _first_gap_ms(taken: Sequence[Span], start_ms: int) -> int:
    for begin, end in taken:
        if begin < start_ms + _SLOT_MS and start_ms < end:
            start_ms = end + BREATH_MS
    return start_ms


def _quiet_ms(rank: int, talkativeness: float) -> float:
    """How much silence an action needs around it to be worth a line: the less it matters, the more."""
    per_rank_ms = np.interp(talkativeness, list(_QUIET_MS_BY_TALKATIVENESS), list(_QUIET_MS_BY_TALKATIVENESS.values()))
    return max(0, _RANK_NEEDING_NO_QUIET - rank) * float(per_rank_ms)


def _has_room(taken: Sequence[Span], start_ms: int, quiet_ms: float) -> bool:
    return not any(begin < start_ms + _SHORTEST_MS + quiet_ms and start_ms - quiet_ms < end for begin, end in taken)


def _room_ms(slot: Slot, starts: Sequence[int]) -> float:
    """The time until the next line. A goal runs over a line that would leave it too little."""
    gaps = [start_ms - slot.start_ms for start_ms in starts if start_ms > slot.start_ms]
    if slot.action.label == GOAL:
        gaps = [gap for gap in gaps if gap >= _SHORTEST_MS]
    return min(gaps, default=math.inf) - BREATH_MS


def with_name(text: str, action: Action, player: str) -> str:
    """For a wording that has no place for one."""
    return f"{player} scores! {text}" if action.label == GOAL else f"{text} That's {player}."


def line_for(half: Half, action: Action, template: str, start_ms: int, player: str = "") -> Utterance:
    score = half.score_after(action)
    player = player or ("" if action.is_own_goal else action.player)
    text = filled(template, team=half.team(action.side), other=half.opponent(action.side), score=score, player=player)
    if player and player not in text:
        text = with_name(text, action, player)
    line = Utterance(start_ms, start_ms + time_to_say_ms(text or "."), text, machine_text=text)
    details = Details(action=action.label, action_id=action.id, raw=template, anonymized=as_soccernet(template, score))
    return with_details(line, details)


def worded(
    half: Half, slots: Sequence[Slot], templates: Callable[[Action], Sequence[str]], said: Sequence[Utterance] = ()
) -> Iterator[Utterance]:
    """A line for each slot that can be filled. `templates` gives an action's wordings, the best first."""
    heard = list(said)
    for slot in slots:
        drafts = [line_for(half, slot.action, template, slot.start_ms) for template in templates(slot.action)]
        recent = [line for line in heard if abs(line.start_ms - slot.start_ms) <= _REPEAT_MS]
        if line := _choose_line(slot, [draft for draft in drafts if draft.text], recent):
            heard.append(line)
            yield line


def _choose_line(slot: Slot, drafts: Sequence[Utterance], recent: Sequence[Utterance]) -> Utterance | None:
    """The best draft that fits the slot and was not heard lately. A slot that must be filled takes the least bad."""
    if not drafts:
        return None
    recent_texts = {line.text for line in recent}
    recent_templates = {details_of(line).raw for line in recent}

    def faults(draft: Utterance) -> tuple[float, bool, bool]:
        return _overrun_ms(draft, slot), draft.text in recent_texts, details_of(draft).raw in recent_templates

    best, *others = sorted(drafts, key=faults)
    is_faulty = _overrun_ms(best, slot) > 0 or best.text in recent_texts
    if is_faulty and (not slot.must_speak or slot.action.label == _PENALTY):
        return None
    alternatives = list(dict.fromkeys(other.text for other in others if other.text != best.text))
    end_ms = int(min(best.end_ms, best.start_ms + max(1, slot.room_ms)))
    return with_details(replace(best, end_ms=end_ms), Details(alternatives=alternatives[:_MOST_ALTERNATIVES]))


def _overrun_ms(line: Utterance, slot: Slot) -> float:
    """How far the line runs past its slot even at the fastest pace."""
    return max(0, count_words(line.text) / MAX_WORDS_PER_SECOND * 1000 - slot.room_ms)
