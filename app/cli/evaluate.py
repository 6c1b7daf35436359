"""`evaluate` and `agreement`. They import their metrics late, since the window starts through the command line."""

from pathlib import Path
from typing import Annotated, cast, get_args

import typer

from commentary_studio.app.cli import options
from commentary_studio.app.cli.console import ProgressBar, say, warn
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import check_writable, refuse_overwriting
from commentary_studio.core.domain.choosing import choose, only_track
from commentary_studio.core.domain.commentary import without_rejected
from commentary_studio.core.evaluation.metrics.tokens import TokenizerName
from commentary_studio.core.formats.json_text import dump_json
from commentary_studio.core.project.importing import read_any

_Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
_Spice = Annotated[bool, typer.Option("--spice", help="Also SPICE, which needs Java and the `java` extra.")]
_Tokenize = Annotated[
    TokenizerName, typer.Option(help="auto is soccer for soccer captions, else words. none splits at spaces.")
]
_INNER_HELP = (
    "The metric inside the scores of whole tracks: rouge_l (the default), coco_bleu_4, cider, similarity, meteor."
)


def evaluate(
    hypotheses: Annotated[
        list[Path], typer.Argument(metavar="HYPOTHESIS...", help="Commentary files, folders, projects or tables.")
    ],
    reference: Annotated[list[Path] | None, typer.Option(help="A file, folder or project; repeat it for more.")] = None,
    video: options.VideoName = None,
    track: options.TrackName = None,
    reference_track: Annotated[str | None, typer.Option(help="Only this track of the references.")] = None,
    reference_column: Annotated[str | None, typer.Option(help="A table's column of references.")] = None,
    prediction_column: Annotated[str | None, typer.Option(help="A table's column of predictions.")] = None,
    tokenize: _Tokenize = "auto",
    significant_words: Annotated[Path | None, typer.Option(help="A file with a group of words on each row.")] = None,
    inner: Annotated[list[str] | None, typer.Option(help=_INNER_HELP)] = None,
    similarity: Annotated[bool, typer.Option(help="Score meaning too, with a 90 MB model.")] = True,
    meteor: Annotated[
        bool, typer.Option("--meteor", help="Also METEOR, which needs Java and the `java` extra.")
    ] = False,
    spice: _Spice = False,
    seed: Annotated[int, typer.Option(min=0, help="Of the bootstrap.")] = 0,
    report: Annotated[Path | None, typer.Option(help="Also write the lines side by side, as .html or .csv.")] = None,
    as_json: _Json = False,
) -> None:
    """Score commentary against references. With several systems, each is compared with the first."""
    from commentary_studio.core.evaluation.comparing.comparison import compare_systems
    from commentary_studio.core.evaluation.comparing.report import check_suffix, write_report
    from commentary_studio.core.evaluation.metrics import presenting
    from commentary_studio.core.evaluation.metrics.evaluation import InnerName, Scorer, ScoringSettings
    from commentary_studio.core.evaluation.metrics.sources import Choice, read_systems

    if unknown := set(inner or ()) - set(get_args(InnerName)):
        raise StudioError(f"{min(unknown)!r} is not an inner metric; choose {', '.join(get_args(InnerName))}")
    if report:
        check_suffix(report)
        refuse_overwriting(report, *hypotheses, *reference or ())
        check_writable(report)
    choice = Choice(
        video=video,
        track=track,
        reference_track=reference_track,
        prediction_column=prediction_column,
        reference_column=reference_column,
    )
    systems = read_systems(hypotheses, reference or (), choice, warn)
    if not any(system.pairs or system.cases for system in systems):
        hint = "" if reference or "reference with" not in systems[0].why_no_pairs else "; give one with --reference"
        raise StudioError(f"{hypotheses[0]}: cannot be scored: {systems[0].why_no_pairs}{hint}")
    settings = ScoringSettings(
        tokenizer=tokenize,
        significant_words=significant_words,
        inner=tuple(cast(list[InnerName], inner or ["rouge_l"])),
        similarity=similarity,
        meteor=meteor,
        spice=spice,
        seed=seed,
    )
    for warning in (warning for system in systems for warning in system.warnings):
        warn(warning)
    with ProgressBar(quiet_in_logs=True) as bar:
        scorer = Scorer.suited_to(systems, settings, bar)
        evaluation = scorer.evaluate(systems)
        if report:
            write_report(compare_systems(systems, evaluation, scorer), (), report, bar)
            say(f"Wrote {report}")
    print(dump_json(presenting.as_json(evaluation)) if as_json else presenting.as_text(evaluation))


def agreement(
    first: Annotated[Path, typer.Argument(metavar="A", help="Its lines are the hypotheses.")],
    second: Annotated[Path, typer.Argument(metavar="B")],
    video: options.VideoName = None,
    track_a: Annotated[str | None, typer.Option(help="Which track of A.")] = None,
    track_b: Annotated[str | None, typer.Option(help="Which track of B.")] = None,
    tokenize: _Tokenize = "auto",
    spice: _Spice = False,
    matrices: Annotated[bool, typer.Option("--matrices", help="Also print each video's matrix.")] = False,
    as_json: _Json = False,
) -> None:
    """Measure how far two annotators agree, and what each one's file holds."""
    from commentary_studio.core.evaluation.metrics import agreement as measures
    from commentary_studio.core.evaluation.metrics import presenting
    from commentary_studio.core.evaluation.metrics.evaluation import Scorer, ScoringSettings
    from commentary_studio.core.evaluation.metrics.sources import by_video, counterpart

    sides = [choose(read_any(path, warn), video, track) for path, track in ((first, track_a), (second, track_b))]
    others, pairs = by_video(sides[1]), {}
    for name, own in by_video(sides[0]).items():
        if own.tracks and (other := counterpart(own, others, is_alone=len(sides[0]) == 1)) and other.tracks:
            one, two = only_track([own], first, "--track-a"), only_track([other], second, "--track-b")
            if all(track.utterances for track in map(without_rejected, (one, two))):
                pairs[name] = without_rejected(one), without_rejected(two)
    if not pairs:
        raise StudioError(f"{first} and {second} have no video in common with lines in both")
    with ProgressBar(quiet_in_logs=True) as bar:
        scorer = Scorer(ScoringSettings(tokenizer=tokenize, spice=spice), bar)
        scores, values = measures.agreement(list(pairs.values()), scorer, bar)
    sizes, settings = [measures.statistics(side) for side in sides], {"sacrebleu": scorer.sacre.line_signature()}
    cells = dict(zip(pairs, (matrix.round(3).tolist() for matrix in values), strict=True)) if matrices else {}
    if as_json:
        found = {"version": 1, "settings": settings, "videos": len(pairs), **presenting.scores_as_json(scores)}
        print(dump_json(found | {"statistics": list(map(presenting.scores_as_json, sizes)), "matrices": cells}))
        return
    print(f"{len(pairs):,} videos in common")
    print(presenting.aligned([[score.title, score.why or presenting.shown(score)] for score in scores]), end="\n\n")
    print(
        presenting.aligned(
            presenting.statistics_table(dict(zip((f"A: {first.name}", f"B: {second.name}"), sizes, strict=True)))
        )
    )
    for name, matrix in cells.items():
        print(f"\n{name}\n" + presenting.aligned([["", *(f"{value:.1f}" for value in row)] for row in matrix]))
    print(f"\n{presenting.settings_text(settings)}")
