"""`agreement`. It imports its metrics late, since the window starts through the command line."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from commentary_studio.app.cli import options
from commentary_studio.app.cli.console import ProgressBar, warn
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.choosing import choose, only_track
from commentary_studio.core.domain.commentary import Track, Video, without_rejected
from commentary_studio.core.formats.json_text import dump_json
from commentary_studio.core.project.importing import read_any

if TYPE_CHECKING:
    from commentary_studio.core.evaluation.metrics.evaluation import ScoringSettings
    from commentary_studio.core.evaluation.metrics.scores import Score


def agreement(
    first: Annotated[Path, typer.Argument(metavar="A")],
    second: Annotated[Path, typer.Argument(metavar="B")],
    video: options.VideoName = None,
    track_a: Annotated[str | None, typer.Option(help="Which track of A.")] = None,
    track_b: Annotated[str | None, typer.Option(help="Which track of B.")] = None,
    tokenize: options.Tokenize = "auto",
    spice: options.Spice = False,
    one_way: Annotated[
        bool, typer.Option("--one-way", help="The paper's measure: A's lines against every one of B's.")
    ] = False,
    same_annotator: Annotated[
        bool, typer.Option("--same-annotator", help="Allow two tracks by one person, such as two rounds.")
    ] = False,
    matrices: Annotated[
        bool, typer.Option("--matrices", help="Also print the score of every line of A against every line of B.")
    ] = False,
    as_json: options.AsJson = False,
    encoding: options.Encoding = "",
    column: options.Columns = None,
    unit: options.TimeUnit = None,
    fps: options.Fps = None,
    start_timecode: options.StartTimecode = None,
) -> None:
    """Measure how far the annotators of two commentary files agree."""
    from commentary_studio.core.evaluation.metrics.evaluation import ScoringSettings

    reading = options.for_reading(encoding, column, unit, fps, start_timecode, video)
    side_a = _Side(first, choose(read_any(first, warn, reading), video, track_a))
    side_b = _Side(second, choose(read_any(second, warn, reading), video, track_b))
    settings = ScoringSettings(tokenizer=tokenize, spice=spice)
    measured = _measure(
        side_a, side_b, settings, with_matrices=matrices, one_way=one_way, same_annotator=same_annotator
    )
    if as_json:
        _print_as_json(measured)
    else:
        _print_as_text(measured)


@dataclass(frozen=True)
class _Side:
    path: Path
    videos: list[Video]


@dataclass(frozen=True, kw_only=True)
class _Measured:
    video_count: int
    scores: list["Score"]
    statistics: dict[str, list["Score"]]  # The keys are the two sides' titles.
    matrices: dict[str, list[list[float]]]  # The keys are the videos' names.
    settings: dict[str, str]


def _paired_tracks(side_a: _Side, side_b: _Side) -> dict[str, tuple[Track, Track]]:
    """The two annotators' tracks, by the name of each video on which both have lines."""
    from commentary_studio.core.evaluation.metrics.agreement import common_videos

    pairs = {}
    for name, (video_a, video_b) in common_videos(side_a.videos, side_b.videos).items():
        if not (video_a.tracks and video_b.tracks):
            continue
        track_a = without_rejected(only_track([video_a], side_a.path, "--track-a"))
        track_b = without_rejected(only_track([video_b], side_b.path, "--track-b"))
        if track_a.utterances and track_b.utterances:
            pairs[name] = (track_a, track_b)
    if not pairs:
        raise StudioError(f"{side_a.path} and {side_b.path} have no video in common with lines in both")
    return pairs


def _measure(
    side_a: _Side,
    side_b: _Side,
    settings: "ScoringSettings",
    *,
    with_matrices: bool,
    one_way: bool,
    same_annotator: bool,
) -> _Measured:
    from commentary_studio.core.evaluation.metrics import agreement as measures
    from commentary_studio.core.evaluation.metrics.evaluation import Scorer

    pairs = _paired_tracks(side_a, side_b)
    with ProgressBar(quiet_in_logs=True) as bar:
        scorer = Scorer(settings, bar)
        scores, kept = measures.agreement(
            list(pairs.values()), scorer, bar, one_way=one_way, same_annotator=same_annotator
        )
    described = {
        "direction": "A against B" if one_way else "the mean of both",
        "partners": "every line" if one_way else f"at most {measures.MOST_PARTNERS} lines",
        "sacrebleu": scorer.sacre.line_signature(),
    }
    names = list(pairs)
    shown = [names[index] for index in kept] if with_matrices else []
    return _Measured(
        video_count=len(kept),
        scores=scores,
        statistics={
            f"A: {side_a.path.name}": measures.statistics(side_a.videos),
            f"B: {side_b.path.name}": measures.statistics(side_b.videos),
        },
        matrices={name: measures.content_matrix(*pairs[name], scorer.sacre).round(3).tolist() for name in shown},
        settings=described,
    )


def _print_as_json(measured: _Measured) -> None:
    from commentary_studio.core.evaluation.metrics.presenting import scores_as_json

    document = {
        "version": 1,
        "settings": measured.settings,
        "videos": measured.video_count,
        **scores_as_json(measured.scores),
        "statistics": [scores_as_json(scores) for scores in measured.statistics.values()],
        "matrices": measured.matrices,
    }
    print(dump_json(document))


def _print_as_text(measured: _Measured) -> None:
    from commentary_studio.core.evaluation.metrics.presenting import aligned, settings_text, shown, statistics_table

    print(f"{counted(measured.video_count, 'video')} in common")
    print(aligned([[score.title, score.why or shown(score)] for score in measured.scores]), end="\n\n")
    print(aligned(statistics_table(measured.statistics)))
    for name, matrix in measured.matrices.items():
        print(f"\n{name}")
        print(aligned([["", *(f"{value:.1f}" for value in row)] for row in matrix]))
    print(f"\n{settings_text(measured.settings)}")
