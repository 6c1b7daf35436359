"""`features`."""

from pathlib import Path

from commentary_studio.app.cli import options
from commentary_studio.app.cli.console import ProgressBar, say
from commentary_studio.app.cli.team import ProcessGroup
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.media.videos import expand_folders


def features(inputs: options.Inputs, device: options.Device = "auto", seed: options.Seed = 0) -> None:
    """Fill the feature cache, so that generating later is quicker."""
    from commentary_studio.models.features.series import stream_of
    from commentary_studio.models.runtime.devices import choose_device

    def fill(path: Path, prefix: str) -> int:
        with VideoReader(path) as reader, ProgressBar(prefix) as bar:
            return sum(len(chunk.times_ms) for chunk in stream_of(reader, chosen, bar))

    chosen = choose_device(device)
    with ProcessGroup(device) as team:
        team.share_out(
            expand_folders(inputs),
            Path,
            fill,
            lambda path, count: say(f"{path}: features of {count} frames are cached"),
        )
