"""`evaluate`. It imports its metrics late, since the window starts through the command line."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, cast, get_args

import typer

from commentary_studio.app.cli import options
from commentary_studio.app.cli.console import ProgressBar, say, warn
from commentary_studio.app.cli.model_choice import say_what_is_sent
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.guard import Guard
from commentary_studio.core.catalogue.models import AUTOMATIC
from commentary_studio.core.domain.commentary import Split
from commentary_studio.core.evaluation.comparing.passages import USUAL_PASSAGES, passages_between, sample_of
from commentary_studio.core.formats.json_text import dump_json
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.project.importing import threshold_of

if TYPE_CHECKING:
    from commentary_studio.core.evaluation.comparing.judgements import Verdict
    from commentary_studio.core.evaluation.metrics.evaluation import Evaluation, InnerName, ScoringSettings
    from commentary_studio.core.evaluation.metrics.paper_table import TableChoice
    from commentary_studio.core.evaluation.metrics.prediction_tables import Choice
    from commentary_studio.core.evaluation.metrics.systems import System

_MANY_LINES = 5000  # With fewer, scoring is over too soon for a log to need its progress.
_INNER_HELP = (
    "The metric inside the scores of whole tracks: rouge_l (the default), coco_bleu_4, cider, similarity, meteor."
)


def evaluate(
    hypotheses: Annotated[
        list[Path],
        typer.Argument(
            metavar="HYPOTHESIS...",
            help="Each system's commentary: a file, a folder, a project, or a table of predictions.",
        ),
    ],
    reference: Annotated[
        list[Path] | None, typer.Option(help="The references, as a file, folder or project; repeat it for more.")
    ] = None,
    video: options.VideoName = None,
    track: Annotated[list[str] | None, typer.Option(help="Only this track; repeat it for more.")] = None,
    split: Annotated[Split | None, typer.Option(help="Only the videos of this split.")] = None,
    reference_track: Annotated[
        list[str] | None, typer.Option(help="Only this track of the references; repeat it for more.")
    ] = None,
    reference_column: Annotated[
        list[str] | None, typer.Option(help="A table's column of references; repeat it for more.")
    ] = None,
    prediction_column: Annotated[str | None, typer.Option(help="A table's column of predictions.")] = None,
    tokenize: options.Tokenize = "auto",
    significant_words: Annotated[
        Path | None, typer.Option(help="Your own significant words for soccer, with a group on each row.")
    ] = None,
    inner: Annotated[list[str] | None, typer.Option(help=_INNER_HELP)] = None,
    similarity: Annotated[bool, typer.Option(help="Score meaning too, with a 90 MB model.")] = True,
    meteor: Annotated[
        bool, typer.Option("--meteor", help="Also METEOR, which needs Java and the `java` extra.")
    ] = False,
    spice: options.Spice = False,
    seed: Annotated[int, typer.Option(min=0, help="The seed of the bootstrap that gives the intervals.")] = 0,
    report: Annotated[Path | None, typer.Option(help="Also write a report, as .html, .csv, .md or .tex.")] = None,
    as_json: options.AsJson = False,
    metric: Annotated[
        list[str] | None, typer.Option(help="Only this metric, such as cider; repeat it for more, in a table's order.")
    ] = None,
    table: Annotated[
        Literal["markdown", "latex"] | None, typer.Option(help="Print only a table for a paper, in this form.")
    ] = None,
    baseline: Annotated[str, typer.Option(help="The system that the others are compared with, if not the first.")] = "",
    all_pairs: Annotated[
        bool, typer.Option("--all-pairs", help="Give the difference and its interval between every two systems.")
    ] = False,
    judge: Annotated[
        str, typer.Option(metavar="MODEL", help="Have this model of --server judge the systems blind, in both orders.")
    ] = "",
    server: Annotated[str, typer.Option(metavar="URL", help="The OpenAI-compatible server of the judge.")] = "",
    judge_passages: Annotated[
        int, typer.Option(min=1, help="The most passages of up to 20 s that the judge sees of each two systems.")
    ] = USUAL_PASSAGES,
    as_corrected: Annotated[
        bool, typer.Option("--as-corrected", help="Score a machine's tracks with people's edits, not as it wrote them.")
    ] = False,
    include_trained: Annotated[
        bool, typer.Option("--include-trained", help="Also score the videos that a model was trained on.")
    ] = False,
    encoding: options.Encoding = "",
    column: options.Columns = None,
    unit: options.TimeUnit = None,
    sound_stream: options.SoundStream = None,
    fps: options.Fps = None,
    start_timecode: options.StartTimecode = None,
) -> None:
    """Score commentary against references. With several systems, each is compared with the first."""
    from commentary_studio.core.evaluation.comparing.tagging import tag_tables
    from commentary_studio.core.evaluation.metrics import presenting
    from commentary_studio.core.evaluation.metrics.evaluation import ScoringSettings
    from commentary_studio.core.evaluation.metrics.paper_table import TABLE_WRITERS, TableChoice, paper_table
    from commentary_studio.core.evaluation.metrics.prediction_tables import Choice
    from commentary_studio.core.evaluation.metrics.sources import commentary_files
    from commentary_studio.core.evaluation.metrics.systems import Basis

    references = reference or []
    if judge and not server:
        raise StudioError("--judge needs --server, the address of the server that has the model")
    inner_names = _inner_names(inner or ["rouge_l"])
    guard = Guard().reading(*hypotheses, *references, significant_words)
    if report:
        from commentary_studio.core.evaluation.comparing.report import check_report

        guard = guard.reading(*(file for path in (*hypotheses, *references) for file in commentary_files(path)))
        check_report(report, guard)
    choice = Choice(
        video=video,
        split=split,
        reference_tracks=tuple(reference_track or ()),
        prediction_column=prediction_column,
        reference_columns=tuple(reference_column or ()),
        reading=options.for_reading(encoding, column, unit, fps, start_timecode, video),
        sound_stream=sound_stream,
    )
    settings = ScoringSettings(
        tokenizer=tokenize,
        significant_words=significant_words,
        encoding=encoding,
        inner=inner_names,
        similarity=similarity,
        meteor=meteor,
        spice=spice,
        seed=seed,
        metrics=tuple(metric or ()),
        threshold=threshold_of(hypotheses[0]),
        basis=Basis(as_corrected=as_corrected, include_trained=include_trained),
        split=split,
    )
    choices = [replace(choice, track=name) for name in track] if track else [choice]
    systems = _read_systems(hypotheses, references, choices, settings)
    systems = _with_first(systems, baseline)
    names = [system.name for system in systems]
    between = tuple(combinations(names, 2) if all_pairs else ((names[0], name) for name in names[1:]))
    judging = GenerationSettings(server=server, utterance_model=judge or AUTOMATIC) if server else None
    verdicts = _judge(systems, between, judging, judge_passages, seed) if judging else []
    table_choice = TableChoice(metrics=settings.metrics, between=between)
    evaluation = _score(systems, settings, list(map(str, verdicts)), report, table_choice, guard)
    if as_json:
        content = presenting.as_json(evaluation)
        content |= {"differences": presenting.pairs_as_json(evaluation)} if all_pairs else {}
        content |= {"model_judgements": [verdict.as_json() for verdict in verdicts]} if judging else {}
        print(dump_json(content))
    elif table:
        print(TABLE_WRITERS[table](paper_table(evaluation, table_choice)), end="")
        for note in (*(presenting.remarks(evaluation) if metric else ()), *verdicts):
            say(str(note))
    else:
        pairs = [presenting.pairs_table(evaluation)] if all_pairs else []
        print("\n".join([presenting.as_text(evaluation, *pairs, *tag_tables(systems)), *map(str, verdicts)]))


def _with_first(systems: list["System"], baseline: str) -> list["System"]:
    if baseline and baseline not in (names := [system.name for system in systems]):
        raise StudioError(f"there is no system {baseline!r}; the systems are {', '.join(map(repr, names))}")
    return sorted(systems, key=lambda system: system.name != baseline)


def _judge(
    systems: list["System"], between: Sequence[tuple[str, str]], settings: GenerationSettings, most: int, seed: int
) -> list["Verdict"]:
    from commentary_studio.core.evaluation.comparing import judgements, judging

    if not between:
        raise StudioError("a judge needs two systems to choose between")
    named = {system.name: system for system in systems}
    samples = (sample_of(passages_between(*map(named.__getitem__, pair)), most, seed) for pair in between)
    job = judging.job_for(settings, systems, [passage for sample in samples for passage in sample])
    say_what_is_sent("Frames and lines", settings.server)
    with ProgressBar() as bar:
        return judgements.verdicts(judging.judge(job, bar), systems)


def _inner_names(given: list[str]) -> tuple["InnerName", ...]:
    from commentary_studio.core.evaluation.metrics.evaluation import InnerName

    known = get_args(InnerName)
    if unknown := set(given) - set(known):
        raise StudioError(f"{min(unknown)!r} is not an inner metric; choose {', '.join(known)}")
    return cast(tuple[InnerName, ...], tuple(given))


def _read_systems(
    hypotheses: list[Path], references: list[Path], choices: list["Choice"], settings: "ScoringSettings"
) -> list["System"]:
    from commentary_studio.core.evaluation.metrics import editing, reference_free
    from commentary_studio.core.evaluation.metrics.sources import read_systems
    from commentary_studio.core.evaluation.metrics.systems import ALL_TRAINED, comparable, is_edited

    found = [system for choice in choices for system in read_systems(hypotheses, references, choice, warn)]
    systems = comparable(found, settings.basis)
    if any(system.left_out for system in systems) and not any(system.pairs or system.tracks for system in systems):
        raise StudioError(f"{hypotheses[0]}: cannot be scored: {ALL_TRAINED}; --include-trained scores those too")
    needs_references = not settings.metrics or not set(settings.metrics) <= {*reference_free.FIGURES, *editing.FIGURES}
    if needs_references and not any(system.pairs or system.cases for system in systems):
        why = systems[0].why_no_pairs
        if not references and "reference with" in why:
            why += "; give one with --reference"
        raise StudioError(f"{hypotheses[0]}: cannot be scored: {why}")
    for warning in dict.fromkeys(warning for system in systems for warning in system.warnings):
        warn(warning)
    splits = {case.video.split for system in systems for case in system.cases}
    if "test" in splits and len(splits) > 1:
        say("These scores mix the test videos with others. --split test scores only those.")
    if any(system.left_out for system in systems):
        say("--include-trained scores those videos too.")
    if not settings.basis.as_corrected and any(is_edited(case.track) for own in systems for case in own.stored):
        say("The scores are for the lines as each machine wrote them. --as-corrected scores them with their edits.")
    return systems


def _score(
    systems: list["System"],
    settings: "ScoringSettings",
    verdicts: list[str],
    report: Path | None,
    table: "TableChoice",
    guard: Guard,
) -> "Evaluation":
    from commentary_studio.core.evaluation.comparing.comparison import compare_systems
    from commentary_studio.core.evaluation.comparing.report import write_report
    from commentary_studio.core.evaluation.metrics.evaluation import Scorer

    with ProgressBar(
        quiet_in_logs=sum(len(case.track.utterances) for own in systems for case in own.cases) < _MANY_LINES
    ) as bar:
        scorer = Scorer.suited_to(systems, settings, bar)
        evaluation = scorer.evaluate(systems)
        if report:
            write_report(compare_systems(systems, evaluation, scorer), verdicts, report, bar, guard, table)
            say(f"Wrote {report}")
    return evaluation
