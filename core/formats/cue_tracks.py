"""Between the cues of SRT, WebVTT or SBV and a track's lines, in such a way that what is written reads back."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from commentary_studio.core.domain.commentary import Utterance, Video
from commentary_studio.core.domain.details import Details, details_of
from commentary_studio.core.formats.ass_text import unguarded
from commentary_studio.core.formats.base import Source, tidy
from commentary_studio.core.formats.cues import JOINER, Cue
from commentary_studio.core.formats.rolling import unrolled
from commentary_studio.core.formats.speaker_labels import Turn, may_be_name, turns_in


def track_of_cues(source: Source, cues: Sequence[Cue]) -> list[Video]:
    """The cues' rows must have no markup, but still the joiners that protect their text."""
    return source.single_track(lines_of_cues(source, unrolled(cues)))


def lines_of_cues(source: Source, cues: Sequence[Cue]) -> list[Utterance]:
    """A line for each cue, or for each speaker's turn in it."""
    texts = [tidy("\n".join(cue.rows)) for cue in cues]
    all_turns = turns_in(["" if cue.speaker else text for cue, text in zip(cues, texts, strict=True)])
    lines = []
    for cue, turns in zip(cues, all_turns, strict=True):
        for part in shared_out(cue, [(turn.name, turn.said) for turn in turns]) if turns else [cue]:
            said = unguarded("\n".join(part.rows))
            if line := source.utterance(part.start_ms, part.end_ms, said, line=cue.line, speaker=part.speaker):
                is_labelled = bool(turns and part.speaker)
                details = Details(shows_speaker=is_labelled or None, end_inferred=cue.is_end_inferred or None)
                lines.append(replace(line, details={**line.details, **details.as_mapping()}))
    return lines


def with_name_rows(cues: Sequence[Cue]) -> list[Cue]:
    """If every cue has a name on its first row and words below that, the names become the speakers."""
    if not all(cue.rows[1:] and may_be_name(cue.rows[0].strip()) for cue in cues):
        return list(cues)
    return [replace(cue, speaker=cue.rows[0].strip(" :"), rows=cue.rows[1:]) for cue in cues]


def shared_out(cue: Cue, turns: Sequence[tuple[str, str]]) -> list[Cue]:
    """A cue for each speaker and their words. They follow one another, and share its time by their lengths."""
    totals = [0, *accumulate(len(said) or 1 for _, said in turns)]
    edges = [cue.start_ms + (cue.end_ms - cue.start_ms) * total // totals[-1] for total in totals]
    return [
        replace(cue, start_ms=start_ms, end_ms=end_ms).with_text(said, name)
        for (name, said), (start_ms, end_ms) in zip(turns, pairwise(edges), strict=True)
    ]


def texts_to_write(lines: Sequence[Utterance], *, has_voices: bool = False) -> list[str]:
    """Each line's text, kept from being read as a rolling caption or as a speaker's label.

    A speaker who was read from a label gets it back, unless the format `has_voices` of its own.
    """
    names = [line.speaker if not has_voices and details_of(line).shows_speaker else "" for line in lines]
    texts = [f"{name}: {tidy(line.text)}" if name else tidy(line.text) for name, line in zip(names, lines, strict=True)]
    cues = [Cue(0, line.start_ms, line.end_ms, text.split("\n")) for line, text in zip(lines, texts, strict=True)]
    if unrolled(cues) != cues:
        texts[1::2] = [text.replace("\n", f"{JOINER}\n") + JOINER for text in texts[1::2]]
    voiced = [has_voices and bool(line.speaker.strip()) for line in lines]
    earlier = None
    while texts != earlier:  # Each change alters the evidence for the other labels.
        earlier = texts
        turns = turns_in(["" if is_voiced else text for is_voiced, text in zip(voiced, texts, strict=True)])
        texts = list(map(_as_meant, texts, names, turns))
    return texts


def _as_meant(text: str, name: str, turns: Sequence[Turn]) -> str:
    """Breaks the labels and dashes that are only text, and marks a speaker's label that would not be taken for one."""
    places = [turn.place for turn in turns[1:]] if name else [turn.place for turn in turns if turn.name]
    text = JOINER.join(text[start:end] for start, end in pairwise([0, *places, len(text)]))
    return f">> {text}" if name and not (turns and turns[0].name) and not text.startswith(">>") else text
