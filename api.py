"""Commentary Studio's Python API. The names in `__all__` are public, and everything else in the package is private."""

import os as _os
import warnings as _warnings
from collections.abc import Callable as _Callable
from collections.abc import Iterable as _Iterable
from collections.abc import Mapping as _Mapping
from os import PathLike as _PathLike
from pathlib import Path as _Path
from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any
from typing import Protocol as _Protocol
from typing import runtime_checkable as _runtime_checkable

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import Match, Notes, Track, Utterance, Video, Voice

if _TYPE_CHECKING:
    import numpy as _np
    from numpy.typing import NDArray as _NDArray

    from commentary_studio.core.formats.options import ReadOptions as _ReadOptions
    from commentary_studio.core.project.quiet import GivenQuiet as _GivenQuiet

__all__ = [
    "Backend",
    "Match",
    "Notes",
    "StudioError",
    "Track",
    "Utterance",
    "Video",
    "Voice",
    "add",
    "agreement",
    "assign",
    "check",
    "compare",
    "evaluate",
    "generate",
    "progress",
    "read",
    "rows",
    "set_splits",
    "speak",
    "spot",
    "train",
    "transcribe",
    "write",
]

# Both libraries would report on their use. They read these as they load, so this is the one place early enough.
_os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
_os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
_os.environ["USE_HUB_KERNELS"] = "NO"  # Or on a GPU, transformers would fetch code from the hub and run it.

_SHORTEST_LIKELY_MS = 100
_File = str | _PathLike[str]
_Commentary = Track | Video | _Iterable[Video] | _File
_Wording = _Callable[[list["_NDArray[_np.uint8]"], list[str]], str | None]
_Timing = _Callable[["_NDArray[_np.int64]", "_NDArray[_np.float32]"], _Iterable[tuple[float, float]]]


@_runtime_checkable
class Backend(_Protocol):
    """A model that answers questions about one frame. The studio checks its answers, and words the lines.

    Give any object with these two methods to `generate` or `check` as `utterance_model`. A frame is a height × width ×
    3 array of RGB bytes. No playbook adds lines to a back end's own, unless you name one. A line's confidence
    rises with `judge`'s probabilities, but is not equal to them.
    """

    def describe(self, frame: "_NDArray[_np.uint8]", question: str) -> str:
        """One short sentence that answers the question."""

    def judge(self, frame: "_NDArray[_np.uint8]", statement: str) -> float:
        """The probability, from 0 to 1, that the statement is true of the frame."""


# The functions import what they need themselves: every part of the program passes through this file as it starts.


def read(
    path: _File,
    *,
    track: str | None = None,
    fps: float | str | None = None,
    start_timecode: str | None = None,
    columns: _Mapping[str, str] | None = None,
    unit: str | None = None,
    encoding: str = "",
) -> list[Video]:
    """The videos of a commentary file, a project or a SoccerNet folder, each with its tracks.

    A subtitle file gives one video with one track, which is `read(path)[0].tracks[0]`. A file that leaves a choice open
    is refused until a keyword settles it.

    Args:
        track: Gives only the tracks of this name.
        fps: The rate that frame timecodes count by, such as 25 or "29.97df", where no video gives it.
        start_timecode: The first frame's timecode, such as "01:00:00:00", if that is not zero.
        columns: Which heading of a table is which column, as in {"text": "output"}.
        unit: That of a table's times, where their heading names none, such as "s", "ms", "frames" or "mm:ss".
        encoding: That of a file that is not Unicode, such as "cp1250".
    """
    from commentary_studio.core.domain.choosing import choose
    from commentary_studio.core.project.importing import read_any

    options = _read_options(encoding, columns, unit, fps, start_timecode)
    return choose(read_any(_Path(path), _warn, options), None, track)


