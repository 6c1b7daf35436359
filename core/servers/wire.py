"""The chat API's requests and replies, as far as the studio uses them."""

import base64
import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from PIL import Image

Body = dict[str, Any]

LARGEST_SIDE = 768
_LEAST_TOKENS = 16  # OpenAI refuses a lower limit.
_CHARACTERS_PER_TOKEN = 4
_JPEG_QUALITY = 90
_RIVALS = 5  # The fewest `top_logprobs` that any service allows.
_START_OF_THOUGHT = "<think>"
_END_OF_THOUGHT = "</think>"
# Some services pass on their own finish reasons, such as Gemini's SAFETY, in place of OpenAI's.
_AT_THE_LIMIT = re.compile(r"length|max_\w*tokens", re.IGNORECASE)
_WITHHELD = re.compile(r"filter|safety|prohibited|block|recitation|spii|refusal|guardrail", re.IGNORECASE)
# Some server refuses each of these, and the studio can do without any of them.
OPTIONS = ("chat_template_kwargs", "reasoning_effort", "logprobs", "seed", "temperature")


class Rival(msgspec.Struct):
    token: str
    logprob: float | None = None


class Token(msgspec.Struct):
    token: str
    top_logprobs: list[Rival] | None = None


class _Logprobs(msgspec.Struct):
    content: list[Token] | None = None


class _Part(msgspec.Struct):
    text: str = ""


class _Reply(msgspec.Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning: Any = None  # Servers differ in the name and the form of the model's thinking.
    reasoning_content: Any = None


class _Choice(msgspec.Struct):
    message: _Reply | None = None
    logprobs: _Logprobs | None = None
    finish_reason: str | None = None


class _OutputDetails(msgspec.Struct):
    reasoning_tokens: int | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    completion_tokens_details: _OutputDetails | None = None

    @property
    def reasoning_tokens(self) -> int:
        if self.completion_tokens_details and self.completion_tokens_details.reasoning_tokens:
            return self.completion_tokens_details.reasoning_tokens
        if self.total_tokens and self.prompt_tokens and self.completion_tokens:
            return max(0, self.total_tokens - self.prompt_tokens - self.completion_tokens)  # As Gemini counts them.
        return 0


class Completion(msgspec.Struct):
    choices: list[_Choice] | None
    usage: _Usage | None = None

    @classmethod
    def empty(cls, finish_reason: str) -> "Completion":
        return cls([_Choice(finish_reason=finish_reason)])

    @property
    def text(self) -> str:
        """The answer, without the thinking that some models put first. It is empty if the answer was filtered."""
        return "" if self.is_filtered else self._thought_and_answer[1]

    @property
    def is_cut_off(self) -> bool:
        """Whether the answer stopped at the token limit."""
        if reason := self._choice.finish_reason:
            return bool(_AT_THE_LIMIT.search(reason))
        return bool(self.thinking_tokens) and not self.text

    @property
    def is_filtered(self) -> bool:
        """Whether the service withheld the answer, or the rest of it."""
        choice = self._choice
        return bool(_WITHHELD.search(choice.finish_reason or "") or (choice.message and choice.message.refusal))

    @property
    def thinking_tokens(self) -> int:
        """The server's count, or else an estimate from the thinking that it shows."""
        counted = self.usage.reasoning_tokens if self.usage else 0
        return counted or math.ceil(len(self._thought_and_answer[0]) / _CHARACTERS_PER_TOKEN)

    @property
    def tokens(self) -> list[Token]:
        """Empty if the server gives no log-probabilities."""
        logprobs = self._choice.logprobs
        tokens = (logprobs.content if logprobs and not self.is_filtered else None) or []
        thought = max((index + 1 for index, each in enumerate(tokens) if _END_OF_THOUGHT in each.token), default=0)
        return tokens[thought:]

    @property
    def prompt_tokens(self) -> int | None:
        return self.usage.prompt_tokens if self.usage else None

    @property
    def _choice(self) -> _Choice:
        return self.choices[0] if self.choices else _Choice()

    @property
    def _thought_and_answer(self) -> tuple[str, str]:
        reply = self._choice.message or _Reply()
        content = reply.content or ""
        text = content if isinstance(content, str) else "".join(part.text for part in content)
        thought, _, answer = text.rpartition(_END_OF_THOUGHT)
        if answer.lstrip().startswith(_START_OF_THOUGHT):
            thought, answer = answer, ""
        thought = str(reply.reasoning or reply.reasoning_content or thought)
        return thought.replace(_START_OF_THOUGHT, "").strip(), answer.strip()


class _Model(msgspec.Struct):
    id: str
    max_model_len: int | None = None  # vLLM's context length.


class ModelList(msgspec.Struct):
    data: list[_Model] | None  # Ollama gives null when it has no model.


@dataclass(frozen=True)
class Dialect:
    """How to put a request so that one server takes it."""

    model: str
    options: tuple[str, ...] = OPTIONS
    limit_name: str = "max_tokens"

    def request(
        self,
        text: str,
        pictures: Sequence[str] = (),
        *,
        most_tokens: int,
        temperature: float = 0,
        seed: int = 0,
        with_odds: bool = False,
    ) -> Body:
        """Pictures come first, so that the server can reuse its work on them for the next question."""
        parts: list[Body] = [{"type": "image_url", "image_url": {"url": picture}} for picture in pictures]
        content = [*parts, {"type": "text", "text": text}] if parts else text
        body: Body = {"model": self.model, "messages": [{"role": "user", "content": content}]}
        body[self.limit_name] = max(most_tokens, _LEAST_TOKENS)
        wishes: dict[str, Body] = {
            "chat_template_kwargs": {"chat_template_kwargs": {"enable_thinking": False}},
            "reasoning_effort": {"reasoning_effort": "none"},
            "logprobs": {"logprobs": True, "top_logprobs": _RIVALS} if with_odds else {},
            "seed": {"seed": seed % 2**31},
            "temperature": {"temperature": temperature},
        }
        for option in self.options:
            body |= wishes[option]
        return body


def with_more_tokens(body: Body, extra: int) -> Body:
    """The same request, with its token limit raised."""
    return body | {name: body[name] + extra for name in ("max_tokens", "max_completion_tokens") if name in body}


def as_data_url(picture: np.ndarray, largest_side: int = LARGEST_SIDE) -> str:
    image = Image.fromarray(picture)
    image.thumbnail((largest_side, largest_side))
    file = io.BytesIO()
    image.save(file, "JPEG", quality=_JPEG_QUALITY)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
