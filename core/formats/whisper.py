"""The JSON of Whisper's transcripts. Read only.

openai-whisper, faster-whisper and WhisperX list `segments`, whisper.cpp a `transcription`, and Hugging Face `chunks`.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from statistics import median
from typing import Any

from commentary_studio.core.base.errors import ParseError, StudioError
from commentary_studio.core.base.timecodes import full_clock, parse_time
from commentary_studio.core.domain.commentary import UNSPACED_LETTERS, Utterance, Video
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.languages import ENGLISH, language_code
from commentary_studio.core.domain.origin import Origin, with_origin
from commentary_studio.core.domain.word_lines import in_lines
from commentary_studio.core.domain.word_times import Word, line_of, words_as_details
from commentary_studio.core.formats import json_rows
from commentary_studio.core.formats.base import Format, Source, as_machines, ending_in_turn
from commentary_studio.core.formats.json_text import has_keys, is_json_object, load_json

_LISTS = ("segments", "transcription", "chunks", "words")  # OpenAI's service may give the words alone.
_HAS_LIST = re.compile(rf'"(?:{"|".join(_LISTS)})"\s*:\s*\[')
_SNIFFED_CHARACTERS = 20_000  # The first segment of a bare list ends well within this.
NOT_SPEECH = re.compile(r"\[(?:_[A-Z]+_\d*|BLANK_AUDIO|SPEAKER_TURN)\]|<\|[\w.]*\|>")
_UNSPACED = re.compile(rf"[{UNSPACED_LETTERS}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")  # Thai and its like too.
_LONGEST_USUAL_WORD_MS = 1000
_WINDOW_MS = 30_000  # Whisper hears so much at a time.


@dataclass
class _Piece:
    """A segment, a word or a token. Any of them may lack a time."""

    text: str
    start_ms: int | None
    end_ms: int | None
    speaker: str = ""
    words: list["_Piece"] = field(default_factory=list)


def _recognises(text: str) -> bool:
    if json_rows.is_json_list(text):
        return has_keys(text[:_SNIFFED_CHARACTERS], "(?:avg_logprob|no_speech_prob)", "start")
    if not (is_json_object(text) and _HAS_LIST.search(text)):
        return False
    try:
        return _list_in(load_json(text, nan_is_null=True)) is not None
    except ParseError:  # Reading it names the fault, and other readers would too.
        return has_keys(text[:_SNIFFED_CHARACTERS], "(?:avg_logprob|systeminfo|chunks)")


def _list_in(content: dict[str, Any]) -> str | None:
    """The key of the transcript's list. It is empty where nothing was said."""
    lists = {key: content[key] for key in _LISTS if isinstance(content.get(key), list)}
    for key, entries in lists.items():
        names = set(entries[0]) if entries and isinstance(entries[0], dict) else set()
        is_timed = names & {"start", "timestamp", "offsets", "timestamps"}
        if is_timed and names & {"text", "word", "words", "offsets", "tokens"}:
            return key
    is_whispers = content.keys() & {"text", "language", "systeminfo", "word_segments"}
    return next(iter(lists)) if is_whispers and lists and not any(lists.values()) else None


def _read(source: Source) -> list[Video]:
    if source.headings:  # A bare list is a table too, and the user has chosen its columns.
        return as_machines(json_rows.read_records(source, json_rows.records_in(source.text)))
    loaded = load_json(source.text, nan_is_null=True)  # Python writes NaN for a score that it could not compute.
    content = loaded if isinstance(loaded, dict) else {"segments": loaded}
    key = _list_in(content) or "segments"
    pieces = _pieces(content[key], key)
    if not any(piece.text.strip() for piece in pieces):
        raise ParseError("is a Whisper transcript in which nothing is said")
    _fill_starts(pieces, key)
    if key == "chunks":
        _check_order(pieces)
        _name_speakers(pieces, content.get("speakers"))
    elif key == "segments" and isinstance(content.get("words"), list):
        _share_out(_pieces(content["words"], "words"), pieces)
    if key == "words" or (key != "segments" and _are_words(pieces)):
        track = source.track(_grouped(pieces))
    else:
        track = source.track(_line(source, piece) for piece in pieces if piece.text.strip())
    lines = ending_in_turn(track.utterances, may_shorten=lambda line: bool(details_of(line).end_inferred))
    track = with_origin(replace(track, utterances=lines), Origin(language=_language(content)))
    return as_machines([Video(source.path.stem, (track,))])


