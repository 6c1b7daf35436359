"""The table of commands, and running the one that was asked for."""

from collections.abc import Callable

import typer

from commentary_studio.app.cli import (
    agreement,
    check,
    doctor,
    doctor_checks,
    evaluate,
    exchange,
    features,
    generate,
    models,
    predict,
    speak,
    styles,
    train,
    transcribe,
    window,
)

_COMMANDS: dict[str, Callable[..., None]] = {
    "open": window.open_window,
    "demo": window.demo,
    "generate": generate.generate,
    "check": check.check,
    "features": features.features,
    "predict": predict.predict,
    "train": train.train,
    "evaluate": evaluate.evaluate,
    "agreement": agreement.agreement,
    "add": exchange.add,
    "export": exchange.export,
    "merge": exchange.merge,
    "convert": exchange.convert,
    "speak": speak.speak,
    "voices": speak.voices,
    "styles": styles.styles,
    "transcribe": transcribe.transcribe,
    "doctor": doctor.doctor,
    # The program starts these hidden commands as its own children.
    "_probe-window": doctor_checks.probe_window,
    "_voice-worker": speak.voice_worker,
    "_model-worker": window.model_worker,
}


def run(arguments: list[str]) -> None:
    if not _starts_with_command(arguments):
        arguments = ["open", *arguments]
    _application()(arguments, prog_name="commentary-studio")


def _starts_with_command(arguments: list[str]) -> bool:
    """An option such as --help counts as a command. Anything else is a path for the window to open."""
    if not arguments:
        return False
    first = arguments[0]
    return first in _COMMANDS or first == "models" or first.startswith("-")


def _application() -> typer.Typer:
    application = typer.Typer(
        help="Generate, record, correct, compare and speak timed commentary for videos.",
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name, command in _COMMANDS.items():
        application.command(name, hidden=name.startswith("_"))(command)
    application.add_typer(models.commands, name="models")
    return application
