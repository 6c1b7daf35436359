"""Texts as the tokens that are scored."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Literal

from commentary_studio.core.base.errors import StudioError

TokenizerName = Literal["auto", "words", "soccer", "none", "ja-mecab"]
Tokens = tuple[str, ...]

PLACEHOLDER = re.compile(r"[\[<](player|team|coach|referee)[\]>]", re.IGNORECASE)
_WORD = r"\[[a-z]+\]|[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+(?:['-][^\W_]+)*"
_WORDS, _WORDS_AND_MARKS = re.compile(_WORD), re.compile(rf"{_WORD}|[!,.]")


def _plain(text: str) -> str:
    return PLACEHOLDER.sub(r"[\1]", text).lower().replace("’", "'")


def words(text: str) -> Tokens:
    return tuple(_WORDS.findall(_plain(text)))


def soccer_tokens(text: str) -> Tokens:
    return tuple(_WORDS_AND_MARKS.findall(_plain(text)))


def tokenizer(name: TokenizerName) -> Callable[[str], Tokens]:
    if name == "ja-mecab":
        from sacrebleu.tokenizers.tokenizer_ja_mecab import TokenizerJaMecab

        try:
            mecab = TokenizerJaMecab()
        except RuntimeError as error:
            raise StudioError(
                "the ja-mecab tokenizer needs the `japanese` extra: pip install 'sacrebleu[ja]'"
            ) from error
        return lambda text: tuple(mecab(text).split())
    chosen = {"soccer": soccer_tokens, "none": lambda text: tuple(text.split())}.get(name, words)
    return lru_cache(maxsize=None)(chosen)
