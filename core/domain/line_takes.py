"""A line's own takes, of which one may be heard in place of the synthetic voice.

They are kept in the line's details, so they go wherever the line goes: through a move, a copy, a merge or an undo.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.details import (
    Details,
    Excerpt,
    LineTake,
    details_of,
    with_details,
    without_details,
)

DELIVERY = ("speed", "level_db", "duck_db")  # The fields of `Details` that say how a line is heard.


def takes_of(line: Utterance) -> tuple[LineTake, ...]:
    """Oldest first."""
    return tuple(details_of(line).takes or ()) if "takes" in line.details else ()


def chosen_take(line: Utterance) -> LineTake | None:
    """None means that the synthetic voice speaks the line."""
    if "take" not in line.details:
        return None
    details = details_of(line)
    return next((take for take in details.takes or () if take.number == details.take), None)


def sounds_named_by(line: Utterance) -> set[str]:
    return {excerpt.sound_id for take in takes_of(line) for excerpt in take.excerpts}


def own_speed(line: Utterance) -> float:
    return details_of(line).speed or 1.0 if "speed" in line.details else 1.0


def heard_ms(line: Utterance, take: LineTake) -> int:
    """How long the take lasts at the line's speed."""
    return max(1, round(take.length_ms / own_speed(line)))


def as_heard(line: Utterance) -> Utterance:
    """The line, starting where its take does. A reader is seldom exactly on the cue."""
    take = chosen_take(line)
    if take is None:
        return line
    start_ms = max(0, line.start_ms + take.offset_ms)
    return replace(line, start_ms=start_ms, end_ms=max(line.end_ms, start_ms + 1))


def is_of_other_words(take: LineTake, line: Utterance) -> bool:
    """Capitals and punctuation make no difference."""
    return re.findall(r"\w+", take.text.casefold()) != re.findall(r"\w+", line.text.casefold())


def with_takes(line: Utterance, takes: Sequence[LineTake], chosen: int | None) -> Utterance:
    chosen = chosen if any(take.number == chosen for take in takes) else None
    return with_details(without_details(line, "takes", "take"), Details(takes=takes or None, take=chosen))


def with_choice(line: Utterance, number: int | None) -> Utterance:
    return with_takes(line, takes_of(line), number)


def with_new_take(line: Utterance, take: LineTake) -> Utterance:
    """The take gets the next number, and is chosen."""
    takes = takes_of(line)
    number = max((known.number for known in takes), default=0) + 1
    return with_takes(line, [*takes, replace(take, number=number)], number)


def without_chosen_take(line: Utterance) -> Utterance:
    """The latest of the other takes is heard instead."""
    chosen = chosen_take(line)
    rest = [take for take in takes_of(line) if take != chosen]
    return with_takes(line, rest, rest[-1].number if rest else None)


def with_wording_accepted(line: Utterance) -> Utterance:
    """The user says that the chosen take is right for the line's present words."""
    chosen = chosen_take(line)
    takes = [replace(take, text=line.text) if take == chosen else take for take in takes_of(line)]
    return with_takes(line, takes, chosen.number if chosen else None)


def with_takes_from(line: Utterance, other: Utterance) -> Utterance:
    """Joins two people's copies of a line. Where both have made a choice, that of `line` stands."""
    choice, their_choice = chosen_take(line), chosen_take(other)
    known = {take.excerpts for take in takes_of(line)}
    for take in takes_of(other):
        if take.excerpts not in known:
            line = with_new_take(line, take)
            choice = choice or (chosen_take(line) if take == their_choice else None)
    delivery = {name: other.details[name] for name in DELIVERY if name in other.details}
    return with_choice(replace(line, details=delivery | line.details), choice.number if choice else None)


def with_split_takes(whole: Utterance, first: Utterance, second: Utterance) -> tuple[Utterance, Utterance]:
    """Cuts each take at the pause that is nearest to the cut in the text. The halves sound as the whole did."""
    share = len(first.text) / max(1, len(first.text) + len(second.text))
    heads: list[LineTake] = []
    tails: list[LineTake] = []
    for take in takes_of(whole):
        is_current = not is_of_other_words(take, whole)
        cut_ms = take.offset_ms + round(share * take.length_ms)
        if 0 < share < 1:
            cut_ms = min(_pauses_in(take), key=lambda pause_ms: abs(pause_ms - cut_ms), default=cut_ms)
        if head := _between(take.excerpts, take.offset_ms, cut_ms):
            heads.append(LineTake(first.text if is_current else take.text, head, take.number))
        if tail := _between(take.excerpts, cut_ms, take.offset_ms + take.length_ms):
            heard_at_ms = whole.start_ms + take.offset_ms + round((tail[0].at_ms - take.offset_ms) / own_speed(whole))
            tail = _moved(tail, heard_at_ms - second.start_ms - tail[0].at_ms)
            tails.append(LineTake(second.text if is_current else take.text, tail, take.number))
    chosen = details_of(whole).take
    return with_takes(first, heads, chosen), with_takes(second, tails, chosen)


def with_merged_takes(merged: Utterance, lines: Sequence[Utterance]) -> Utterance:
    """The chosen takes become one, each where it was heard. The others stay, as takes of their own words."""
    texts: list[str] = []
    joined: list[Excerpt] = []
    for line in lines:
        for take in takes_of(line):
            excerpts = _moved(take.excerpts, line.start_ms - merged.start_ms)
            if take == chosen_take(line):
                texts.append(take.text)
                joined += _moved(excerpts, max(0, joined[-1].end_ms - excerpts[0].at_ms) if joined else 0)
            else:
                merged = with_new_take(merged, replace(take, excerpts=excerpts))
    return with_new_take(merged, LineTake(" ".join(texts), tuple(joined))) if joined else with_choice(merged, None)


def _pauses_in(take: LineTake) -> list[int]:
    """From the line's start."""
    pauses = [excerpt.at_ms for excerpt in take.excerpts[1:]]
    for excerpt in take.excerpts:
        pauses += [excerpt.at_ms + pause_ms - excerpt.from_ms for pause_ms in excerpt.pauses_ms]
    return pauses


def _between(excerpts: Iterable[Excerpt], start_ms: int, end_ms: int) -> tuple[Excerpt, ...]:
    kept = []
    for excerpt in excerpts:
        first_ms, last_ms = max(start_ms, excerpt.at_ms), min(end_ms, excerpt.end_ms)
        if first_ms < last_ms:
            from_ms = excerpt.from_ms + first_ms - excerpt.at_ms
            pauses_ms = tuple(at_ms for at_ms in excerpt.pauses_ms if 0 < at_ms - from_ms < last_ms - first_ms)
            kept.append(Excerpt(excerpt.sound_id, first_ms, last_ms - first_ms, from_ms, pauses_ms))
    return tuple(kept)


def _moved(excerpts: Iterable[Excerpt], by_ms: int) -> tuple[Excerpt, ...]:
    return tuple(replace(excerpt, at_ms=excerpt.at_ms + by_ms) for excerpt in excerpts)
