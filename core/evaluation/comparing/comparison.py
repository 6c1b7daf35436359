"""Everything that the Compare panel and a report show."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from commentary_studio.core.domain.commentary import Track, Video, without_rejected
from commentary_studio.core.evaluation.comparing.rows import Row, aligned_rows, rows_of, score_rows
from commentary_studio.core.evaluation.metrics.agreement import content_matrix, statistics
from commentary_studio.core.evaluation.metrics.evaluation import Evaluation, Scorer, ScoringSettings
from commentary_studio.core.evaluation.metrics.scores import Numbers, Score
from commentary_studio.core.evaluation.metrics.soccer import SignificantWords
from commentary_studio.core.evaluation.metrics.systems import Case, System, system_of
from commentary_studio.core.evaluation.metrics.timing import agreement_tiou
from commentary_studio.core.jobs.messages import Report

_MOST_MATRIX_LINES = 80  # A matrix costs the square of this in sacreBLEU scores.


@dataclass(frozen=True)
class Matrix:
    """The sacreBLEU of each line of one track against each line of another, which is drawn as a heat map."""

    video: Video
    down: Track
    across: Track
    values: Numbers
    tiou: float


@dataclass(frozen=True)
class Comparison:
    reference: str  # Its name, or empty.
    evaluation: Evaluation
    rows: list[Row]
    row_score: str  # The title of the metric that the rows are scored by.
    significant: SignificantWords | None
    matrices: list[Matrix] = field(default_factory=list)  # Of one video.
    statistics: dict[str, list[Score]] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [result.system.name for result in self.evaluation.results]

    @property
    def warnings(self) -> list[str]:
        return [warning for result in self.evaluation.results for warning in result.system.warnings]


def track_named(video: Video, name: str) -> Track | None:
    return next((track for track in video.tracks if track.name == name), None)


def compare_systems(systems: Sequence[System], evaluation: Evaluation, scorer: Scorer) -> Comparison:
    """For systems that were read from files. Each has a matrix for its first video."""
    cases = [system.cases[0] for system in systems if system.cases]
    matrices = [_matrix(case.video, case.track, case.references[0], scorer) for case in cases]
    rows, row_score = score_rows(rows_of(systems), scorer)
    return Comparison(
        reference="Reference",
        evaluation=evaluation,
        rows=rows,
        row_score=row_score,
        significant=scorer.significant,
        matrices=list(filter(None, matrices)),
    )


def compare_tracks(
    videos: Sequence[Video], names: Sequence[str], reference: str, settings: ScoringSettings, report: Report
) -> Comparison:
    """For a project's tracks. Tracks of one name, in whichever videos, make one system."""
    systems = [_system_named(name, videos, reference) for name in names]
    scorer = Scorer.suited_to(systems, settings, report)
    evaluation = scorer.evaluate(systems)
    rows, row_score = score_rows(_rows_of_tracks(videos, names, reference), scorer)
    return Comparison(
        reference=reference,
        evaluation=evaluation,
        rows=rows,
        row_score=row_score,
        significant=scorer.significant,
        statistics={name: _statistics_of(name, videos) for name in (reference, *names) if name},
    )


def _system_named(name: str, videos: Sequence[Video], reference: str) -> System:
    cases = []
    for video in videos:
        track = track_named(video, name)
        reference_track = track_named(video, reference)
        if track and reference_track:
            cases.append(Case(video, track, (reference_track,)))
    return system_of(name, cases)


def _rows_of_tracks(videos: Sequence[Video], names: Sequence[str], reference: str) -> list[Row]:
    rows = []
    for video in videos:
        tracks = [track_named(video, name) for name in names]
        if any(tracks):
            rows += aligned_rows(video, track_named(video, reference), tracks)
    return rows


def _statistics_of(name: str, videos: Sequence[Video]) -> list[Score]:
    return statistics([replace(video, tracks=(track,)) for video in videos if (track := track_named(video, name))])


def matrices_for(
    video: Video, names: Sequence[str], reference: str, settings: ScoringSettings, report: Report
) -> list[Matrix]:
    """Each track against the reference, or without one against the first."""
    tracks = [track for name in (reference, *names) if (track := track_named(video, name))]
    scorer = Scorer(settings, report)
    return list(filter(None, (_matrix(video, track, tracks[0], scorer) for track in tracks[1:])))


def _matrix(video: Video, down: Track, across: Track, scorer: Scorer) -> Matrix | None:
    """It is None where it would have one cell or none."""
    down = without_rejected(down)
    across = without_rejected(across)
    if len(down.utterances) * len(across.utterances) <= 1:
        return None
    tiou = 100 * agreement_tiou(down, across)
    down = replace(down, utterances=down.utterances[:_MOST_MATRIX_LINES])
    across = replace(across, utterances=across.utterances[:_MOST_MATRIX_LINES])
    return Matrix(video, down, across, values=content_matrix(down, across, scorer.sacre), tiou=tiou)
