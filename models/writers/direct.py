"""A capable model is shown the action, and writes the lines itself."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile, takewhile

from commentary_studio.core.domain.commentary import Notes
from commentary_studio.core.domain.details import Details
from commentary_studio.core.domain.languages import is_english
from commentary_studio.models import briefing
from commentary_studio.models.backends.base import Sampling, seed_at
from commentary_studio.models.backends.chat import Prompt
from commentary_studio.models.observers.base import Context
from commentary_studio.models.observers.storyboard import Storyboard
from commentary_studio.models.requests import Candidate, Checking, LineRequest

_TOKENS_A_WORD = 6  # For both wordings, and for a model that runs over.
_TOKENS_A_FOREIGN_WORD = 16
_SPARE_TOKENS = 96
_MOST_LINES = 6
_OTHER_DRAFTS = 3  # The likeliest answer would be the same each time that other words were asked for.
_TIME = r"(?:(?P<minutes>\d{1,4}):(?=\d\d))?(?P<seconds>\d{1,6}(?:[.,]\d+)?)"
_UNIT = r"\s*(?:s|secs?|seconds?)\b"
_UNTIL = rf"(?:(?:{_UNIT})?\s*(?:-|–|to)\s*[\d:.,]+)?"
# A bare number needs a bar or a bracket after it, or "2:1 up" and "3 - 0" would lose their scores.
_TIMED = re.compile(
    rf"(?:#\d+\s+)?[\[(]?(?:at\s+)?{_TIME}{_UNTIL}(?:{_UNIT}[\])]?\s*[|:–—-]|{_UNIT}[\])]|\s*[|\])]|(?<=\.\d):\s)",
    re.IGNORECASE,
)
_LABEL = re.compile(r"^([-*•]\s+|\d[.)]\s+|(the |next )?line:\s*|commentary:\s*|\|\s*)+", re.IGNORECASE)
_HEADING = re.compile(
    r"#+ .*|.*[:：]|```.*|(its )?(start|time)[\w ()]*\|.*|the line *\|.*"
    r"|(sure|certainly|of course|okay)\W*"
    r"|.*\bhere(['’]s| is| are) (the|my|your|a) (commentary|lines?|rows?)( (for|on|you) .*|\W*)",
    re.IGNORECASE,
)
# A bare word in capitals is the word for nothing in another language.
_SILENCE = re.compile(
    rf"\W*({briefing.NOTHING}\b.*|[A-Z]{{4,}}\.?|(?i:(nothing( new)?( happens)?|none|n/a|same( as above)?)\W*"
    r"|(no|nothing) new (action|event|happen|to|in)\w* .*\b(frames?|window|stretch|segment|clip|report|add)\W*))"
)
_JSON = re.compile(r"\s*(```\w*)?\s*(?P<body>(\[\s*[{\"]|\{\s*\"|\[\s*\]).*?)(```)?\s*", re.DOTALL)
_EMPHASIS = re.compile(r"\*+|(?<!\w)_+|_+(?!\w)")
_QUOTES = {'"': '"', "“": "”", "„": "“", "«": "»", "「": "」"}


@dataclass
class DirectWriter:
    context: Context
    checking: Checking = "filter"
    places_lines: bool = True

    def write(self, request: LineRequest) -> list[Candidate]:
        context = self.context
        storyboard = request.storyboard
        if storyboard is None:
            return []
        prompt = writing_prompt(storyboard, request, context.notes, is_live=context.timeline.is_live)
        wants_variety = request.instruction and request.instruction.kind == "another"
        seed = seed_at(context.seed, request.cue.span[0])
        sampling = Sampling(_OTHER_DRAFTS if wants_variety else 1, seed, draws_all=context.seed != 0)
        [answers] = context.chat.answer([prompt], sampling, context.on_step)
        details = Details(raw=answers[0], prompt=prompt.whole_text, frames_ms=storyboard.times_ms)
        if request.cue.slots:
            return [replace(own, details=details) for own in lines_in(answers[0])]
        wordings = tuple(text for answer in answers for text in _as_one_line(lines_in(answer)))
        return [Candidate(wordings, details=details)] if wordings else []


def writing_prompt(storyboard: Storyboard, request: LineRequest, notes: Notes, *, is_live: bool = False) -> Prompt:
    tokens = request.words * (_TOKENS_A_WORD if is_english(request.language) else _TOKENS_A_FOREIGN_WORD)
    task = briefing.writing_task(request, notes, is_live=is_live)
    prompt = storyboard.prompt(task, tokens + _SPARE_TOKENS, briefing.writing_background(request, notes))
    return replace(prompt, wants_whole_rows=True)


def lines_in(answer: str) -> list[Candidate]:
    """Models add headings, bullets, tables and quotation marks. With no timed row, the plain ones are one line."""
    as_json = _JSON.fullmatch(answer)
    rows = list(_rows_of_json(as_json["body"])) if as_json else answer.replace("**", "").splitlines()
    rows = [_LABEL.sub("", row.strip()) for row in rows]
    timed = []
    for row in rows:
        if (found := _TIMED.match(row)) and (wordings := _wordings(row[found.end() :])):
            moment = 60 * int(found["minutes"] or 0) + float(found["seconds"].replace(",", "."))
            timed.append(Candidate(wordings, round(1000 * moment)))
    if timed or any(map(_TIMED.match, rows)):
        return sorted(timed[:_MOST_LINES], key=lambda own: own.moment_ms or 0)
    # What follows an empty row is a remark on the line.
    paragraph = takewhile(bool, dropwhile(lambda row: not _wordings(row) or _HEADING.fullmatch(row), rows))
    plain = [Candidate(own) for row in paragraph if not _HEADING.fullmatch(row) and (own := _wordings(row))]
    return [Candidate(_as_one_line(plain[:_MOST_LINES]))] if plain else []


def _rows_of_json(text: str) -> Iterator[str]:
    try:
        waiting = [json.loads(text)]
    except (ValueError, RecursionError):
        return
    while waiting:
        item = waiting.pop(0)
        values = list(item.values()) if isinstance(item, dict) else item if isinstance(item, list) else [item]
        if isinstance(item, list) or any(isinstance(own, list | dict) for own in values):
            waiting = [*(own for own in values if item is values or isinstance(own, list | dict)), *waiting]
            continue
        cells = [" ".join(str(own).split()) for own in values if isinstance(own, str) or type(own) in (int, float)]
        times = [own for own in cells if _TIMED.fullmatch(f"{own} |")]
        yield " | ".join([*times[:1], *(own for own in cells if own not in times)])


def _wordings(row: str) -> tuple[str, ...]:
    cells = (_unquoted(" ".join(_EMPHASIS.sub("", cell).split())) for cell in row.split("|"))
    return tuple(dict.fromkeys(own for own in cells if any(map(str.isalpha, own)) and not _SILENCE.fullmatch(own)))


def _unquoted(text: str) -> str:
    is_quoted = len(text) > 2 and _QUOTES.get(text[0]) == text[-1] and text[0] not in text[1:-1]
    return text[1:-1].strip() if is_quoted else text


def _as_one_line(lines: list[Candidate]) -> tuple[str, ...]:
    """A model that was asked for one line may give several rows all the same."""
    if not lines:
        return ()
    together = (" ".join(line.wordings[index] for line in lines) for index in (0, -1))
    return tuple(dict.fromkeys([*together, *lines[0].wordings]))
