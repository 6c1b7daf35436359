"""Edits to the lines of a track."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import Track, Utterance, new_id
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.doubts import with_true_confidence, without_evidence
from commentary_studio.core.domain.edits import Edit, line_rows
from commentary_studio.core.domain.word_times import Word, as_details, places_in, text_of, words_of

SHORTEST_MS = 100
_NEW_LINE_MS = 3000
_MOST_ALTERNATIVES = 10


def check_unlocked(track: Track) -> None:
    if track.locked:
        raise StudioError(f"The track “{track.name}” is locked. Unlock it to change it.")


def swap_lines(
    contents: Contents, label: str, track_id: str, old: Iterable[Utterance], new: Iterable[Utterance]
) -> Edit:
    """Every edit to lines comes through here, so that a lock holds against all, and none leaves a stale confidence."""
    check_unlocked(contents.track(track_id))
    return Edit(label, line_rows(track_id, old), line_rows(track_id, map(with_true_confidence, new)))


def rewrite(contents: Contents, label: str, lines: Sequence[Utterance]) -> Edit:
    changed = [line for line in lines if line != contents.line(line.id)]
    if not changed:
        return Edit(label)
    old = [contents.line(line.id) for line in changed]
    return swap_lines(contents, label, contents.parent_id(changed[0].id), old, changed)


def add_line(contents: Contents, track_id: str, start_ms: int) -> Edit:
    """An empty line that stops short of the next one."""
    later = (
        line.start_ms for line in contents.track(track_id).utterances if line.start_ms >= start_ms + 5 * SHORTEST_MS
    )
    end_ms = min(start_ms + _NEW_LINE_MS, next(later, start_ms + _NEW_LINE_MS))
    return swap_lines(contents, "Add line", track_id, (), [Utterance(start_ms, end_ms, "")])


def delete_lines(contents: Contents, lines: Sequence[Utterance]) -> Edit:
    return swap_lines(contents, "Delete", contents.parent_id(lines[0].id), lines, ())


def with_text(line: Utterance, text: str) -> Utterance:
    """A person's change to a machine's line marks it as corrected."""
    if text == line.text or line.machine_text is None:
        return replace(line, text=text)
    return replace(line, text=text, review="accepted" if text == line.machine_text else "corrected")


def set_text(contents: Contents, line: Utterance, text: str) -> Edit:
    return rewrite(contents, "Typing", [with_text(line, text)])


def set_speaker(contents: Contents, line: Utterance, speaker: str) -> Edit:
    return rewrite(contents, "Set speaker", [replace(line, speaker=speaker.strip())])


def choose_alternative(contents: Contents, line: Utterance, text: str) -> Edit:
    """The wording that is replaced becomes an alternative itself."""
    others = [other for other in (line.text, *line.details.get("alternatives", ())) if other and other != text]
    chosen = replace(line, text=text, review="accepted", details=line.details | {"alternatives": others})
    return rewrite(contents, "Choose alternative", [chosen])


def take_regenerated(contents: Contents, asked: Utterance, made: Utterance) -> Edit:
    """The old wording stays as an alternative. If the line was retyped meanwhile, the new one only joins those."""
    line = contents.line(asked.id)
    wordings = [made.text, line.text, *made.details.get("alternatives", ()), *line.details.get("alternatives", ())]
    if line.text == asked.text:
        details = without_evidence(line).details | made.details
        line = replace(line, text=made.text, machine_text=made.text, review="unreviewed", details=details)
    others = [text for text in dict.fromkeys(wordings) if text and text != line.text][:_MOST_ALTERNATIVES]
    return rewrite(contents, "Regenerate", [replace(line, details=line.details | {"alternatives": others})])


def set_start(contents: Contents, line: Utterance, start_ms: int) -> Edit:
    """A start at or past the end takes the line along with it."""
    start_ms = max(0, start_ms)
    end_ms = line.end_ms if start_ms < line.end_ms else start_ms + line.end_ms - line.start_ms
    return rewrite(contents, "Set start", [replace(line, start_ms=start_ms, end_ms=end_ms)])


def set_end(contents: Contents, line: Utterance, end_ms: int) -> Edit:
    if end_ms <= line.start_ms:
        raise StudioError("A line must end after it starts.")
    details = {name: value for name, value in line.details.items() if name != "end_inferred"}
    return rewrite(contents, "Set end", [replace(line, end_ms=end_ms, details=details)])


def _shifted(line: Utterance, by_ms: int) -> Utterance:
    return replace(line, start_ms=line.start_ms + by_ms, end_ms=line.end_ms + by_ms)


def shift_lines(contents: Contents, lines: Sequence[Utterance], by_ms: int, label: str = "Move") -> Edit:
    earliest_ms = min((line.start_ms for line in lines), default=0)
    if lines and earliest_ms + by_ms < 0:
        raise StudioError(
            f"The first line would start before the video: it can move {earliest_ms / 1000:g} s earlier at most."
        )
    return rewrite(contents, label, [_shifted(line, by_ms) for line in lines])


def copy_lines(contents: Contents, lines: Sequence[Utterance], track_id: str, by_ms: int = 0) -> Edit:
    """Evidence is about one video's picture, so it is not copied to another's."""
    tracks = contents.video(contents.parent_id(track_id)).tracks
    own_ids = {line.id for track in tracks for line in track.utterances}
    sources = [line if line.id in own_ids else without_evidence(line) for line in lines]
    copies = [replace(_shifted(line, by_ms), id=new_id()) for line in sources]
    return swap_lines(contents, "Copy lines", track_id, (), copies)


def split_line(
    contents: Contents, line: Utterance, *, at_ms: int | None = None, at_character: int | None = None
) -> Edit:
    """Splits at a time or at a place in the text, and finds the other by the words' times, or else in proportion."""
    words = words_of(line)
    if len(words) > 1 and (at_ms is not None or at_character):
        end_ms, start_ms, at_character, count = _gap_between_words(line, words, at_ms, at_character)
        machine_texts: tuple[str | None, str | None] = text_of(words[:count]), text_of(words[count:])
    else:
        length_ms = line.end_ms - line.start_ms
        share = at_character / len(line.text) if at_character and line.text else 0.5
        end_ms = start_ms = line.start_ms + round(length_ms * share) if at_ms is None else at_ms
        if at_character is None:
            at_character = _nearest_gap(line.text, (start_ms - line.start_ms) / length_ms)
        machine_texts, count = _split_machine_text(line, at_character), sum(word.start_ms < end_ms for word in words)
    if not line.start_ms < end_ms <= start_ms < line.end_ms:
        raise StudioError("A line can only be split inside itself.")
    first = replace(line, end_ms=end_ms, text=line.text[:at_character].strip(), machine_text=machine_texts[0])
    second = replace(line, start_ms=start_ms, text=line.text[at_character:].strip(), machine_text=machine_texts[1])
    halves = (
        replace(first, details=_kept_details([line], words[:count])),
        replace(second, details=as_details(words[count:]), id=new_id()),
    )
    return swap_lines(contents, "Split", contents.parent_id(line.id), [line], halves)


