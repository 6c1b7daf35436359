"""A project's list of how words are said."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path

from commentary_studio.core.base.errors import ParseError, naming_file
from commentary_studio.core.domain.languages import ENGLISH
from commentary_studio.core.formats.decoding import read_text
from commentary_studio.core.formats.limits import check_size
from commentary_studio.core.project.connection import is_project
from commentary_studio.core.project.project import Project
from commentary_studio.core.tts.reading import KEPT, read_out

SETTING = "pronunciations"
_MOST_RULES = 10_000
_LONGEST_RULE = 500  # Characters.
_FIRST_TAG = 0x20000  # From here on are 42,720 letters without case, which number the rules.
_HIDDEN = re.compile(f"[A-Za-z]*{KEPT}([{chr(_FIRST_TAG)}-\U0002ffff])")


def as_spoken(text: str, pronunciations: Mapping[str, str], language: str = ENGLISH) -> str:
    """A line as it is read out, with the pronunciations in place of their whole words, in any case.

    The longest comes first. A respelling is final: neither another one nor a rule of reading changes it.
    """
    return respelling_reader(pronunciations, language)(text)


def respelling_reader(pronunciations: Mapping[str, str], language: str) -> Callable[[str], str]:
    """`as_spoken` for many lines. It remembers what it has read."""
    return _reader(tuple(pronunciations.items()), language)


@lru_cache(maxsize=8)
def _reader(pronunciations: tuple[tuple[str, str], ...], language: str) -> Callable[[str], str]:
    if not pronunciations:
        return lambda text: read_out(text, language)
    rules = sorted(pronunciations, key=lambda rule: len(rule[0]), reverse=True)
    choices = "|".join(f"({_pattern_of(written)})" for written, _ in rules)
    words = re.compile(f"(?i){choices}")
    starts = {written.casefold().partition(" ")[0] for written, _ in rules}

    def hide(found: re.Match[str]) -> str:
        """As a word that keeps a name's letters, since "Dr" or "XIV" is read by the name beside it."""
        assert found.lastindex  # Each rule has its own group, and the groups count from 1.
        gap = " " * (not any(map(str.isalnum, found[0])))
        return f"{gap}{re.sub('[^A-Za-z]', '', found[0])}{KEPT}{chr(_FIRST_TAG + found.lastindex - 1)}{gap}"

    @lru_cache(maxsize=65_536)
    def read(text: str) -> str:
        folded = text.casefold()
        if not any(start in folded for start in starts):  # This is far quicker than the pattern.
            return read_out(text, language)
        said = read_out(words.sub(hide, text.replace(KEPT, "")), language)
        return _HIDDEN.sub(lambda found: rules[ord(found[1]) - _FIRST_TAG][1], said)

    return read


def _pattern_of(written: str) -> str:
    pattern = r"\s+".join(map(re.escape, written.split() or [KEPT]))
    return rf"(?<!\w){pattern}(?!\w)" if any(map(str.isalnum, written)) else pattern


def parse_pronunciations(text: str) -> dict[str, str]:
    """Each line of the text has the form `written = spoken`."""
    pronunciations = {}
    for number, row in enumerate(text.split("\n"), 1):
        if len(row) > _LONGEST_RULE:
            raise ParseError(f"a rule may have at most {_LONGEST_RULE} characters", number)
        written, _, spoken = (" ".join(part.split()) for part in row.partition("="))
        if written and spoken:
            pronunciations[written] = spoken
        elif row.strip():
            raise ParseError(f"{row.strip()[:40]!r} is not of the form “written = spoken”", number)
        if len(pronunciations) > _MOST_RULES:
            raise ParseError(f"a list of pronunciations may have at most {_MOST_RULES:,} rules", number)
    return pronunciations


def read_pronunciations(path: Path, encoding: str = "") -> dict[str, str]:
    """Those of a project, or of a text file, whose encoding is detected unless it is given."""
    if is_project(path):
        with Project(path, read_only=True) as project:
            return dict(project.setting(SETTING, {}))
    with naming_file(path):
        check_size(path, "a list of pronunciations")
        return parse_pronunciations(read_text(path, encoding))
