"""The chat API's requests and replies, as far as the studio uses them."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import numpy as np
from PIL import Image

Body = dict[str, Any]

_LARGEST_PICTURE = 768, 768
_JPEG_QUALITY = 90
_RIVALS = 5  # The fewest `top_logprobs` that any service allows.
_END_OF_THOUGHT = "</think>"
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


class _Choice(msgspec.Struct):
    message: _Reply
    logprobs: _Logprobs | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None


class Completion(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]
    usage: _Usage | None = None

    @property
    def text(self) -> str:
        """The answer, without the thinking that some models put first."""
        content = self.choices[0].message.content or ""
        text = content if isinstance(content, str) else "".join(part.text for part in content)
        answer = text.rpartition(_END_OF_THOUGHT)[2].strip()
        return "" if answer.startswith("<think>") else answer

    @property
    def tokens(self) -> list[Token]:
        """Empty if the server gives no log-probabilities."""
        logprobs = self.choices[0].logprobs
        tokens = (logprobs.content if logprobs else None) or []
        thought = max((index + 1 for index, each in enumerate(tokens) if _END_OF_THOUGHT in each.token), default=0)
        return tokens[thought:]

    @property
    def prompt_tokens(self) -> int | None:
        return self.usage.prompt_tokens if self.usage else None


class _Model(msgspec.Struct):
    id: str


class ModelList(msgspec.Struct):
    data: list[_Model] | None  # Ollama gives null when it has no model.


class Slots(msgspec.Struct):
    """Of llama.cpp's own page of properties."""

    total_slots: int


@dataclass(frozen=True)
class Dialect:
    """How to put a request so that one server takes it."""

    model: str
    options: tuple[str, ...] = OPTIONS
    limit_name: str = "max_tokens"
    thinking_tokens: int = 0  # Allowed on top of an answer, for a model whose thinking cannot be turned off.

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
        body[self.limit_name] = most_tokens + self.thinking_tokens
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


def as_data_url(picture: np.ndarray) -> str:
    image = Image.fromarray(picture)
    image.thumbnail(_LARGEST_PICTURE)
    file = io.BytesIO()
    image.save(file, "JPEG", quality=_JPEG_QUALITY)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
