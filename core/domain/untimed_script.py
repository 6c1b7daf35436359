"""A script with no times: cutting its text into lines, and placing them on a video one by one."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import msgspec
import sentencex

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import Track, Utterance
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.domain.languages import ENGLISH, base_language
from commentary_studio.core.domain.library_edits import add_tracks
from commentary_studio.core.domain.line_edits import SHORTEST_MS, delete_lines, rewrite, swap_lines

Unit = Literal["row", "paragraph", "sentence"]

_NUMBER = re.compile(r"(?:\d{1,3}[.)]|\(\d{1,3}\))\s+|\d{1,3}\t")
_BULLET = re.compile(r"[-*•·–]\s+")
_LABEL = re.compile(r"([^\W\d_][\w.'’-]*(?: [\w.'’-]+){0,2}?)\s*(?:\([^()]{1,20}\)\s*)?[:：](?:\s+|$|(?<=：))")
_ENDS_A_SENTENCE = re.compile(r"[.!?…。！？:][\"”’')]*$")


class ScriptLine(msgspec.Struct, frozen=True, omit_defaults=True):
    text: str
    speaker: str = ""
    was_skipped: bool = False


def likely_unit(text: str) -> Unit:
    """Rows that break off in mid-sentence were only wrapped to fit a page."""
    paragraphs = _paragraphs(text)
    breaks = [pair for rows in paragraphs for pair in pairwise(rows)]
    wrapped = sum(not _ENDS_A_SENTENCE.search(row) and following[0].islower() for row, following in breaks)
    has_sentences = any(_ENDS_A_SENTENCE.search(rows[-1]) for rows in paragraphs)
    if breaks and (2 * wrapped < len(breaks) or not has_sentences):
        return "row"
    return "sentence" if len(paragraphs) == 1 else "paragraph"


def parse_script(text: str, unit: Unit, language: str = ENGLISH, *, has_speakers: bool = True) -> list[ScriptLine]:
    """A speaker's label holds until the next one. List numbers and bullets are dropped."""
    paragraphs = _paragraphs(text)
    is_numbered = sum(bool(_NUMBER.match(row)) for rows in paragraphs for row in rows) > 1
    items: list[_Item] = []
    for rows in paragraphs:
        for index, row in enumerate(rows):
            marker = _BULLET.match(row) or (_NUMBER.match(row) if is_numbered else None)
            items.append(_Item(" ".join(row[marker.end() if marker else 0 :].split()), bool(marker) or not index))
    names = _speakers_in([item.text for item in items]) if has_speakers else set()
    blocks: list[tuple[str, list[str]]] = []
    speaker = ""
    for words, begins_block in items:
        if (label := _LABEL.match(words)) and label[1] in names:
            speaker, words, begins_block = (
                label[1].title() if label[1].isupper() else label[1],
                words[label.end() :],
                True,
            )
        if begins_block or unit == "row":
            blocks.append((speaker, []))
        blocks[-1][1].append(words)
    lines = []
    for speaker, rows in blocks:
        block = " ".join(rows)
        parts = sentencex.segment(base_language(language), block) if unit == "sentence" else [block]
        lines += [ScriptLine(part.strip(), speaker) for part in parts if any(map(str.isalnum, part))]
    return lines


class _Item(NamedTuple):
    text: str
    begins_block: bool


def _paragraphs(text: str) -> list[list[str]]:
    printable = re.sub(r"[\x00-\x08\x0e-\x1b\ufeff\ud800-\udfff]", "", text)
    rows = "\n".join(row.strip() for row in printable.splitlines()).strip()
    return [paragraph.split("\n") for paragraph in re.split(r"\n{2,}", rows) if paragraph]


def _speakers_in(rows: Sequence[str]) -> set[str]:
    """A label in capitals is a name. "Ana:" is one only where most rows have a label, since "Caption:" is not."""
    labels = [found[1] for row in rows if (found := _LABEL.match(row))]
    capitalised = [label for label in labels if not any(word[0].islower() for word in label.split())]
    is_dialogue = len(capitalised) > 1 and 2 * len(capitalised) > len(rows)
    return {label for label in capitalised if is_dialogue or label.isupper()}


class _Step(msgspec.Struct, frozen=True):
    """A line that was placed or skipped, with what it takes to go back on that."""

    line: ScriptLine
    line_id: str = ""  # It is empty for a skipped line.
    shortened: tuple[str, int, int] | None = None  # The line before: its id, its old end and its new one.


class Unplaced(msgspec.Struct, frozen=True):
    """The lines of a video's script that wait for their times. It is a setting of the project."""

    track_id: str = ""
    waiting: tuple[ScriptLine, ...] = ()
    steps: tuple[_Step, ...] = ()


