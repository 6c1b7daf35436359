"""Edits to the lines of a track."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.timecodes import LONGEST_MS
from commentary_studio.core.domain import splitting
from commentary_studio.core.domain.commentary import Track, Utterance, new_id, time_to_say_ms, without_rejected
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.details import Details, details_of, with_details, without_details
from commentary_studio.core.domain.doubts import with_true_confidence, without_evidence
from commentary_studio.core.domain.edits import Edit, line_rows
from commentary_studio.core.domain.library_edits import change
from commentary_studio.core.domain.originals import keeping_originals, with_deleted, with_shifted_originals
from commentary_studio.core.domain.quiet import NOWHERE, Quiet, joined_spans

SHORTEST_MS = 100
_NEW_LINE_MS = 3000
_SHORTEST_NEW_LINE_MS = 500  # A shorter one could hardly be grabbed.
_BY_MACHINE = ("generated", "recorded")
_MOST_ALTERNATIVES = 10


def check_unlocked(track: Track) -> None:
    if track.locked:
        raise StudioError(f"The track “{track.name}” is locked. Unlock it to change it.")


def swap_lines(
    contents: Contents,
    label: str,
    track_id: str,
    old: Iterable[Utterance],
    new: Iterable[Utterance],
    *,
    by_machine: bool = False,
) -> Edit:
    """Every edit to lines comes through here, so that a lock holds against all, and none leaves a stale confidence.

    What a machine wrote is kept, unless the edit is the machine's own, as when a match is retold.
    """
    track = contents.track(track_id)
    check_unlocked(track)
    old = list(old)
    new, deleted = (new, []) if by_machine else keeping_originals(track, old, list(new))
    edit = Edit(label, line_rows(track_id, old), line_rows(track_id, map(with_true_confidence, new)))
    return change(contents, track_id, label, origin=with_deleted(track, deleted).origin).then(edit) if deleted else edit


def rewrite(contents: Contents, label: str, lines: Sequence[Utterance]) -> Edit:
    changed = [line for line in lines if line != contents.line(line.id)]
    if not changed:
        return Edit(label)
    old = [contents.line(line.id) for line in changed]
    track_id = contents.parent_id(changed[0].id)
    edit = swap_lines(contents, label, track_id, old, changed)
    if contents.track(track_id).kind != "actions":
        return edit
    moves = {new.id: new.start_ms - former.start_ms for former, new in zip(old, changed, strict=True)}
    return edit.then(_moving_with_actions(contents, contents.parent_id(track_id), moves))


def _moving_with_actions(contents: Contents, video_id: str, moves: dict[str, int]) -> Edit:
    """A line goes where the action that it tells of goes. `moves` has milliseconds, by the action's id."""
    edit = Edit("")
    for track in contents.video(video_id).tracks:
        told = [(line, moves.get(details_of(line).action_id or "")) for line in track.utterances if not track.locked]
        if moved := [(line, max(by_ms, -line.start_ms)) for line, by_ms in told if by_ms]:
            new = [with_shifted_originals(shifted(line, by_ms), by_ms) for line, by_ms in moved]
            edit = edit.then(swap_lines(contents, "", track.id, [line for line, _ in moved], new, by_machine=True))
    return edit


def add_line(contents: Contents, track_id: str, start_ms: int, quiet: Quiet = NOWHERE) -> Edit:
    """Adds an empty line that overlaps no other, and stops short of the video's speech. It is the edit's last row.

    A typed line that is under way at `start_ms` ends there, if it can be said by then. Otherwise the new line follows.
    """
    track = contents.track(track_id)
    video = contents.video(contents.parent_id(track_id))
    is_bounded = video.path and track.kind != "recorded"  # An annotator may talk on after the video.
    last_ms = (video.duration_ms if is_bounded else None) or LONGEST_MS
    lines = without_rejected(track).utterances
    old = [line for line in lines if track.kind == "written" and _is_said_by(line, start_ms)]
    trimmed = [replace(line, end_ms=start_ms) for line in old]
    taken = Quiet(chosen=joined_spans((line.start_ms, line.end_ms) for line in lines if line not in old))
    free = [gap for gap in taken.gaps(start_ms, last_ms) if gap[1] - gap[0] >= _SHORTEST_NEW_LINE_MS]
    if not free:
        raise StudioError("There is no room for a line between the playhead and the end of the video.")
    start_ms, free_until_ms = free[0]
    stops_ms = (quiet.next_span(start_ms) or ())[:1]
    later_ms = [stop_ms for stop_ms in stops_ms if stop_ms >= start_ms + _SHORTEST_NEW_LINE_MS]
    end_ms = min([start_ms + _NEW_LINE_MS, free_until_ms, *later_ms])
    # Among a machine's lines, one that the user types is not left waiting for review.
    added = Utterance(start_ms, end_ms, "", review="accepted" if track.kind in _BY_MACHINE else "unreviewed")
    return swap_lines(contents, "Add line", track_id, old, [*trimmed, added])


def _is_said_by(line: Utterance, time_ms: int) -> bool:
    return line.start_ms + time_to_say_ms(line.text) <= time_ms < line.end_ms


