"""All that the Export dialog can make, in the order in which it lists them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from commentary_studio.app.features.publish.data_pages import CorrectedSetPage, RecordingPage, ScriptPage
from commentary_studio.app.features.publish.page import Context, Page
from commentary_studio.app.features.publish.preset_page import PresetPage
from commentary_studio.app.services.session import Session
from commentary_studio.core.domain.actions import actions_track
from commentary_studio.core.domain.commentary import Video
from commentary_studio.core.export.batch import speakable_tracks
from commentary_studio.core.export.settings import PRESETS
from commentary_studio.core.review.states import is_trusted, is_under_review


class Kind(NamedTuple):
    name: str
    title: str
    description: str
    icon: str
    applies_to: Callable[[Session, Video], bool]
    make_page: Callable[[Context], Page]


def _has_commentary(session: Session, video: Video) -> bool:
    return bool(speakable_tracks(video))


def _has_picture_too(session: Session, video: Video) -> bool:
    """A file that has gone missing is reported on exporting, with how to relink it."""
    return bool(video.path and speakable_tracks(video))


def _has_moments(session: Session, video: Video) -> bool:
    """Without actions, the user must give ranges, and can do that only for the current video."""
    return bool(video.path and (actions_track(video) or (video == session.video and speakable_tracks(video))))


def _has_lines(session: Session, video: Video) -> bool:
    return any(track.utterances for track in video.tracks)


def _has_recording(session: Session, video: Video) -> bool:
    return any(session.contents.takes(track.id) for track in video.tracks)


def _has_corrections(session: Session, video: Video) -> bool:
    reviewed = filter(is_under_review, video.tracks)
    return any(is_trusted(track, line) for track in reviewed for line in track.utterances)


def _preset(name: str, description: str, icon: str, applies_to: Callable[[Session, Video], bool]) -> Kind:
    return Kind(name, PRESETS[name].title, description, icon, applies_to, partial(PresetPage, name=name))


def _highlights_page(context: Context) -> Page:
    from commentary_studio.app.features.publish.highlights_page import HighlightsPage  # It brings all of the sports.

    return HighlightsPage(context)


KINDS = (
    _preset("voiced", "The video with speech and subtitles", "movie-open-play-outline", _has_picture_too),
    _preset("subtitled", "Its own sound, with the lines burnt in", "subtitles-outline", _has_picture_too),
    _preset("short", "Upright for a phone, with subtitles", "cellphone-play", _has_picture_too),
    Kind(
        "highlights",
        "Highlights",
        "The best moments, joined into a reel",
        "star-outline",
        _has_moments,
        _highlights_page,
    ),
    _preset("audio-description", "Described video, narration and script", "ear-hearing", _has_picture_too),
    _preset("editor", "Each line's sound, on a timeline", "filmstrip", _has_commentary),
    _preset("narration", "The speech alone, as a sound file", "waveform", _has_commentary),
    _preset("subtitles", "SRT or WebVTT, wrapped to be read", "closed-caption-outline", _has_commentary),
    Kind(
        "script",
        "Script or table",
        "Word, Excel, CSV and other formats",
        "file-document-outline",
        _has_lines,
        ScriptPage,
    ),
    Kind("recording", "Recording", "The sound that you recorded", "microphone-outline", _has_recording, RecordingPage),
    Kind(
        "corrected",
        "Corrected set",
        "Approved lines, as a data set",
        "database-check-outline",
        _has_corrections,
        CorrectedSetPage,
    ),
)
