import os
import shutil
import socket
import subprocess
import sys

import pytest
from scripted import SCRIPTED_MODEL

import commentary_studio
from commentary_studio.app.cli.features import features
from commentary_studio.app.cli.generate import generate
from commentary_studio.app.cli.train import train
from commentary_studio.core.base.folders import HOME_VARIABLE
from commentary_studio.core.base.processes import own_command
from commentary_studio.core.runs.run import Run
from commentary_studio.models.runtime.weights import load_tensors
from support import TINY_TIMING, ffmpeg, write_shots


def in_two(*arguments):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    command = [*launcher, f"--master-port={port}", "--no-python", *own_command(*map(str, arguments))]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=600, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    )


@pytest.fixture
def videos(tmp_path, sample):
    (folder := tmp_path / "videos").mkdir()
    for index in range(3):
        ffmpeg("-ss", 6 * index, "-i", sample, "-t", 4, folder / f"{index}.mp4")
    return folder


@pytest.mark.slow
@pytest.mark.empty_caches
def test_two_processes_give_the_same_features_as_one(videos, home, monkeypatch, scripted):
    def cached(folder):
        return {file.relative_to(folder): load_tensors(file)[0]["vectors"] for file in folder.rglob("*.safetensors")}

    result = in_two("features", videos, "--device", "cpu")
    assert result.returncode == 0, result.stderr
    monkeypatch.setenv(HOME_VARIABLE, str(alone := home.with_name("alone")))
    features([videos], "cpu")
    assert len(cached(home)) == 3 and cached(home).keys() == cached(alone).keys()
    assert all(vectors.allclose(cached(alone)[name], atol=1e-5) for name, vectors in cached(home).items())


@pytest.mark.slow
def test_two_processes_train_to_the_same_loss_as_one(tmp_path):
    (config := tmp_path / "settings.toml").write_text(TINY_TIMING + "epochs = 2\nbatch_size = 3\nfeature_dropout = 0")
    data = write_shots(tmp_path, "train", 12, 3, 0)
    header, *rows = data.read_text().splitlines()
    data.write_text("\n".join([header, *rows[1::3]]))  # With one span a video, no window is left to chance.
    result = in_two(
        "train",
        "timing",
        "--data",
        data,
        "--feature-fps",
        2,
        "--config",
        config,
        "-o",
        tmp_path / "two",
        "--device",
        "cpu",
    )
    assert result.returncode == 0, result.stderr
    train("timing", data, output=tmp_path / "one", config=config, feature_fps=2, device="cpu")
    one, two = ([entry.loss for entry in Run(tmp_path / name).entries() if entry.loss] for name in ("one", "two"))
    assert len(one) > 10 and two == pytest.approx(one, rel=0.01)
    assert Run(tmp_path / "two").status().state == "finished"


@pytest.mark.slow
def test_a_bad_file_stops_no_other_and_a_restart_skips_what_is_finished(videos, tmp_path, capsys, scripted):
    (videos / "bad.mp4").write_text("no video")
    project, out = tmp_path / "all.commentary", tmp_path / "out"
    result = in_two("generate", videos, "-o", out, "--project", project, "--utterance-model", SCRIPTED_MODEL)
    assert "bad.mp4: is not a video" in result.stderr and "1 of 4 inputs failed" in result.stderr
    assert sorted(file.name for file in out.iterdir()) == ["0.srt", "1.srt", "2.srt"]

    (videos / "bad.mp4").unlink()
    shutil.copy(videos / "0.mp4", videos / "3.mp4")
    generate([str(videos)], out, project, utterance_model=SCRIPTED_MODEL)
    assert "Skipped 3 of 4" in capsys.readouterr().err
    generate([str(videos / "1.mp4"), str(videos / "2.mp4")], None, project, utterance_model=SCRIPTED_MODEL, seed=1)
    assert [len(video.tracks) for video in commentary_studio.read(project)] == [2, 2, 2]
