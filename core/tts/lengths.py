"""How long lines take when they are spoken."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.domain.commentary import Track, Utterance
from commentary_studio.core.domain.languages import is_english
from commentary_studio.core.domain.line_takes import chosen_take, heard_ms, is_of_other_words, own_speed, takes_of
from commentary_studio.core.domain.pace import speaking_time_ms
from commentary_studio.core.jobs.messages import Notice, Progress, Report
from commentary_studio.core.tts.pronunciation import as_spoken, respelling_reader
from commentary_studio.core.tts.reading import read_out
from commentary_studio.core.tts.recordings import NO_RECORDINGS, Recordings
from commentary_studio.core.tts.speaker import Clip, Speaker
from commentary_studio.core.tts.voice_choice import reading_language, saying_of

# These fit the default English voice, by benchmarks/spoken_lengths.py.
_MS_PER_CHARACTER = 47
_MS_PER_LINE = 160
_MS_PER_PAUSE = 230
_MS_PER_DIGIT = 356  # Of a number that is left for the voice to read.
_PAUSE = re.compile(r"[,.:;!?] ")
_NUMBER = re.compile(r"\d+")


def render_lines(
    track: Track,
    lines: Sequence[Utterance],
    pronunciations: Mapping[str, str],
    speaker: Speaker,
    report: Report,
    recordings: Recordings = NO_RECORDINGS,
    time_text: Callable[[int], str] = short_clock,
) -> list[Clip]:
    """Each line's chosen take, or else its synthetic speech, at the line's own speed."""
    recorded = recordings.clips(lines)
    _check_takes(lines, recorded, recordings, report, time_text)
    clips = []
    for index, line in enumerate(lines):
        report(Progress("speak", f"Speaking line {index + 1} of {len(lines)}", index, len(lines)))
        clips.append(recorded.get(line.id) or speaker.clip(saying_of(track, line, pronunciations), report))
    return clips


def _check_takes(
    lines: Sequence[Utterance],
    recorded: Mapping[str, Clip],
    recordings: Recordings,
    report: Report,
    time_text: Callable[[int], str],
) -> None:
    """Nobody should find out by listening that a voice has changed, or that it says other words than the script."""

    def some(found: Sequence[Utterance]) -> str:
        first = time_text(found[0].start_ms)
        return f"the line at {first}" if len(found) == 1 else f"{len(found)} lines, the first at {first}"

    chosen = [(line, take) for line in lines if (take := chosen_take(line))]
    missing = [line for line, _ in chosen if line.id not in recorded]
    if missing and recordings.project:
        raise StudioError(
            f"This project lacks the sound of the take for {some(missing)}. "
            "Record again, or choose another take or the synthetic voice."
        )
    if missing:
        report(Notice(f"Only a project holds the sound of takes, so the synthetic voice speaks {some(missing)}."))
    if reworded := [line for line, take in chosen if line.id in recorded and is_of_other_words(take, line)]:
        report(Notice(f"The words have changed since the take was recorded, in {some(reworded)}."))
    if recorded and (unread := [line for line in lines if not takes_of(line)]):
        report(Notice(f"There is no take yet for {some(unread)}, so the synthetic voice is heard there."))


def estimated_ms(track: Track, text: str) -> int:
    """How long the track's voice will take over a line, by the words that it is read out in."""
    language = reading_language(track)
    return round(_estimate_ms(read_out(text, language), language) / track.voice.rate)


@lru_cache(maxsize=65_536)  # An edit re-checks its whole track.
def _estimate_ms(said: str, language: str) -> int:
    if not said:
        return 0
    numbers = _NUMBER.findall(said)
    digits = sum(map(len, numbers))
    if not is_english(language):
        return speaking_time_ms(said, language) + _MS_PER_DIGIT * (digits - len(numbers))
    pauses_ms = _MS_PER_PAUSE * len(_PAUSE.findall(said))
    return _MS_PER_LINE + _MS_PER_CHARACTER * (len(said) - digits) + _MS_PER_DIGIT * digits + pauses_ms


class SpokenLengths:
    """How long each line takes. A measurement holds until its words, their pronunciation or its voice change."""

    def __init__(self, pronunciations: Mapping[str, str] | None = None) -> None:
        self.pronunciations = pronunciations or {}
        self.measured: dict[str, int] = {}  # By digests, which can be stored without keeping a deleted line's words.
        self._digests: dict[tuple[str, str, float, str | None], str] = {}

    def note(self, track: Track, lengths_ms: Mapping[str, int]) -> bool:
        """`lengths_ms` goes by the lines' ids. It returns whether any was news."""
        spoken = [line for line in track.utterances if line.id in lengths_ms and not chosen_take(line)]
        found = {self._digest(track, line): lengths_ms[line.id] for line in spoken}
        is_news = not found.items() <= self.measured.items()
        self.measured |= found
        return is_news

    def of_track(self, track: Track) -> dict[str, int]:
        """The part of `measured` that is about the track as it now is."""
        digests = (self._digest(track, line) for line in track.utterances)
        return {digest: self.measured[digest] for digest in digests if digest in self.measured}

    def measured_ms(self, track: Track, line: Utterance) -> int | None:
        if take := chosen_take(line):
            return heard_ms(line, take)
        return self.measured.get(self._digest(track, line)) if self.measured else None

    def likely_ms(self, track: Track, line: Utterance) -> int:
        return self.all_likely_ms(track, [line])[0]

    def all_likely_ms(self, track: Track, lines: Sequence[Utterance]) -> list[int]:
        languages = {speaker: reading_language(track, speaker) for speaker in {line.speaker for line in lines}}
        readers = {language: respelling_reader(self.pronunciations, language) for language in languages.values()}

        def estimate_ms(line: Utterance) -> int:
            language = languages[line.speaker]
            return round(_estimate_ms(readers[language](line.text), language) / track.voice.rate / own_speed(line))

        return [self.measured_ms(track, line) or estimate_ms(line) for line in lines]

    def _digest(self, track: Track, line: Utterance) -> str:
        voice = track.voice.speakers.get(line.speaker) or track.voice.name
        key = line.text, voice, track.voice.rate * own_speed(line), track.origin.get("language")
        if key not in self._digests:
            said = ascii((as_spoken(line.text, self.pronunciations, reading_language(track, line.speaker)), *key[1:3]))
            self._digests[key] = hashlib.blake2b(said.encode(), digest_size=8).hexdigest()
        return self._digests[key]
