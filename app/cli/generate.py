"""`generate` and `features`."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from commentary_studio.app.cli import matches, options
from commentary_studio.app.cli.console import ProgressBar, for_each, say, warn
from commentary_studio.core.catalogue import (
    DEFAULT_FEATURES,
    DEFAULT_SOCCER,
    DEFAULT_TIMING,
    DEFAULT_UTTERANCE,
    find_model,
)
from commentary_studio.core.choosing import choose, only_track
from commentary_studio.core.commentary import Match, Notes, Track, Video, parse_notes
from commentary_studio.core.errors import StudioError
from commentary_studio.core.files import check_writable, refuse_overwriting
from commentary_studio.core.formats import WRITABLE, write_commentary, writer_for
from commentary_studio.core.formats.base import distinct_names
from commentary_studio.core.importing import read_any, tracks_for
from commentary_studio.core.jobs import CaptionJob, Collector, GenerateJob, GenerationSettings, Progress, Span
from commentary_studio.core.library_edits import add_videos, find_video
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.media.videos import describe_video, expand_folders
from commentary_studio.core.soccernet.halves import Half
from commentary_studio.core.soccernet.matches import MatchOptions, read_matches
from commentary_studio.core.store.project import Project
from commentary_studio.core.wording import counted

Inputs = Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Videos, or folders of them.")]
_INTERRUPTED = 130


def generate(
    inputs: Inputs,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="A file, or a folder for several inputs. By default one input's SRT is printed."
        ),
    ] = None,
    project: Annotated[
        Path | None, typer.Option(help="Add the tracks to this project, creating it if need be.")
    ] = None,
    format_name: options.FormatName = None,
    timing_model: Annotated[str, typer.Option(help="A catalogue name or a run.")] = DEFAULT_TIMING,
    utterance_model: Annotated[str, typer.Option(help=options.MODEL_HELP)] = DEFAULT_UTTERANCE,
    timing_from: Annotated[
        Path | None, typer.Option(help="Take the spans from this commentary file or project.")
    ] = None,
    track: Annotated[str | None, typer.Option(help="Which track of --timing-from, or of a match's actions.")] = None,
    talkativeness: Annotated[
        float, typer.Option(help="From 0 (main changes only) to 1; 0.5 is a person's pace.")
    ] = 0.5,
    preset: options.PresetOption = "auto",
    topic: Annotated[str, typer.Option(help="What the video is about.")] = "",
    names: Annotated[str, typer.Option(help="Who is who, as in 'Ana: woman in red; Rex: dog'.")] = "",
    avoid: Annotated[str, typer.Option(help="Words not to use, parted by commas.")] = "",
    device: options.Device = "auto",
    seed: options.Seed = 0,
    half: Annotated[int | None, typer.Option(min=1, max=2, help="Only this half of a match.")] = None,
    soccer_model: Annotated[str, typer.Option(help="For matches: a catalogue name or a run.")] = DEFAULT_SOCCER,
    details: Annotated[bool, typer.Option("--details", help="For matches: allow details that may be false.")] = False,
    confidence: matches.Confidence = 0.5,
    video_size: matches.Size = "720p",
) -> None:
    """Generate timed commentary for videos, or for the actions of SoccerNet matches."""
    settings = GenerationSettings(
        talkativeness=talkativeness,
        preset=preset,
        timing_model=timing_model,
        utterance_model=utterance_model,
        device=device,
        seed=seed,
    )
    find_model(timing_model, "timing"), find_model(utterance_model, "utterance")
    wanted = MatchOptions(size=video_size, least_confidence=confidence)
    found = [
        read_matches(path, wanted, warn)
        if path.is_dir()
        else matches.read_actions_file(path)
        if path.suffix == ".json"
        else []
        for path in inputs
    ]
    if any(found) or half:
        if not all(found):
            raise StudioError(f"{inputs[found.index([])]}: is not a SoccerNet match; give matches and videos apart")
        like = CaptionJob(
            Half(Match(), ()), find_model(soccer_model, "soccer").name, talkativeness, details, device, seed
        )
        _generate_halves(
            [video for videos in found for video in videos], half, like, track, output, project, format_name
        )
        return
    paths = expand_folders(inputs)
    outputs = _outputs(
        paths, output, format_name, several=len(inputs) > 1 or inputs[0].is_dir(), has_project=bool(project)
    )
    timing = (timing_from, choose(read_any(timing_from, warn), None, track)) if timing_from else None
    with ExitStack() as resources:
        store = resources.enter_context(Project(project, create=True)) if project else None
        run = _Run(settings, parse_notes(topic, names, avoid), timing, store, format_name)
        for_each(paths, lambda path, prefix: run.generate(path, outputs[path], prefix))


def _generate_halves(
    videos: list[Video],
    half: int | None,
    like: CaptionJob,
    actions: str | None,
    output: Path | None,
    project: Path | None,
    format_name: str | None,
) -> None:
    """Into one file if its format holds them all, and else into a folder."""
    chosen = [video for video in videos if half in (None, video.match.half if video.match else 1)]
    is_file = output is not None and not output.is_dir() and bool(output.suffix)
    if len(chosen) > 1 and not (
        writer_for(output, format_name).many_videos if output and is_file else output or project
    ):
        raise StudioError("there are several halves: choose one with --half, or give a folder after -o, or --project")
    names = distinct_names(re.sub(r'[\\/:*?"<>|]', "_", video.name) for video in chosen)
    halves, made = dict(zip((Path(f"{name}.half") for name in names), chosen, strict=True)), list[Video]()
    files = (
        dict.fromkeys(halves)
        if is_file
        else _outputs(list(halves), output, format_name, several=bool(output), has_project=True)
    )
    with ExitStack() as resources:
        store = resources.enter_context(Project(project, create=True)) if project else None
        run = _Run(GenerationSettings(), Notes(), None, store, format_name)

        def caption(name: Path, prefix: str) -> None:
            video = halves[name]
            made.append(replace(video, tracks=(track := matches.captioned(video, videos, like, actions, prefix),)))
            if store and not find_video(store.contents, video):
                store.apply(add_videos(store.contents, [video]))
            if store or not is_file:
                run.keep(video, track, files[name])

        try:
            for_each(list(halves), caption)
        finally:
            if output and is_file and made:
                write_commentary(made, output, format_name, warn)
                say(f"Wrote {counted(sum(len(video.tracks[0].utterances) for video in made), 'line')} to {output}")


def features(inputs: Inputs, device: options.Device = "auto", seed: options.Seed = 0) -> None:
    """Fill the feature cache, so that generating later is quicker."""
    from commentary_studio.models.devices import choose_device
    from commentary_studio.models.features.stream import FeatureStream
    from commentary_studio.models.loading import SHELF

    def fill(path: Path, prefix: str) -> None:
        with VideoReader(path) as reader, ProgressBar(prefix) as bar:
            extractor = SHELF.get(find_model(DEFAULT_FEATURES, "features"), choose_device(device), bar)
            total = reader.info.duration_ms
            stream = FeatureStream(
                reader, extractor, lambda done: bar(Progress("watch", "Watching", done, total)), warn
            )
            count = sum(len(chunk.times_ms) for chunk in stream)
        say(f"{path}: features of {count} frames are cached")

    for_each(expand_folders(inputs), fill)


def _outputs(
    paths: Sequence[Path], output: Path | None, format_name: str | None, *, several: bool, has_project: bool
) -> dict[Path, Path | None]:
    named_file = output and not output.is_dir() and any(output.suffix.lower() in row.suffixes for row in WRITABLE)
    if several and (named_file or not (output or has_project)):
        raise StudioError("several inputs need a folder after -o, or --project")
    if output is None:
        writer_for(Path("printed.srt"), format_name)
        return dict.fromkeys(paths)
    files = [output]
    if several or output.is_dir():
        suffix = writer_for(Path("each.srt"), format_name).suffixes[0]
        files = [output / f"{name}{suffix}" for name in distinct_names(path.stem for path in paths)]
    for file in files:
        refuse_overwriting(file, *paths)
        writer_for(file, format_name)
        check_writable(file)
    return dict(zip(paths, files, strict=True))


@dataclass(frozen=True)
class _Run:
    settings: GenerationSettings
    notes: Notes
    timing: tuple[Path, list[Video]] | None
    project: Project | None
    format_name: str | None

    def generate(self, path: Path, output: Path | None, prefix: str) -> None:
        video = self._with_notes(describe_video(path))
        job = GenerateJob(str(path), self.settings, video.notes, self._spans(video))
        bar = ProgressBar(prefix)
        made = Collector(bar)
        try:
            with bar:
                from commentary_studio.models.generation import (
                    generate_lines,
                )  # Torch is slow to load: bad input fails first.

                generate_lines(job, made)
        except KeyboardInterrupt:
            if made.lines:
                self.keep(video, made.track, output and _beside(output))
            raise typer.Exit(_INTERRUPTED) from None
        self.keep(video, made.track, output)

    def _with_notes(self, video: Video) -> Video:
        known = self.project and find_video(self.project.contents, video)
        stored, given = known.notes if known else Notes(), self.notes
        notes = Notes(
            topic=given.topic or stored.topic, names=given.names or stored.names, avoid=given.avoid or stored.avoid
        )
        return replace(video, notes=notes)

    def _spans(self, video: Video) -> tuple[Span, ...] | None:
        if self.timing is None:
            return None
        source, found = self.timing
        track = only_track([replace(video, tracks=tracks_for(video, found, source))], source)
        if not track.utterances:
            raise StudioError(f"{source}: has no spans")
        return tuple((line.start_ms, line.end_ms) for line in track.utterances)

    def keep(self, video: Video, track: Track, output: Path | None) -> None:
        videos, count = [replace(video, tracks=(track,))], counted(len(track.utterances), "line")
        if self.project:
            self.project.apply(add_videos(self.project.contents, videos))
            say(f"Added {count} to {self.project.path}")
        if output:
            write_commentary(videos, output, self.format_name, warn)
            say(f"Wrote {count} to {output}")
        elif not self.project:
            writer = writer_for(Path("printed.srt"), self.format_name).write
            assert writer
            print(writer(videos, Path("printed.srt")), end="")


def _beside(output: Path) -> Path:
    """Half a result never replaces a whole one."""
    return output.with_suffix(f".partial{output.suffix}") if output.exists() else output
