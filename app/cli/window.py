"""`open` and `demo`, and the children that the window starts."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from commentary_studio.app.cli import options
from commentary_studio.app.cli.generate import generate
from commentary_studio.core.errors import StudioError
from commentary_studio.core.jobs import GenerationSettings
from commentary_studio.core.launch import claim_stdout
from commentary_studio.core.media.sample import sample_video


def open_window(paths: Annotated[list[Path] | None, typer.Argument(metavar="[PATH]...")] = None) -> None:
    """Open the window, on a project, videos or commentary files. This is the default command."""
    for path in paths or ():
        if not path.exists():
            raise StudioError(f"{path}: is neither a file nor a command; see --help")
    from commentary_studio.app.launch import run_window

    raise typer.Exit(run_window(paths or ()))


def demo(
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write to this file, with no window.")] = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
) -> None:
    """Generate commentary for the built-in sample."""
    if output:
        generate([sample_video()], output, device=device, seed=seed)
        return
    from commentary_studio.app.launch import run_window

    raise typer.Exit(run_window([sample_video()], GenerationSettings(device=device, seed=seed)))


def model_worker() -> None:
    events = claim_stdout()
    if hasattr(os, "nice"):
        os.nice(5)  # The player and the window come first.
    from commentary_studio.models.worker import Worker

    Worker(sys.stdin.buffer, events).serve()
