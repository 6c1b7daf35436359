"""How far the work on a line, a track and a video has come."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Track, Utterance, Video
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.doubts import is_doubtful
from commentary_studio.core.domain.takes import round_of
from commentary_studio.core.review.fillers import UNINTELLIGIBLE


def note_of(line: Utterance) -> str:
    return str(line.details.get("note", ""))


def language_of(track: Track) -> str:
    return str(track.origin.get("language") or "en")


def is_unintelligible(line: Utterance) -> bool:
    return line.review != "rejected" and UNINTELLIGIBLE in line.text


def is_approved(line: Utterance) -> bool:
    return line.review in ("accepted", "corrected")


def is_trusted(track: Track, line: Utterance) -> bool:
    """A person wrote or approved it, and all of it is there."""
    is_a_persons = track.kind in ("written", "reference") and line.machine_text is None and line.review != "rejected"
    return (
        track.kind != "actions"
        and (is_a_persons or is_approved(line))
        and bool(line.text.strip())
        and not is_unintelligible(line)
    )


DOUBTFUL = "Doubtful"
FILTERS: dict[str, Callable[[Utterance], bool]] = {
    "Unreviewed": lambda line: line.review == "unreviewed",
    DOUBTFUL: is_doubtful,
    "Unintelligible": is_unintelligible,
    "With a note": lambda line: bool(note_of(line)),
    "Corrected": lambda line: line.review == "corrected",
    "Rejected": lambda line: line.review == "rejected",
}


def is_under_review(track: Track) -> bool:
    """A generated track is only work to finish once someone has begun on it."""
    is_begun = track.kind != "actions" and any(line.review != "unreviewed" for line in track.utterances)
    return track.kind == "recorded" or is_begun


def first_unreviewed(tracks: Sequence[Track]) -> tuple[Track, Utterance] | None:
    waiting = (track for track in tracks if is_under_review(track) and not track.hidden and not track.locked)
    return next(((track, line) for track in waiting for line in track.utterances if line.review == "unreviewed"), None)


@dataclass(frozen=True)
class VideoState:
    text: str
    finished: bool = False
    begun: bool = True
    warnings: tuple[str, ...] = ()


def video_state(contents: Contents, video: Video, rounds: int = 1) -> VideoState:
    tracks = [track for track in video.tracks if is_under_review(track)]
    if not tracks:
        return VideoState("Not recorded", begun=False)
    lines = [line for track in tracks for line in track.utterances]
    warnings = tuple(f"{track.name}: {text}" for track in tracks for text in track.origin.get("warnings", ()))
    reviewed = sum(line.review != "unreviewed" for line in lines)
    recorded = {round_of(track) for track in tracks if track.utterances}
    if any(contents.takes(t.id) and not t.utterances and "speech_model" not in t.origin for t in tracks):
        text = "To transcribe"
    elif not lines:
        text = "No lines"
    elif reviewed < len(lines):
        text = f"{reviewed} of {len(lines)} reviewed"
    elif missing := [number for number in range(1, rounds + 1) if rounds > 1 and number not in recorded]:
        text = f"Round {missing[0]} to record"
    elif unclear := sum(map(is_unintelligible, lines)):
        return VideoState(f"{counted(unclear, 'line')} unclear", True, warnings=warnings)
    else:
        return VideoState("Done", True, warnings=warnings)
    return VideoState(text, warnings=warnings)
