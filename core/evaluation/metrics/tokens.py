"""Texts as the tokens that are scored."""

import re
from collections.abc import Callable
from functools import cache
from typing import Literal

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import UNSPACED_LETTERS

TokenizerName = Literal["auto", "words", "soccer", "none", "ja-mecab"]
Tokens = tuple[str, ...]

PLACEHOLDER = re.compile(r"[\[<](player|team|coach|referee)[\]>]", re.IGNORECASE)
# A placeholder is one word. Kana and kanji are written without spaces, so each is a word.
_WORD = rf"\[[a-z]+\]|[{UNSPACED_LETTERS}]|[^\W_{UNSPACED_LETTERS}]+(?:['-][^\W_]+)*"
_WORDS = re.compile(_WORD)
_WORDS_AND_MARKS = re.compile(rf"{_WORD}|[!,.]")


def _plain(text: str) -> str:
    return PLACEHOLDER.sub(r"[\1]", text).lower().replace("’", "'")


def words(text: str) -> Tokens:
    return tuple(_WORDS.findall(_plain(text)))


def soccer_tokens(text: str) -> Tokens:
    return tuple(_WORDS_AND_MARKS.findall(_plain(text)))


def tokenizer(name: TokenizerName) -> Callable[[str], Tokens]:
    if name == "ja-mecab":
        return _japanese_tokenizer()
    if name == "none":
        return cache(lambda text: tuple(text.split()))
    return cache(soccer_tokens if name == "soccer" else words)


def _japanese_tokenizer() -> Callable[[str], Tokens]:
    from sacrebleu.tokenizers.tokenizer_ja_mecab import TokenizerJaMecab

    try:
        mecab = TokenizerJaMecab()
    except RuntimeError as error:
        raise StudioError("the ja-mecab tokenizer needs the `japanese` extra: pip install 'sacrebleu[ja]'") from error
    return lambda text: tuple(mecab(text).split())
