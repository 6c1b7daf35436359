import random
import shutil
import socket
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants
from huggingface_hub.utils._shared_blobs import publish_blob_to_shared_store
from local_hub import serving, write_sharded_model

from commentary_studio import StudioError
from commentary_studio.core.catalogue.downloads import installed_folder, model_folder
from commentary_studio.core.catalogue.storage import bytes_used, remove_model
from commentary_studio.core.jobs.messages import Cancelled
from commentary_studio.core.runs.models import find_model
from support import ignore, studio

SMALLEST = find_model("dinov2-small", "features")


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))


def download_without_network():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        return studio("models", "download", SMALLEST.name, HF_ENDPOINT=f"http://127.0.0.1:{deaf.getsockname()[1]}")


@pytest.mark.slow
def test_a_model_downloads_once_with_its_size_then_works_offline():
    events = []
    folder = model_folder(SMALLEST, events.append)
    assert folder.name == SMALLEST.commit
    assert "88 MB" in events[-1].label
    assert events[-1].done == pytest.approx(events[-1].total, rel=0.01)
    assert download_without_network().returncode == 0
    assert installed_folder(SMALLEST) == folder
    assert remove_model(SMALLEST)
    assert installed_folder(SMALLEST) is None


@pytest.mark.slow
def test_no_network_says_what_to_do():
    result = download_without_network()
    assert result.returncode == 2
    assert "Connect to the internet" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.slow
def test_no_disk_space_says_what_to_do(monkeypatch, tmp_path):
    nearly_full = shutil.disk_usage(tmp_path)._replace(free=5_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: nearly_full)
    with pytest.raises(StudioError, match=r"5 MB is free.*HF_HOME"):
        model_folder(SMALLEST, lambda event: None)


@pytest.mark.slow
def test_models_are_carried_to_an_offline_machine_in_a_folder(tmp_path):
    weights = (model_folder(SMALLEST, ignore) / "model.safetensors").read_bytes()
    assert studio("models", "export", tmp_path / "stick").returncode == 0
    assert not any(file.is_symlink() for file in (tmp_path / "stick").rglob("*"))
    remove_model(SMALLEST)
    assert studio("models", "import", tmp_path / "stick").returncode == 0
    assert (installed_folder(SMALLEST) / "model.safetensors").read_bytes() == weights
    assert bytes_used(SMALLEST) == pytest.approx(88e6, rel=0.01)
    assert "holds no models" in studio("models", "import", tmp_path / "home").stderr


def test_a_download_cut_short_is_no_model_and_the_next_try_completes_it(tmp_path):
    row, content, limit = (
        replace(SMALLEST, source="tests/model", files=("weights.onnx",), commit=""),
        bytes(range(256)) * 400,
        [1000],
    )

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200)
            for name, value in (("X-Repo-Commit", "a" * 40), ("ETag", '"abc"'), ("Content-Length", len(content))):
                self.send_header(name, str(value))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(content[: limit[0]])

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub, pytest.MonkeyPatch.context() as patch:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{hub.server_port}"
        patch.setattr(constants, "ENDPOINT", address)
        patch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}")
        with pytest.raises(StudioError, match="try again"):
            model_folder(row, ignore)
        assert installed_folder(row) is None
        limit[0] = None
        assert (model_folder(row, ignore) / "weights.onnx").read_bytes() == content
        hub.shutdown()


def made_up(name, **fields):
    return replace(SMALLEST, source=f"tests/{name}", commit="", **fields)


def test_a_model_in_xet_storage_is_counted_once_and_can_be_cancelled(tmp_path, monkeypatch):
    def cancel(event):
        if event.done:
            raise Cancelled

    monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", False)
    folder = write_sharded_model(tmp_path / "served")
    events = []
    with serving(folder, "a" * 40, headers={"X-Xet-Hash": "b" * 64, "X-Xet-Refresh-Route": "/token"}):
        with pytest.raises(Cancelled):
            model_folder(made_up("model"), cancel)
        assert installed_folder(made_up("model")) is None
        model_folder(made_up("model"), events.append)
    total = sum(file.stat().st_size for file in folder.iterdir())
    assert [event.done for event in events].count(total) == 1


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_broken_download_goes_on_from_where_it_stopped(tmp_path, is_damaged):
    def cancel(event):
        if event.done > 600_000:
            raise Cancelled

    (folder := tmp_path / "served").mkdir()
    (folder / "weights.onnx").write_bytes(content := random.Random(0).randbytes(1_000_000))
    row = made_up("model", files=("weights.onnx",))
    with serving(folder, "a" * 40, ranges=(ranges := [])):
        with pytest.raises(Cancelled):
            model_folder(row, cancel)
        assert installed_folder(row) is None
        [partial] = (tmp_path / "hub").rglob("*.part")
        kept = partial.stat().st_size
        if is_damaged:
            partial.write_bytes(bytes(kept))
        events = []
        assert (model_folder(row, events.append) / "weights.onnx").read_bytes() == content
    assert kept > 500_000 and ranges == [0, kept, 0][: 2 + is_damaged]
    assert (events[1].done, events[-1].done, partial.exists()) == (kept, len(content), False)


@pytest.mark.parametrize("files", [(), ("config.json",)])
def test_removing_frees_shared_bytes_once_no_other_model_uses_them(tmp_path, files):
    rows = [made_up(name, files=files) for name in ("one", "other")]
    for row in rows:
        with serving(write_sharded_model(tmp_path / row.source.replace("/", "-")), "a" * 40):
            config = model_folder(row, ignore) / "config.json"
        size = config.stat().st_size
        assert publish_blob_to_shared_store(
            blob_path=str(config.resolve()), xet_hash="b" * 64, cache_dir=constants.HF_HUB_CACHE, expected_size=size
        )
    payload = config.resolve()
    assert remove_model(rows[0])
    assert (installed_folder(rows[0]), config.exists()) == (None, True)
    assert remove_model(rows[1])
    assert not payload.exists()


def test_a_gated_model_says_how_to_get_in(tmp_path):
    folder = write_sharded_model(tmp_path / "served")
    with (
        serving(folder, "a" * 40, refused=["/resolve/"], headers={"X-Error-Code": "GatedRepo"}),
        pytest.raises(StudioError, match=r"gated.*HF_TOKEN"),
    ):
        model_folder(made_up("model"), ignore)
