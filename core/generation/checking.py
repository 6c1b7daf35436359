"""Checking a track against the picture: which lines to ask about, and taking the answers in."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import Track, Utterance
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.doubts import as_checked, is_current
from commentary_studio.core.domain.edits import Edit, Row
from commentary_studio.core.domain.evidence import Evidence


def lines_to_check(track: Track) -> tuple[Utterance, ...]:
    """The lines come without their details, which the worker has no use for."""
    if track.kind == "actions":
        raise StudioError(f"The track “{track.name}” holds actions. Only lines of commentary can be checked.")
    lines = tuple(
        replace(line, details={}) for line in track.utterances if line.text.strip() and line.review != "rejected"
    )
    if not lines:
        raise StudioError(f"The track “{track.name}” has no lines to check.")
    return lines


def checked_lines(lines: Iterable[Utterance], found: Mapping[str, Evidence]) -> list[Utterance]:
    """The lines that were checked, each with its evidence. One that was reworded or moved meanwhile is left out."""
    return [as_checked(line, found[line.id]) for line in lines if line.id in found and is_current(line, found[line.id])]


def with_checked(track: Track, checked: Iterable[Utterance]) -> Track:
    by_id = {line.id: line for line in checked}
    return replace(track, utterances=tuple(by_id.get(line.id, line) for line in track.utterances))


def take_checked(contents: Contents, lines: Iterable[Utterance]) -> Edit:
    """A lock guards words, times and review, which a check never touches, so a locked reference can be checked."""
    after = tuple(Row(line, contents.parent_id(line.id)) for line in lines)
    return Edit("Check lines", tuple(contents.row(row.item.id) for row in after), after)