def write(
    commentary: _Commentary,
    path: _File,
    *,
    format: str | None = None,
    fps: float | str | None = None,
    start_timecode: str | None = None,
    timecode: bool = False,
    include_failed: bool = False,
) -> None:
    """Writes a Track, a Video, a list of videos, or the commentary of a file or project that you name.

    Args:
        path: A file, whose suffix chooses the format. A folder gets a file for each video, and needs `format`.
        format: A format's name, such as "srt" or "eaf".
        fps, start_timecode: With either, a table or a script is written in frame timecodes, as `read` takes them.
        timecode: Writes frame timecodes by the video's own rate and start.
        include_failed: Also writes the takes that fail the recording filters, which otherwise only the studio's JSON
            keeps. Name the project as `commentary` to have takes judged by their length, which a Video does not know.
    """
    from commentary_studio.core.base.guard import Guard
    from commentary_studio.core.formats import names_folder, native, write_commentary, write_each, writer_for
    from commentary_studio.core.formats.options import ReadOptions
    from commentary_studio.core.formats.timing import Timing, with_timing
    from commentary_studio.core.project.importing import read_with_takes
    from commentary_studio.core.teamwork.failed_takes import failed_takes, without_failed_takes

    is_folder = names_folder(_os.fspath(path))
    if is_folder and not format:
        raise StudioError(f'{path}: is a folder; name a file, or give a format such as "eaf" for a file for each video')
    kind = writer_for(_Path() if is_folder else _Path(path), format)
    timing, guard, contents = Timing.of(fps, start_timecode), Guard(), None
    if isinstance(commentary, str | _PathLike):
        guard = guard.reading(commentary)
        commentary, contents = read_with_takes(_Path(commentary), _warn, ReadOptions(timing=timing))
    if isinstance(commentary, Track):
        commentary = Video(_Path(path).stem, (commentary,))
    videos = [
        with_timing(video, timing, _warn) for video in ([commentary] if isinstance(commentary, Video) else commentary)
    ]
    if not (include_failed or kind is native.FORMAT):
        failed = failed_takes(videos, contents)
        videos = without_failed_takes(videos, failed, _warn, "include_failed=True writes such takes too.")
    in_timecode = timecode or (kind.counts_frames and bool(timing.fps or timing.start)) or None
    write_all = write_each if is_folder else write_commentary
    write_all(videos, _Path(path), kind.name, _warn, guard, in_timecode=in_timecode)


