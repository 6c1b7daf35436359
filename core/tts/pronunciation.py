"""A project's list of how words are said."""

import re
from collections.abc import Mapping
from pathlib import Path

from commentary_studio.core.base.errors import ParseError, naming_file
from commentary_studio.core.formats.decoding import read_text
from commentary_studio.core.project.connection import is_project
from commentary_studio.core.project.project import Project

SETTING = "pronunciations"


def as_spoken(text: str, pronunciations: Mapping[str, str]) -> str:
    """Replaces whole words in any case, the longest first. It takes one pass, so a respelling is never respelt."""
    text = " ".join(text.split())
    if not pronunciations:
        return text
    written = sorted(pronunciations, key=len, reverse=True)
    pattern = "|".join(f"({re.escape(word)})" for word in written)

    def respell(found: re.Match[str]) -> str:
        assert found.lastindex  # Each word has its own group, and the groups count from 1.
        return pronunciations[written[found.lastindex - 1]]

    return re.sub(rf"(?i)(?<!\w)(?:{pattern})(?!\w)", respell, text)


def parse_pronunciations(text: str) -> dict[str, str]:
    """Each line of the text has the form `written = spoken`."""
    pronunciations = {}
    for number, row in enumerate(text.split("\n"), 1):
        written, _, spoken = (" ".join(part.split()) for part in row.partition("="))
        if written and spoken:
            pronunciations[written] = spoken
        elif row.strip():
            raise ParseError(f"{row.strip()[:40]!r} is not of the form “written = spoken”", number)
    return pronunciations


def read_pronunciations(path: Path) -> dict[str, str]:
    """Those of a project, or of a text file."""
    if is_project(path):
        with Project(path, read_only=True) as project:
            return dict(project.setting(SETTING, {}))
    with naming_file(path):
        return parse_pronunciations(read_text(path))
