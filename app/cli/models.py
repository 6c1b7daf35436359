"""`models list`, `download`, `remove`, `export` and `import`."""

from pathlib import Path
from typing import Annotated

import typer

from commentary_studio.app.cli.console import ProgressBar, say
from commentary_studio.core.base.wording import counted
from commentary_studio.core.catalogue.downloads import describe_size, installed_folder, model_folder, revision_of
from commentary_studio.core.catalogue.models import AUTOMATIC, DEFAULT_UTTERANCE, MODELS, ModelRow, installed_models
from commentary_studio.core.catalogue.storage import (
    bytes_used,
    export_models,
    import_models,
    managed_models,
    remove_model,
)
from commentary_studio.core.runs.models import downloads_for, find_model

commands = typer.Typer(
    help="List, download and remove models, and carry them to an offline machine.", no_args_is_help=True
)


def _model_named(name: str) -> ModelRow:
    """A model may be named by its catalogue name or by its source."""
    if name == AUTOMATIC:
        return _automatic_model()
    for row in (*MODELS, *managed_models()):
        if row.source and row.is_called(name):
            return row
    return find_model(name, "utterance")


def _automatic_model() -> ModelRow:
    from commentary_studio.models.runtime.devices import best_device
    from commentary_studio.models.runtime.fitting import best_model

    return best_model(best_device())


def _needed_to_generate() -> list[ModelRow]:
    """The built-in model is needed beside a larger one, for the fast preset and for when the GPU is busy."""
    return list(dict.fromkeys([*downloads_for(DEFAULT_UTTERANCE), *downloads_for(_automatic_model().name)]))


@commands.command("list")
def list_models() -> None:
    """List the models that the studio knows, and which are downloaded."""
    managed = managed_models()
    for row in dict.fromkeys([*MODELS, *managed]):
        if row in managed:
            size = describe_size(bytes_used(row) or row.megabytes * 1e6)
            state = "downloaded" if installed_folder(row) else "not downloaded"
            _print_row(row, size=size, state=state, source=_source_of(row))
        else:
            _print_row(row, size="", state="built in", source="")
    for row in installed_models():
        _print_row(row, size="", state="installed", source=row.about.removeprefix("from "))


def _source_of(row: ModelRow) -> str:
    """With the commit that is on this machine, or else the one that would be downloaded."""
    folder = installed_folder(row)
    commit = revision_of(folder) if folder else row.commit
    source = f"{row.source}@{commit[:12]}" if commit else str(row.source)
    return f"{source} (needs {describe_size(row.gpu_megabytes * 1e6)} of GPU memory)" if row.gpu_megabytes else source


def _print_row(row: ModelRow, *, size: str, state: str, source: str) -> None:
    print(f"{row.name:30}{row.kind:11}{size:>7}  {state:16}{source}".rstrip())


@commands.command()
def download(
    names: Annotated[list[str] | None, typer.Argument(help="By default, all that `generate` needs.")] = None,
) -> None:
    """Fetch models now, to work offline later."""
    rows = map(_model_named, names) if names else _needed_to_generate()
    for row in rows:
        with ProgressBar() as bar:
            folder = model_folder(row, bar)
        say(f"{row.title} is in {folder}")


@commands.command()
def remove(names: list[str]) -> None:
    """Delete downloaded models. A folder of your own is never touched."""
    for row in map(_model_named, names):
        say(f"Removed {row.title}" if remove_model(row) else f"{row.title} was not downloaded")


@commands.command()
def export(
    folder: Path, names: Annotated[list[str] | None, typer.Argument(help="By default, all that are downloaded.")] = None
) -> None:
    """Copy models to a folder, for a machine with no network."""
    rows = list(map(_model_named, names)) if names else [row for row in managed_models() if installed_folder(row)]
    with ProgressBar() as bar:
        export_models(rows, folder, bar)
    say(f"Copied {counted(len(rows), 'model')} to {folder}")


@commands.command("import")
def import_folder(folder: Path) -> None:
    """Add the models from a folder that `models export` made."""
    with ProgressBar() as bar:
        sources = import_models(folder, bar)
    say(f"Added {', '.join(sources)}")
