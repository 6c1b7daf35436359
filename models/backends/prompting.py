"""Turning prompts into a chat model's inputs, with its own template and processor."""

import re
from collections.abc import Sequence
from typing import Any

from commentary_studio.models.backends.chat import Prompt
from commentary_studio.models.backends.pretrained import THINKING_MARKS, as_image

_BRACKETED = re.compile(r"<.+>|\[.+\]")  # Such as "<think>", which is a mark though it is not listed as special.


class Prompter:
    def __init__(self, processor: Any) -> None:
        self._processor = processor
        tokenizer = processor.tokenizer
        tokenizer.padding_side = "left"  # So that every prompt of a batch ends where its answer begins.
        if tokenizer.pad_token is None:
            tokenizer.pad_token = tokenizer.eos_token
        added = tokenizer.added_tokens_decoder.values()
        marks = {own.content for own in added if own.special or _BRACKETED.fullmatch(own.content)}
        marks |= {*map(str, processor.all_special_multimodal_tokens), *THINKING_MARKS}
        self._mark = re.compile(f"(?={'|'.join(re.escape(mark) for mark in marks if mark.strip())}).", re.IGNORECASE)

    def inputs(self, prompts: Sequence[Prompt]) -> Any:
        """The prompts all have pictures, or none has."""
        texts = [self._text(prompt) for prompt in prompts]
        images = [[as_image(picture, prompt.largest_side) for picture in prompt.pictures] for prompt in prompts]
        start = self._processor.tokenizer.bos_token
        has_start = bool(start) and texts[0].startswith(start)
        return self._processor(
            text=texts,
            images=images if any(images) else None,
            add_special_tokens=not has_start,
            padding=True,
            return_tensors="pt",
        )

    def _text(self, prompt: Prompt) -> str:
        content = [
            *({"type": "image"} for _ in prompt.pictures),
            {"type": "text", "text": self._plain(prompt.whole_text)},
        ]
        text: str = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True, enable_thinking=False
        )
        begin_thinking, end_thinking = THINKING_MARKS
        if text.rstrip().endswith(begin_thinking):  # The template has no switch.
            text = f"{text.rstrip()}\n\n{end_thinking}\n\n"
        opening = self._plain(prompt.opening.strip())
        return f"{text} {opening}" if opening and not text[-1].isspace() else text + opening

    def _plain(self, text: str) -> str:
        """A user's words that spell one of the tokenizer's marks get a space inside, so as not to act as one."""
        return self._mark.sub(r"\g<0> ", text.encode(errors="replace").decode())
