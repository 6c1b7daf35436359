"""Fetching an HLS stream on FFmpeg's behalf.

FFmpeg checks the certificate of a playlist as it is told to, but not those of the segments: one version does not check
them, and the next looks for the system's certificates in the wrong place. So FFmpeg is given a loopback address, and
each request to that is passed on by a client that checks them all.
"""

import base64
import re
import secrets
import ssl
import threading
from collections.abc import Iterator
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from itertools import chain
from pathlib import PurePosixPath
from socketserver import ThreadingTCPServer
from urllib.parse import urljoin, urlsplit

import httpx2

UNTRUSTED = "the secure connection failed, perhaps because its certificate is not trusted"

_PLAYLIST_MARK = b"#EXTM3U"
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_LARGEST_PLAYLIST_BYTES = 16_000_000
_BLOCK_BYTES = 16_384
_POLL_SECONDS = 0.05
_ADDRESSES = re.compile(r'(?<=URI=")[^"]+|^[^#\s].*?(?=\s*$)', re.MULTILINE)  # In a tag, or on a row of its own.


class PlaylistRelay(ThreadingTCPServer):
    """It serves from when it is made until it is closed."""

    daemon_threads = True

    def __init__(self, timeout_seconds: float) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.failure = ""  # Why the latest request failed. It never quotes an address.
        self.secret = secrets.token_urlsafe()  # Other programs on this computer cannot use the relay without it.
        self.client = httpx2.Client(follow_redirects=True, timeout=timeout_seconds)
        threading.Thread(target=self.serve_forever, args=[_POLL_SECONDS], name="playlist relay", daemon=True).start()

    def address_for(self, url: str) -> str:
        """It keeps the suffix, by which FFmpeg knows what to expect."""
        suffix = re.sub(r"[^\w.]", "", PurePosixPath(urlsplit(url).path).suffix, flags=re.ASCII)
        encoded = base64.urlsafe_b64encode(url.encode()).decode()
        return f"http://127.0.0.1:{self.server_address[1]}/{self.secret}/{encoded}/file{suffix}"

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()
        self.client.close()

    def handle_error(self, *_: object) -> None:
        """FFmpeg hangs up whenever it has read enough, and a traceback could show the stream's password."""


class _Handler(BaseHTTPRequestHandler):
    server: PlaylistRelay

    def do_GET(self) -> None:
        _, secret, encoded, _ = self.path.split("/")
        if not secrets.compare_digest(secret, self.server.secret):
            self.send_error(HTTPStatus.FORBIDDEN)
            return
        try:
            response = self._request(base64.urlsafe_b64decode(encoded).decode())
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            self.server.failure = _cause_of(error)
            self.send_error(HTTPStatus.BAD_GATEWAY)
            return
        try:
            self._pass_on(response)
        finally:
            response.close()

    def _request(self, url: str) -> httpx2.Response:
        client = self.server.client
        headers = {"Accept-Encoding": "identity"}
        if self.headers.get("Range", "bytes=0-") != "bytes=0-":
            headers["Range"] = self.headers["Range"]
        request = client.build_request("GET", url, headers=headers)
        response = client.send(request, stream=True)
        if request.url.password and response.headers.get("WWW-Authenticate", "").lower().startswith("digest"):
            response.close()
            return client.send(request, stream=True, auth=httpx2.DigestAuth(request.url.username, request.url.password))
        return response

    def _pass_on(self, response: httpx2.Response) -> None:
        blocks: Iterator[bytes] = response.iter_bytes(_BLOCK_BYTES)
        first = next(blocks, b"")
        self.send_response(response.status_code)
        if first.removeprefix(_BYTE_ORDER_MARK).startswith(_PLAYLIST_MARK):
            self.send_header("Content-Type", "application/vnd.apple.mpegurl")
            first = self._with_relayed_addresses(_whole(first, blocks), str(response.url))
            self.send_header("Content-Length", str(len(first)))
        elif "Content-Encoding" not in response.headers:
            for name in {"content-length", "content-range", "accept-ranges"} & set(response.headers):
                self.send_header(name, response.headers[name])
        self.end_headers()
        for block in chain([first], blocks):
            self.wfile.write(block)

    def _with_relayed_addresses(self, playlist: bytes, base: str) -> bytes:
        text = playlist.decode("utf-8-sig", "replace")
        return _ADDRESSES.sub(lambda found: self.server.address_for(urljoin(base, found[0])), text).encode()

    def log_message(self, *_: object) -> None:
        pass


def _whole(first: bytes, rest: Iterator[bytes]) -> bytes:
    content = bytearray(first)
    for block in rest:
        content += block
        if len(content) > _LARGEST_PLAYLIST_BYTES:
            raise ValueError("the playlist is too large")
    return bytes(content)


def _cause_of(error: BaseException) -> str:
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ssl.SSLError):
            return UNTRUSTED
        if isinstance(cause, OSError) and cause.strerror:
            return cause.strerror
        cause = cause.__cause__ or cause.__context__
    return "it sent nothing in time" if isinstance(error, httpx2.TimeoutException) else "it sent no video"
