import socket
import ssl
import subprocess
import threading
import time
from contextlib import closing, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import groupby, pairwise

import av
import numpy as np
import psutil
import pytest
from streams import QUICK_H264, frame_times_ms, free_port, frozen, rtsp_camera, sending, serving, until

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.live import capture as capturing
from commentary_studio.core.live import connection, devices, intake
from commentary_studio.core.live.capture import Capture
from commentary_studio.core.live.recent_frames import RecentFrames
from commentary_studio.core.live.recording import Recording, check_recordable, usual_path
from commentary_studio.core.live.sources import Region, Source, source_named, stream_at
from commentary_studio.core.live.timing import Pacer, Splicer
from commentary_studio.core.media.reader import MediaInfo, VideoReader, probe
from support import clock_video, ffmpeg, full_disk, heard, onsets_ms, second_shown


@pytest.fixture(scope="module")
def clock(tmp_path_factory):
    """Its brightness tells the second, and it beeps as each one begins."""
    beeps = ("-af", "volume='lt(mod(t,1),0.2)':eval=frame")
    return clock_video(tmp_path_factory.mktemp("live") / "clock.mp4", *QUICK_H264, *beeps, seconds=10, sound=True)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "recording.mkv"


def capture_of(url, path, limit_ms=None):
    return closing(Capture(stream_at(url), path, limit_ms))


def finished(url, path, limit_ms=None):
    with capture_of(url, path, limit_ms) as capture:
        until(lambda: capture.has_ended)
    return capture


def seconds_in(frames, end_ms):
    return [second_shown(frames.picture_at(time_ms).mean()) for time_ms in range(0, end_ms, 250)]


def assert_models_saw_the_recording(capture, path):
    with VideoReader(path) as reader:
        shown = seconds_in(reader, capture.reached_ms)
    assert seconds_in(capture.frames, capture.reached_ms) == shown
    return shown


@contextmanager
def web_server(folder, tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("camera", "Camera 0"),
        ("screen", "Screen"),
        ("screen:1", "Screen 1"),
        ("RTSP://admin:hush@cam.example:554/hush?key=hush", "Stream cam.example"),
        ("rtsp://hush:12/hush@cam.example/", "Stream"),
        ("http://cam.example/?key=a@hush", "Stream"),
        ("http://[hush", "Stream"),
    ],
)
def test_a_source_is_named_without_its_secrets(text, title):
    source = source_named(text)
    assert (source.title, repr(source)) == (title, f"<{title}>")
    assert usual_path(source).name.startswith(f"{title} 2")


@pytest.mark.parametrize("text", ["ftp://a:hush@host/", "file:///hush", "http://", "http://host/a hush", "camera:x"])
def test_a_bad_source_is_refused_without_being_quoted(text):
    with pytest.raises(StudioError) as refusal:
        source_named(text)
    assert "hush" not in str(refusal.value)


def test_a_file_called_screen_is_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "screen").touch()
    assert [source_named(text) for text in ("screen", "camera.mp4", "C://films/a.mp4")] == [None] * 3


def test_a_missing_device_is_named(monkeypatch):
    with pytest.raises(StudioError, match="no camera:987"):
        devices.device_for(Source("camera", 987))
    monkeypatch.setenv("XDG_SESSION_TYPE", "wayland")
    with pytest.raises(StudioError, match="Wayland"):
        devices.device_for(Source("screen"))


def test_timestamps_that_jump_or_restart_are_joined_up():
    splicer = Splicer()
    steps = [(90_000, 0), (90_100, 0.1), (5, 0.2), (105, 0.3), (9_000_000, 0.4), (9_005_000, 5.4), (9_005_100, 9)]
    assert [splicer.picture_time(*step) for step in steps] == [0, 100, 200, 300, 400, 5400, 5500]
    assert (splicer.sound_time(9_005_200), splicer.sound_time(205)) == (5600, None)
    splicer.begin_again()
    assert splicer.picture_time(9_005_200, 12) == 8500


def test_a_playlist_is_paced_and_makes_up_for_a_stall_only_briefly():
    pacer = Pacer()
    steps = [(0, 10), (1000, 10), (2000, 20), (3000, 20.1), (4000, 24), (5000, 24)]
    assert [pacer.seconds_until(*step) for step in steps] == [0, 1, 0, 0, 0, 1]


