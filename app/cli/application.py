"""The table of commands, and running the one that was asked for."""

import errno
import importlib
from collections.abc import Iterable

import typer

from commentary_studio.core.base.errors import StudioError

# Each is a function, or a group of commands, in a file of this folder. Only the one that runs is imported.
_COMMANDS = {
    "open": "window:open_window",
    "demo": "demo:demo",
    "generate": "generate:generate",
    "check": "check:check",
    "spot": "spot:spot",
    "features": "features:features",
    "predict": "predict:predict",
    "train": "train:train",
    "evaluate": "evaluate:evaluate",
    "agreement": "agreement:agreement",
    "add": "add:add",
    "export": "exchange:export",
    "assign": "assign:assign",
    "progress": "assign:progress",
    "merge": "exchange:merge",
    "convert": "exchange:convert",
    "speak": "speak:speak",
    "highlights": "highlights:highlights",
    "voices": "voices:voices",
    "styles": "styles:styles",
    "playbooks": "playbooks:playbooks",
    "sports": "sports:sports",
    "transcribe": "transcribe:transcribe",
    "doctor": "doctor:doctor",
    "models": "models:commands",
    # The program starts these hidden commands as its own children.
    "_probe-window": "children:probe_window",
    "_voice-worker": "children:voice_worker",
    "_model-worker": "children:model_worker",
}


def run(arguments: list[str]) -> None:
    if not _starts_with_command(arguments):
        arguments = ["open", *arguments]
    wanted = arguments[:1] if arguments[0] in _COMMANDS else _COMMANDS
    try:
        application_of(wanted)(arguments, prog_name="commentary-studio")
    except OSError as error:  # Even asking whether such a path exists raises, wherever a command first does so.
        if error.errno != errno.ENAMETOOLONG:
            raise
        raise StudioError(f"{error.filename}: {error.strerror}") from error


def _starts_with_command(arguments: list[str]) -> bool:
    """An option such as --help counts as a command. Anything else is a path for the window to open."""
    return bool(arguments) and (arguments[0] in _COMMANDS or arguments[0].startswith("-"))


def application_of(names: Iterable[str] = _COMMANDS) -> typer.Typer:
    """The program with these commands, each of which it imports."""
    application = typer.Typer(
        help="Generate, record, correct, compare and speak timed commentary for videos.",
        callback=lambda: None,  # Without one, a lone command would not be called by its name.
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in names:
        file, _, attribute = _COMMANDS[name].partition(":")
        command = getattr(importlib.import_module(f"{__package__}.{file}"), attribute)
        if isinstance(command, typer.Typer):
            application.add_typer(command, name=name)
        else:
            application.command(name, hidden=name.startswith("_"))(command)
    return application
