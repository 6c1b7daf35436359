"""How long lines take when they are spoken."""

from collections.abc import Mapping, Sequence

from commentary_studio.core.domain.commentary import Track, Utterance
from commentary_studio.core.domain.languages import is_english
from commentary_studio.core.domain.pace import speaking_time_ms
from commentary_studio.core.jobs.messages import Progress, Report
from commentary_studio.core.tts.speaker import Clip, Speaker
from commentary_studio.core.tts.voice_choice import saying_of, spoken_language

# These fit the default English voice.
_MS_PER_CHARACTER = 49
_MS_PER_LINE = 200


def render_lines(
    track: Track, lines: Sequence[Utterance], pronunciations: Mapping[str, str], speaker: Speaker, report: Report
) -> list[Clip]:
    clips = []
    for index, line in enumerate(lines):
        report(Progress("speak", f"Speaking line {index + 1} of {len(lines)}", index, len(lines)))
        clips.append(speaker.clip(saying_of(track, line, pronunciations), report))
    return clips


def estimated_ms(track: Track, text: str) -> int:
    language = spoken_language(track)
    length_ms = (
        _MS_PER_LINE + _MS_PER_CHARACTER * len(text) if is_english(language) else speaking_time_ms(text, language)
    )
    return round(length_ms / track.voice.rate) if text.strip() else 0


class SpokenLengths:
    """The lengths that have been measured. Each holds for as long as its line keeps its words and its voice."""

    def __init__(self) -> None:
        self._measured: dict[tuple[str, str, float], int] = {}

    def note(self, track: Track, lengths_ms: Mapping[str, int]) -> bool:
        """`lengths_ms` goes by the lines' ids. It returns whether any was news."""
        found = {_key(track, line): lengths_ms[line.id] for line in track.utterances if line.id in lengths_ms}
        is_news = not found.items() <= self._measured.items()
        self._measured |= found
        return is_news

    def measured_ms(self, track: Track, line: Utterance) -> int | None:
        return self._measured.get(_key(track, line))

    def likely_ms(self, track: Track, line: Utterance) -> int:
        return self.measured_ms(track, line) or estimated_ms(track, line.text)


def _key(track: Track, line: Utterance) -> tuple[str, str, float]:
    return line.text, track.voice.speakers.get(line.speaker) or track.voice.name, track.voice.rate
