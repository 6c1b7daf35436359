"""Counts and names for messages."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def distinct_names(names: Iterable[str]) -> list[str]:
    """Numbers each repeated name, since some formats know a track or a video by its name alone."""
    taken: dict[str, None] = {}
    for name in names:
        candidate = name
        number = 1
        while candidate in taken:
            number += 1
            candidate = f"{name} ({number})"
        taken[candidate] = None
    return list(taken)
