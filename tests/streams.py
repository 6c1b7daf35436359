"""Real streams on loopback, and ways to disturb them."""

import base64
import re
import signal
import socket
import threading
import time
from contextlib import contextmanager, suppress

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
            with suppress(psutil.NoSuchProcess):
                server.kill()


def serving(video, port, *reading):
    """It sends the file as it is, at http://127.0.0.1:PORT/ and any path."""
    output = ("-c", "copy", "-flush_packets", 1, "-f", "mpegts", "-listen", 1, f"http://127.0.0.1:{port}/")
    return sending(*(reading or ["-re"]), "-i", video, *output, port=port)


@contextmanager
def rtsp_camera(video, credentials):
    """Yields a port. ffmpeg has no RTSP server, so this answers the requests, and passes on ffmpeg's RTP packets."""
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket(type=socket.SOCK_DGRAM) as packets:
        packets.bind(("127.0.0.1", 0))
        packets.settimeout(5)
        target = f"rtp://127.0.0.1:{packets.getsockname()[1]}?rtcpport={packets.getsockname()[1]}"
        encoding = ("-an", "-c", "copy", "-bsf:v", "h264_mp4toannexb", "-f", "rtp", "-sdp_file", "/dev/null")
        with sending("-re", "-stream_loop", -1, "-i", video, *encoding, target):
            threading.Thread(target=_answer_rtsp, args=[server, packets, credentials], daemon=True).start()
            yield server.getsockname()[1]


def _answer_rtsp(server, packets, credentials):
    description = "v=0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n"
    headers = 'WWW-Authenticate: Basic realm="camera"\r\nSession: 1\r\nTransport: RTP/AVP/TCP;interleaved=0-1'
    with suppress(OSError), server.accept()[0] as client:
        request = ""
        while not request.startswith("PLAY") and (request := client.recv(4096).decode()):
            status = "200 OK" if base64.b64encode(credentials.encode()).decode() in request else "401 Unauthorized"
            body = description if request.startswith("DESCRIBE") else ""
            count = re.search(r"CSeq: \d+", request)[0]
            reply = f"RTSP/1.0 {status}\r\n{count}\r\n{headers}\r\nContent-Length: {len(body)}\r\n\r\n{body}"
            client.sendall(reply.encode())
        while packet := packets.recv(65_536):
            client.sendall(b"$\0" + len(packet).to_bytes(2) + packet)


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
