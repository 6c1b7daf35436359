"""What Generate would say with the base model, for an adapter to be compared with."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from commentary_studio.core.domain.commentary import Notes
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.runs.data import Line
from commentary_studio.models.backends.base import Backend
from commentary_studio.models.observers.loading import load_observers
from commentary_studio.models.observers.stream import GlanceStream
from commentary_studio.models.pipeline.check.gathering import Gatherer
from commentary_studio.models.pipeline.commentator import Commentator
from commentary_studio.models.pipeline.see.cues import Cue
from commentary_studio.models.pipeline.see.framing import Framer
from commentary_studio.models.pipeline.see.watching import Watching
from commentary_studio.models.training.runner import Workbench


def untuned_lines(
    backend: Backend, wanted: Sequence[tuple[str, Line]], bench: Workbench, on_step: Callable[[int], None]
) -> list[str]:
    """A text for each video and line. `on_step` hears the index of the one in hand."""
    return [
        _untuned_line(backend, Path(path), line, bench, partial(on_step, index))
        for index, (path, line) in enumerate(wanted)
    ]


def _untuned_line(backend: Backend, path: Path, line: Line, bench: Workbench, on_step: Callable[[], None]) -> str:
    span = line.start_ms, line.end_ms
    observers = load_observers(bench.device, bench.report)
    with VideoReader(path) as reader, VideoReader(path) as fetcher:
        framer = Framer(fetcher)
        # Damage has been told of already, when the features were made.
        stream = GlanceStream(reader, observers, lambda time_ms: on_step(), lambda text: None)
        with Watching(stream, framer.aspect) as watching:
            watching.cover(span)
            gatherer = Gatherer(backend, framer, watching.record, Notes(), (), on_step)
            made = Commentator(gatherer, "fast", 0).line_for(Cue(span, "given"), must_speak=True)
    return made.text if made else ""
