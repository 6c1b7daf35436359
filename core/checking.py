"""Checking a track against the picture: which lines to ask about, and taking the answers in."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from commentary_studio.core.catalogue import DEFAULT_UTTERANCE, find_model
from commentary_studio.core.commentary import Track, Utterance
from commentary_studio.core.contents import Contents
from commentary_studio.core.doubts import as_checked, is_current
from commentary_studio.core.edits import Edit, Row
from commentary_studio.core.errors import StudioError
from commentary_studio.core.evidence import Evidence


def judge_for(utterance_model: str) -> str:
    """The model that checks for one that writes. The paper's transformer takes no pictures, so it cannot."""
    row = find_model(utterance_model, "utterance")
    is_a_run = bool(row.revision)
    return (row.built_on or DEFAULT_UTTERANCE) if is_a_run else utterance_model


def lines_to_check(track: Track) -> tuple[Utterance, ...]:
    if track.kind == "actions":
        raise StudioError(f"The track “{track.name}” holds actions. Only lines of commentary can be checked.")
    lines = tuple(
        replace(line, details={}) for line in track.utterances if line.text.strip() and line.review != "rejected"
    )
    if not lines:
        raise StudioError(f"The track “{track.name}” has no lines to check.")
    return lines


def checked_lines(lines: Iterable[Utterance], found: Mapping[str, Evidence]) -> list[Utterance]:
    """Those of `lines` that `found` is about, with it. One that was reworded or moved meanwhile is left out."""
    return [as_checked(line, found[line.id]) for line in lines if line.id in found and is_current(line, found[line.id])]


def take_checked(contents: Contents, lines: Iterable[Utterance]) -> Edit:
    """A lock guards words, times and review, which a check never touches, so a locked reference can be checked."""
    after = tuple(Row(line, contents.parent_id(line.id)) for line in lines)
    return Edit("Check lines", tuple(contents.row(row.item.id) for row in after), after)
