"""An observer that notices when the picture is dark.

Copy this file to models/observers/, import the class in `table.py` there, and add this row to `OBSERVERS`:

    Darkness,

The built-in writer then says "It is dark.", and the direct writer gets that as a hint. Facts that share a `key` are
told once a minute. Facts compete for the voice by their `importance`: the default of 0.5 gives way to captions (0.6)
and to a playbook's steps (0.7), and 0.9 is a big moment. To hear every fact, use the writer in reciter.py.

To build on another observer's work, pass its class to `context.shared`. models/observers/base.py describes `Context`
and `Fact`.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from commentary_studio.core.domain.commentary import Span
from commentary_studio.models.observers.base import Context, Fact


@dataclass
class Darkness:
    context: Context

    def facts(self, span: Span) -> Iterator[Fact]:
        for time_ms in range(span[0] // 1000 * 1000, span[1], 1000):  # Spans overlap, so it keeps to whole seconds.
            self.context.on_step()
            picture = self.context.frames.picture_at(time_ms, (64, 48))  # Its width and height.
            if picture is not None and picture.mean() < 60:
                yield Fact(span=(time_ms, time_ms + 1000), text="It is dark.", source="brightness", key="dark")