def _gap_between_words(
    line: Utterance, words: Sequence[Word], at_ms: int | None, at_character: int | None
) -> tuple[int, int, int, int]:
    """When the gap begins and ends, where it is in the text, and how many words lie before it."""
    places = places_in(line.text, words)
    if at_character:
        count = min(range(1, len(words)), key=lambda index: abs(places[index] - at_character - 0.5))
    else:
        count = min(range(1, len(words)), key=lambda index: abs(words[index].start_ms - (at_ms or 0)))
    start_ms = words[count].start_ms
    return min(words[count - 1].end_ms, start_ms), start_ms, at_character or places[count], count


def _kept_details(lines: Sequence[Utterance], words: Sequence[Word]) -> dict[str, object]:
    """The rest, such as alternatives, is about a wording that is gone."""
    note = " / ".join(str(line.details["note"]) for line in lines if "note" in line.details)
    return as_details(words) | ({"note": note} if note else {})


def _nearest_gap(text: str, share: float) -> int:
    wanted = round(len(text) * share)
    unspaced = len(text) if text.isascii() else wanted  # One word stays whole; Chinese and Japanese split anywhere.
    return min((gap.start() for gap in re.finditer(r"\s+", text)), key=lambda gap: abs(gap - wanted), default=unspaced)


def _split_machine_text(line: Utterance, at_character: int) -> tuple[str | None, str | None]:
    if line.machine_text is None:
        return None, None
    if line.machine_text != line.text:
        at_character = _nearest_gap(line.machine_text, at_character / max(1, len(line.text)))
    return line.machine_text[:at_character].strip(), line.machine_text[at_character:].strip()


def merge_lines(contents: Contents, lines: Sequence[Utterance]) -> Edit:
    """`lines` are in time order."""
    machine_texts = [line.machine_text for line in lines if line.machine_text is not None]
    reviews = {line.review for line in lines}
    merged = replace(
        lines[0],
        end_ms=max(line.end_ms for line in lines),
        text=" ".join(line.text for line in lines if line.text),
        speaker=", ".join(dict.fromkeys(line.speaker for line in lines if line.speaker)),
        machine_text=" ".join(machine_texts) if machine_texts else None,
        review="corrected" if "corrected" in reviews else lines[0].review if len(reviews) == 1 else "unreviewed",
        details=_kept_details(lines, [word for line in lines for word in words_of(line)]),
    )
    return swap_lines(contents, "Merge", contents.parent_id(merged.id), lines, [merged])


def search_pattern(text: str, *, match_case: bool = False, whole_words: bool = False) -> re.Pattern[str]:
    pattern = rf"(?<!\w){re.escape(text)}(?!\w)" if whole_words else re.escape(text)
    return re.compile(pattern, re.NOFLAG if match_case else re.IGNORECASE)


def replace_text(contents: Contents, lines: Sequence[Utterance], pattern: re.Pattern[str], replacement: str) -> Edit:
    return rewrite(
        contents, "Replace", [with_text(line, pattern.sub(lambda _: replacement, line.text)) for line in lines]
    )