def _pieces(entries: list[Any], key: str) -> list[_Piece]:
    pieces = []
    for number, entry in enumerate(entries, 1):
        try:
            pieces.append(_piece(entry))
        except ParseError as error:
            raise ParseError(f"entry {number} of its {key}: {error}") from error
    return pieces


def _piece(entry: Any) -> _Piece:
    text = entry.get("text", entry.get("word")) if isinstance(entry, dict) else None
    if not isinstance(text, str):
        raise ParseError("it has no text")
    inner = entry.get("words") or entry.get("tokens")
    words = [_piece(word) for word in inner if isinstance(word, dict)] if isinstance(inner, list) else []
    return _Piece(NOT_SPEECH.sub("", text), *_times(entry), _speaker(entry.get("speaker")), words)


def _times(entry: dict[str, Any]) -> tuple[int | None, int | None]:
    unit_ms = 1 if "offsets" in entry else 1000
    pair = next((entry[key] for key in ("offsets", "timestamps", "timestamp") if key in entry), None)
    if pair is None:
        pair = [entry.get("start"), entry.get("end")]
    elif isinstance(pair, dict):
        pair = [pair.get("from"), pair.get("to")]
    if not isinstance(pair, list) or len(pair) != 2:
        raise ParseError("its times are not a start and an end")
    start_ms, end_ms = (None if time is None else parse_time(str(time), unit_ms=unit_ms) for time in pair)
    return start_ms, end_ms


def _speaker(value: object) -> str:
    """whisper.cpp numbers its speakers, and writes a question mark where it cannot tell."""
    name = str(value).strip() if isinstance(value, str | int) else ""
    return f"Speaker {name}" if name.isdecimal() else "" if name == "?" else name


def _fill_starts(pieces: Sequence[_Piece], key: str) -> None:
    """A single word with no start follows the one before it. A segment's start is never guessed."""
    last_end_ms = None
    for number, piece in enumerate(pieces, 1):
        if piece.start_ms is None:
            if last_end_ms is None or len(piece.text.split()) > 1:
                raise ParseError(f"entry {number} of its {key} has no start")
            piece.start_ms = last_end_ms
        last_end_ms = piece.end_ms


def _check_order(chunks: Sequence[_Piece]) -> None:
    """Some releases of transformers count from 0 again in each window, and do not say where the window began."""
    starts = [chunk.start_ms or 0 for chunk in chunks]
    for number, (earlier, start_ms) in enumerate(pairwise(starts), 2):
        if earlier - start_ms > _WINDOW_MS / 3 and earlier <= _WINDOW_MS and start_ms < _WINDOW_MS / 6:
            raise ParseError(
                f"its times start again at chunk {number}, from {full_clock(earlier)} to {full_clock(start_ms)}, "
                "so the later chunks cannot be placed; transcribe it again with chunk_length_s=30"
            )


def _name_speakers(chunks: Sequence[_Piece], turns: object) -> None:
    """insanely-fast-whisper lists the chunks a second time, with their speakers."""
    if isinstance(turns, list) and all(isinstance(turn, dict) and "text" in turn for turn in turns):
        speakers = {(turn.start_ms, turn.text): turn.speaker for turn in _pieces(turns, "speakers")}
        for chunk in chunks:
            chunk.speaker = speakers.get((chunk.start_ms, chunk.text), chunk.speaker)


def _share_out(words: Sequence[_Piece], segments: Sequence[_Piece]) -> None:
    """OpenAI's service lists the words beside the segments, and not in them."""
    if not any(segment.words for segment in segments):
        starts = [segment.start_ms or 0 for segment in segments]
        for word in words:
            middle_ms = ((word.start_ms or 0) + (word.end_ms or word.start_ms or 0)) // 2
            segments[max(0, bisect_right(starts, middle_ms) - 1)].words.append(word)


