"""Telling the user why a video got few lines or none."""

from commentary_studio.core.base.wording import counted
from commentary_studio.models.observers.stream import Tally

_HARDLY = 0.05  # Of the glances.


def why_so_quiet(name: str, tally: Tally, lines: int) -> str | None:
    """None if there is nothing to explain."""
    outcome = f"{name} has only {counted(lines, 'line')}" if lines else f"Nothing was found to say about {name}"
    if tally.glances and tally.blank >= (1 - _HARDLY) * tally.glances:
        return f"{outcome}: its picture is blank."
    if tally.glances > 8 and tally.moving <= _HARDLY * tally.glances and lines <= tally.cuts + 1:
        return f"{outcome}: nothing moves in it, as in {'a slide show' if tally.cuts else 'a still picture'}."
    return None if lines else f"{outcome}: no claim about it passed the check against the picture."
