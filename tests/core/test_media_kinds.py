"""Whatever opens is exported looking and sounding as it did."""

import numpy as np
import pytest

from commentary_studio.app.cli.add import add
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.media.sound_reader import read_mono
from support import clock_video, export, ffmpeg, frame_of, heard, onsets_ms, second_shown, streams_of, track_of

TRACK = track_of((100, 900, "Up."))
ORANGE = (192, 64, 32)
FROM_SDR = "zscale=tin=bt709:pin=bt709:min=bt470bg:p=bt2020:m=bt2020nc:npl=203:t={},format=yuv420p10le"


def orange(path, *options, size="176x144"):
    ffmpeg("-f", "lavfi", "-i", f"color=0xC04020:s={size}:d=1", "-f", "lavfi", "-i", "sine=r=44100:d=1", *options, path)
    return path


@pytest.mark.parametrize("name", ["a.ts", "it's.mpg"])
def test_joined_recordings_are_as_long_as_both(tmp_path, name):
    part = clock_video(tmp_path / f"part{name}", "-r", 25, seconds=3, sound=True)
    (joined := tmp_path / name).write_bytes(2 * part.read_bytes())
    with VideoReader(joined) as reader:
        assert reader.info.duration_ms == pytest.approx(6000, abs=100)
        assert [second_shown(reader.picture_at(at).mean()) for at in (5500, 500, 3500, 2500)] == [2, 0, 0, 2]
    track = track_of((4500, 5500, "Up it goes."))
    for output in (export(track, tmp_path / f"b{suffix}", joined)[0].path for suffix in (".mp4", ".wav")):
        assert [
            float(own["duration"]) for own in streams_of(output) if own["codec_type"] != "subtitle"
        ] == pytest.approx([6] * (1 + (output.suffix == ".mp4")), abs=0.15)
        assert np.abs(heard(output)[56_000:64_000]).mean() > 0.01
        assert onsets_ms(heard(output, "-af", "lowpass=1000,lowpass=1000"))[-1] == pytest.approx(4500, abs=50)


def test_a_file_that_is_cut_short_is_said_to_be(tmp_path, capsys):
    whole = clock_video(tmp_path / "whole.mp4", "-movflags", "+faststart", seconds=20, sound=True)
    (half := tmp_path / "half.mp4").write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])
    assert ["cut short" in export(TRACK, tmp_path / "b.mp4", own)[1] for own in (whole, half)] == [False, True]
    add(tmp_path / "p.commentary", half)
    assert "half.mp4 is cut short" in capsys.readouterr().err


def test_channels_in_opposite_phase_do_not_cancel(tmp_path):
    for name, sign in (("same", ""), ("opposite", "-1*")):
        ffmpeg("-f", "lavfi", "-i", "sine=d=2", "-af", f"pan=stereo|c0=c0|c1={sign}c0", tmp_path / f"{name}.wav")
    assert read_mono(tmp_path / "opposite.wav").std() == pytest.approx(read_mono(tmp_path / "same.wav").std(), rel=0.01)


@pytest.mark.parametrize("suffix", [".mp4", ".webm", ".wav"])
def test_surround_sound_is_kept_with_the_speech_in_the_centre(tmp_path, suffix):
    source = orange(tmp_path / "a.mkv", "-af", "pan=5.1(side)|SL=c0", "-c:a", "ac3")
    output = export(TRACK, tmp_path / f"b{suffix}", source)[0].path
    channels = np.frombuffer(ffmpeg("-i", output, "-vn", "-f", "f32le", "-"), np.float32).reshape(-1, 6)
    assert (channels.std(0) > 0.005).tolist() == [False, False, True, False, True, False]


@pytest.mark.parametrize("suffix", [".mkv", ".mp4", ".webm"])
def test_a_shape_that_only_the_container_states_is_kept(tmp_path, suffix):
    ffmpeg(
        "-i", orange(tmp_path / "a.mp4", size="180x120"), "-c", "copy", "-aspect", "16:9", wide := tmp_path / "wide.mkv"
    )
    wide_as, high_as = streams_of(export(TRACK, tmp_path / f"b{suffix}", wide)[0].path)[0][
        "display_aspect_ratio"
    ].split(":")
    assert int(wide_as) / int(high_as) == pytest.approx(16 / 9, abs=0.02)


@pytest.mark.parametrize(
    ("name", "options", "suffix"),
    [
        ("a.wmv", ("-c:v", "wmv2"), ".mkv"),
        ("a.flv", ("-c:v", "flv1"), ".mkv"),
        ("a.gif", (), ".mkv"),
        ("a.dv", ("-s", "720x480", "-r", "30000/1001", "-pix_fmt", "yuv411p", "-ar", 48_000, "-ac", 2), ".webm"),
        ("a.avi", ("-c:v", "mjpeg", "-s", "175x143"), ".mp4"),
        ("a.mov", ("-c:v", "png"), ".mp4"),
        ("a.mp4", ("-vf", "scale=out_color_matrix=bt709", "-colorspace", "bt709"), ".webm"),
        ("a.mp4", ("-vf", "scale=out_range=pc", "-color_range", "pc"), ".webm"),
    ],
)
def test_a_picture_that_is_encoded_again_keeps_its_colours(tmp_path, name, options, suffix):
    source = orange(tmp_path / name, *options)
    exported, notices = export(TRACK, tmp_path / f"b{suffix}", source)
    assert "re-encoded" in notices
    assert frame_of(exported.path, 0.5).mean((0, 1)) == pytest.approx(frame_of(source, 0.5).mean((0, 1)), abs=4)
    counts = [own["nb_read_packets"] for path in (source, exported.path) for own in streams_of(path) if "width" in own]
    assert counts[0] == counts[1]


@pytest.mark.parametrize(
    "options",
    [
        ("-vf", FROM_SDR.format("smpte2084"), "-color_trc", "smpte2084", "-colorspace", "bt2020nc"),
        ("-vf", FROM_SDR.format("arib-std-b67"), "-color_trc", "arib-std-b67", "-colorspace", "bt2020nc"),
        ("-vf", "zscale=min=bt470bg:m=ycgco,format=yuv420p", "-colorspace", "ycgco"),
        ("-vf", "scale=out_color_matrix=bt709", "-colorspace", "chroma-derived-nc"),
    ],
    ids=["PQ", "HLG", "YCgCo", "chroma-derived"],
)
def test_hdr_and_rare_colours_are_shown_and_exported_as_they_should_look(tmp_path, options):
    source = orange(tmp_path / "a.mp4", *options)
    with VideoReader(source) as reader:
        assert reader.picture_at(0, (51, 41)).mean((0, 1)) == pytest.approx(ORANGE, abs=16)
    output = export(TRACK, tmp_path / "b.mp4", source, span=(0, 900))[0].path
    assert frame_of(output).mean((0, 1)) == pytest.approx(ORANGE, abs=16)
    assert streams_of(output)[0].get("color_transfer") in (None, "bt709")


def test_hevc_is_tagged_as_apples_players_want(tmp_path):
    source = orange(tmp_path / "a.mp4", "-c:v", "libx265", "-x265-params", "log-level=none", "-tag:v", "hvc1")
    assert streams_of(export(TRACK, tmp_path / "b.mp4", source)[0].path)[0]["codec_tag_string"] == "hvc1"
