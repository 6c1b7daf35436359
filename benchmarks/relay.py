"""A chat server on loopback that leaves each request in a folder, for a large model to answer from the request alone.

`python -m benchmarks.truth generate --relay FOLDER` starts one. Each request becomes a folder that holds request.txt
and its pictures, and is answered once answer.txt is there. One that was answered before is answered again at once.
Run this module to wait for requests that nobody has taken yet, and to print them.
"""

import argparse
import base64
import hashlib
import io
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from PIL import Image

MOST_PICTURES = 4
REQUEST = "request.txt"
ANSWER = "answer.txt"
POLL_SECONDS = 0.3


class Relay(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.exchanges: list[dict[str, Any]] = []  # Without their pictures.
        self._folder = folder
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, text: str, pictures: list[str]) -> str:
        folder = self._folder / hashlib.sha256("\n".join([text, *pictures]).encode()).hexdigest()[:10]
        if not (folder / REQUEST).exists():
            folder.mkdir(parents=True, exist_ok=True)
            for number, url in enumerate(pictures, 1):
                Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).save(folder / f"{number}.png")
            (folder / REQUEST).write_text(text, encoding="utf-8")
        while not ((folder / ANSWER).exists() and (answer := (folder / ANSWER).read_text(encoding="utf-8").strip())):
            time.sleep(POLL_SECONDS)
        self.exchanges.append({"request": text, "pictures": len(pictures), "answer": answer})
        return answer


class _Handler(BaseHTTPRequestHandler):
    server: Relay

    def do_GET(self) -> None:
        self._send(*((200, {"data": [{"id": "relay"}]}) if self.path == "/v1/models" else (404, {})))

    def do_POST(self) -> None:
        content = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][0]["content"]
        *pictures, text = [{"text": content}] if isinstance(content, str) else content
        if len(pictures) > MOST_PICTURES:
            self._send(400, {"error": {"message": f"At most {MOST_PICTURES} images may be provided in one request."}})
            return
        answer = self.server.answer(text["text"], [part["image_url"]["url"] for part in pictures])
        self._send(200, {"choices": [{"message": {"content": answer}, "finish_reason": "stop"}]})

    def log_message(self, format: str, *arguments: Any) -> None:
        pass

    def _send(self, status: int, body: dict[str, Any]) -> None:
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


def take(folder: Path, most: int, seconds: float) -> list[Path]:
    """Marks them as taken, so that several can answer at once."""
    taken: list[Path] = []
    deadline = time.monotonic() + seconds
    while not taken and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
        for request in sorted(folder.glob(f"*/{REQUEST}"), key=lambda path: path.stat().st_mtime):
            if len(taken) < most and not request.with_name(ANSWER).exists():
                try:
                    request.with_name("taken").mkdir()
                except FileExistsError:
                    continue
                taken.append(request.parent)
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.relay", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--most", type=int, default=1, help="how many requests to take")
    parser.add_argument("--seconds", type=float, default=120, help="how long to wait for one")
    options = parser.parse_args()
    taken = take(options.folder, options.most, options.seconds)
    for folder in taken:
        pictures = " ".join(map(str, sorted(folder.glob("*.png")))) or "none"
        print(f"=== Answer in {folder / ANSWER}\nPictures: {pictures}\n\n{(folder / REQUEST).read_text('utf-8')}\n")
    if not taken:
        print("No request is waiting.")


if __name__ == "__main__":
    main()
