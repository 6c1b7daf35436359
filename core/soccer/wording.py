"""What may truthfully be said of an action, from the lists in resources/words/soccer.toml."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache

import msgspec

from commentary_studio.core.domain.actions import Action
from commentary_studio.core.soccer.placeholders import as_template
from commentary_studio.resources import FOLDER

ALWAYS_SAID = 7  # A rank.
_SHORTEST = 4


class ActionWords(msgspec.Struct, frozen=True):
    rank: int
    telltale: str
    plain: tuple[str, ...]
    words: str = ""


class _Lists(msgspec.Struct):
    common: str
    actions: dict[str, ActionWords]


@cache
def _lists() -> _Lists:
    return msgspec.convert(tomllib.loads((FOLDER / "words/soccer.toml").read_text("utf-8")), _Lists)


def words_for(label: str) -> ActionWords:
    return _lists().actions[label]


def names_team(template: str) -> bool:
    return "[TEAM]" in template or "[COACH]" in template


def true_parts(caption: tuple[str, ...], label: str) -> Iterator[str]:
    """The caption's opening, up to a sentence's or a clause's end, where that tells the action and nothing more."""
    own = words_for(label)
    allowed = {*_lists().common.split(), *own.words.split()}
    for end, token in enumerate(caption if own.words else ()):
        if token in (".", "!", "but") and end >= _SHORTEST:
            kept = caption[: end - (caption[end - 1] == ",")]
            template = as_template((*kept, "!" if token == "!" else "."))
            if (
                re.search(own.telltale, template.lower())
                and template.count("[PLAYER]") == template.count("[PLAYER] ([TEAM])") <= 1
            ):
                yield template
        if token not in allowed:
            return


def fitting(templates: Iterable[str], *, has_side: bool) -> list[str]:
    """A line names the side where the action has one, and no side where it has none."""
    return [template for template in dict.fromkeys(templates) if names_team(template) == has_side]


def is_fair(template: str, action: Action) -> bool:
    """For a line with unchecked details. Goals and cards keep their checked lines, and no other line may claim one."""
    text, grave = template.lower(), [own for own in _lists().actions.values() if own.rank > ALWAYS_SAID]
    claims = "|".join(
        [r"\[score\]|\bnet\b", *(own.telltale for own in grave), *([] if action.side else [r"\[(team|other)\]"])]
    )
    return words_for(action.label) not in grave and not re.search(claims, text)