def generate(
    video: Video | _File,
    *,
    spans_ms: _Iterable[tuple[int, int]] | None = None,
    notes: Notes | None = None,
    quiet_from: Track | _File | None = None,
    start_ms: int = 0,
    talkativeness: float = 0.5,
    preset: str = "auto",
    timing_model: str | _Timing | None = None,
    utterance_model: str | _Wording | Backend | None = None,
    device: str = "auto",
    seed: int = 0,
    precision: str = "auto",
    server: str | None = None,
    style: _File = "play-by-play",
    language: str = "en",
    dialogue: str = "auto",
    writer: str = "auto",
    playbook: _File | None = None,
    sound_stream: int | None = None,
) -> Track:
    """A track of timed commentary for a video. Models download on first use, and stay loaded for the next call.

    The track may be empty, with a warning that says why. Each line's `details` hold its "confidence", from 0 to 1, and
    its "evidence". A line from your own function or from a trained `utterance` model has neither until you `check` it.
    If generating fails part of the way, the StudioError's `track` has the lines made until then.

    Args:
        video: A file, or a Video, which brings its notes and its dialogue track.
        spans_ms: The (start, end) pairs at which to speak. Each that has a picture gets a line, even a doubtful one.
        notes: What you know about the video. A field that you set replaces the Video's own, but quiet spans add up.
        quiet_from: What is said in the video, such as its subtitles. Lines keep off its spans unless you give
            `spans_ms`, and a capable model is told its words.
        start_ms: The lines from this time onwards are made first.
        talkativeness: From 0, for the main events only, to 1. A person's pace is 0.5.
        preset: "fast", "best", or "auto", which is "best" on a GPU.
        timing_model: A catalogue name, a run, or a function (times_ms, features) that returns (start, end) pairs.
        utterance_model: A catalogue name, a run, a folder, a Hugging Face id, one of the server's models, a Backend, or
            a function (frames, previous) that returns a line's text or None.
        device: "auto", "cpu", "cuda", "cuda:N" or "mps".
        seed: The same seed gives the same wording on the same computer.
        precision: "auto" for 8 bits on a CPU and half precision on a GPU, or "full" for float32.
        server: The address of an OpenAI-compatible server, such as "http://localhost:8080/v1".
        style, playbook: A name that the `styles` or `playbooks` command lists, or a file of your own.
        language: A code such as "de". Any but English needs a capable model.
        dialogue: "avoid" keeps lines off the video's speech, "ignore" does not, and "auto" does unless the speech has
            hardly a gap.
        writer: "direct", "built-in", or "auto", which is "direct" if the model passes a short trial.
        sound_stream: Which of the file's sound streams is the video's sound, from 1.
    """
    from commentary_studio.core.catalogue.models import AUTOMATIC, DEFAULT_TIMING, name_for
    from commentary_studio.core.generation.planning import plan_generation
    from commentary_studio.core.generation.settings import GenerationSettings
    from commentary_studio.core.jobs.lines import Collector
    from commentary_studio.models.pipeline.generation import generate_lines

    spans = None if spans_ms is None else tuple(_span(*span) for span in spans_ms)
    if spans and all(end - start < _SHORTEST_LIKELY_MS for start, end in spans):
        _warn(f"Every span lasts under {_SHORTEST_LIKELY_MS} ms. spans_ms counts in milliseconds, and not in seconds.")
    subject = _video(video)
    file = None if isinstance(video, Video) else _Path(video)
    quiet = _quiet(quiet_from, sound_stream)
    made = Collector(_report)
    with (
        name_for(timing_model or DEFAULT_TIMING, "timing_models") as timing_name,
        name_for(utterance_model or AUTOMATIC, _group_of(utterance_model)) as utterance_name,
    ):
        settings = GenerationSettings(
            talkativeness=talkativeness,
            preset=preset,  # type: ignore[arg-type]
            timing_model=timing_name,
            utterance_model=utterance_name,
            device=device,
            seed=seed,
            precision=precision,  # type: ignore[arg-type]
            server=server or "",
            style=_os.fspath(style),
            language=language,
            dialogue=dialogue,  # type: ignore[arg-type]
            writer=writer,
            playbook=_os.fspath(playbook or ""),
        )
        job = plan_generation(subject, settings, spans, file=file, notes=notes, quiet=quiet, start_ms=int(start_ms))
        try:
            generate_lines(job, made)
        except StudioError as error:
            error.track = made.track if made.origin else None
            raise
    return made.track


