"""What Generate would say with the base model, for an adapter to be compared with."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from commentary_studio.core.domain.commentary import Notes
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.runs.data import Line
from commentary_studio.models.backends.base import Backend
from commentary_studio.models.observers.base import Context
from commentary_studio.models.observers.cues import Cue
from commentary_studio.models.observers.framing import Framer
from commentary_studio.models.observers.loading import load_detectors, load_recognisers
from commentary_studio.models.observers.stream import ObservationStream
from commentary_studio.models.pipeline.loop import Loop
from commentary_studio.models.pipeline.watching import Watching
from commentary_studio.models.training.runner import Workbench
from commentary_studio.models.writers.built_in.writer import BuiltInWriter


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
    observers = load_detectors(bench.device, bench.report)
    with VideoReader(path) as reader, VideoReader(path) as fetcher:
        framer = Framer(fetcher)
        # Damage has been told of already, when the features were made.
        stream = ObservationStream(reader, observers, lambda time_ms: on_step(), lambda text: None)
        with Watching(stream, framer.aspect) as watching:
            watching.cover(span)
            context = Context(
                model=backend,
                judge=backend,
                recognisers=load_recognisers(bench.device, bench.report),
                composes=True,
                must_speak=True,
                frames=fetcher,
                timeline=watching.timeline,
                notes=Notes(),
                preset="fast",
                seed=0,
                on_step=on_step,
            )
            made = Loop(context, GenerationSettings(), BuiltInWriter, None).lines_for(Cue(span, "given"))
    return made[0].text if made else ""