def test_only_the_last_seconds_are_held_and_never_the_future():
    frames = RecentFrames(MediaInfo(0, 16, 16, 10, False, 0))
    for tenth in range(600):
        frames.add(av.VideoFrame.from_ndarray(np.full((16, 16, 3), tenth % 200, np.uint8)), tenth * 100)
    assert frames.picture_at(50_250).mean() == 102
    assert frames.picture_at(30_000) is None and frames.picture_at(60_000) is None


def test_a_stream_is_recorded_whole_with_its_sound_in_step(clock, path, monkeypatch):
    monkeypatch.setattr(capturing, "RETURN_SECONDS", 0.5)
    with serving(clock, port := free_port(), "-readrate", 20):
        capture = finished(f"http://127.0.0.1:{port}/", path)
    assert "Stream 127.0.0.1 ended at 00:09" in capture.loss and not capture.failure
    assert assert_models_saw_the_recording(capture, path) == [quarter // 4 for quarter in range(40)]
    lead_ms = probe(path).lead_ms
    assert [own - lead_ms for own in onsets_ms(heard(path))] == pytest.approx(range(0, 10_000, 1000), abs=70)


@pytest.mark.slow
def test_times_hold_across_a_stall_and_a_new_connection_of_another_shape(clock, path, tmp_path):
    tall = clock_video(tmp_path / "tall.mp4", *QUICK_H264, "-vf", "scale=320:180", seconds=10)
    port = free_port()
    with serving(clock, port, "-readrate", 3) as server, capture_of(f"http://127.0.0.1:{port}/", path) as capture:
        until(lambda: capture.reached_ms > 1000)
        with frozen(server):
            until(lambda: capture.is_stalled)
        until(lambda: capture.reached_ms > 5000)
        server.kill()
        server.wait()
        lost_ms = capture.reached_ms
        with serving(tall, port, "-readrate", 10):
            until(lambda: capture.reached_ms > lost_ms + 6000)
    seconds = [second for second, _ in groupby(assert_models_saw_the_recording(capture, path))]
    again = seconds.index(0, 1)
    assert again >= 5 and seconds == [*range(again), *range(len(seconds) - again)]
    assert max(later - own for own, later in pairwise(frame_times_ms(path))) <= 750
    assert len(heard(path)) / 16 == pytest.approx(capture.reached_ms, abs=200)


def test_a_timestamp_jump_leaves_no_hole(clock, path):
    pieces = [
        ffmpeg("-i", clock, "-t", 2, "-c", "copy", "-output_ts_offset", offset, "-f", "mpegts", "-")
        for offset in (500, 0, 9000)
    ]
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        capture_of(f"tcp://127.0.0.1:{server.getsockname()[1]}", path, 5500) as capture,
        server.accept()[0] as client,
    ):
        client.sendall(b"".join(pieces))
        until(lambda: capture.has_ended)
    assert [second for second, _ in groupby(assert_models_saw_the_recording(capture, path))] == [0, 1] * 3


def test_a_silent_server_is_given_up_and_does_not_hold_up_stopping(clock, path, monkeypatch):
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://me:hush@127.0.0.1:{server.getsockname()[1]}/hush"
        assert finished(url, path).failure == "Stream 127.0.0.1 cannot be opened: it sent nothing in time."
        monkeypatch.setattr(connection, "SILENCE_SECONDS", 600)
        with capture_of(url, path) as capture:
            pass
    assert capture.has_ended and not path.exists()


def test_a_slow_computer_drops_frames_and_keeps_up(clock, path, monkeypatch):
    def slowly(recording, frame, time_ms, add=Recording.add_picture):
        time.sleep(0.15)
        add(recording, frame, time_ms)

    monkeypatch.setattr(Recording, "add_picture", slowly)
    monkeypatch.setattr(intake, "_THIN_FROM", 0.1)
    with serving(clock, port := free_port(), "-readrate", 20):
        capture = finished(f"http://127.0.0.1:{port}/", path, 2000)
    times_ms = frame_times_ms(path)
    assert len(times_ms) < 17 and times_ms[-1] >= 1500
    assert_models_saw_the_recording(capture, path)


