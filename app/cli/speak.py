"""`speak`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from commentary_studio.app.cli import options
from commentary_studio.app.cli.console import ProgressBar, say, warn
from commentary_studio.app.cli.exporting import (
    CropOption,
    FileType,
    SubtitleColour,
    SubtitleFont,
    SubtitlePosition,
    SubtitleSize,
    batch_suffix,
    is_folder,
    run_batch,
    write_job,
)
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.frame_clock import FrameClock
from commentary_studio.core.base.guard import (
    Guard,
)
from commentary_studio.core.base.timecodes import FRAME_TIMECODE, parse_span, parse_time
from commentary_studio.core.domain.choosing import choose, only_track
from commentary_studio.core.domain.commentary import Track, Video
from commentary_studio.core.domain.quiet import Dialogue
from commentary_studio.core.export.batch import Batch, speakable_tracks, track_for_batch
from commentary_studio.core.export.choices import ProjectChoices
from commentary_studio.core.export.job import Exported
from commentary_studio.core.export.planning import plan_export, track_to_speak
from commentary_studio.core.export.settings import PRESETS, VIDEO_OUTPUTS, PresetName, SoundChoice, given, settings_from
from commentary_studio.core.formats import files_of
from commentary_studio.core.formats.timing import with_timing
from commentary_studio.core.jobs.messages import Notice, Report
from commentary_studio.core.media.videos import existing_file, frame_clock
from commentary_studio.core.project.connection import is_project
from commentary_studio.core.project.importing import for_video, read_any
from commentary_studio.core.project.quiet import GivenQuiet
from commentary_studio.core.tts.pronunciation import read_pronunciations
from commentary_studio.core.tts.recordings import Recordings


def speak(
    commentary: Annotated[Path, typer.Argument(help="A commentary file or a project.")],
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            help=".wav, .flac, .srt or .vtt; with a video, also .mp4, .mkv, .mov or .webm. "
            "A folder takes every video of COMMENTARY.",
        ),
    ],
    video: Annotated[str | None, typer.Option(help="The video to mix with: a file, or its name in COMMENTARY.")] = None,
    track: options.TrackName = None,
    voice: Annotated[str | None, typer.Option(help="A name from `voices`. By default the track's own.")] = None,
    rate: Annotated[float | None, typer.Option(min=0.5, max=2, help="The voice's speed, as a factor.")] = None,
    volume: Annotated[float | None, typer.Option(min=0, max=2, help="The voice's level, as a factor.")] = None,
    pronunciations: Annotated[Path | None, typer.Option(help="A file of `written = spoken` lines.")] = None,
    language: Annotated[str | None, typer.Option(help="The lines' language, if their file does not store it.")] = None,
    speaker_voice: Annotated[
        list[str] | None, typer.Option(metavar="SPEAKER=VOICE", help="Another voice for a speaker. It may be repeated.")
    ] = None,
    preset: Annotated[PresetName | None, typer.Option(help="Start from these settings. Options change them.")] = None,
    sound: Annotated[
        SoundChoice | None,
        typer.Option(help="second-track and described keep the video's sound beside the mix; original has no speech."),
    ] = None,
    duck: Annotated[
        float | None, typer.Option(help="How many dB the video's sound drops under speech. By default, 12.")
    ] = None,
    video_level: Annotated[float | None, typer.Option(help="Raise or lower the video's sound by so many dB.")] = None,
    loudness: Annotated[float | None, typer.Option(help="Bring the mix to this loudness in LUFS, such as -16.")] = None,
    burn_in: Annotated[bool, typer.Option("--burn-in", help="Draw the subtitles into the picture.")] = False,
    soft_subtitles: Annotated[bool | None, typer.Option(help="Add a subtitle track, as it does by default.")] = None,
    subtitle_profile: options.SubtitleProfile = None,
    vertical: Annotated[bool, typer.Option("--vertical", help="Make the picture 9:16, for a phone.")] = False,
    pause_video: Annotated[
        bool, typer.Option("--pause-video", help="Hold the picture for a line that cannot fit.")
    ] = False,
    fit: Annotated[
        bool, typer.Option("--fit", help="Move or shorten the lines that do not fit, in the output only.")
    ] = False,
    span: Annotated[
        str | None, typer.Option("--range", metavar="START-END", help="Only this part, as 1:05-1:30.")
    ] = None,
    dialogue: Annotated[
        Dialogue | None, typer.Option(help=f"{options.DIALOGUE_HELP} By default, as generated.")
    ] = None,
    quiet_from: options.QuietFrom = None,
    keep_quiet: options.KeepQuiet = "",
    sound_stream: options.SoundStream = None,
    offset: Annotated[
        str | None, typer.Option(metavar="TIME", help="The time in COMMENTARY of the video's start, such as 01:00:00.")
    ] = None,
    server: Annotated[str, typer.Option(metavar="URL", help="With --fit: the server that wrote the track.")] = "",
    encoding: options.Encoding = "",
    column: options.Columns = None,
    unit: options.TimeUnit = None,
    crop: CropOption = None,
    subtitle_font: SubtitleFont = None,
    subtitle_size: SubtitleSize = None,
    subtitle_colour: SubtitleColour = None,
    subtitle_position: SubtitlePosition = None,
    file_type: FileType = None,
    fps: options.Fps = None,
    start_timecode: options.StartTimecode = None,
) -> None:
    """Speak commentary to an audio file, or make a finished video with its speech and subtitles."""
    settings = settings_from(
        preset,
        sound=sound,
        duck_db=duck,
        video_level_db=video_level,
        loudness=loudness,
        burn_in=burn_in or None,
        soft_subtitles=soft_subtitles,
        subtitle_profile=subtitle_profile,
        vertical=vertical or None,
        pause_video=pause_video or None,
        crop=crop,
    )
    choices = ProjectChoices.read(commentary)
    settings = choices.with_look(
        settings, font=subtitle_font, size=subtitle_size, colour=subtitle_colour, position=subtitle_position
    )
    reading = options.for_reading(encoding, column, unit, fps, start_timecode, video)
    timing = reading.timing
    found = read_any(commentary, warn, reading)
    videos = choose(for_video(found, video, commentary), None, track)
    stored = read_pronunciations(commentary) if is_project(commentary) else {}
    plan = partial(
        plan_export,
        settings=settings,
        span=parse_span(span) if span else None,
        quiet=GivenQuiet.read(quiet_from, warn, keep_quiet, sound_stream, replace(reading, headings={})),
        dialogue=dialogue,
        pronunciations=stored | (read_pronunciations(pronunciations, encoding) if pronunciations else {}),
        guard=Guard().reading(commentary, pronunciations, *files_of(found)),
        recordings=Recordings.read(commentary),
        shows_timecode=True if fps or start_timecode else choices.shows_timecode,
    )
    is_batch = is_folder(output, file_type) and (
        len(videos) > 1 or not settings.package
    )  # One package fills the folder itself.
    speakers = _speaker_voices(speaker_voice or [], [own for each in videos for own in each.tracks])

    def write(subject: Video, path: Path, report: Report) -> Exported:
        def notice(text: str) -> None:
            report(Notice(text))

        subject = with_timing(subject, timing, notice)
        current_id = choices.current_tracks.get(subject.id, "")
        chosen = track_for_batch(subject, current_id, notice) if is_batch else only_track([subject], commentary)
        chosen = track_to_speak(chosen, _offset_ms(offset, subject), language, notice)
        changes = given(name=voice, rate=rate, volume=volume, speakers=chosen.voice.speakers | speakers)
        needs_file = bool(video) or settings.package == "audio-description" or path.suffix.lower() in VIDEO_OUTPUTS
        uses_file = needs_file or (settings.package == "editor" and existing_file(subject) is not None)
        chosen = replace(chosen, voice=replace(chosen.voice, **changes))
        job = plan(chosen, path, subject, uses_file=uses_file, main=output if is_batch else None)
        return write_job(job, report, fit=fit, server=server)

    if is_batch:
        row = PRESETS[preset or "voiced"]
        spoken = [own for own in videos if speakable_tracks(own)]
        if not spoken:
            raise StudioError(f"{commentary}: holds no commentary")
        run_batch(Batch(spoken, output, row.word, batch_suffix(file_type, row.suffixes)), write)
        return
    only_track(videos, commentary)  # A file takes one video, with one track.
    with ProgressBar() as bar:
        exported = write(videos[0], output, bar)
    say(f"Wrote {exported.summary}")


def _offset_ms(offset: str | None, video: Video) -> int:
    """A frame timecode counts by the video's rate, from 00:00:00:00."""
    if not offset:
        return 0
    if not FRAME_TIMECODE.fullmatch(offset.strip()):
        return parse_time(offset)
    clock = frame_clock(video)
    if clock is None:
        raise StudioError(f"the offset {offset} counts frames, and no video gives their rate; give --fps")
    return FrameClock(clock.rate, clock.drop_frame or ";" in offset).parse(offset)


def _speaker_voices(pairs: list[str], tracks: list[Track]) -> dict[str, str]:
    known = sorted({line.speaker for track in tracks for line in track.utterances} - {""})
    voices = {}
    for pair in pairs:
        speaker, _, voice = (part.strip() for part in pair.partition("="))
        if not voice:
            raise StudioError(f"{pair!r} is not of the form SPEAKER=VOICE, such as Ana=kokoro:af_bella")
        if speaker not in known:
            raise StudioError(f"no line has the speaker {speaker!r}; the speakers are {', '.join(known) or 'none'}")
        voices[speaker] = voice
    return voices
