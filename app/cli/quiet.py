"""The options that say where commentary must keep quiet."""

from dataclasses import dataclass, replace
from pathlib import Path

from commentary_studio.app.cli.console import warn
from commentary_studio.core.base.timecodes import parse_span
from commentary_studio.core.domain.commentary import Notes, Span, Utterance, Video, dialogue_of, without_rejected
from commentary_studio.core.domain.quiet import joined_spans
from commentary_studio.core.project.importing import read_any, tracks_for


@dataclass(frozen=True)
class GivenQuiet:
    spans: tuple[Span, ...] = ()
    sound_stream: int | None = None
    source: Path | None = None
    videos: tuple[Video, ...] = ()  # Those of `source`.

    @classmethod
    def read(cls, source: Path | None, spans: str, sound_stream: int | None) -> "GivenQuiet":
        parsed = tuple(parse_span(text) for text in spans.split(",") if text.strip())
        return cls(parsed, sound_stream, source, tuple(read_any(source, warn)) if source else ())

    def lines_for(self, video: Video) -> tuple[Utterance, ...]:
        """Where the file has a track of the video's dialogue, its other tracks are passed over."""
        if self.source is None:
            return ()
        found = replace(video, tracks=tracks_for(video, self.videos, self.source))
        tracks = [without_rejected(track) for track in found.tracks if track.kind != "actions"]
        lines = dialogue_of(found) or [replace(line, details={}) for track in tracks for line in track.utterances]
        return tuple(sorted(lines, key=lambda line: line.start_ms))

    def added_to(self, notes: Notes, video: Video) -> Notes:
        spans = [*notes.quiet_ms, *self.spans, *((line.start_ms, line.end_ms) for line in self.lines_for(video))]
        return replace(notes, quiet_ms=joined_spans(spans), sound_stream=self.sound_stream or notes.sound_stream)
