"""What a format is, and what its readers share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.base.timecodes import full_clock
from commentary_studio.core.domain.commentary import Track, Utterance, Video, time_to_say_ms


@dataclass
class Source:
    """A file being read. Its text has plain newlines; warnings gather here."""

    path: Path
    text: str
    warnings: list[str] = field(default_factory=list)

    def warn(self, message: str, line: int | None = None) -> None:
        self.warnings.append(f"{self.path.name}: {ParseError(message, line)}")

    def utterance(
        self, start_ms: int, end_ms: int | None, text: str, line: int | None, speaker: str = ""
    ) -> Utterance | None:
        """A checked line, or None, with a warning, for a cue without words."""
        if end_ms is not None and end_ms < start_ms:
            raise ParseError(f"the cue ends ({full_clock(end_ms)}) before it starts ({full_clock(start_ms)})", line)
        text = tidy(text)
        if not text:
            self.warn(f"the cue at {full_clock(start_ms)} has no text, and was left out", line)
            return None
        if end_ms == start_ms:
            self.warn(f"the cue at {full_clock(start_ms)} has no length, and was given the time it takes to say", line)
        if end_ms is None or end_ms == start_ms:
            end_ms = start_ms + time_to_say_ms(text)
            return Utterance(start_ms, end_ms, text, speaker=speaker.strip(), details={"end_inferred": True})
        return Utterance(start_ms, end_ms, text, speaker=speaker.strip())

    def track(self, lines: Iterable[Utterance | None], name: str = "") -> Track:
        return Track(name or self.path.stem, tuple(filter(None, lines)), origin={"file": self.path.name})

    def single_track(self, lines: Iterable[Utterance | None]) -> list[Video]:
        return [Video(self.path.stem, (self.track(lines),))]


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    suffixes: tuple[str, ...]
    recognises: Callable[[str], bool] | None = None
    read: Callable[[Source], list[Video]] | None = None
    write: Callable[[Sequence[Video], Path], str] | None = None  # The path is where the text will be stored.
    many_tracks: bool = False
    many_videos: bool = False
    encoding: str = "utf-8"
    holds_confidence: bool = False


def tidy(text: str) -> str:
    return "\n".join(line.strip() for line in text.strip().split("\n"))
