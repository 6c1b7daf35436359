"""`generate` on matches: SoccerNet's folders, files of actions or marks, and those in a project."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from commentary_studio.app.cli.batch import Batch
from commentary_studio.app.cli.console import ProgressBar, say, warn
from commentary_studio.app.cli.match_facts import TABLES, MatchFacts, no_scoreboard, run_spotting
from commentary_studio.app.cli.process_group import ProcessGroup
from commentary_studio.app.cli.results import Destination, Results, open_results, outputs_for, recipe_of
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import as_file_name
from commentary_studio.core.base.wording import counted, distinct_names
from commentary_studio.core.domain.actions import actions_track
from commentary_studio.core.domain.choosing import choose
from commentary_studio.core.domain.commentary import Match, Track, Video
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.library_edits import add_videos, change
from commentary_studio.core.domain.origin import Origin, with_origin
from commentary_studio.core.formats import files_of, read_commentary, writer_for
from commentary_studio.core.formats.soccernet import CAPTIONS_FORMAT
from commentary_studio.core.formats.soccernet_folders import by_game
from commentary_studio.core.formats.soccernet_matches import MatchOptions, read_matches
from commentary_studio.core.jobs.lines import Collector
from commentary_studio.core.media.videos import describe_video, existing_file, expand_folders
from commentary_studio.core.project.importing import read_any
from commentary_studio.core.runs.models import find_model
from commentary_studio.core.sports.halves import Half, half_of
from commentary_studio.core.sports.jobs import COMPOSED, OPENING, CaptionJob, SpotJob
from commentary_studio.core.sports.mark_tables import KEY_PREFIX
from commentary_studio.core.sports.sport import sport_of

_DENSE_CAPTIONS = "results_dense_captioning.json"
NO_HALF = Half(Match(), ())  # It stands in a template job until `caption_video` puts a real half there.


def halves_in(path: Path, wanted: MatchOptions, facts: MatchFacts, *, spots: bool) -> list[Video]:
    """The list is empty for a plain video, or for a folder of them, unless their actions are to be spotted."""
    videos = []
    if path.is_dir():
        videos = read_matches(path, wanted, warn)
    elif path.suffix == ".json":
        videos = read_commentary(path, warn, facts.reading)
        if not any(map(actions_track, videos)):
            raise StudioError(f"{path}: is neither a video nor a file of actions")
    elif path.suffix.lower() in TABLES:
        raise StudioError(f"{path}: is not a video; if it is a table of marks, name their sport with --sport")
    if spots and not videos:
        videos = [describe_video(file) for file in expand_folders([path])]
    return [facts.given_to(video) for video in videos]


def matches_and_files_in(
    project: Path, track_name: str | None, *, from_picture: bool, spots: bool
) -> tuple[list[Video], list[Path]]:
    """Its videos that have actions, or all with `spots`, and the others' files. A track's name narrows them."""
    stored = read_any(project, warn)
    videos = choose(stored, None, None if from_picture else track_name)
    told = {video.id for video in videos if not from_picture and (actions_track(video) or (spots and video.path))}
    others = [video for video in videos if video.id not in told]
    files = list(filter(None, map(existing_file, others)))
    if not (files or told):
        raise StudioError(f"{project}: has no match with actions, and no video whose file is at hand")
    if missing := len(others) - len(files):
        warn(f"{missing:,} of the {len(videos):,} videos are left out, because their files are missing.")
    return [video for video in stored if video.id in told], files


def _with_spotted_actions(video: Video, template: SpotJob, prefix: str) -> Video:
    if not video.path:
        raise StudioError(f"{video.name}: has neither actions nor a video file")
    stream = template.sound_stream or video.notes.sound_stream
    job = msgspec.structs.replace(template, path=video.path, match=video.match, sound_stream=stream)
    found = run_spotting(job, prefix)
    if not (found.has_board or found.track.utterances):
        raise StudioError(no_scoreboard(video))
    sure = (line for line in found.track.utterances if (details_of(line).confidence or 0) >= template.least_confidence)
    return replace(video, match=found.match, tracks=(*video.tracks, replace(found.track, utterances=tuple(sure))))


def caption_video(
    video: Video, all_halves: Sequence[Video], template: CaptionJob, actions_name: str | None = None, prefix: str = ""
) -> Track:
    """The job is a copy of `template`, which holds the settings."""
    actions = actions_track(video, actions_name)
    if actions is None:
        called = f" called {actions_name!r}" if actions_name else ""
        raise StudioError(f"{video.name}: has no track of actions{called} to caption")
    half, warning = half_of(video, all_halves, actions)
    if warning:
        warn(warning)
    if (video.key or "").startswith(KEY_PREFIX) and sport_of(video.match).is_soccer and template.talkativeness >= 0.5:
        wanted = (OPENING, *(line.id for line in actions.utterances))  # A person chose each, unlike a data set's.
        template = msgspec.structs.replace(template, wanted=wanted)
    from commentary_studio.models.soccer.commentary import comment_on_half

    with ProgressBar(prefix, quiet_in_logs=True) as bar:
        made = Collector(bar)
        comment_on_half(msgspec.structs.replace(template, half=half), made)
    return with_origin(made.track, Origin(actions=actions.name))


def generate_matches(
    all_halves: list[Video],
    template: CaptionJob,
    destination: Destination,
    *,
    only_half: int | None,
    actions_name: str | None,
    spotting: SpotJob | None = None,
) -> None:
    """The halves go into one file if its format can hold them all, or else each into its own file in a folder."""
    halves = _by_file_name([video for video in all_halves if only_half in (None, _half_number(video))])
    shared_file = _shared_file(destination)
    if not _holds_several_halves(destination):  # A file of actions gives both halves, though it may fill only one.
        halves = {name: own for name, own in halves.items() if any(track.utterances for track in own.tracks)} or halves
    if len(halves) > 1 and not _holds_several_halves(destination):
        raise StudioError("there are several halves: choose one with --half, or give a folder after -o, or --project")
    outputs: dict[Path, Path | None] = dict.fromkeys(halves)
    is_tree = destination.output is not None and not shared_file and destination.format_name == CAPTIONS_FORMAT.name
    destination = destination.reading(*files_of(all_halves))
    if shared_file or is_tree:
        for file in _shared_files(halves.values(), destination):
            destination.check(file)
    else:
        outputs = outputs_for(list(halves), destination, several=bool(destination.output))
    with ProcessGroup(template.device) as group, open_results(destination, group) as results:
        steps = _HalfSteps(
            template=template,
            actions_name=actions_name,
            spotting=spotting,
            all_halves=all_halves,
            halves=halves,
            results=results,
            outputs=outputs,
            has_shared_file=shared_file is not None or is_tree,
            skips_finished=len(halves) > 1 and not (destination.redo_finished or shared_file or is_tree),
        )
        try:
            Batch(list(halves), steps.plan, steps.work, steps.keep).run(group)
        finally:  # The halves that were finished are written even if another failed.
            if steps.has_shared_file and steps.finished:
                for file, own in _shared_files(steps.finished, destination).items():
                    _write_together(own, file, destination)


def _half_number(video: Video) -> int:
    return video.match.half if video.match else 1


def _by_file_name(halves: list[Video]) -> dict[Path, Video]:
    """A half may have no file, so each gets a made-up path, from which its output and its progress are named."""
    names = distinct_names(as_file_name(video.name) for video in halves)
    return {Path(f"{name}.half"): video for name, video in zip(names, halves, strict=True)}


def _shared_file(destination: Destination) -> Path | None:
    output = destination.output
    return output if output and output.suffix and not output.is_dir() else None


def _holds_several_halves(destination: Destination) -> bool:
    if shared_file := _shared_file(destination):
        return writer_for(shared_file, destination.format_name).many_videos
    return bool(destination.output or destination.project)


def _shared_files(halves: Iterable[Video], destination: Destination) -> dict[Path, list[Video]]:
    """The one file that was named, or else each game's file in the tree that was named."""
    assert destination.output
    if shared_file := _shared_file(destination):
        return {shared_file: list(halves)}
    return by_game(halves, destination.output, _DENSE_CAPTIONS)


