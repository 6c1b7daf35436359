"""Where sentences end. The full stops in "3.5" and "Mr. Smith" end none."""

import sentencex

_STOPS = tuple(".!?…。！？؟।")
_CLOSERS = "\"'”’»」)"


def sentences_in(text: str, language: str = "en") -> list[str]:
    parts = (" ".join(part.split()) for part in sentencex.segment(language.partition("-")[0], text))
    return [part for part in parts if part]


def first_sentence(text: str) -> str:
    return next(iter(sentences_in(text)), "")


def is_finished(sentence: str) -> bool:
    return sentence.rstrip(_CLOSERS).endswith(_STOPS)