def delete_lines(contents: Contents, lines: Sequence[Utterance]) -> Edit:
    return swap_lines(contents, "Delete", contents.parent_id(lines[0].id), old=lines, new=())


def with_text(line: Utterance, text: str) -> Utterance:
    """A person's change to a machine's line marks it as corrected."""
    if text == line.text or line.machine_text is None:
        return replace(line, text=text)
    return replace(line, text=text, review="accepted" if text == line.machine_text else "corrected")


def set_text(contents: Contents, line: Utterance, text: str) -> Edit:
    return rewrite(contents, "Typing", [with_text(line, text)])


def set_speaker(contents: Contents, line: Utterance, speaker: str) -> Edit:
    return rewrite(contents, "Set speaker", [replace(line, speaker=speaker.strip())])


def _alternatives_of(line: Utterance) -> Sequence[str]:
    return details_of(line).alternatives or ()


def choose_alternative(contents: Contents, line: Utterance, text: str) -> Edit:
    """The wording that is replaced becomes an alternative itself."""
    others = [other for other in (line.text, *_alternatives_of(line)) if other and other != text]
    chosen = replace(line, text=text, review="accepted")
    return rewrite(contents, "Choose alternative", [with_details(chosen, Details(alternatives=others))])


def take_regenerated(contents: Contents, asked: Utterance, made: Utterance, label: str = "Regenerate") -> Edit:
    """The old wording stays as an alternative. If the line was retyped meanwhile, the new one only joins those."""
    line = contents.line(asked.id)
    wordings = [made.text, line.text, *_alternatives_of(made), *_alternatives_of(line)]
    if line.text == asked.text:
        details = without_evidence(line).details | made.details
        line = replace(line, text=made.text, machine_text=made.text, review="unreviewed", details=details)
    others = [text for text in dict.fromkeys(wordings) if text and text != line.text][:_MOST_ALTERNATIVES]
    return rewrite(contents, label, [with_details(line, Details(alternatives=others))])


def set_start(contents: Contents, line: Utterance, start_ms: int) -> Edit:
    """A start at or past the end takes the line along with it."""
    start_ms = max(0, start_ms)
    end_ms = line.end_ms if start_ms < line.end_ms else start_ms + line.end_ms - line.start_ms
    return rewrite(contents, "Set start", [replace(line, start_ms=start_ms, end_ms=end_ms)])


def set_end(contents: Contents, line: Utterance, end_ms: int) -> Edit:
    if end_ms <= line.start_ms:
        raise StudioError("A line must end after it starts.")
    return rewrite(contents, "Set end", [replace(without_details(line, "end_inferred"), end_ms=end_ms)])


def shifted(line: Utterance, by_ms: int) -> Utterance:
    return replace(line, start_ms=line.start_ms + by_ms, end_ms=line.end_ms + by_ms)


def shift_lines(contents: Contents, lines: Sequence[Utterance], by_ms: int, label: str = "Move") -> Edit:
    earliest_ms = min((line.start_ms for line in lines), default=0)
    if lines and earliest_ms + by_ms < 0:
        raise StudioError(
            f"The first line would start before the video: it can move {earliest_ms / 1000:g} s earlier at most."
        )
    return rewrite(contents, label, [shifted(line, by_ms) for line in lines])


def copy_lines(contents: Contents, lines: Sequence[Utterance], track_id: str, by_ms: int = 0) -> Edit:
    """Evidence is about one video's picture, so it is not copied to another's."""
    tracks = contents.video(contents.parent_id(track_id)).tracks
    own_ids = {line.id for track in tracks for line in track.utterances}
    sources = [line if line.id in own_ids else without_evidence(line) for line in lines]
    copies = [replace(shifted(line, by_ms), id=new_id()) for line in sources]
    return swap_lines(contents, "Copy lines", track_id, old=(), new=copies)


def split_line(
    contents: Contents, line: Utterance, *, at_ms: int | None = None, at_character: int | None = None
) -> Edit:
    halves = splitting.halves_of(line, at_ms, at_character)
    return swap_lines(contents, "Split", contents.parent_id(line.id), old=[line], new=halves)


def merge_lines(contents: Contents, lines: Sequence[Utterance]) -> Edit:
    """`lines` are in time order."""
    merged = splitting.merged(lines)
    return swap_lines(contents, "Merge", contents.parent_id(merged.id), old=lines, new=[merged])


def search_pattern(text: str, *, match_case: bool = False, whole_words: bool = False) -> re.Pattern[str]:
    pattern = rf"(?<!\w){re.escape(text)}(?!\w)" if whole_words else re.escape(text)
    return re.compile(pattern, re.NOFLAG if match_case else re.IGNORECASE)


def replace_text(contents: Contents, lines: Sequence[Utterance], pattern: re.Pattern[str], replacement: str) -> Edit:
    """The replacement is taken literally, backslashes and all."""
    replaced = [with_text(line, pattern.sub(lambda _: replacement, line.text)) for line in lines]
    return rewrite(contents, "Replace", replaced)
