import shutil
import socket

import pytest
from huggingface_hub import constants

from commentary_studio import StudioError
from commentary_studio.core.catalogue import find_model
from commentary_studio.core.downloads import installed_folder, model_folder, remove_model
from support import studio

SMALLEST = find_model("dinov2-small", "features")


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))


def download_without_network():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        return studio("models", "download", SMALLEST.name, HF_ENDPOINT=f"http://127.0.0.1:{deaf.getsockname()[1]}")


def test_a_model_downloads_once_with_its_size_then_works_offline():
    events = []
    folder = model_folder(SMALLEST, events.append)
    assert "88 MB" in events[-1].label
    assert events[-1].done == pytest.approx(events[-1].total, rel=0.01)
    assert download_without_network().returncode == 0
    assert installed_folder(SMALLEST) == folder
    assert remove_model(SMALLEST)
    assert installed_folder(SMALLEST) is None


def test_no_network_says_what_to_do():
    result = download_without_network()
    assert result.returncode == 2
    assert "Connect to the internet" in result.stderr
    assert "Traceback" not in result.stderr


def test_no_disk_space_says_what_to_do(monkeypatch, tmp_path):
    nearly_full = shutil.disk_usage(tmp_path)._replace(free=5_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: nearly_full)
    with pytest.raises(StudioError, match=r"5 MB is free.*HF_HOME"):
        model_folder(SMALLEST, lambda event: None)
