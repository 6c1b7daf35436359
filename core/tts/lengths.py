"""How long lines take when they are spoken."""

from collections.abc import Mapping, Sequence

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.domain.commentary import Track, Utterance
from commentary_studio.core.domain.languages import is_english
from commentary_studio.core.domain.line_takes import chosen_take, heard_ms, is_of_other_words, own_speed, takes_of
from commentary_studio.core.domain.pace import speaking_time_ms
from commentary_studio.core.jobs.messages import Notice, Progress, Report
from commentary_studio.core.tts.recordings import NO_RECORDINGS, Recordings
from commentary_studio.core.tts.speaker import Clip, Speaker
from commentary_studio.core.tts.voice_choice import saying_of, spoken_language

# These fit the default English voice.
_MS_PER_CHARACTER = 49
_MS_PER_LINE = 200


def render_lines(
    track: Track,
    lines: Sequence[Utterance],
    pronunciations: Mapping[str, str],
    speaker: Speaker,
    report: Report,
    recordings: Recordings = NO_RECORDINGS,
) -> list[Clip]:
    """Each line's chosen take, or else its synthetic speech, at the line's own speed."""
    recorded = recordings.clips(lines)
    _check_takes(lines, recorded, recordings, report)
    clips = []
    for index, line in enumerate(lines):
        report(Progress("speak", f"Speaking line {index + 1} of {len(lines)}", index, len(lines)))
        clips.append(recorded.get(line.id) or speaker.clip(saying_of(track, line, pronunciations), report))
    return clips


def _check_takes(
    lines: Sequence[Utterance], recorded: Mapping[str, Clip], recordings: Recordings, report: Report
) -> None:
    """Nobody should find out by listening that a voice has changed, or that it says other words than the script."""

    def some(found: Sequence[Utterance]) -> str:
        first = short_clock(found[0].start_ms)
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
        spoken = [line for line in track.utterances if line.id in lengths_ms and not chosen_take(line)]
        found = {_key(track, line): lengths_ms[line.id] for line in spoken}
        is_news = not found.items() <= self._measured.items()
        self._measured |= found
        return is_news

    def measured_ms(self, track: Track, line: Utterance) -> int | None:
        take = chosen_take(line)
        return heard_ms(line, take) if take else self._measured.get(_key(track, line))

    def likely_ms(self, track: Track, line: Utterance) -> int:
        return self.measured_ms(track, line) or round(estimated_ms(track, line.text) / own_speed(line))


def _key(track: Track, line: Utterance) -> tuple[str, str, float]:
    return line.text, track.voice.speakers.get(line.speaker) or track.voice.name, track.voice.rate * own_speed(line)
