"""A video, streamed in real time by ffmpeg to one client on this computer."""

import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def serving(video: Path, *input_options: str, progress: str = "/dev/null") -> Iterator[tuple[str, subprocess.Popen]]:
    """Yields its address and its process. It begins when the client connects."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        url = f"http://127.0.0.1:{probe.getsockname()[1]}/live.ts"
    reporting = ["-v", "fatal", "-nostdin", "-progress", progress]
    sending = ["-c", "copy", "-flush_packets", "1", "-f", "mpegts", "-listen", "1", url]
    command = ["ffmpeg", *reporting, "-re", *input_options, "-i", video, *sending]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield url, server
        finally:
            server.kill()
