"""A stand-in for Hugging Face on this machine, which serves one folder as one commit of every model."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import HfApi, constants


@contextmanager
def serving(folder, commit, *, main=None, refused=(), headers=None, ranges=None):
    """`main` is the newest commit, if that is another. It yields the names of the files that it has sent.

    The list `ranges` gets the byte at which each download starts.
    """
    commits = {commit: commit, "main": main or commit, main: main}
    sent = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self._headers()

        def do_GET(self):
            self.wfile.write(self._headers())
            sent.append(self.path.rpartition("/")[2])

        def _headers(self):
            path = self.path.partition("?")[0]
            if path.startswith("/api/"):
                revision = path.partition("/revision/")[2] or "main"
                files = [{"rfilename": file.name} for file in sorted(folder.iterdir())]
                content = json.dumps({"id": "any/model", "siblings": files}).encode()
            else:
                revision, _, name = path.partition("/resolve/")[2].partition("/")
                content = (folder / name).read_bytes()
            is_refused = any(part in f"{self.command} {path}" for part in refused)
            start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").partition("-")[0])
            if ranges is not None and self.command == "GET":
                ranges.append(start)
            self.send_response(403 if is_refused else 404 if revision not in commits else 206 if start else 200)
            self.send_header("X-Repo-Commit", commits.get(revision, ""))
            self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
            if start:
                self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
            self.send_header("Content-Length", str(len(content) - start))
            for name, value in (headers or {}).items():
                self.send_header(name, value)
            self.end_headers()
            return content[start:]

        def log_message(self, *given):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub, pytest.MonkeyPatch.context() as patch:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{hub.server_port}"
        patch.setattr(constants, "ENDPOINT", address)
        patch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}")
        patch.setattr("huggingface_hub.model_info", HfApi(address).model_info)
        try:
            yield sent
        finally:
            hub.shutdown()


def write_sharded_model(folder):
    """Its files have the right names, and no more."""
    folder.mkdir()
    shards = ["model.safetensors-00001-of-00002.safetensors", "model.safetensors-00002-of-00002.safetensors"]
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json", *shards):
        (folder / name).write_text(name * 100)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": dict(enumerate(shards))}))
    return folder
