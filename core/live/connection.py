"""Opening a source. FFmpeg's own errors quote the address, so none of them is let out of here."""

import os
import shutil
import ssl
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import av
import certifi
from av.container import InputContainer

from commentary_studio.core.base.processes import NO_WINDOW
from commentary_studio.core.live.devices import device_for
from commentary_studio.core.live.playlist_relay import UNTRUSTED, PlaylistRelay
from commentary_studio.core.live.sources import Source
from commentary_studio.core.media.opening import open_input

SILENCE_SECONDS = 10.0  # A connection that sends nothing for so long is given up.
_WEB = ("http", "https")
_PLAYLIST_PATIENCE = 3  # HLS is silent for a whole segment at a time.
# No "file": a playlist from the network must not read this computer's files.
_PROTOCOLS = "http,https,httpproxy,tcp,tls,udp,rtp,srtp,rtmp,rtmps,srt,crypto"
_STREAM_OPTIONS = {
    "protocol_whitelist": _PROTOCOLS,
    "analyzeduration": "1000000",  # Microseconds. By default it listens for five seconds before the first frame.
    "live_start_index": "-1",  # HLS: the newest segment, and not the third newest.
    "rtsp_flags": "prefer_tcp",
    "overrun_nonfatal": "1",  # UDP: lose packets, and carry on.
    "reconnect": "1",  # HTTP: a file that is cut off goes on from the same byte.
    "reconnect_delay_max": "4",
    "tls_verify": "1",
}


class Disconnected(Exception):
    """Its text is the cause, and is safe to show."""


@contextmanager
def connected(source: Source) -> Iterator[InputContainer]:
    """What goes wrong in reading, inside the block, becomes `Disconnected` too."""
    try:
        with ExitStack() as resources:
            opened = _open_stream(source, resources) if source.kind == "stream" else _open_device(source)
            yield resources.enter_context(opened)
    except av.ExitError:
        raise Disconnected("it sent nothing in time") from None
    except av.FFmpegError as error:
        raise Disconnected(_cause_of(error, source)) from None


def _cause_of(error: av.FFmpegError, source: Source) -> str:
    if isinstance(error, av.InvalidDataError | av.EOFError):
        return "it sent no video"
    if source.scheme in ("https", "rtmps", "rtsps") and error.strerror == "Input/output error":
        return UNTRUSTED
    return str(error.strerror)


def _open_device(source: Source) -> InputContainer:
    device = device_for(source)
    *preferred, plainest = device.modes
    for mode in preferred:
        try:
            return open_input(device.name, format=device.format, options=mode, timeout=SILENCE_SECONDS)
        except av.FFmpegError:
            continue
    return open_input(device.name, format=device.format, options=plainest, timeout=SILENCE_SECONDS)


def _open_stream(source: Source, resources: ExitStack) -> InputContainer:
    if source.scheme in _WEB and ".m3u" in source.url:
        return _open_playlist(source, resources)
    options = _STREAM_OPTIONS | {"format_whitelist": ",".join(av.formats_available - {"hls"})}
    if sys.platform == "linux":  # The wheel looks for certificates where the system that built it kept them.
        options["ca_file"] = ssl.get_default_verify_paths().cafile or certifi.where()
    try:
        return open_input(source.url, options=options, timeout=SILENCE_SECONDS)
    except av.ArgumentError:  # Its format is not on the list, so it is a playlist with an unusual name.
        if source.scheme not in _WEB:
            raise
        return _open_playlist(source, resources)
    except av.ProtocolNotFoundError:
        if source.scheme != "srt":
            raise
        return _open_through_ffmpeg(source, resources)


def _open_playlist(source: Source, resources: ExitStack) -> InputContainer:
    timeout = SILENCE_SECONDS * _PLAYLIST_PATIENCE
    relay = resources.enter_context(PlaylistRelay(timeout))
    # The relay answers one request on each connection, and it is the one to use a proxy.
    options = _STREAM_OPTIONS | {"http_persistent": "0", "http_proxy": "none"}
    try:
        return open_input(relay.address_for(source.url), options=options, timeout=timeout)
    except av.FFmpegError:
        if relay.failure:
            raise Disconnected(relay.failure) from None
        raise


def _open_through_ffmpeg(source: Source, resources: ExitStack) -> InputContainer:
    """PyAV's wheel has no SRT, so the system's ffmpeg passes the packets on unchanged."""
    program = shutil.which("ffmpeg")
    if program is None:
        raise Disconnected("SRT needs the ffmpeg program, which is not installed")
    # The address goes in a list on stdin, since other users of the computer can read a program's arguments.
    reading = ["-nostdin", "-f", "concat", "-safe", "0", "-protocol_whitelist", "pipe,fd,srt", "-i", "pipe:0"]
    relay = subprocess.Popen(
        [
            program,
            "-analyzeduration",
            "1000000",
            *reading,
            "-c",
            "copy",
            "-flush_packets",
            "1",
            "-f",
            "mpegts",
            "pipe:1",
        ],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        creationflags=NO_WINDOW,
        env={name: value for name, value in os.environ.items() if name != "FFREPORT"},  # Its log holds the address.
    )
    resources.enter_context(relay)
    resources.callback(relay.kill)
    assert relay.stdin and relay.stdout
    patience = (
        "" if "timeout=" in source.url else f"{'&' if '?' in source.url else '?'}timeout={SILENCE_SECONDS * 1e6:.0f}"
    )
    quoted = (source.url + patience).replace("'", r"'\''")
    with suppress(BrokenPipeError), relay.stdin:
        relay.stdin.write(f"file '{quoted}'\n".encode())
    return open_input(relay.stdout, format="mpegts", options={"analyzeduration": "1000000"})