def _write_together(halves: list[Video], output: Path, destination: Destination) -> None:
    destination.write(halves, output)
    line_count = sum(len(video.tracks[0].utterances) for video in halves)
    say(f"Wrote {counted(line_count, 'line')} to {output}")


class _Task(NamedTuple):
    name: Path
    recipe: str


@dataclass(frozen=True, kw_only=True)
class _HalfSteps:
    template: CaptionJob
    actions_name: str | None
    spotting: SpotJob | None  # For a video that has no actions.
    all_halves: list[Video]  # A second half needs the score of the first, even where that is not captioned.
    halves: dict[Path, Video]
    results: Results
    outputs: dict[Path, Path | None]
    has_shared_file: bool
    skips_finished: bool
    finished: list[Video] = field(default_factory=list)

    def plan(self, name: Path) -> _Task | None:
        video = self.halves[name]
        recipe = self._recipe(video)
        if self.skips_finished and self.results.has(video, recipe, self.outputs[name]):
            return None
        return _Task(name, recipe)

    def work(self, task: _Task, prefix: str) -> tuple[Video, Track]:
        video = self.halves[task.name]
        if self.spotting and not actions_track(video):
            video = _with_spotted_actions(video, self.spotting, prefix)
        return video, caption_video(video, self.all_halves, self.template, self.actions_name, prefix)

    def keep(self, task: _Task, result: tuple[Video, Track]) -> None:
        video, track = result
        self.finished.append(replace(video, tracks=(track,)))
        project = self.results.project
        stored = self.results.stored_video(video)
        if project and not (stored and actions_track(stored)):  # The half brings its actions with it.
            project.apply(add_videos(project.contents, [video]))
        if project and (stored := self.results.stored_video(video)) and stored.match != video.match:
            project.apply(change(project.contents, stored.id, "Edit teams", match=video.match))  # The lines rest on it.
        if project or not self.has_shared_file:
            self.results.keep(video, track, self.outputs[task.name], task.recipe)

    def _recipe(self, video: Video) -> str:
        job = self.template
        revision = "" if job.model == COMPOSED else find_model(job.model, "soccer").revision
        settings = [
            job.model,
            revision,
            job.talkativeness,
            job.details,
            job.seed,
            self.spotting and self.spotting.model,
            *([job.two_voices, job.settings] if job.two_voices or job.settings else []),
        ]
        actions = actions_track(video, self.actions_name) or Track("")
        marks = [
            (own.start_ms, own.text, own.speaker, own.review == "rejected", own.details) for own in actions.utterances
        ]
        return recipe_of(settings, video.name, video.match, marks, self.results.format_name)