def _are_words(pieces: Sequence[_Piece]) -> bool:
    """Asked for word times, whisper.cpp and Hugging Face list single words in place of segments."""
    said = [piece for piece in pieces if piece.text.strip()]
    if any(len(piece.text.split()) > 1 for piece in said) or all(piece.text[-1] in ".!?。！？" for piece in said):
        return False
    return median((piece.end_ms or 0) - (piece.start_ms or 0) for piece in said) <= _LONGEST_USUAL_WORD_MS


def _grouped(pieces: Sequence[_Piece]) -> Iterator[Utterance]:
    """Lines made of single words, cut as the studio cuts its own transcripts."""
    has_spaces = any(piece.text.startswith(" ") for piece in pieces)
    for speaker, turn in groupby((piece for piece in pieces if piece.text.strip()), lambda piece: piece.speaker):
        words: list[Word] = []
        for piece in turn:
            space = "" if has_spaces or _UNSPACED.match(piece.text) else " "
            start_ms = max(piece.start_ms or 0, words[-1].start_ms if words else 0)
            _add(words, Word(space + piece.text, start_ms, max(start_ms, piece.end_ms or 0)))
        yield from (replace(line_of(own), speaker=speaker) for own in in_lines(words))


def _add(words: list[Word], word: Word) -> None:
    """A token that has no space before it goes on with a word, in scripts that have spaces."""
    if words and not word.text[0].isspace() and not _UNSPACED.match(word.text):
        words[-1] = Word(words[-1].text + word.text, words[-1].start_ms, max(words[-1].end_ms, word.end_ms))
    else:
        words.append(word)


def _line(source: Source, segment: _Piece) -> Utterance | None:
    speaker = segment.speaker or ", ".join(dict.fromkeys(word.speaker for word in segment.words if word.speaker))
    line = source.utterance(segment.start_ms or 0, segment.end_ms, segment.text, speaker=speaker)
    return line and replace(line, details={**line.details, **words_as_details(_words_in(line, segment.words))})


def _words_in(line: Utterance, pieces: Sequence[_Piece]) -> list[Word]:
    """With the line's own spaces and punctuation. There are none if its text was edited and its words were not."""
    if all(piece.start_ms is None for piece in pieces):
        return []
    said = [piece for piece in pieces if piece.text.strip()]
    places, place = [], 0
    for piece in said:
        if (place := line.text.find(piece.text.strip(), place)) < 0:
            return []
        places.append(place - line.text[place - 1 : place].isspace())
        place += len(piece.text.strip())
    words: list[Word] = []
    ends = [*places[1:], len(line.text)]
    for index, (piece, begin, end) in enumerate(zip(said, [0, *places[1:]], ends, strict=False)):
        # WhisperX cannot time a number, which then fills the gap between its neighbours.
        following_ms = said[index + 1].start_ms if index + 1 < len(said) else line.end_ms
        earliest_ms = words[-1].end_ms if words else line.start_ms
        start_ms = min(max(piece.start_ms or 0, earliest_ms), line.end_ms)
        end_ms = min(max(piece.end_ms or following_ms or 0, start_ms), line.end_ms)
        _add(words, Word(line.text[begin:end], start_ms, end_ms))
    return words


def _language(content: dict[str, Any]) -> str | None:
    """A translation is in English, though its file names the language that was heard."""
    settings, result = (own if isinstance(own := content.get(key), dict) else {} for key in ("params", "result"))
    if settings.get("translate") is True or content.get("task") == "translate":
        return ENGLISH
    if isinstance(name := content.get("language") or result.get("language"), str):
        with suppress(StudioError):  # Such as "auto".
            return language_code(name)
    return None


FORMAT = Format(
    name="whisper",
    title="a Whisper transcript",
    suffixes=(".json",),
    recognises=_recognises,
    read=_read,
    whose_json="Whisper's",
)
