"""Keeping a track's speech ready around a moving playhead."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from commentary_studio.core.base.errors import StudioError, Unspeakable
from commentary_studio.core.domain.commentary import Track, Utterance, Voice
from commentary_studio.core.jobs.messages import Cancelled, Event, Notice, Report
from commentary_studio.core.media.samples import Samples, at_speed
from commentary_studio.core.tts.pronunciation import as_spoken
from commentary_studio.core.tts.schedule import Slot, schedule
from commentary_studio.core.tts.speaker import Clip, Speaker, is_speakable

_READY_AHEAD = 4  # Lines held in memory, ready to play.
_RENDERS_PER_PLAN = 20


@dataclass(frozen=True)
class Script:
    track: Track
    end_ms: int
    pronunciations: Mapping[str, str]
    rate: float


@dataclass(frozen=True)
class Plan:
    slots: list[Slot] = field(default_factory=list)
    ready: tuple[
        tuple[int, Samples], ...
    ] = ()  # The next few lines: where each starts, and its sound at the playing rate.
    flags: dict[str, str] = field(default_factory=dict)
    waiting: int = 0  # Lines not rendered yet.


class SpeechPreview:
    """A thread renders the lines nearest the playhead first, then all the rest, and publishes each new plan."""

    def __init__(
        self, publish: Callable[[Plan], None], report: Report, fail: Callable[[str], None], warm: Voice | None = None
    ) -> None:
        """A `warm` voice is started at once, so that its first line does not wait for that."""
        self._warm = warm
        self._publish, self._report, self._fail = publish, report, fail
        self._speaker = Speaker()
        self._script: Script | None = None
        self._position_ms = 0
        self._clips: dict[tuple[str, str, float], Clip | str] = {}  # A clip, or why there is none.
        self._sounds: dict[tuple[Clip, float], Samples] = {}
        self._wake, self._closed = threading.Event(), False
        self._thread = threading.Thread(target=self._work, name="speech preview", daemon=True)
        self._wake.set()
        self._thread.start()

    def follow(self, script: Script, position_ms: int) -> None:
        self._script, self._position_ms = script, position_ms
        self._wake.set()

    def close(self) -> None:
        self._closed = True
        self._wake.set()
        self._speaker.close()
        self._thread.join(1)  # A stalled download cannot be interrupted, and ends with the next data or its timeout.

    def _work(self) -> None:
        while self._wake.wait() and not self._closed:
            self._wake.clear()
            try:
                if warm := self._warm:
                    self._warm = None
                    self._speaker.warm_up(warm, self._report_while_wanted)
                if self._script:
                    self._rehearse(self._script)
            except Cancelled:
                pass
            except StudioError as error:
                if not self._closed:
                    self._fail(str(error))
                return

    def _rehearse(self, script: Script) -> None:
        voice = script.track.voice
        texts = {line.id: as_spoken(line.text, script.pronunciations) for line in script.track.utterances}
        lines = [line for line in script.track.utterances if is_speakable(line.text) and line.review != "rejected"]
        keys = {line.id: (texts[line.id], voice.name, voice.rate) for line in lines}
        missing = [line for line in lines if keys[line.id] not in self._clips]
        missing.sort(key=lambda line: line.end_ms + 3000 < self._position_ms)
        self._publish(self._plan(script, lines, keys))
        if missing:
            self._speaker.prepare(voice, self._report_while_wanted)
        for count, line in enumerate(missing, 1):
            self._clips[keys[line.id]] = self._render(texts[line.id], voice)
            if self._wake.is_set():
                return
            if count <= _READY_AHEAD or count % _RENDERS_PER_PLAN == 0 or count == len(missing):
                self._publish(self._plan(script, lines, keys))

    def _render(self, text: str, voice: Voice) -> Clip | str:
        try:
            return self._speaker.clip(text, voice)
        except Unspeakable as error:
            self._report(Notice(str(error)))
            return str(error)

    def _plan(self, script: Script, lines: list[Utterance], keys: dict[str, tuple[str, str, float]]) -> Plan:
        found = {line.id: self._clips.get(keys[line.id]) for line in lines}
        clips = {line_id: clip for line_id, clip in found.items() if isinstance(clip, Clip)}
        slots = schedule(lines, [clips[line.id].length_ms if line.id in clips else 0 for line in lines], script.end_ms)
        slots = [slot for slot in slots if slot.line.id in clips]
        upcoming = [slot for slot in slots if slot.end_ms > self._position_ms - 500][:_READY_AHEAD]
        wanted = [(clips[slot.line.id], slot.speed * script.rate) for slot in upcoming]
        self._sounds = {
            key: self._sounds[key] if key in self._sounds else at_speed(key[0].samples(), key[1]) for key in wanted
        }
        flags = {slot.line.id: slot.problem for slot in slots if slot.problem}
        flags |= {line_id: why for line_id, why in found.items() if isinstance(why, str)}
        ready = tuple((slot.start_ms, self._sounds[key]) for slot, key in zip(upcoming, wanted, strict=True))
        return Plan(slots, ready, flags, sum(clip is None for clip in found.values()))

    def _report_while_wanted(self, event: Event) -> None:
        if self._closed:
            raise Cancelled
        self._report(event)