def speak(
    track: Track,
    path: _File,
    *,
    video: Video | _File | None = None,
    pronunciations: _Mapping[str, str] | _File | None = None,
    language: str | None = None,
    preset: str | None = None,
    sound: str | None = None,
    duck_db: float | None = None,
    video_level_db: float | None = None,
    loudness: float | None = None,
    burn_in: bool | None = None,
    soft_subtitles: bool | None = None,
    subtitle_profile: str | None = None,
    vertical: bool | None = None,
    pause_video: bool | None = None,
    fit: bool = False,
    server: str | None = None,
    span_ms: tuple[int, int] | None = None,
    offset_ms: int = 0,
    dialogue: str | None = None,
    notes: Notes | None = None,
    quiet_from: Track | _File | None = None,
    crop: str | None = None,
    subtitle_font: str | None = None,
    subtitle_size: int | None = None,
    subtitle_colour: str | None = None,
    subtitle_position: str | None = None,
    sound_stream: int | None = None,
) -> None:
    """Speaks a track in its own `voice`, and writes a sound file, a video, or subtitles that follow the speech.

    A setting that is left as None is the preset's, or else the default of the `speak` command.

    Args:
        path: Its suffix chooses what is written. For the presets "audio-description" and "editor", it is a folder.
        video: A file or a Video, with whose sound the speech is mixed.
        pronunciations: Written words and how to say them, as in {"Leicester": "Lester"}, or the path of a project or of
            a file of such rules.
        language: The lines' language, if the track does not store it.
        preset: "voiced", "subtitled", "short", "audio-description", "editor", "narration" or "subtitles".
        sound: "mixed", "speech" or "original". "second-track" and "described" keep the video's sound beside the mix.
        duck_db: How far the video's sound drops under speech.
        video_level_db: Raises or lowers the video's sound.
        loudness: That of the whole mix in LUFS, such as -16.
        burn_in, soft_subtitles: Whether subtitles are drawn into the picture, and whether they get a track. Neither
            needs a display.
        subtitle_profile: How subtitles are wrapped and split: "standard", "broadcast", "narrow", "none", or the
            characters in a row, the rows and the characters a second, as in "42,2,20".
        vertical, crop: Make the picture 9:16. `crop` is "whole", "follow" or "centre".
        pause_video: Holds the picture for a line that cannot fit.
        fit: First moves or shortens the lines that do not fit, with a warning for each change.
        server: With `fit`, the server that wrote the track.
        span_ms: Exports only this (start, end) part of the video.
        offset_ms: The time in the track at which the video starts.
        dialogue, notes, quiet_from, sound_stream: Where the voice keeps quiet, as for `generate`. With no video, an
            editor's timeline takes its rate from `notes.frame_rate`.
        subtitle_font, subtitle_colour: A font's name, and a colour such as "yellow" or "ffcc00".
        subtitle_size, subtitle_position: A percentage of the usual size, and "bottom", "middle" or "top".
    """
    from contextlib import ExitStack

    from commentary_studio.core.base.guard import Guard
    from commentary_studio.core.export.planning import plan_export, track_to_speak
    from commentary_studio.core.export.settings import given, settings_from
    from commentary_studio.core.export.subtitle_look import SubtitleLook
    from commentary_studio.core.tts.pronunciation import read_pronunciations
    from commentary_studio.models import speaking

    look = given(font=subtitle_font, size=subtitle_size, colour=subtitle_colour, position=subtitle_position)
    settings = settings_from(
        preset,
        sound=sound,
        duck_db=duck_db,
        video_level_db=video_level_db,
        loudness=loudness,
        burn_in=burn_in,
        soft_subtitles=soft_subtitles,
        subtitle_profile=subtitle_profile,
        vertical=vertical,
        pause_video=pause_video,
        crop=crop,
        look=SubtitleLook(**look),
    )
    guard = Guard()
    if isinstance(pronunciations, str | _PathLike):
        guard = guard.reading(pronunciations)
        pronunciations = read_pronunciations(_Path(pronunciations))
    job = plan_export(
        track_to_speak(track, int(offset_ms), language, _warn),
        _Path(path),
        _video(video) if video else Video(""),
        settings,
        span=None if span_ms is None else _span(*span_ms),
        notes=notes,
        quiet=_quiet(quiet_from, sound_stream),
        dialogue=dialogue,
        pronunciations=pronunciations,
        guard=guard,
    )
    with ExitStack() as stack:
        if settings.burn_in:
            from commentary_studio.app.widgets.subtitle_painting import with_painter

            job = stack.enter_context(with_painter(job, _warn))
        speaking.speak(job, _report, _warn, fit=fit, server=server or "")


def check(
    track: Track,
    video: _File,
    *,
    utterance_model: str | Backend | None = None,
    server: str | None = None,
    device: str = "auto",
) -> Track:
    """The track with each line scored against the picture, in the line's `details["confidence"]` and `["evidence"]`.

    `utterance_model`, `server` and `device` choose the model that judges, as for `generate`.
    """
    from commentary_studio.core.catalogue.models import AUTOMATIC, name_for
    from commentary_studio.core.generation.checking import checked_lines, lines_to_check, with_checked
    from commentary_studio.core.generation.jobs import CheckJob
    from commentary_studio.core.generation.settings import GenerationSettings
    from commentary_studio.models.pipeline.scoring import evidence_by_line

    with name_for(utterance_model or AUTOMATIC, "backends") as name:
        settings = GenerationSettings(utterance_model=name, server=server or "", device=device)
        evidence = evidence_by_line(CheckJob(_os.fspath(video), lines_to_check(track), settings), _report)
    return with_checked(track, checked_lines(track.utterances, evidence))


