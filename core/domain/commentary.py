"""Videos, their tracks and the lines on them. Times are whole milliseconds from the first frame, end excluded."""

import re
import uuid
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any, Literal

from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.base.frame_clock import parse_rate, split_timecode

TrackKind = Literal["generated", "recorded", "written", "reference", "actions"]
Review = Literal["unreviewed", "accepted", "corrected", "rejected"]
Split = Literal["train", "valid", "test"]
Span = tuple[int, int]  # A start and an end.
SAME_TIME_MS = 50  # Times this near count as one, since formats round them differently.

# The two voices of a match: one tells the action, and the other adds the memory and the background.
CALLER = "Caller"
ANALYST = "Analyst"
SECOND_VOICE = "second"  # The name of a voice that is unlike the default one, on any computer.
APPROVED: tuple[Review, ...] = ("accepted", "corrected")
MAX_WORDS_PER_SECOND = 3.3  # About 200 words a minute: brisk, but still clear.
_EASY_WORDS_PER_SECOND = 2.5  # 150 words a minute, the pace of conversation.
_SHORTEST_SPEECH_MS = 1000  # Even one word needs this long to be heard or read.
_TIME_ORDER = attrgetter("start_ms", "end_ms")


def new_id() -> str:
    return str(uuid.uuid4())


@dataclass(frozen=True, slots=True)
class Utterance:
    """One line of commentary. Its times are milliseconds from the first frame, and it must end after it starts.

    Attributes:
        review: "unreviewed", "accepted", "corrected" or "rejected".
        machine_text: The text as a model wrote or transcribed it, before any correction.
        details: Further facts as JSON values, such as its "confidence", "evidence" and "alternatives".
    """

    start_ms: int
    end_ms: int
    text: str
    speaker: str = field(default="", kw_only=True)
    review: Review = field(default="unreviewed", kw_only=True)
    machine_text: str | None = field(default=None, kw_only=True)
    details: dict[str, Any] = field(default_factory=dict, kw_only=True, hash=False)
    id: str = field(default_factory=new_id, kw_only=True)

    def __post_init__(self) -> None:
        if not 0 <= self.start_ms < self.end_ms:
            raise ValueError(f"a line must end after it starts, at 0 or later: got {self.start_ms} to {self.end_ms} ms")


@dataclass(frozen=True, slots=True, kw_only=True)
class Voice:
    """How a track is spoken.

    Attributes:
        name: One that the `voices` command lists. It is empty for the default voice.
        rate, volume: Factors, from 0.5 to 2 and from 0 to 2.
        speakers: Maps a line's speaker to the name of another voice.
    """

    name: str = ""
    rate: float = 1.0
    volume: float = 1.0
    speakers: dict[str, str] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if not (0.5 <= self.rate <= 2 and 0 <= self.volume <= 2):
            raise ValueError(f"a voice's rate is 0.5 to 2 and its volume 0 to 2: got {self.rate} and {self.volume}")


@dataclass(frozen=True, slots=True)
class Track:
    """Lines from one source, in time order.

    Attributes:
        kind: "generated", "recorded", "written", "reference" or "actions".
        origin: JSON values that say where the lines came from, such as the model and its settings.
    """

    name: str
    utterances: tuple[Utterance, ...] = ()
    kind: TrackKind = field(default="reference", kw_only=True)
    origin: dict[str, Any] = field(default_factory=dict, kw_only=True, hash=False)
    hidden: bool = field(default=False, kw_only=True)
    locked: bool = field(default=False, kw_only=True)
    voice: Voice = field(default=Voice(), kw_only=True)
    id: str = field(default_factory=new_id, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "utterances", tuple(sorted(self.utterances, key=_TIME_ORDER)))


@dataclass(frozen=True, slots=True, kw_only=True)
class Notes:
    """What the user knows about a video, to steer its commentary.

    Attributes:
        names: Who is who, as in ("Ana: woman in red", "Rex: dog").
        avoid: Words that no line may use.
        quiet_ms: The (start, end) spans in which no line may be spoken.
        sound_stream: Which of the file's sound streams is the video's sound, from 1. None is the file's default.
        start_timecode: That of the first frame, such as "01:00:00:00". A semicolon in it means drop-frame.
        frame_rate: Such as "29.97". It counts only while the video has no file.
    """

    topic: str = ""
    names: tuple[str, ...] = ()
    avoid: tuple[str, ...] = ()
    quiet_ms: tuple[Span, ...] = ()
    sound_stream: int | None = None
    start_timecode: str = ""
    frame_rate: str = ""

    def __post_init__(self) -> None:
        try:
            if self.start_timecode:
                split_timecode(self.start_timecode)
            if self.frame_rate:
                parse_rate(self.frame_rate)
        except ParseError as error:
            raise ValueError(str(error)) from error
        for start_ms, end_ms in self.quiet_ms:
            if not 0 <= start_ms < end_ms:
                raise ValueError(f"a quiet span must end after it starts, at 0 or later: got {start_ms} to {end_ms} ms")


