"""`demo`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from commentary_studio.app.cli import options
from commentary_studio.app.cli.console import warn
from commentary_studio.app.cli.generate import generate
from commentary_studio.app.cli.generate_matches import NO_HALF, caption_video
from commentary_studio.core.base.guard import (
    Guard,
)
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.formats import check_output, write_commentary
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.media.sample_video import sample_video
from commentary_studio.core.sports.jobs import CaptionJob


def demo(
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="Open no window: write the cartoon's lines to this file, and print the match's."
        ),
    ] = None,
    soccer: Annotated[
        bool, typer.Option("--soccer", help="Only the match, which needs no download. -o then takes its lines.")
    ] = False,
    device: options.Device = "auto",
    seed: options.Seed = 0,
) -> None:
    """Generate commentary for the two synthetic samples, a match and a cartoon."""
    if output:
        _demo_to_file(output, only_soccer=soccer, device=device, seed=seed)
        return
    from commentary_studio.app.shell.launch import run_window

    raise typer.Exit(run_window([], GenerationSettings(device=device, seed=seed), only_soccer=soccer))


def _demo_to_file(output: Path, *, only_soccer: bool, device: str, seed: int) -> None:
    from commentary_studio.core.media.sample_match import sample_match

    match = sample_match()
    check_output(output, None, Guard().reading(match.path))
    track = caption_video(match, [match], CaptionJob(NO_HALF, device=device, seed=seed))
    print("\n".join(f"{short_clock(line.start_ms)}  {line.text}" for line in track.utterances))
    if only_soccer:
        write_commentary([replace(match, tracks=(track,))], output, None, warn)
    else:
        generate([str(sample_video())], output, device=device, seed=seed)
