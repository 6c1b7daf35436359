"""The events of a job that makes lines, and gathering them into a track."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeVar, cast

from commentary_studio.core.domain.commentary import ANALYST, SECOND_VOICE, Track, Utterance, Voice
from commentary_studio.core.domain.languages import ENGLISH, is_english
from commentary_studio.core.domain.origin import Origin
from commentary_studio.core.jobs.messages import Event, Report

_Event = TypeVar("_Event", bound=Event)


class Started(Event, frozen=True):
    """The first event of a job that makes a track. Read its origin with `origin_of`."""

    origin: dict[str, Any]


class LineMade(Event, frozen=True):
    line: Utterance


class TimingScored(Event, frozen=True):
    """How strongly the timing model was drawn to each second, from 0 to 100."""

    values: tuple[int, ...]


def generated_track(origin: dict[str, Any], lines: Iterable[Utterance]) -> Track:
    known = Origin.from_mapping(origin)
    language = None if is_english(known.language or ENGLISH) else known.language
    parts = known.title or f"{known.utterance_model_title}, {known.preset}", known.style_title, language
    voice = with_second_voice(Voice()) if known.two_voices else Voice()
    return Track(", ".join(filter(None, parts)), tuple(lines), kind="generated", origin=origin, voice=voice)


def with_second_voice(voice: Voice) -> Voice:
    """The second voice is a man's, so beside one of Kokoro's men the analyst gets a woman's."""
    is_a_mans = re.match(r"kokoro:.m_", voice.name)
    return replace(voice, speakers={ANALYST: "kokoro:af_heart" if is_a_mans else SECOND_VOICE})


class Collector:
    """A report that keeps the track being made, and passes every event on."""

    def __init__(self, onward: Report) -> None:
        self._onward = onward
        self.origin: dict[str, Any] = {}
        self._latest: dict[type[Event], Event] = {}
        self.lines: list[Utterance] = []

    def __call__(self, event: Event, /) -> None:
        if isinstance(event, Started):
            self.origin = event.origin
        elif isinstance(event, LineMade):
            self.lines.append(event.line)
        elif isinstance(event, TimingScored):
            self.origin = self.origin | Origin(timing_scores=event.values).as_mapping()
        self._latest[type(event)] = event
        self._onward(event)

    def latest(self, kind: type[_Event]) -> _Event:
        """The last event of a kind that the job is known to have reported."""
        return cast(_Event, self._latest[kind])

    @property
    def track(self) -> Track:
        return generated_track(self.origin, self.lines)
