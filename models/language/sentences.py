"""Where sentences end. The full stops in "3.5" and "Mr. Smith" end none."""

import re

import sentencex

_STOPS = tuple(".!?…。！？؟।")
_CLOSERS = "\"'”’»」)"
_ANSWER = r"(description|sentence|caption|summary|answer)"
# These announce an answer on the same line, as in "Sure! Here's a description: A dog runs."
_LEAD_IN = re.compile(
    r"^((okay|ok|sure|certainly|of course)[,.!]\s*(?=here|$))?"
    rf"((here(['’]s| is| are)\b[^:.]*{_ANSWER}[^:.]*|([\w-]+ )?{_ANSWER}):(\s+|$))?",
    re.IGNORECASE,
)
_MARKED_HEADING = re.compile(r"#+ .*|\*\*[^*]*\*\*|[-*_]{3,}")
_MARKUP = re.compile(r"^(#+|[-*•>]) +|\*\*")
_QUOTED = re.compile(r'["“]([^"“”]*)["”]')


def sentences_in(text: str, language: str = "en") -> list[str]:
    parts = (" ".join(part.split()) for part in sentencex.segment(language.partition("-")[0], text))
    return [part for part in parts if part]


def first_sentence(text: str) -> str:
    """The first sentence of a model's answer, after any heading such as "Here's a description:"."""
    rows = [(row, _without_lead_in(row)) for row in map(str.strip, text.strip().splitlines())]
    while len(rows) > 1 and _is_heading(*rows[0]):
        del rows[0]
    return next(iter(sentences_in("\n".join(plain for _, plain in rows))), "")


def is_finished(sentence: str) -> bool:
    return sentence.rstrip(_CLOSERS).endswith(_STOPS)


def _without_lead_in(row: str) -> str:
    plain = _LEAD_IN.sub("", _MARKUP.sub("", row), count=1)
    quoted = _QUOTED.fullmatch(plain)
    return quoted[1] if quoted else plain


def _is_heading(row: str, plain: str) -> bool:
    is_title = bool(_MARKED_HEADING.fullmatch(row)) and not is_finished(plain)
    return is_title or not plain or plain.endswith((":", "："))
