"""`features`."""

from pathlib import Path

from commentary_studio.app.cli import options
from commentary_studio.app.cli.batch import Batch
from commentary_studio.app.cli.console import ProgressBar, say
from commentary_studio.app.cli.process_group import ProcessGroup
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.media.videos import expand_folders


def features(inputs: options.Inputs, device: options.Device = "auto") -> None:
    """Fill the feature cache, so that training, and generating with a trained model, start sooner."""
    from commentary_studio.models.features.series import stream_of
    from commentary_studio.models.runtime.devices import choose_device

    chosen_device = choose_device(device)

    def fill_cache(path: Path, prefix: str) -> int:
        with VideoReader(path) as reader, ProgressBar(prefix) as bar:
            return sum(len(chunk.times_ms) for chunk in stream_of(reader, chosen_device, bar))

    def announce(path: Path, frame_count: int) -> None:
        say(f"{path}: features of {frame_count} frames are cached")

    with ProcessGroup(device) as group:
        Batch(expand_folders(inputs), plan=Path, work=fill_cache, keep=announce).run(group)
