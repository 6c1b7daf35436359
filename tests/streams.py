"""Real streams on loopback, and ways to disturb them."""

import signal
import socket
import time
from contextlib import contextmanager

import av
import psutil

from commentary_studio.core.media.reader import VideoReader

QUICK_H264 = ("-c:v", "libx264", "-preset", "ultrafast", "-tune", "zerolatency", "-g", 5)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return value


def is_listening(server, port):
    """Without connecting, since ffmpeg serves only its first client."""
    return any(own.laddr.port == port and own.status in ("LISTEN", "NONE") for own in server.net_connections())


@contextmanager
def sending(*arguments, port=None):
    """An ffmpeg that runs until the block ends. With `port`, the block begins once it listens there."""
    with psutil.Popen(["ffmpeg", "-v", "quiet", "-nostdin", *map(str, arguments)]) as server:
        try:
            until(lambda: port is None or is_listening(server, port))
            yield server
        finally:
            server.kill()


def serving(video, port, *reading):
    """It sends the file as it is, at http://127.0.0.1:PORT/ and any path."""
    output = ("-c", "copy", "-flush_packets", 1, "-f", "mpegts", "-listen", 1, f"http://127.0.0.1:{port}/")
    return sending(*(reading or ["-re"]), "-i", video, *output, port=port)


@contextmanager
def frozen(server):
    server.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.send_signal(signal.SIGCONT)


def frame_times_ms(path):
    with VideoReader(path) as reader, av.open(path) as container:
        return [round((frame.time - reader.origin_seconds) * 1000) for frame in container.decode(video=0)]