def transcribe(
    sound: _File,
    *,
    model: str | None = None,
    language: str = "auto",
    device: str = "auto",
    notes: Notes | None = None,
    video: Video | _File | None = None,
    is_dialogue: bool = False,
    sound_stream: int | None = None,
) -> Track:
    """A track of the speech in a sound file or a video. A video's times count from its first frame.

    A recording that is silent or noisy gets a warning, which the track's `origin["warnings"]` keeps.

    Args:
        model: A Whisper model's catalogue name, folder or Hugging Face id. The default is "whisper-base".
        language: "auto", or a code such as "ja".
        notes: Their `topic` and `names` help with spelling.
        video: The video that the recording comments on. You are warned if their lengths do not match.
        is_dialogue: The speech is the video's own, as `quiet_from` takes it. The checks on a recording are not made.
        sound_stream: Which of the file's sound streams to use, from 1. By default it is that of `notes`.
        device: As for `generate`.
    """
    from dataclasses import replace

    from commentary_studio.core.catalogue.models import DEFAULT_SPEECH
    from commentary_studio.core.recording.settings import TranscriptionSettings
    from commentary_studio.models.asr.files import transcribe_file

    settings = TranscriptionSettings(model=model or DEFAULT_SPEECH, language=language, device=device)
    video_ms = _video(video).duration_ms if video else None
    notes = notes or Notes()
    notes = replace(notes, sound_stream=_stream(sound_stream) or notes.sound_stream)
    return transcribe_file(_Path(sound), settings, notes, _report, video_ms=video_ms, is_dialogue=is_dialogue)


def spot(
    video: _File,
    *,
    model: _File | None = None,
    listen: bool = True,
    play: bool = True,
    device: str = "auto",
    sound_stream: int | None = None,
) -> Track:
    """A track of a soccer broadcast's actions. A line's text is the action, and its speaker "home", "away" or empty.

    Args:
        model: A finished `spotter` run, which finds more kinds of action. Without one, the video needs a scoreboard.
        listen: Transcribes what is said at each action, to confirm it.
        play: Recognises the scenes between the actions too, and keeps them in the track's `origin`.
        sound_stream: Which of the file's sound streams to use, from 1.
        device: As for `generate`.
    """
    from commentary_studio.core.jobs.lines import Collector
    from commentary_studio.core.sports.jobs import SpotJob, Spotted
    from commentary_studio.models.soccer.broadcast.spotting import spot_actions

    made = Collector(_report)
    spot_actions(
        SpotJob(
            _os.fspath(video),
            model=_os.fspath(model or ""),
            listens=listen,
            follows_play=play,
            device=device,
            sound_stream=_stream(sound_stream),
        ),
        made,
    )
    found = made.latest(Spotted)
    if not (found.has_board or model):
        raise StudioError(f"{video}: no scoreboard was found")
    return found.track


