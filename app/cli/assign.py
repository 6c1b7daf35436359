"""`assign` and `progress`."""

import json
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from commentary_studio.app.cli import options
from commentary_studio.app.cli.console import ProgressBar, say, warn
from commentary_studio.core.base.errors import StudioError, naming_file
from commentary_studio.core.base.guard import Guard
from commentary_studio.core.domain.commentary import Split
from commentary_studio.core.formats.decoding import read_text
from commentary_studio.core.project.project import Project
from commentary_studio.core.teamwork import assigning, report
from commentary_studio.core.teamwork.handouts import carry_out, what_to_send
from commentary_studio.core.teamwork.progress import Tracker


def assign(
    project: Path,
    to: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMES", help="The people, separated by commas. By default, the project's team."),
    ] = None,
    overlap: Annotated[
        str | None,
        typer.Option(metavar="SHARE", help="The share of videos that several people record: 20% at first."),
    ] = None,
    per_video: Annotated[int | None, typer.Option(help="How many people record a shared video: 2 at first.")] = None,
    rounds: Annotated[int | None, typer.Option(help="How often each person records a video: 2 at first.")] = None,
    job: Annotated[
        assigning.GivenJob,
        typer.Option(
            help="record: new videos. extra: one more annotator for each video. "
            "unclear: a second corrector for unintelligible lines. correct: a corrector for every line."
        ),
    ] = "record",
    move: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="Give this person's unfinished work to the others. Merge their last file first."
        ),
    ] = "",
    resend: Annotated[
        str, typer.Option(metavar="NAME", help="Write this person's unfinished work again, if their file is lost.")
    ] = "",
    video: Annotated[list[str] | None, typer.Option(help="Only this video. It may be repeated.")] = None,
    split: Annotated[Split | None, typer.Option(help="Only the videos of this split.")] = None,
    example: Annotated[
        str | None, typer.Option(metavar="VIDEO", help="Send this video's take, with its voice, as an example.")
    ] = None,
    instructions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A text file to send in place of the usual instructions.")
    ] = None,
    encoding: options.Encoding = "",
    keep_names: Annotated[
        bool, typer.Option("--keep-names", help="Correctors see the annotators' names, notes and tags.")
    ] = False,
    seed: Annotated[int, typer.Option(help="The same seed gives the same division.")] = 0,
    preview: Annotated[bool, typer.Option("--preview", help="Only show who would get what.")] = False,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FOLDER", help="Where each person's folder goes. By default, beside the project."
        ),
    ] = None,
) -> None:
    """Divide a project's videos among annotators, with a folder for each, and remember who has what."""
    text = None
    if instructions:
        with naming_file(instructions):
            text = read_text(instructions, encoding)
        if not text.strip():
            raise StudioError(f"{instructions}: is empty, so it cannot be the instructions")
    with Project(project, read_only=preview) as opened:
        tracker = Tracker(opened)
        request = assigning.parse_request(
            tracker,
            people=to or (),
            overlap=overlap,
            per_video=per_video,
            rounds=rounds,
            job=job,
            move=move,
            resend=resend,
            videos=video or (),
            split=split,
            example=example,
            instructions=text,
            keep_names=keep_names,
            seed=seed,
        )
        plan = assigning.plan_assignments(tracker, request)
        print(plan.summary)
        if plan.shares:
            _print_table(assigning.SHARE_HEADINGS, [share.texts() for share in plan.shares], right=range(1, 5))
        for note in plan.notes:
            warn(note)
        if preview:
            say("This was a preview, so nothing was written.")
        elif plan.shares:
            with ProgressBar(quiet_in_logs=True) as bar:
                folders = carry_out(tracker, plan, output, bar)
            say(what_to_send(folders))


def progress(
    project: Path,
    videos: Annotated[bool, typer.Option("--videos", help="Also list each person's rounds of each video.")] = False,
    agreement: Annotated[bool, typer.Option(help="Measure the agreement, which is slow in a large project.")] = True,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE.csv",
            help="Also write a row for every round, and each person's totals in a second file.",
        ),
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Show how far each annotator has come, their failed takes and their agreement, with the outliers first."""
    guard = Guard().reading(project)
    if output:
        report.csv_files(output, guard)
    with ProgressBar(quiet_in_logs=True) as bar:
        team = report.progress_of(project, bar, agreement=agreement)
    if output:
        say(report.write_csv(team, output, guard))
    if as_json:
        print(json.dumps(team.as_dict(), indent=2))
    else:
        print(team.summary)
        if agreement:
            print(team.agreement_summary)
        if team.people:
            _print_table(report.PEOPLE_HEADINGS, list(map(report.person_texts, team.people)), right=range(1, 9))
        if videos and team.entries:
            rows, rounds = report.video_rows(team)
            _print_table(report.video_headings(rounds), [row.texts(rounds) for row in rows])


def _print_table(headings: Sequence[str], rows: Sequence[Sequence[str]], right: Sequence[int] = ()) -> None:
    """Leaves out the columns that are empty. Those in `right` hold numbers."""
    from rich.cells import cell_len

    table = [[_printable(text) for text in row] for row in (headings, *rows)]
    widths = {
        column: max(cell_len(row[column]) for row in table)
        for column in range(len(headings))
        if any(row[column] for row in rows)
    }
    print()
    for row in table:
        padded = (
            (row[column], " " * (width - cell_len(row[column])), column in right) for column, width in widths.items()
        )
        print("  ".join(room + text if is_number else text + room for text, room, is_number in padded).rstrip())


def _printable(text: str) -> str:
    """A name in a returned file must not steer the terminal."""
    return "".join(" " if unicodedata.category(character) == "Cc" else character for character in text)
