"""The Python page names the whole API, and leaves the arguments to `help`."""

import inspect
import re
from pathlib import Path

import pytest

import commentary_studio as studio

PAGE = (Path(__file__).parents[1] / "docs/python.md").read_text(encoding="utf-8")
# These refer to another function or to a command for their keywords.
REFERRING = {"assign", "compare"}
FUNCTIONS = [name for name in studio.__all__ if inspect.isfunction(getattr(studio, name))]


def test_the_page_has_every_public_name():
    assert [name for name in studio.__all__ if not re.search(rf"`{name}[`(]", PAGE)] == []


def test_the_page_gives_each_call_its_real_first_arguments():
    calls = re.findall(r"^\| `(\w+)\((.*?)\)`", PAGE, re.MULTILINE)
    assert {name for name, _ in calls} >= set(FUNCTIONS)
    for name, listed in calls:
        arguments = listed.replace("*", "").split(", ")
        assert list(inspect.signature(getattr(studio, name)).parameters)[: len(arguments)] == arguments


@pytest.mark.parametrize("name", sorted(set(FUNCTIONS) - REFERRING))
def test_help_explains_every_keyword(name):
    function = getattr(studio, name)
    keywords = [own.name for own in inspect.signature(function).parameters.values() if own.kind is own.KEYWORD_ONLY]
    assert [own for own in keywords if not re.search(rf"`{own}`|\b{own}(, \w+)*:", function.__doc__)] == []
