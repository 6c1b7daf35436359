"""Edits to a recorded track as a whole."""

from dataclasses import replace

from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.domain.library_edits import change
from commentary_studio.core.domain.line_edits import swap_lines
from commentary_studio.core.domain.origin import Origin, with_origin
from commentary_studio.core.domain.takes import annotator_of, round_of, take_title
from commentary_studio.core.domain.word_times import words_as_details, words_of


def nudge(contents: Contents, track_id: str, by_ms: int) -> Edit:
    """The sound moves together with its lines and their words."""
    old = contents.track(track_id).utterances
    new = [_moved(line, by_ms) for line in old]
    edit = swap_lines(contents, "Nudge take", track_id, old, new)
    for take in contents.takes(track_id):
        edit = edit.then(change(contents, take.id, edit.label, start_ms=take.start_ms + by_ms))
    return edit


def _moved(line: Utterance, by_ms: int) -> Utterance:
    words = [word._replace(start_ms=word.start_ms + by_ms, end_ms=word.end_ms + by_ms) for word in words_of(line)]
    return replace(
        line,
        start_ms=max(0, line.start_ms + by_ms),
        end_ms=max(1, line.end_ms + by_ms),
        details=line.details | words_as_details(words),
    )


def set_annotator(contents: Contents, track_id: str, annotator: str, round_number: int) -> Edit:
    """A name that the user gave the track is kept."""
    track = contents.track(track_id)
    has_usual_name = track.name == take_title(annotator_of(track), round_of(track))
    name = take_title(annotator, round_number) if has_usual_name else track.name
    origin = with_origin(track, Origin(annotator=annotator, round=round_number)).origin
    return change(contents, track_id, "Edit take", name=name, origin=origin)
