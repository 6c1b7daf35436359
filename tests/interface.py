"""Describes what programs may rely on. At a release, `python tests/interface.py > tests/released/COMMIT.json`."""

import dataclasses
import inspect
import json
import typing
from unittest import mock

import typer

import commentary_studio
from commentary_studio.app.entry import main


def describe_interface():
    names = {name: describe_name(getattr(commentary_studio, name)) for name in commentary_studio.__all__}
    return {"python": names, "commands": dict(describe_commands(command_line(), "commentary-studio"))}


def describe_name(value):
    if inspect.isclass(value) and issubclass(value, Exception):
        return {"bases": [base.__name__ for base in value.__mro__], "parameters": []}
    described = {"parameters": [describe_parameter(each) for each in inspect.signature(value).parameters.values()]}
    if dataclasses.is_dataclass(value):
        described["fields"] = {field.name: literal_values(field.type) for field in dataclasses.fields(value)}
    return described


def literal_values(annotation):
    if typing.get_origin(annotation) is typing.Literal:
        return list(typing.get_args(annotation))
    return [value for part in typing.get_args(annotation) for value in literal_values(part)]


def describe_parameter(parameter):
    is_required = parameter.default is parameter.empty
    return {
        "name": parameter.name,
        "positional": parameter.kind is not parameter.KEYWORD_ONLY,
        "required": is_required,
        "default": None if is_required else plain(parameter.default),
    }


def plain(default):
    """A default that is a dataclass goes by its class, which may gain fields."""
    return type(default).__name__ if dataclasses.is_dataclass(default) else repr(default)


def command_line():
    with mock.patch.object(typer.Typer, "__call__", autospec=True) as call, mock.patch("sys.argv", ["studio", "-h"]):
        main()
    return typer.main.get_command(call.call_args.args[0])


def describe_commands(command, path):
    hints = typing.get_type_hints(command.callback) if command.callback else {}
    arguments = [describe_input(each, hints) for each in command.params if each.param_type_name == "argument"]
    options = {
        flag: describe_input(each, hints)
        for each in command.params
        if each.param_type_name == "option"
        for flag in (*each.opts, *each.secondary_opts)
    }
    yield path, {"arguments": arguments, "options": options}
    for name, below in getattr(command, "commands", {}).items():
        if not below.hidden:
            yield from describe_commands(below, f"{path} {name}")


def describe_input(parameter, hints):
    return {
        "flag": bool(getattr(parameter, "is_flag", False)),
        "choices": literal_values(hints[parameter.name]),
        "many": parameter.multiple or parameter.nargs == -1,
        "required": parameter.required,
        "default": repr(parameter.default),
    }


if __name__ == "__main__":
    print(json.dumps(describe_interface(), indent=1))