@dataclass(frozen=True, slots=True, kw_only=True)
class Match:
    """The match that a video shows some of. A SoccerNet match has a video for each half."""

    home: str = "Home"
    away: str = "Away"
    half: int = 1  # The period in which the video begins.
    final_score: tuple[int, int] | None = None
    home_players: tuple[str, ...] = ()
    away_players: tuple[str, ...] = ()
    game: str = ""  # Its name in SoccerNet.
    folder: str = ""  # The SoccerNet folder that it was read from.
    opening_score: tuple[int, int] | None = None  # For a video that starts in mid-match.
    # Team sheets: a row for each player, such as "Ana Ruiz: goal 23', off 70'".
    home_sheet: str = ""
    away_sheet: str = ""
    sport: str = ""  # Its name. It is empty for soccer.
    rules: str = ""  # The file of a sport of the user's own, so that the project is whole on any computer.
    best_of: int = 0  # Sets, where that is not as the sport has it.
    opening_sets: tuple[int, int] | None = None  # Then `opening_score` is that of the set in play.
    home_kit: str = ""  # The colours of its shirts, in words.
    away_kit: str = ""
    home_attacks: str = ""  # "left" or "right" on the screen, in the half in which the video begins.


@dataclass(frozen=True, slots=True)
class Video:
    """A video and its commentary.

    Attributes:
        path: Its file, which may be unknown or absent.
        fingerprint: A hash of the file's content, by which the studio recognises the video.
        offset_ms: The time in the file at which a match's half begins.
        key: Its id in an outside data set, such as ActivityNet.
        split: "train", "valid", "test" or None.
    """

    name: str
    tracks: tuple[Track, ...] = ()
    path: str | None = field(default=None, kw_only=True)
    fingerprint: str | None = field(default=None, kw_only=True)
    duration_ms: int | None = field(default=None, kw_only=True)
    offset_ms: int = field(default=0, kw_only=True)
    key: str | None = field(default=None, kw_only=True)
    split: Split | None = field(default=None, kw_only=True)
    notes: Notes = field(default=Notes(), kw_only=True)
    match: Match | None = field(default=None, kw_only=True)
    id: str = field(default_factory=new_id, kw_only=True)


UNSPACED_LETTERS = r"\u3040-\u30ff\u3400-\u9fff"  # Japanese kana and Chinese characters, for a pattern's [set].
_SPOKEN_WORD = re.compile(rf"[{UNSPACED_LETTERS}]{{1,2}}|[^\W_][^\s{UNSPACED_LETTERS}]*")


def count_words(text: str) -> int:
    """Words to say. Chinese and Japanese have no spaces, so two of their characters count as a word."""
    return len(_SPOKEN_WORD.findall(text))


def words_that_fit(duration_ms: int) -> int:
    return int(duration_ms * MAX_WORDS_PER_SECOND / 1000)


def time_to_say_ms(text: str) -> int:
    return time_for_words_ms(count_words(text))


def time_for_words_ms(count: float) -> int:
    return max(_SHORTEST_SPEECH_MS, round(count / _EASY_WORDS_PER_SECOND * 1000))


def is_dialogue(track: Track) -> bool:
    """Whether it holds what is said in the video itself. `Origin` has the key, but is built on this file."""
    return track.origin.get("is_dialogue") is True


def is_commentary(track: Track) -> bool:
    return track.kind != "actions" and not is_dialogue(track)


def commentary_of(video: Video) -> tuple[Track, ...]:
    return tuple(filter(is_commentary, video.tracks))


def dialogue_of(video: Video) -> tuple[Utterance, ...]:
    """Without their details, which a model has no use for."""
    tracks = [without_rejected(track) for track in video.tracks if is_dialogue(track)]
    return tuple(replace(line, details={}) for track in tracks[-1:] for line in track.utterances)


def without_rejected(track: Track) -> Track:
    """Rejected lines stay in a project, but are never spoken, subtitled or exported as commentary."""
    if all(line.review != "rejected" for line in track.utterances):
        return track
    return replace(track, utterances=tuple(line for line in track.utterances if line.review != "rejected"))


def extent_ms(video: Video) -> int:
    """How far a timeline must reach: to the end of the picture or of the last line."""
    last_end = max((line.end_ms for track in video.tracks for line in track.utterances), default=0)
    return max(video.duration_ms or 0, last_end)


def with_timecode(notes: Notes, other: Notes) -> Notes:
    """Where the notes have no start timecode or no frame rate, they take those of `other`."""
    start_timecode = notes.start_timecode or other.start_timecode
    return replace(notes, start_timecode=start_timecode, frame_rate=notes.frame_rate or other.frame_rate)


def parse_notes(topic: str, names: str, avoid: str) -> Notes:
    """`names` and `avoid` are lists as people type them, with commas, semicolons or line breaks."""

    def items(text: str) -> tuple[str, ...]:
        return tuple(item.strip() for item in re.split(r"[;,\n]", text) if item.strip())

    return Notes(topic=topic.strip(), names=items(names), avoid=items(avoid))
