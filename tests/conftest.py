import os
import shutil
import subprocess
import tempfile
import time

import pytest
from hypothesis import HealthCheck, settings

from commentary_studio.core.base.folders import HOME_VARIABLE
from commentary_studio.core.media.sample_video import draw_sample

settings.register_profile(
    "quick", derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv(HOME_VARIABLE, str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    path = tmp_path_factory.mktemp("sample") / "Sample.mp4"
    draw_sample(path)
    return path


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
