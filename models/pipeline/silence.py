"""Telling the user why a video got few lines or none."""

from collections.abc import Sequence

from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Span, Utterance
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.quiet import Quiet
from commentary_studio.models.observers.observation import STEP_MS
from commentary_studio.models.observers.stream import Tally
from commentary_studio.models.pipeline.planner import SHORTEST_MS

_SPARSE_MS = 8000  # Of movement, for each line.
_HARDLY = 0.05  # Of the observations.


def why_so_quiet(name: str, tally: Tally, lines: int, gaps: list[Span], quiet: Quiet) -> str | None:
    """None if there is nothing to explain."""
    outcome = f"{name} has only {counted(lines, 'line')}" if lines else f"Nothing was found to say about {name}"
    if tally.observations and tally.blank >= (1 - _HARDLY) * tally.observations:
        return f"{outcome}: its picture is blank."
    if quiet.spans and not lines and all(end_ms - start_ms < SHORTEST_MS for start_ms, end_ms in gaps):
        return f"{outcome}: its speech and its keep-quiet spans leave no gap that is long enough for a line."
    if tally.observations > 8 and tally.moving <= _HARDLY * tally.observations and lines <= tally.cuts + 1:
        return f"{outcome}: nothing moves in it, as in {'a slide show' if tally.cuts else 'a still picture'}."
    return None if lines else f"{outcome}: the model said nothing of it that passed the check against the picture."


def advice_if_little_was_recognised(name: str, tally: Tally, lines: Sequence[Utterance]) -> str | None:
    """For the built-in writer."""
    if any(details_of(line).activity for line in lines) or len(lines) * _SPARSE_MS >= tally.moving * STEP_MS:
        return None
    return (
        f"No activity was recognised in {name}. If you know what it is of, choose a playbook (--playbook, or above "
        "the script). A larger model, on a server or a GPU, can tell much more."
    )
