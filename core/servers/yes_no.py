"""Asking a server for yes or no, and reading how sure it was."""

import math
import re
from collections.abc import Sequence

from commentary_studio.core.servers.wire import Completion, Token

TOKENS_PER_ANSWER = 8
_PLAIN_ANSWER = 4.0  # The log-odds that a bare yes stands for: about 98%.
_NO_ANSWER = -2.0  # What is not affirmed is in doubt.
_SUREST = 8.0  # Large models are surer than they are right.
_ANSWER = re.compile(r"\b(yes|no|true|false|not)\b", re.IGNORECASE)  # The first counts, so "not true" is a no.
_NUMBERED_ANSWER = re.compile(r"^\W*(\d+)\W+(yes|no|true|false)\b", re.IGNORECASE | re.MULTILINE)


def as_list(questions: Sequence[str], context: str = "") -> str:
    """A prompt that asks all the questions. `context` is what the model should know first."""
    numbered = (f"{number}. {' '.join(question.split())}" for number, question in enumerate(questions, 1))
    instruction = "Answer each question on a line of its own, with its number and only yes or no."
    return "\n".join(filter(None, [context.strip(), instruction, *numbered]))


def is_answered(completion: Completion) -> bool:
    return bool(_ANSWER.search(completion.text))


def odds_in(completion: Completion) -> float:
    """The log-odds of yes over no, in the answer to one question."""
    found = _ANSWER.search(completion.text)
    if not found:
        return _NO_ANSWER
    return _odds(found[1], next(iter(_answer_tokens(completion)), None))


def odds_in_list(completion: Completion, count: int) -> list[float] | None:
    """None unless each question of `as_list` has its answer, in order."""
    found = _NUMBERED_ANSWER.findall(completion.text)
    if [int(number) for number, _ in found] != list(range(1, count + 1)):
        return None
    tokens = _answer_tokens(completion)
    return [_odds(word, tokens[index] if len(tokens) == count else None) for index, (_, word) in enumerate(found)]


def _answer_tokens(completion: Completion) -> list[Token]:
    return [token for token in completion.tokens if _word_of(token.token) in ("yes", "no")]


def _odds(word: str, token: Token | None) -> float:
    rivals = token.top_logprobs if token else None
    chances = [(_word_of(rival.token), math.exp(rival.logprob)) for rival in rivals or () if rival.logprob is not None]
    if len(chances) < 2:
        return _PLAIN_ANSWER if word.lower() in ("yes", "true") else -_PLAIN_ANSWER
    # An answer that is not listed is less likely than any that is.
    least = max(min(chance for _, chance in chances), math.exp(-2 * _SUREST))
    yes, no = (max(least, sum(chance for own, chance in chances if own == answer)) for answer in ("yes", "no"))
    return max(-_SUREST, min(_SUREST, math.log(yes / no)))


def _word_of(token: str) -> str:
    """Some servers leave in the tokenizer's mark for a space."""
    return token.strip(" \n*.▁Ġ").lower()
