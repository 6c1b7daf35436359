"""Speakers whom subtitles name in their text, as in "NARRATOR: The boat leaves."

"Score: 2-1" has the same shape, so a label is taken only on evidence, from the label itself or from the whole file.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from commentary_studio.resources import FOLDER

_LABEL = re.compile(
    r"(?P<mark>>{2,3} ?|[-–] ?)?(?P<bracket>\[)?(?P<name>[^\W\d_][^:：\n\[\]<>{}!?\"“”\u2060]{0,59}?)(?(bracket)\])"
    r" ?(?::\s+|：\s*)(?=\S)"
)
# whisper.cpp and other programs that tell voices apart put no colon.
_NUMBERED = re.compile(r"[\[(](?P<name>speaker[ _](?P<number>\d{1,3}|\?))[\])]\s*(?=[^\s:：])", re.IGNORECASE)
_ASIDE = re.compile(r"\([^()]*\)|[\d#_]+")  # As in "MAN 2 (V.O.)", "SPEAKER_00" or "Ana (she/her)".
_MARK = re.compile(r"^(?:>{2,3} ?|[-–] |[-–](?=[^\W\d]))")  # Another speaker begins.
_GAP = re.compile(r"\n| (?=>>)")
_LONGEST_NAME = 60
_MOST_WORDS = 5
_FEW_CUES = 4  # In a longer file, labels that never recur are headings.
_NEARLY_ALL = 0.8  # A meeting's transcript leaves only a few cues without a name.


class Turn(NamedTuple):
    """What one speaker says in a cue."""

    name: str  # It is empty if no label gives one.
    said: str
    place: int  # Where in the cue's text an invisible character keeps this from being read as a turn.


class Label(NamedTuple):
    name: str
    place: int  # In the text that it begins, of its colon or else just inside its bracket.
    said: str
    is_marked: bool  # By chevrons or brackets, which only a speaker gets.


def turns_in(texts: Sequence[str]) -> list[list[Turn]]:
    """For each of a file's cues, its speakers' turns. A cue in which no label names a speaker has none."""
    cues = [[(place, piece, _label(piece)) for place, piece in _pieces(text)] for text in texts]
    labels = [label for pieces in cues for _, _, label in pieces if label]
    count = sum(bool(piece) and (place == 0 or bool(label)) for pieces in cues for place, piece, label in pieces)
    names = {label.name for label in labels if _is_sure(label)} | _names_in_dialogue(labels, count)
    return [_turns(pieces, names) for pieces in cues]


def may_be_name(text: str) -> bool:
    """Whether the text is shaped like a speaker's name, such as "Ana Ruiz (Guest)" or "Speaker 2"."""
    words = _words(text) if len(text) <= _LONGEST_NAME else []
    if not 0 < len(words) <= _MOST_WORDS or text[-1] in "!?,。":
        return False
    return len(words) == 1 or _is_capitalised(text)


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    """The text with its places, cut wherever another speaker may begin."""
    places = [0]
    for gap in _GAP.finditer(text):
        opening = text[gap.end() : gap.end() + 2 * _LONGEST_NAME]
        label = _label(opening)
        follows_sentence = not (text[gap.start() - 1].isalnum() or text[gap.start() - 1] in ",:")
        if _MARK.match(opening) or (label and _is_capitalised(label.name) and (follows_sentence or _is_sure(label))):
            places.append(gap.end())
    return ((start, text[start:end]) for start, end in pairwise([*places, len(text)]))


def _turns(pieces: Sequence[tuple[int, str, Label | None]], names: set[str]) -> list[Turn]:
    turns: list[tuple[str, list[str], int]] = []
    for place, piece, label in pieces:
        if label and label.name in names:
            turns.append((label.name, [label.said], place + label.place))
        elif _MARK.match(piece) or not turns:
            turns.append(("", [_MARK.sub("", piece)], place))
        else:
            turns[-1][1].append(piece)
    is_named = any(name for name, _, _ in turns)
    return [Turn(name, "".join(said).strip(), place) for name, said, place in turns] if is_named else []


def _label(text: str) -> Label | None:
    if found := _NUMBERED.match(text):
        name = "Unknown Speaker" if found["number"] == "?" else found["name"].replace("speaker", "Speaker")
        return Label(name, 1, text[found.end() :], is_marked=True)
    if not (found := _LABEL.match(text)):
        return None
    name = found["name"].strip()
    words = _words(name)
    if not 0 < len(words) <= _MOST_WORDS or _is_heading(words):
        return None
    is_marked = bool(found["bracket"]) or (found["mark"] or "").startswith(">")
    return Label(name, len(found[0].rstrip()) - 1, text[found.end() :], is_marked)


def _words(name: str) -> list[str]:
    return _ASIDE.sub(" ", name).split()


def _is_heading(words: Sequence[str]) -> bool:
    plain = [word.casefold().strip(".,") for word in words]
    return all(word in _listed("headings") for word in plain) or plain[0] in _listed("openers")


def _is_capitalised(name: str) -> bool:
    return all(not word.islower() or word in _listed("particles") for word in _words(name))


def _is_sure(label: Label) -> bool:
    """Whether the label is evidence enough by itself."""
    words = _words(label.name)
    if _is_capitalised(label.name) and (label.is_marked or words[-1].casefold() in _listed("roles")):
        return True
    name = "".join(words)
    return name.isupper() and len(name) > 1 and not label.said.isupper() and _opens_sentence(label.said)


def _opens_sentence(text: str) -> bool:
    return not (text[0].islower() or text[0].isdigit())


def _names_in_dialogue(labels: Sequence[Label], cue_count: int) -> set[str]:
    """The names that the file as a whole shows to be speakers'."""
    counts = Counter(label.name for label in labels)
    spoken = Counter(label.name for label in labels if _opens_sentence(label.said))
    proper = {name for name in counts if _is_capitalised(name)}
    recurring = {name for name, count in counts.items() if count > 1 and spoken[name]}
    if len(labels) > 1 and len(labels) >= _NEARLY_ALL * cue_count:
        if recurring and len(counts) <= max(_FEW_CUES, len(labels) / 2):  # People name themselves in a meeting.
            is_meeting = cue_count > _FEW_CUES or (len(labels) == cue_count and bool(recurring & proper))
            return proper | recurring | (spoken.keys() if is_meeting else set())
        if (recurring or cue_count <= _FEW_CUES) and len(proper & spoken.keys()) > 1:
            return proper
    # Other files name a speaker only where the speaker changes.
    taking_turns = {name for name in proper & recurring if 2 * spoken[name] >= counts[name]}
    is_dialogue = len(taking_turns) > 1 or (taking_turns and 2 * len(labels) > cue_count)
    return proper & spoken.keys() if is_dialogue else set()


@cache
def _listed(key: str) -> frozenset[str]:
    return frozenset(tomllib.loads((FOLDER / "words/labels.toml").read_text("utf-8"))[key].split())
