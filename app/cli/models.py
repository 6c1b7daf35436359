"""`models list`, `download` and `remove`."""

from typing import Annotated

import typer

from commentary_studio.app.cli.console import ProgressBar, say
from commentary_studio.core.catalogue import DEFAULT_UTTERANCE, MODELS, ModelRow, downloads_for, find_model
from commentary_studio.core.downloads import describe_size, installed_folder, model_folder, remove_model

commands = typer.Typer(help="List, download and remove models.", no_args_is_help=True)


def _row(name: str) -> ModelRow:
    return next((row for row in MODELS if row.source and name in (row.name, row.source)), None) or find_model(
        name, "utterance"
    )


@commands.command("list")
def list_models() -> None:
    """Show the catalogue, and what of it is on this machine."""
    for row in MODELS:
        state = "built in" if not row.megabytes else "downloaded" if installed_folder(row) else "not downloaded"
        size = describe_size(row.megabytes * 1e6) if row.megabytes else ""
        print(f"{row.name:30}{row.kind:11}{size:>7}  {state:16}{row.source if row.megabytes else ''}".rstrip())


@commands.command()
def download(
    names: Annotated[list[str] | None, typer.Argument(help="By default, all that `generate` needs.")] = None,
) -> None:
    """Fetch models now, to work offline later."""
    for row in map(_row, names) if names else downloads_for(DEFAULT_UTTERANCE):
        with ProgressBar() as bar:
            folder = model_folder(row, bar)
        say(f"{row.title} is in {folder}")


@commands.command()
def remove(names: list[str]) -> None:
    """Delete downloaded models. A folder of your own is never touched."""
    for row in map(_row, names):
        say(f"Removed {row.title}" if remove_model(row) else f"{row.title} was not downloaded")
