"""The errors that users are meant to read."""

import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_LONGEST_MESSAGE = 600  # A message may quote a value of any length.
_KEPT_TAIL = 200  # The advice usually comes after the quotation.


class StudioError(Exception):
    """Something that the user can put right. The message names the cause and stands by itself."""

    track: Any = None  # Where `generate` fails part of the way, this is a Track of the lines made until then.


class ParseError(StudioError):
    """A fault in a text, before the name of its file is known."""

    def __init__(self, message: str, line: int | None = None) -> None:
        if len(message) > _LONGEST_MESSAGE:
            message = f"{message[: _LONGEST_MESSAGE - _KEPT_TAIL]} … {message[-_KEPT_TAIL:]}"
        super().__init__(f"line {line}: {message}" if line else message)


class Unspeakable(StudioError):
    """The voice works, but not for this text."""


@contextmanager
def naming_file(path: Path, doing: str = "read") -> Iterator[None]:
    """Turns faults in a file's access or content into an error that starts with its path."""
    try:
        yield
    except ParseError as error:
        raise StudioError(f"{path}: {error}") from error
    except OSError as error:
        raise StudioError(f"{path}: cannot be {doing}: {error.strerror or error}") from error


@contextmanager
def users_code(title: str) -> Iterator[None]:
    """Turns a failure of a user's own model into an error that holds its traceback."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if "commentary_studio" not in Path(frame.filename).parts]
        told = "".join([*traceback.format_list(own), *traceback.format_exception_only(error)])
        raise StudioError(f"The model {title} failed.\nTraceback (most recent call last):\n{told}".rstrip()) from error


class StudioWarning(UserWarning):
    """Something that the user should know, from code that has no job to report through."""


def show_warnings_with(show: Callable[[str], None]) -> None:
    """Other warnings go where they went before."""
    usual = warnings.showwarning

    def sort(message: Warning | str, category: type[Warning], *place: Any, **options: Any) -> None:
        if category is StudioWarning:
            show(str(message))
        else:
            usual(message, category, *place, **options)

    warnings.showwarning = sort
