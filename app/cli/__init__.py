"""The command line. Commands import Qt and torch only when they use them."""

from collections.abc import Callable

import typer

from commentary_studio.app.cli import (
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
    "agreement": evaluate.agreement,
    "add": exchange.add,
    "export": exchange.export,
    "merge": exchange.merge,
    "convert": exchange.convert,
    "speak": speak.speak,
    "voices": speak.voices,
    "transcribe": transcribe.transcribe,
    "doctor": doctor.doctor,
    "_probe-window": doctor_checks.probe_window,
    "_voice-worker": speak.voice_worker,
    "_model-worker": window.model_worker,
}


def run(arguments: list[str]) -> None:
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
    names_command = arguments and (arguments[0] in (*_COMMANDS, "models") or arguments[0].startswith("-"))
    application(arguments if names_command else ["open", *arguments], prog_name="commentary-studio")