@pytest.mark.parametrize(
    ("sent", "url"),
    [
        (("-c", "copy", "-f", "flv", "-listen", 1, "rtmp://127.0.0.1:{}/live/key"), "rtmp://127.0.0.1:{}/live/key"),
        (("-c", "copy", "-f", "mpegts", "srt://127.0.0.1:{}?mode=listener"), "srt://127.0.0.1:{}"),
        (("-c", "copy", "-f", "mpegts", "udp://127.0.0.1:{}"), "udp://127.0.0.1:{}?localaddr=127.0.0.1"),
        (("-an", "-f", "mpjpeg", "-listen", 1, "http://127.0.0.1:{}/"), "http://127.0.0.1:{}/"),
    ],
    ids=["rtmp", "srt", "udp", "mjpeg"],
)
def test_each_protocol(clock, path, sent, url):
    if url.startswith("srt") and b"srt" not in ffmpeg("-protocols").split():
        pytest.skip("this ffmpeg has no SRT")
    port = free_port()
    output = [str(word).format(port) for word in sent]
    with sending("-readrate", 5, "-stream_loop", -1, "-i", clock, *output, port=None if "udp" in url else port):
        capture = finished(url.format(port), path, 500)
    assert not capture.failure and probe(path).duration_ms == pytest.approx(500, abs=150)


def test_an_rtsp_camera_is_given_its_password(clock, path):
    with rtsp_camera(clock, "me:hush") as port:
        assert "401" in finished(f"rtsp://me:wrong@127.0.0.1:{port}/", path).failure
    with rtsp_camera(clock, "me:hush") as port:
        capture = finished(f"rtsp://me:hush@127.0.0.1:{port}/", path, 500)
    assert not capture.failure and b"hush" not in path.read_bytes()
    assert probe(path).duration_ms == pytest.approx(500, abs=150)


def test_a_complete_playlist_plays_in_real_time_and_ends(clock, path, tmp_path):
    ffmpeg("-i", clock, "-t", 1, "-c", "copy", "-hls_time", 0.5, tmp_path / "list.m3u8")
    with web_server(tmp_path) as address:
        began = time.monotonic()
        capture = finished(f"{address}/list.m3u8", path)
    assert time.monotonic() - began > 0.85 and not (capture.loss or capture.failure)
    assert probe(path).duration_ms == pytest.approx(1000, abs=100) and probe(path).has_audio


def test_a_playlist_cannot_name_a_local_file_and_a_page_is_no_video(clock, path, tmp_path):
    ffmpeg("-i", clock, "-c", "copy", tmp_path / "private.ts")
    rows = ["#EXTM3U", "#EXT-X-TARGETDURATION:10", "#EXTINF:10,", f"file://{tmp_path}/private.ts", "#EXT-X-ENDLIST"]
    (tmp_path / "list.m3u8").write_text("\n".join(rows))
    with web_server(tmp_path) as address:
        failures = [finished(f"{address}/{name}", path).failure for name in ("list.m3u8", "", "absent")]
    assert ["no video" in failures[0], "no video" in failures[1], "404" in failures[2]] == [True] * 3
    assert not path.exists()


def certified(folder, name):
    """A server's side of TLS for this computer, and the file of its certificate, which nobody has signed."""
    key, certificate = folder / f"{name}.key", folder / f"{name}.pem"
    subject = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", key, "-out", certificate]
    subprocess.run(["openssl", "req", "-x509", "-nodes", *subject, *files], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    return tls, str(certificate)


@pytest.mark.parametrize("name", ["clock.ts", "list.m3u8"])
def test_https_needs_a_trusted_certificate(clock, path, tmp_path, monkeypatch, name):
    tls, certificate = certified(tmp_path, "ours")
    ffmpeg("-i", clock, "-c", "copy", tmp_path / name)
    with web_server(tmp_path, tls) as address:
        assert "certificate" in finished(f"{address}/{name}", path, 200).failure
        monkeypatch.setenv("SSL_CERT_FILE", certificate)
        assert not finished(f"{address}/{name}", path, 200).failure


@pytest.mark.parametrize("kind", ["encrypted", "fmp4", "master"])
def test_each_kind_of_playlist_plays_over_https(clock, path, tmp_path, monkeypatch, kind):
    tls, certificate = certified(tmp_path, "ours")
    monkeypatch.setenv("SSL_CERT_FILE", certificate)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "key").write_bytes(b"sixteen letters!")
    (tmp_path / "key.txt").write_text("key\nkey\n")
    options = {
        "encrypted": ("-hls_key_info_file", "key.txt"),
        "fmp4": ("-hls_segment_type", "fmp4"),
        "master": ("-master_pl_name", "all.m3u8", "-b:v", "100k"),
    }
    ffmpeg("-i", clock, "-t", 1, "-c", "copy", "-hls_time", 0.5, *options[kind], "list.m3u8")
    with web_server(tmp_path, tls) as address:
        capture = finished(f"{address}/{'all' if kind == 'master' else 'list'}.m3u8?token=a", path)
    assert (capture.failure, capture.loss) == ("", "")
    assert probe(path).duration_ms == pytest.approx(1000, abs=150)


