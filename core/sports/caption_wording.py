"""What the soccer captioner may truthfully say of an action, from the lists in resources/sports/soccer.toml."""

import re
from collections.abc import Iterable, Iterator

from commentary_studio.core.domain.actions import Action
from commentary_studio.core.sports.placeholders import as_template
from commentary_studio.core.sports.sport import ALWAYS_SAID, SportAction, soccer

_LEAST_TOKENS = 4  # A shorter part of a caption is no sentence.


def words_for(label: str) -> SportAction:
    return soccer().actions[label]


def names_team(template: str) -> bool:
    return "[TEAM]" in template or "[COACH]" in template


def true_parts(caption: tuple[str, ...], label: str) -> Iterator[str]:
    """The caption's opening, up to a sentence's or a clause's end, where that tells the action and nothing more."""
    own = words_for(label)
    if not own.words:
        return
    allowed = {*soccer().caption_words.split(), *own.words.split()}
    for end, token in enumerate(caption):
        if token in (".", "!", "but") and end >= _LEAST_TOKENS:
            opening = caption[: end - 1] if caption[end - 1] == "," else caption[:end]
            template = as_template((*opening, "!" if token == "!" else "."))
            if re.search(own.telltale, template.lower()) and _mentions_only_the_actor(template):
                yield template
        if token not in allowed:
            return


def _mentions_only_the_actor(template: str) -> bool:
    """A label tells of at most one player, who is of the side that acted."""
    players = template.count("[PLAYER]")
    return players <= 1 and players == template.count("[PLAYER] ([TEAM])")


def fitting(templates: Iterable[str], *, has_side: bool) -> list[str]:
    """A line names the side where the action has one, and no side where it has none."""
    return [template for template in dict.fromkeys(templates) if names_team(template) == has_side]


def is_fair(template: str, action: Action) -> bool:
    """For a line with unchecked details. Goals and cards keep their checked lines, and no other line may claim one."""
    goals_and_cards = [words for words in soccer().actions.values() if words.rank > ALWAYS_SAID]
    if words_for(action.label) in goals_and_cards:
        return False
    forbidden = [r"\[score\]", r"\bnet\b", *(words.telltale for words in goals_and_cards)]
    if not action.side:
        forbidden.append(r"\[(team|other)\]")
    return not re.search("|".join(forbidden), template.lower())
