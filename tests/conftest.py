import gc
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress

import pytest
import scripted as scripting
from filelock import FileLock
from hypothesis import HealthCheck, settings

from commentary_studio.core.base.folders import HOME_VARIABLE, cache_folder
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.media.sample_video import SCENES, draw_sample
from commentary_studio.core.servers.address import KEY_VARIABLE
from commentary_studio.core.servers.keys import entered_keys
from commentary_studio.core.tts.kokoro_files import FOLDER_VARIABLE
from commentary_studio.core.tts.voice_choice import DEFAULT_VARIABLE, SYSTEM
from support import KOKORO_VOICES

settings.register_profile(
    "quick", derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
gc.set_threshold(50_000)  # As in the program.
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"  # No test may touch a developer's own keys.
os.environ.pop(KEY_VARIABLE, None)
os.environ[DEFAULT_VARIABLE] = SYSTEM  # It speaks at once. Tests of the natural voice take the `kokoro` fixture.
IS_PARALLEL = "PYTEST_XDIST_WORKER" in os.environ
if IS_PARALLEL:
    # One test's model must leave the other cores to tests that play and record in real time.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
SHARED_CACHES = ("glances", "features", "image-tokens", "speech", "frame-vectors", "clip-scores", "phrases")


def pytest_collection_modifyitems(items):
    if IS_PARALLEL:  # With the short tests last, the processes finish together.
        items.sort(key=lambda item: item.get_closest_marker("slow") is None)


def pytest_collection_finish():
    gc.freeze()  # Or each window's closing would search all the objects of torch and transformers.


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """New for each run, and the same for all of its processes."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if IS_PARALLEL else own) / "shared"
    for name in SHARED_CACHES:
        (folder / name).mkdir(parents=True, exist_ok=True)
    return folder


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, shared_folder, request):
    """Empty, but for what the models have already seen in this run."""
    folder = tmp_path / "home"
    monkeypatch.setenv(HOME_VARIABLE, str(folder))
    if not request.node.get_closest_marker("empty_caches"):
        cache_folder().mkdir(parents=True)
        for name in SHARED_CACHES:
            with suppress(OSError):  # Windows may refuse links, which only costs time.
                (cache_folder() / name).symlink_to(shared_folder / name, target_is_directory=True)
    return folder


@pytest.fixture(scope="session")
def sample(shared_folder):
    path = shared_folder / "Sample.mp4"
    with FileLock(shared_folder / "sample.lock"):
        if not path.exists():
            draw_sample(path, [scene for scene in SCENES if scene[1] == 6])  # Its four short scenes.
    return path


@pytest.fixture
def scripted(monkeypatch):
    """Puts the scripted models in the catalogue, here and in every child, and gives the settings that choose them."""
    scripting.add_to_catalogue(monkeypatch.setattr)
    monkeypatch.setenv("PYTHONPATH", str(scripting.FOLDER), prepend=os.pathsep)
    return GenerationSettings(utterance_model=scripting.SCRIPTED_MODEL, device="cpu")


@pytest.fixture
def kokoro(monkeypatch):
    """The default voice is as users have it."""
    if not KOKORO_VOICES.is_dir():
        pytest.skip("run scripts/get_kokoro_voices first")
    monkeypatch.delenv(DEFAULT_VARIABLE)
    monkeypatch.setenv(FOLDER_VARIABLE, str(KOKORO_VOICES))


@pytest.fixture
def server(monkeypatch):
    """A mock of a model server. Requests that fail are tried again with hardly a wait."""
    from mock_server import MockServer

    monkeypatch.setattr("commentary_studio.core.servers.client.FIRST_WAIT_SECONDS", 0.01)
    running = MockServer()
    yield running
    running.stop()
    entered_keys.clear()


@pytest.fixture
def hold():
    """Scripted jobs wait before the sample's last line until this file is removed."""
    file = scripting.hold_file()
    file.parent.mkdir(parents=True, exist_ok=True)
    file.touch()
    return file


@pytest.fixture(scope="session")
def qapp_args(qapp_args):
    """Only one window on a display has the focus, so each parallel process takes a display of its own."""
    if IS_PARALLEL and os.environ["QT_QPA_PLATFORM"] == "xcb":
        # It prints the number that it found free, and ends when Qt lets go of it.
        command = ["Xvfb", "-displayfd", "1", "-terminate", "-nolisten", "tcp", "-screen", "0", "1366x768x24"]
        server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        os.environ["DISPLAY"] = f":{int(server.stdout.readline())}"
    yield qapp_args


@pytest.fixture(scope="session")
def sound_server():
    """A PulseAudio server of the tests' own, with two null sinks: what is played into the second is its microphone."""
    if not shutil.which("pulseaudio"):
        pytest.skip("PulseAudio is not installed")
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PULSE_SERVER", f"unix:{folder}/socket")
        modules = [
            f"module-native-protocol-unix auth-anonymous=1 socket={folder}/socket",
            "module-null-sink sink_name=speakers norewinds=1",
            "module-null-sink sink_name=microphone norewinds=1",
        ]
        command = [
            "pulseaudio",
            "-n",
            "--exit-idle-time=-1",
            "--use-pid-file=no",
            *(f"--load={module}" for module in modules),
        ]
        server = subprocess.Popen(
            command, env=os.environ | {"HOME": folder, "XDG_RUNTIME_DIR": folder}, stderr=subprocess.DEVNULL
        )
        try:
            while subprocess.run(["pactl", "info"], capture_output=True).returncode:
                assert server.poll() is None, "PulseAudio did not start"
                time.sleep(0.1)
            subprocess.run(["pactl", "set-default-source", "microphone.monitor"], check=True)
            yield
        finally:
            server.terminate()
            server.wait()