def train(
    kind: str,
    data: _File,
    output: _File,
    *,
    valid: _File | None = None,
    tracks: _Iterable[str] = (),
    videos: _File | None = None,
    preset: str | None = None,
    settings: _Mapping[str, _Any] | None = None,
    device: str = "auto",
    include_failed: bool = False,
) -> str:
    """Trains a model in the new folder `output`, and returns that folder, which is the model's name.

    Args:
        kind: "adapter", "timing", "utterance", "soccer" or "spotter".
        data: A project, a table of lines, an ActivityNet Captions file or a SoccerNet tree.
        valid: The data to validate on. Without it, some videos of `data` are held out.
        tracks: The names of the tracks to learn from, which may be references.
        videos: The folder of the videos, for data that names them only by id.
        preset, settings: The settings to start from, and those to change, as in {"epochs": 5}.
        include_failed: Also learns from takes that fail the recording filters.
        device: As for `generate`.
    """
    from commentary_studio.core.runs.config import make_config
    from commentary_studio.core.runs.data import Selection
    from commentary_studio.core.runs.datasets import read_dataset
    from commentary_studio.core.runs.run import Run
    from commentary_studio.models.training import runner

    config = make_config(kind, preset, settings or {})  # type: ignore[arg-type]
    valid_path, folder = (_Path(own) if own else None for own in (valid, videos))
    selection = Selection(tracks=_names(tracks), include_failed=include_failed)
    dataset = read_dataset(config, _Path(data), valid_path, folder, selection, _warn)
    run = Run.create(_Path(output), config, dataset, device, None)
    with run.held(), run.keeping_status():
        runner.train(run, _report)
    return str(run.folder)


def evaluate(
    hypothesis: _Commentary,
    *references: _Commentary,
    metrics: _Iterable[str] = (),
    as_corrected: bool = False,
    include_trained: bool = False,
    split: str | None = None,
) -> dict[str, float]:
    """Each metric's value, by its name. One that cannot be computed is left out.

    The hypothesis and each reference is a Track, a Video, a list of videos, or the path of a file, folder or project.
    Of a project, the references are the people's tracks.

    Args:
        metrics: Computes only these, such as ["cider"], with a warning for any that is left out.
        as_corrected: Scores a generated track with people's edits, and not as the model wrote it.
        include_trained: Also scores the videos that the model was trained on.
        split: Scores only the videos of "train", "valid" or "test".
    """
    from commentary_studio.core.evaluation import in_memory
    from commentary_studio.core.evaluation.metrics.evaluation import ScoringSettings
    from commentary_studio.core.evaluation.metrics.systems import Basis

    basis = Basis(as_corrected=as_corrected, include_trained=include_trained)
    settings = ScoringSettings(metrics=_names(metrics), basis=basis, split=in_memory.split_named(split))
    [result] = in_memory.evaluate({"the hypothesis": hypothesis}, references, settings, _report).results
    return {name: score.value for name, score in result.scores.items() if score.value is not None}


def compare(
    systems: _Mapping[str, _Commentary],
    *references: _Commentary,
    metrics: _Iterable[str] = (),
    seed: int = 0,
    as_corrected: bool = False,
    include_trained: bool = False,
    split: str | None = None,
) -> list[dict[str, _Any]]:
    """A row for each system and metric. `systems` maps names to commentary, and the rest is as for `evaluate`.

    A row has the "system", the "metric", its "value", and its 95% interval from "low" to "high". Its "difference" from
    the first system has an interval from "difference_low" to "difference_high". "videos" and "lines" count what the
    system was scored on. `seed` is that of the bootstrap which gives the intervals.
    """
    from commentary_studio.core.evaluation import in_memory
    from commentary_studio.core.evaluation.metrics.evaluation import ScoringSettings
    from commentary_studio.core.evaluation.metrics.presenting import score_rows
    from commentary_studio.core.evaluation.metrics.systems import Basis

    basis = Basis(as_corrected=as_corrected, include_trained=include_trained)
    settings = ScoringSettings(metrics=_names(metrics), seed=seed, basis=basis, split=in_memory.split_named(split))
    return score_rows(in_memory.evaluate(systems, references, settings, _report))


def agreement(
    first: _Commentary, second: _Commentary, *, one_way: bool = False, same_annotator: bool = False
) -> dict[str, float]:
    """How far two annotators agree: "tiou" for their times, and "sacrebleu" for their words.

    Args:
        one_way: Takes the open-domain paper's measure, of the first's lines against every one of the second's.
        same_annotator: Allows two tracks by one person, such as two rounds.
    """
    from commentary_studio.core.evaluation.in_memory import agreement_of

    return agreement_of(first, second, _report, one_way=one_way, same_annotator=same_annotator)