_STEPS_KEPT = 50


class Placing:
    """Makes the edits. Each changes the track and the waiting lines together, so Undo keeps the two in step."""

    def __init__(self, contents: Contents, video_id: str, stored: Any) -> None:
        """`stored` is the value of the setting that `setting_for` names."""
        self._contents = contents
        self._video_id = video_id
        self._stored = stored
        try:
            self.state = msgspec.convert(stored or {}, Unplaced)
        except msgspec.ValidationError:  # Another program's, or a later release's.
            self.state = Unplaced()

    @staticmethod
    def setting_for(video_id: str) -> str:
        return f"unplaced/{video_id}"

    def add(self, lines: Sequence[ScriptLine], track: Track) -> Edit:
        """They come after any that are waiting. The track is added if it is new."""
        state = Unplaced(track.id, (*self.state.waiting, *lines))
        return self._storing("Paste script", state).then(self._having(track))

    def place(self, start_ms: int, length_ms: int) -> Edit:
        """The line placed before it ends here at the latest, and it ends before any line that follows."""
        state = self.state
        line, *rest = state.waiting
        earlier = self._last_placed()
        if earlier and abs(start_ms - earlier.start_ms) < SHORTEST_MS:  # The video is paused.
            start_ms = earlier.end_ms
        track = (
            self._contents.track(state.track_id) if state.track_id in self._contents else script_track(state.track_id)
        )
        later_ms = [other.start_ms for other in track.utterances if other.start_ms >= start_ms + SHORTEST_MS]
        placed = Utterance(start_ms, min([start_ms + length_ms, *later_ms]), line.text, speaker=line.speaker)
        step = _Step(line, placed.id)
        if state.track_id not in self._contents:  # It was deleted meanwhile.
            edit = self._having(replace(track, utterances=(placed,)))
        else:
            edit = swap_lines(self._contents, "", track.id, (), [placed])
        if earlier and earlier.start_ms < start_ms < earlier.end_ms:
            edit = edit.then(rewrite(self._contents, "", [replace(earlier, end_ms=start_ms)]))
            step = _Step(line, placed.id, (earlier.id, earlier.end_ms, start_ms))
        return self._storing("Place line", Unplaced(track.id, tuple(rest), (*state.steps, step))).then(edit)

    def skip(self) -> Edit:
        """The line waits at the end, so that nothing is lost."""
        line, *rest = self.state.waiting
        waiting = (*rest, msgspec.structs.replace(line, was_skipped=True))
        return self._storing("Skip line", Unplaced(self.state.track_id, waiting, (*self.state.steps, _Step(line))))

    def back(self) -> Edit:
        """The last line to be placed or skipped is next again, with any changes to its words."""
        if not self.state.steps:
            raise StudioError("No line has been placed yet.")
        *steps, step = self.state.steps
        line, waiting, edit = step.line, self.state.waiting, Edit("")
        if not step.line_id:
            waiting = waiting[:-1]
        elif step.line_id in self._contents:
            placed = self._contents.line(step.line_id)
            line, edit = ScriptLine(placed.text, placed.speaker), delete_lines(self._contents, [placed])
        if step.shortened and step.shortened[0] in self._contents:
            earlier_id, old_end_ms, new_end_ms = step.shortened
            if (earlier := self._contents.line(earlier_id)).end_ms == new_end_ms:
                edit = edit.then(rewrite(self._contents, "", [replace(earlier, end_ms=old_end_ms)]))
        return self._storing("Take line back", Unplaced(self.state.track_id, (line, *waiting), tuple(steps))).then(edit)

    def discard(self) -> Edit:
        return self._storing("Discard unplaced lines", Unplaced())

    def _last_placed(self) -> Utterance | None:
        line_id = next((step.line_id for step in reversed(self.state.steps) if step.line_id), "")
        return self._contents.line(line_id) if line_id in self._contents else None

    def _having(self, track: Track) -> Edit:
        return Edit("") if track.id in self._contents else add_tracks(self._contents, self._video_id, [track])

    def _storing(self, label: str, state: Unplaced) -> Edit:
        kept = msgspec.structs.replace(state, steps=state.steps[-_STEPS_KEPT:])
        value = msgspec.json.decode(msgspec.json.encode(kept)) if state.waiting else None
        return Edit(label, settings=((self.setting_for(self._video_id), self._stored, value),))


def script_track(track_id: str = "") -> Track:
    track = Track("Script", kind="written")
    return replace(track, id=track_id or track.id)
