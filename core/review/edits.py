"""Judging lines, and taking in a new transcription without undoing anyone's judgement."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from commentary_studio.core.domain.commentary import Review, Utterance
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.doubts import as_judged
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.domain.line_edits import rewrite, swap_lines
from commentary_studio.core.domain.word_times import Word, line_of, words_of
from commentary_studio.core.review.states import note_of


def _approval(line: Utterance) -> Review:
    return "accepted" if line.machine_text in (None, line.text) else "corrected"


def accept(contents: Contents, lines: Sequence[Utterance]) -> Edit:
    return rewrite(contents, "Accept", [replace(as_judged(line), review=_approval(line)) for line in lines])


def set_review(contents: Contents, lines: Sequence[Utterance], review: Review, label: str) -> Edit:
    return rewrite(contents, label, [replace(line, review=review) for line in lines])


def set_note(contents: Contents, line: Utterance, note: str) -> Edit:
    others = {name: value for name, value in line.details.items() if name != "note"}
    return rewrite(contents, "Note", [replace(line, details=others | ({"note": note.strip()} if note.strip() else {}))])


def remove_fillers(contents: Contents, cleaned: Iterable[tuple[Utterance, str]]) -> Edit:
    """A line that nobody has listened to stays unreviewed, and one that was all filler is rejected."""

    def tidied(line: Utterance, text: str) -> Utterance:
        if not any(character.isalnum() for character in text):
            return replace(line, review="rejected")
        line = replace(line, text=text)
        return replace(line, review=_approval(line)) if line.review in ("accepted", "corrected") else line

    return rewrite(contents, "Remove fillers", [tidied(line, text) for line, text in cleaned])


def is_replaceable(line: Utterance) -> bool:
    return line.review == "unreviewed" and line.machine_text is not None and not note_of(line)


def take_transcribed(contents: Contents, track_id: str, stale_ids: Iterable[str], made: Utterance | None) -> Edit:
    """`made` replaces the stale lines that are still nobody's work, and gives way, word by word, to all others."""
    stale = [line for line in (contents.line(i) for i in stale_ids if i in contents) if is_replaceable(line)]
    new = []
    if made:
        gone = {line.id for line in stale}
        kept = [
            line
            for line in contents.track(track_id).utterances
            if line.start_ms < made.end_ms and made.start_ms < line.end_ms and line.id not in gone
        ]

        def is_free(word: Word) -> bool:
            return not any(line.start_ms <= (word.start_ms + word.end_ms) / 2 <= line.end_ms for line in kept)

        new = [_between(line_of(list(run)), kept) for free, run in groupby(words_of(made), is_free) if free]
    return swap_lines(contents, "Transcribe", track_id, stale, new)


def _between(line: Utterance, kept: list[Utterance]) -> Utterance:
    start_ms = max([line.start_ms, *(other.end_ms for other in kept if other.start_ms <= line.start_ms)])
    end_ms = min([line.end_ms, *(other.start_ms for other in kept if other.end_ms >= line.end_ms)])
    return replace(line, start_ms=start_ms, end_ms=end_ms) if start_ms < end_ms else line
