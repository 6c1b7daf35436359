import signal
import subprocess
from functools import partial

import pytest
from scripted import SCRIPTED_MODEL
from streams import free_port, serving, until

import commentary_studio
from commentary_studio.app.cli.generate import generate
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.processes import own_command
from commentary_studio.core.live.capture import Capture
from commentary_studio.core.live.jobs import CaptureJob
from commentary_studio.core.live.sources import stream_at
from commentary_studio.core.media.reader import probe
from commentary_studio.core.media.videos import describe_video
from commentary_studio.core.project.project import Project
from support import track_of

PATIENCE = 120_000


def secret_url(port):
    return f"http://me:hush-hush@127.0.0.1:{port}/hush-hush?token=hush-hush"


def heed_ctrl_c():
    """A shell has its background jobs ignore it, and the tests may be one."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def files_with_the_secret(folder):
    return [path for path in folder.rglob("*") if path.is_file() and b"hush-hush" in path.read_bytes()]


@pytest.mark.slow
def test_ctrl_c_finishes_the_recording_and_writes_its_track(tmp_path, home, sample, scripted):
    port = free_port()
    results = ["-o", tmp_path / "live.json", "--project", tmp_path / "live.commentary"]
    arguments = ["generate", "--live", secret_url(port), "--silent", "--utterance-model", SCRIPTED_MODEL, *results]
    start = partial(subprocess.Popen, stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c)
    with serving(sample, port, "-re", "-stream_loop", -1), start(own_command(*map(str, arguments))) as command:
        said = ""
        while "(delay" not in said:
            said += next(command.stderr)
        [recording] = (home / "recordings").iterdir()
        size = recording.stat().st_size
        until(lambda: recording.stat().st_size > size and probe(recording).duration_ms > 2500)  # As after a kill.
        length_ms = probe(recording).duration_ms
        until(lambda: probe(recording).duration_ms > length_ms + 2000)  # A line is reported before it is due.
        command.send_signal(signal.SIGINT)
        said += command.stderr.read()
    assert command.returncode == 0 and "hush" not in said and "Traceback" not in said
    [video] = commentary_studio.read(tmp_path / "live.commentary")
    assert (video.path, video.fingerprint) == (str(recording), describe_video(recording).fingerprint)
    [track] = video.tracks
    assert "unfinished" not in track.name and track.utterances[0].text in (tmp_path / "live.json").read_text()
    assert files_with_the_secret(tmp_path) == []


@pytest.mark.parametrize(
    ("given", "options", "cause"),
    [
        ([secret_url(9)], {}, "Add --live"),
        ([secret_url(9), "camera:0"], {"live": True}, "one source"),
        ([secret_url(9)], {"live": True, "record_to": "new.mp4"}, "must end in .mkv"),
        ([secret_url(9)], {"live": True, "record_to": "old.mkv"}, "never replaces"),
        ([secret_url(9)], {"live": True, "record_to": "new.mkv", "project": "new.mkv"}, "cannot hold both"),
        (["camera:987"], {"live": True}, "no camera:987"),
        (["old.mkv"], {"live": True, "duration": 5}, "are for --live with a camera"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_opened(tmp_path, monkeypatch, given, options, cause):
    monkeypatch.setattr(Capture, "__init__", lambda *_: pytest.fail("it was opened"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.mkv").write_text("kept")
    with pytest.raises(StudioError, match=cause) as refusal:
        generate(given, **{name: tmp_path / own if isinstance(own, str) else own for name, own in options.items()})
    assert "hush" not in str(refusal.value) and (tmp_path / "old.mkv").read_text() == "kept"


@pytest.mark.slow
def test_the_window_shows_a_stream_and_keeps_it_as_an_ordinary_video(launch, qtbot, answer, tmp_path, sample, scripted):
    app = launch()
    app.preferences.generation = scripted
    actions = app.menus.actions
    port = free_port()

    def fill(dialog):
        dialog.kind.setCurrentIndex(dialog.kind.findData("stream"))
        dialog.address.setText("nonsense")
        dialog.accept()
        assert dialog.isVisible() and "must begin with" in dialog.problem.text()
        dialog.address.setText(secret_url(port))

    with serving(sample, port, "-re", "-stream_loop", -1):
        answer(fill)
        actions["live_source"].trigger()
        qtbot.waitUntil(lambda: bool(app.speech.plan.ready and app.player.picture.subtitle), timeout=PATIENCE)
        assert not app.playback.live.picture.isNull() and not actions["play"].isEnabled()
        line = app.session.track.utterances[0]
        qtbot.waitUntil(lambda: app.playback.position_ms > line.start_ms + 500)
        actions["live"].trigger()
        qtbot.waitUntil(lambda: not app.jobs.busy)
    video = app.session.video
    assert app.banner.notices == [] and video.duration_ms == app.playback.reader.info.duration_ms > line.start_ms
    actions["play"].trigger()
    qtbot.waitUntil(lambda: app.playback.position_ms > 200)
    actions["undo"].trigger()
    assert app.session.contents.videos == []
    actions["redo"].trigger()
    assert app.session.video == video

    # Closing the window in the middle of another loses nothing either.
    with serving(sample, port, "-re", "-stream_loop", -1):
        app.capturing.start(CaptureJob(stream_at(secret_url(port)), str(tmp_path / "last.mkv"), scripted), aloud=False)
        qtbot.waitUntil(lambda: app.playback.is_live and app.playback.position_ms > 500, timeout=PATIENCE)
        app.window.close()
    with Project(app.session.project.path) as project:
        assert project.contents.videos[1].fingerprint == describe_video(tmp_path / "last.mkv").fingerprint
    assert files_with_the_secret(tmp_path) == []


@pytest.mark.slow
@pytest.mark.parametrize("source", ["stream", "file"])
def test_a_killed_command_keeps_its_lines_and_never_shows_its_address(tmp_path, sample, scripted, source):
    port = free_port()
    commentary_studio.write(track_of((0, 900, "Earlier.")), output := tmp_path / "live.srt")
    results = ["-o", output, "--project", project := tmp_path / "live.commentary"]
    given = "-" if source == "stream" else sample
    arguments = ["generate", "--live", given, "--silent", "--utterance-model", SCRIPTED_MODEL, *results]
    start = partial(subprocess.Popen, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    with serving(sample, port, "-re", "-stream_loop", -1), start(own_command(*map(str, arguments))) as command:
        print(secret_url(port), file=command.stdin, flush=True)
        told = next(row for row in command.stderr if "(delay" in row)
        command.kill()
    for kept in (project, tmp_path / "live.partial.srt"):
        assert commentary_studio.read(kept)[0].tracks[0].utterances[0].text in told
    assert "Earlier." in output.read_text() and files_with_the_secret(tmp_path) == []
