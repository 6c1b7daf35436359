"""The job of finding a video's soccer actions."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.actions import GOAL, Action
from commentary_studio.core.domain.commentary import Match, Track
from commentary_studio.core.domain.origin import Origin
from commentary_studio.core.domain.scenes import with_scenes
from commentary_studio.core.formats.soccernet import SPOTTED
from commentary_studio.core.jobs.messages import Notice, Report
from commentary_studio.core.listening.detector import RATE
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.media.sound_reader import Sound
from commentary_studio.core.media.suffixes import FEATURES_SUFFIX
from commentary_studio.core.sports.jobs import SpotJob, Spotted
from commentary_studio.models.observers.ocr import TextReader
from commentary_studio.models.soccer.broadcast.crowd import Crowd
from commentary_studio.models.soccer.broadcast.findings import Findings, findings_of
from commentary_studio.models.soccer.broadcast.speech import with_speech
from commentary_studio.models.soccer.broadcast.viewing import view

if TYPE_CHECKING:
    from commentary_studio.models.soccer.broadcast.scenes import PlayFollower

_MOST_THREADS = 4
_SAME_ACTION_MS = 20_000


def spot_actions(job: SpotJob, report: Report) -> None:
    path = Path(job.path)
    learned = _learned_actions(job, report) if job.model else []
    found = None if path.suffix.lower() == FEATURES_SUFFIX else _read_broadcast(job, report)
    actions = _together(found.actions, learned) if found else learned
    lines = tuple(replace(own, confidence=round(own.confidence or 0, 3)).as_line() for own in actions)
    origin = Origin(
        spotter=job.model or "scoreboard",
        teams=(found.match.home, found.match.away) if found else None,
        opening_score=found.match.opening_score if found else None,
    )
    track = Track(SPOTTED, lines, kind="actions", origin=origin.as_mapping())
    track = with_scenes(track, found.scenes if found else ())
    report(Spotted(track, found.match if found else job.match or Match(), has_board=found is not None))


def _learned_actions(job: SpotJob, report: Report) -> list[Action]:
    from commentary_studio.models.soccer.spotter import spot_with_run  # It needs torch, and the scoreboard does not.

    return [
        own
        for own in spot_with_run(job.model, Path(job.path), job.device, report)
        if (own.confidence or 0) >= job.least_confidence
    ]


def _read_broadcast(job: SpotJob, report: Report) -> Findings | None:
    with VideoReader(Path(job.path)) as video:
        sound = Sound(video.path, job.sound_stream, video.origin_seconds)
        crowd = Crowd(sound.mono_blocks(RATE))
        play = _play_follower(job, video, report)
        viewing = view(video, TextReader(min(_MOST_THREADS, os.cpu_count() or 1)), report, play.see if play else None)
    found = findings_of(viewing, crowd, job.match, report)
    if found:
        found = found._replace(scenes=play.scenes(viewing.cuts, found.clock, found.scenes) if play else [])
    if found is None or not job.listens:
        return found
    try:
        return found._replace(actions=list(with_speech(found.actions, sound, job.device, report)))
    except StudioError as error:
        report(Notice(f"The speech was not listened to, so the actions rest on the picture and the crowd. {error}"))
        return found


def _play_follower(job: SpotJob, video: VideoReader, report: Report) -> "PlayFollower | None":
    if not job.follows_play:
        return None
    from commentary_studio.models.soccer.broadcast.scenes import PlayFollower  # It needs torch too.

    try:
        return PlayFollower(video, job.device, report)
    except StudioError as error:
        report(Notice(f"The play between the actions is not followed, so only they can be told. {error}"))
        return None


def _together(shown: Sequence[Action], learned: Sequence[Action]) -> list[Action]:
    """Only the board gives goals, since a network takes a replay for another."""

    def is_known(action: Action) -> bool:
        return any(own.label == action.label and abs(own.time_ms - action.time_ms) <= _SAME_ACTION_MS for own in shown)

    return [*shown, *(action for action in learned if action.label != GOAL and not is_known(action))]
