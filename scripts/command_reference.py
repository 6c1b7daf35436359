"""Rewrites the reference in docs/commands.md from the commands' own help. A test checks that it is up to date."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from commentary_studio.app.cli.application import application_of

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"
START = "## Shared options"  # What stands before this heading is written by hand.
VALUES = {"int": "N", "float": "N", "str": "TEXT", "path": "PATH"}


def commands_in(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each command that a user can run, with its full name."""
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands_in(command, f"{prefix}{name} ")
        elif not command.hidden:
            yield prefix + name, command


def as_markdown(help_text: str) -> str:
    """Sets the options that it mentions as code."""
    return re.sub(r"`[^`]*`|(?<![\w-])(--[a-z-]+|-o\b)", lambda found: f"`{found[0].strip('`')}`", help_text)


def spelling(parameter: Any, context: typer.Context) -> str:
    """How an option or an argument is typed."""
    if parameter.param_type_name == "argument":
        return (parameter.metavar or parameter.name.upper()).strip("[].")
    written = parameter.get_help_record(context)[0].replace(" / ", ", ")
    written = re.sub(r"(?i)<(?:list\[)?(int|float|str|path)\b.*>", lambda found: VALUES[found[1].lower()], written)
    return re.sub("[<>]", "", written)


def entry(parameter: Any, context: typer.Context) -> str:
    text = f"- `{spelling(parameter, context)}`: {as_markdown(parameter.help)}"
    if parameter.default is None or parameter.default is False or parameter.default == "":
        return text
    return f"{text} Default: `{parameter.opts[0] if parameter.default is True else parameter.default}`."


def usage(name: str, command: Any, context: typer.Context) -> str:
    words, options = ["commentary-studio", name], []
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            word = spelling(parameter, context) + ("..." if parameter.nargs < 0 else "")
            words.append(word if parameter.required else f"[{word}]")
        elif parameter.required:
            options.append(spelling(parameter, context).replace(", --output", ""))
    return " ".join(words + options)


def reference() -> str:
    commands = dict(commands_in(typer.main.get_command(application_of())))
    entries = {
        name: {own: entry(own, typer.Context(command)) for own in command.params if own.help}
        for name, command in commands.items()
    }
    uses = Counter(text for own in entries.values() for text in own.values() if text.startswith("- `--"))
    # An option with several meanings shares only the commonest.
    shared = {text.split()[1].rstrip("`:"): text for text, count in reversed(uses.most_common()) if count > 1}.values()
    blocks = [START, "These mean the same in every command that lists them.", "\n".join(sorted(shared))]
    for name, command in commands.items():
        own = "\n".join(text for text in entries[name].values() if text not in shared)
        others = ", ".join(sorted(f"`{option.opts[0]}`" for option, text in entries[name].items() if text in shared))
        blocks += [f"## `{name}`", f"`{usage(name, command, typer.Context(command))}`", as_markdown(command.help), own]
        blocks.append(others and f"It also takes {others}.")
    return "\n\n".join(filter(None, blocks)) + "\n"


def page() -> str:
    return PAGE.read_text(encoding="utf-8").partition(START)[0] + reference()


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
