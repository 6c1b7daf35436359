"""A capable model is shown the action, and writes the lines itself."""

import re
from dataclasses import dataclass, replace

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
_HEADING = re.compile(r"#+ .*|.*[:：]|```.*|(its )?(start|time)[\w ()]*\|.*|the line *\|.*", re.IGNORECASE)
_SILENCE = re.compile(rf"\W*({briefing.NOTHING}\b.*|(?i:nothing( new)?( happens)?|none)\W*)")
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
    """Models add headings, bullets, tables and quotation marks. With no timed row, the first sentence is the line."""
    rows = [_LABEL.sub("", row.strip()) for row in answer.replace("**", "").splitlines()]
    timed = []
    for row in rows:
        if (found := _TIMED.match(row)) and (wordings := _wordings(row[found.end() :])):
            moment = 60 * int(found["minutes"] or 0) + float(found["seconds"].replace(",", "."))
            timed.append(Candidate(wordings, round(1000 * moment)))
    if timed or any(map(_TIMED.match, rows)):
        return sorted(timed[:_MOST_LINES], key=lambda own: own.moment_ms or 0)
    plain = next((row for row in rows if any(map(str.isalpha, row)) and not _HEADING.fullmatch(row)), "")
    return [Candidate(wordings)] if (wordings := _wordings(plain)) else []


def _wordings(row: str) -> tuple[str, ...]:
    cells = (_unquoted(" ".join(cell.split())) for cell in row.split("|"))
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
