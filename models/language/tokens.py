"""Parting text into words, each exactly as it was written: "2:1", "3.5", "U.S.", "$5" and "McDonald's" are one each."""

import re

BREAK = ";"  # Stands for any mark but a comma that parts two stretches of a sentence, such as a dash or a bracket.

_MARKS = r",;:!?…()\[\]{}\"“”„«»—―、。，；：！？（）「」『』،؛؟।"
_NUMBER = r"\d+(?:[.,:]\d+)*"
# A mark is part of a word only between digits, as in "1,000" and "2:1", or as the inches of 6'2".
_WORD = rf"(?:[^\s{_MARKS}]|(?<=\d)[,:](?=\d)|(?<=\d)\"(?!\w))+"
_SCORE = rf"{_NUMBER} (?:[-–:/x×]|to|by|out of) {_NUMBER}(?![\w-])%?"
_QUOTATION = r"\"[^\"]+\"|“[^”]+”|«[^»]+»|(?<!\S)'(?:[^']|'(?=\w))+'(?!\w)"
_TOKEN = re.compile(rf"(?P<word>{_QUOTATION}|{_SCORE}|{_WORD})|\S")
_SINGLE_WORD = re.compile(rf"{_WORD}|,")
_EMPHASIS = re.compile(r"(?<!\w)(\*+|`)(?=\S)(.+?)\1")  # Chat models write Markdown.
_ABBREVIATION = re.compile(r"(?<!\S)((?:[^\W\d_]\.){2,}|(?:Jr|Sr|St|Inc|Ltd|Co|Ph\.D)\.)$")


def tokens_of(sentence: str) -> list[str]:
    """Words, commas and breaks. A quotation or a score is one token, so that it is kept whole or not at all."""
    text = without_stop(_EMPHASIS.sub(r"\2", sentence))
    return [found["word"] or ("," if found[0] == "," else BREAK) for found in _TOKEN.finditer(text)]


def single_words(text: str) -> list[str]:
    """The words and commas of any number of sentences, without their full stops and quotation marks."""
    found = (word.strip(".*`'‘’") for word in _SINGLE_WORD.findall(text))
    return [word for word in found if word == "," or any(map(str.isalnum, word))]


def without_stop(sentence: str) -> str:
    """The last full stop of "in the U.S." belongs to the word too, and stays."""
    sentence = sentence.rstrip("!?… ")
    return sentence if _ABBREVIATION.search(sentence) else sentence.rstrip(".!?… ")