def test_a_segment_needs_a_trusted_certificate_too_whatever_the_playlist_is_called(clock, path, tmp_path, monkeypatch):
    (ours, certificate), (theirs, _) = certified(tmp_path, "ours"), certified(tmp_path, "theirs")
    monkeypatch.setenv("SSL_CERT_FILE", certificate)
    monkeypatch.setitem(SimpleHTTPRequestHandler.extensions_map, ".live", "application/vnd.apple.mpegurl")
    with web_server(tmp_path, ours) as trusted, web_server(tmp_path, theirs) as untrusted:
        failures = []
        for address in (untrusted, trusted):
            ffmpeg("-i", clock, "-c", "copy", "-hls_base_url", f"{address}/", "-f", "hls", tmp_path / "now.live")
            failures.append(finished(f"{trusted}/now.live", path, 200).failure)
    assert ("certificate" in failures[0], failures[1]) == (True, "")


def test_the_address_of_an_srt_stream_is_in_no_programs_arguments(clock, path):
    if b"srt" not in ffmpeg("-protocols").split():
        pytest.skip("this ffmpeg has no SRT")
    address = f"srt://127.0.0.1:{(port := free_port())}?passphrase=it's-hush-hush"
    with (
        sending("-re", "-i", clock, "-c", "copy", "-f", "mpegts", f"{address}&mode=listener", port=port) as server,
        capture_of(address, path) as capture,
    ):
        until(lambda: capture.frames or capture.failure)
        children = [own.cmdline() for own in psutil.Process().children() if own.pid != server.pid]
        assert not capture.failure and "hush" not in str(children)


def test_a_turned_picture_is_recorded_upright(path, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=160x90:d=0.3", "-pix_fmt", "yuv420p", plain := tmp_path / "plain.mp4")
    ffmpeg("-i", plain, "-c", "copy", "-metadata:s:v", "rotate=90", "-movflags", "faststart", tmp_path / "turned.mp4")
    with web_server(tmp_path) as address:
        finished(f"{address}/turned.mp4", path)
    with VideoReader(path) as recorded, VideoReader(tmp_path / "turned.mp4") as original:
        assert np.abs(recorded.picture_at(0).astype(int) - original.picture_at(0)).mean() < 8


@pytest.mark.slow
def test_a_file_is_never_replaced_and_a_full_disk_keeps_what_was_recorded(clock, path):
    with serving(clock, port := free_port(), "-readrate", 4), capture_of(f"http://127.0.0.1:{port}/", path) as capture:
        until(lambda: capture.reached_ms > 4500)
        with full_disk():
            until(lambda: capture.has_ended)
    assert "cannot be written" in capture.failure and probe(path).duration_ms >= 2000
    kept = path.read_bytes()
    with pytest.raises(StudioError, match="never replaces"):
        check_recordable(path)
    with serving(clock, port):
        assert "File exists" in finished(f"http://127.0.0.1:{port}/", path).failure
    assert path.read_bytes() == kept


def test_a_part_of_the_screen_is_recorded(path, monkeypatch):
    command = ["Xvfb", "-displayfd", "1", "-wr", "-nolisten", "tcp", "-screen", "0", "640x480x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as display:
        try:
            monkeypatch.setenv("DISPLAY", f":{int(display.stdout.readline())}")
            monkeypatch.delenv("XDG_SESSION_TYPE", raising=False)
            with closing(Capture(Source("screen", 1, region=Region(400, 0, 201, 101)), path, 500)) as capture:
                until(lambda: capture.has_ended)
        finally:
            display.terminate()
    with VideoReader(path) as reader:
        assert reader.picture_at(250).shape == (100, 200, 3) and reader.picture_at(250).min() > 245


def test_an_empty_address_is_said_to_be_missing():
    with pytest.raises(StudioError, match="No stream's address was given"):
        stream_at("\n")
