"""A capable model's look over a file, so that it knows what it is watching before its first line."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.generation.writers import MOST_FRAMES, SYNOPSIS_MS, count_windows
from commentary_studio.models.backends.base import Sampling, with_topic
from commentary_studio.models.backends.chat import ChatBackend
from commentary_studio.models.observers.base import Context, Fact
from commentary_studio.models.observers.storyboard import storyboard_at

# A writer that was never told the outcome cannot give it away.
_QUESTION = (
    "In at most 50 words, say what this video is about: the activity by its proper name, who takes part, where, "
    "and what equipment or ingredients there are. Say only what you are sure of. "
    "Do not tell what happens, in what order, or how anything turns out."
)
_TOKENS = 160


@dataclass
class Synopsis:
    context: Context
    _texts: dict[int, str] = field(default_factory=dict)  # By the start of the stretch.

    def facts(self, span: Span) -> Iterator[Fact]:
        context = self.context
        length_ms = context.frames.info.duration_ms
        if context.timeline.is_live or not isinstance(context.model, ChatBackend):
            return
        if count_windows(length_ms) == 1 and span[1] - span[0] >= length_ms / 2:
            return  # The writer sees it all anyway.
        start_ms = min(span[0], length_ms - 1) // SYNOPSIS_MS * SYNOPSIS_MS
        stretch = start_ms, min(length_ms, start_ms + SYNOPSIS_MS)
        if start_ms not in self._texts:
            self._texts[start_ms] = self._look_over(*stretch)
        if self._texts[start_ms]:
            yield Fact(
                span=stretch, text=self._texts[start_ms], kind="hint", source="a look over the video", importance=1
            )

    def _look_over(self, start_ms: int, end_ms: int) -> str:
        context = self.context
        times_ms = [start_ms + (end_ms - start_ms) * (2 * own + 1) // (2 * MOST_FRAMES) for own in range(MOST_FRAMES)]
        storyboard = storyboard_at(times_ms, context)
        if storyboard is None:
            return ""
        prompt = storyboard.prompt(with_topic(_QUESTION, context.notes.topic), _TOKENS)
        prompt = replace(prompt, wants_whole_rows=True)
        [[answer]] = context.chat.answer([prompt], Sampling(1, context.seed), context.on_step)
        return " ".join(answer.split())