def rows(commentary: _Commentary) -> list[dict[str, _Any]]:
    """A flat row for each line, as `pandas.DataFrame` takes them.

    The keys are "video", "split", "track", "kind", "start_ms", "end_ms", "text", "speaker", "review", "machine_text",
    "confidence", "action", "tags" and "note".
    """
    from commentary_studio.core.evaluation.in_memory import line_rows

    return list(line_rows(commentary, _report))


def add(
    project: _File,
    video: Video | _File,
    *tracks: Track | _File,
    by: str | None = None,
    name: str = "",
    columns: _Mapping[str, str] | None = None,
    encoding: str = "",
    video_size: str = "720p",
    confidence: float = 0.5,
    anonymised: bool = False,
    fps: float | str | None = None,
    start_timecode: str | None = None,
    split: str | None = None,
    unit: str | None = None,
) -> None:
    """Adds videos and commentary to a project, which is created if need be.

    A track that the video has already, with the same name and lines, is not added again, and a warning says so.

    Args:
        video: A Video, a video file, a commentary file, or a folder of videos, of commentary or of SoccerNet matches.
        tracks: Files or folders of commentary, which are matched to videos by name, or Tracks of a single video.
        by: "person" or "machine", for whose work the commentary is. Without it, a Track keeps its `kind`.
        name: What to call the tracks.
        columns, encoding, fps, start_timecode, unit: As for `read`.
        video_size, confidence, anonymised: For SoccerNet matches: which video files to take, the least confidence that
            a spotted action needs, and whether captions have placeholders for names.
        split: Puts these videos in "train", "valid" or "test", or divides them by shares such as "80/10/10". `video`
            may then be a file that only lists videos.
    """
    from dataclasses import replace

    from commentary_studio.core.formats.soccernet_matches import MatchOptions
    from commentary_studio.core.formats.timing import with_timing
    from commentary_studio.core.project.adding import Reading, add_to_project, split_or_division, stored_videos
    from commentary_studio.core.project.matching import as_work_of
    from commentary_studio.core.project.records import storable

    if not all(isinstance(track, Track | str | _PathLike) for track in tracks):
        raise StudioError("`add` takes Track objects and paths; a file's first track is read(path)[0].tracks[0]")
    files = [_Path(track) for track in tracks if not isinstance(track, Track)]
    given = [track for track in tracks if isinstance(track, Track)]
    matches = MatchOptions(size=video_size, anonymised=anonymised, least_confidence=confidence)  # type: ignore[arg-type]
    reading = Reading(
        _warn,
        author=by,  # type: ignore[arg-type]
        name=name,
        split=split_or_division(split),
        options=_read_options(encoding, columns, unit, fps, start_timecode),
        match_options=matches,
    )
    timing = reading.options.timing
    if isinstance(video, Video):
        video = with_timing(video, timing, _warn)
        known = {track.id for stored in stored_videos(_Path(project)) for track in stored.tracks}
        given = [*(track for track in video.tracks if track.id not in known), *given]
        videos = reading.with_splits([replace(video, tracks=()), *reading.tracks_in(files, [video])])
    else:
        videos = reading.videos_for(_Path(project), _Path(video), files)
    if given:
        if len({each.id for each in videos}) != 1:
            raise StudioError(f"{video}: does not hold just one video, so it is not clear where a Track belongs")
        videos.append(replace(videos[0], tracks=as_work_of(given, name, reading.author)))
    for remark in add_to_project(_Path(project), [storable(each) for each in videos], reading.author, timing).remarks:
        _warn(remark)
    reading.divide(_Path(project), videos)


