"""Everything that the Compare panel and a report show."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from commentary_studio.core.domain.commentary import Track, Video, without_rejected
from commentary_studio.core.evaluation.comparing.rows import Row, aligned_rows, rows_of, scored
from commentary_studio.core.evaluation.metrics.agreement import content_matrix, statistics
from commentary_studio.core.evaluation.metrics.evaluation import Evaluation, Scorer, ScoringSettings
from commentary_studio.core.evaluation.metrics.scores import Numbers, Score
from commentary_studio.core.evaluation.metrics.soccer import SignificantWords
from commentary_studio.core.evaluation.metrics.systems import Case, System, system_of
from commentary_studio.core.evaluation.metrics.timing import agreement_tiou
from commentary_studio.core.jobs.messages import Report

_MOST_MATRIX_LINES = 80


@dataclass(frozen=True)
class Matrix:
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
    row_score: str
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
    cases = [system.cases[0] for system in systems if system.cases]
    matrices = _matrices([(case.video, case.track, case.references[0]) for case in cases], scorer)
    return Comparison("Reference", evaluation, *scored(rows_of(systems), scorer), scorer.significant, matrices)


def compare_tracks(
    videos: Sequence[Video], names: Sequence[str], reference: str, settings: ScoringSettings, report: Report
) -> Comparison:
    """Tracks go by their names from one video to the next."""
    systems = []
    for name in names:
        found = [(video, track_named(video, name), track_named(video, reference)) for video in videos]
        systems.append(system_of(name, [Case(v, own, (other,)) for v, own, other in found if own and other]))
    scorer = Scorer.suited_to(systems, settings, report)
    columns = [(v, track_named(v, reference), [track_named(v, name) for name in names]) for v in videos]
    rows = [row for video, first, others in columns if any(others) for row in aligned_rows(video, first, others)]
    sizes = {
        name: statistics([replace(video, tracks=(track,)) for video in videos if (track := track_named(video, name))])
        for name in filter(None, (reference, *names))
    }
    return Comparison(reference, scorer.evaluate(systems), *scored(rows, scorer), scorer.significant, statistics=sizes)


def matrices_for(
    video: Video, names: Sequence[str], reference: str, settings: ScoringSettings, report: Report
) -> list[Matrix]:
    """Each track against the reference, or without one against the first."""
    tracks = [track for name in (reference, *names) if (track := track_named(video, name))]
    return _matrices([(video, down, tracks[0]) for down in tracks[1:]], Scorer(settings, report))


def _matrices(pairs: Sequence[tuple[Video, Track, Track]], scorer: Scorer) -> list[Matrix]:
    matrices = []
    for video, *tracks in pairs:
        down, across = map(without_rejected, tracks)
        if len(down.utterances) * len(across.utterances) > 1:
            fit = agreement_tiou(down, across)
            down, across = (
                replace(track, utterances=track.utterances[:_MOST_MATRIX_LINES]) for track in (down, across)
            )
            matrices.append(Matrix(video, down, across, content_matrix(down, across, scorer.sacre), 100 * fit))
    return matrices