def assign(
    project: _File,
    people: _Iterable[str] | str = (),
    *,
    overlap: float | None = None,
    per_video: int | None = None,
    rounds: int | None = None,
    job: str = "record",
    move: str = "",
    resend: str = "",
    videos: _Iterable[str] | str = (),
    split: str | None = None,
    example: str | None = None,
    instructions: str | None = None,
    keep_names: bool = False,
    seed: int = 0,
    preview: bool = False,
    output: _File | None = None,
) -> list[dict[str, _Any]]:
    """Divides a project's videos among people, as the `assign` command does, and writes a folder for each.

    Returns a row for each person, with their `person`, `videos`, `seconds` and `folder`, which a preview leaves None.
    The keywords are the command's options, but `instructions` is the text itself and not a file.
    """
    from commentary_studio.core.teamwork import handouts

    return handouts.assign(
        _Path(project),
        _Path(output) if output else None,
        _warn,
        preview=preview,
        people=[people] if isinstance(people, str) else people,
        videos=[videos] if isinstance(videos, str) else list(videos),
        overlap=overlap,
        per_video=per_video,
        rounds=rounds,
        job=job,
        move=move,
        resend=resend,
        split=split,
        example=example,
        instructions=instructions,
        keep_names=keep_names,
        seed=seed,
    )


def progress(project: _File, *, agreement: bool = True) -> dict[str, _Any]:
    """The `team`'s totals, a row for each of the `annotators`, outliers first, and one for each of the `rounds`.

    This is what the command prints with `--json`. Without `agreement`, the annotators' agreement is not measured.
    """
    from commentary_studio.core.teamwork.report import progress_of

    return progress_of(_Path(project), _report, agreement=agreement).as_dict()


def set_splits(
    project: _File, splits: _Mapping[str, str | None] | str, *, seed: int = 0, redivide: bool = False
) -> None:
    """Puts a project's videos, by name, key, id or file, in "train", "valid" or "test", or with None in no split.

    Shares such as "80/10/10" divide the videos that have no split at random. With `redivide`, those in train and valid
    are divided too. Test videos stay. The same `seed` gives the same division.
    """
    from commentary_studio.core.domain.division import Division
    from commentary_studio.core.project.adding import divide_project, store_splits

    if isinstance(splits, str):
        divide_project(_Path(project), Division.parse(splits, seed, redivide=redivide))
    elif isinstance(splits, _Mapping):
        store_splits(_Path(project), {str(name): split for name, split in splits.items()})
    else:
        raise StudioError('the splits are a dictionary such as {"film": "test"}, or shares such as "80/10/10"')


def _read_options(
    encoding: str, columns: _Mapping[str, str] | None, unit: _Any, fps: float | str | None, start: str | None
) -> "_ReadOptions":
    from commentary_studio.core.formats.options import ReadOptions
    from commentary_studio.core.formats.timing import Timing

    return ReadOptions(encoding=encoding, headings=columns or {}, unit=unit, timing=Timing.of(fps, start))


def _span(start_ms: float, end_ms: float) -> tuple[int, int]:
    span = int(start_ms), int(end_ms)
    if not 0 <= span[0] < span[1]:
        raise StudioError(f"a span must end after it starts, at 0 or later: got {span}")
    return span


def _video(video: Video | _File) -> Video:
    from commentary_studio.core.media.videos import describe_video

    return video if isinstance(video, Video) else describe_video(_Path(video))


def _quiet(source: Track | _File | None, sound_stream: int | None) -> "_GivenQuiet":
    from commentary_studio.core.project.quiet import GivenQuiet

    given = source if source is None or isinstance(source, Track) else _Path(source)
    return GivenQuiet.read(given, _warn, sound_stream=_stream(sound_stream))


def _stream(number: int | None) -> int | None:
    if number is not None and (not isinstance(number, int) or number < 1):
        raise StudioError(f"sound_stream counts the file's sound streams from 1: got {number!r}")
    return number


def _names(names: _Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _group_of(utterance_model: object) -> str:
    return "backends" if isinstance(utterance_model, Backend) else "utterance_models"


def _warn(text: str) -> None:
    _warnings.warn(text, stacklevel=2)


def _report(event: object) -> None:
    from commentary_studio.core.jobs.messages import Notice

    if isinstance(event, Notice):
        _warn(event.text)
