import pytest

from commentary_studio import StudioError
from commentary_studio.core.media.reader import VideoReader
from support import clock_video, ffmpeg, second_shown

FILES = {
    "plain.mp4": (),
    "vidéo 日本: 100%.mkv": (),
    "a.mov": (),
    "a.webm": ("-deadline", "realtime"),
    "a.avi": (),
    "reordered.avi": ("-c:v", "libx264"),
    "late.mp4": ("-output_ts_offset", 7),
    "late.mkv": ("-output_ts_offset", 7),
    "broadcast.ts": (),
    "variable.mp4": ("-vf", "select='lt(t,1)+not(mod(n,10))+gt(t,5)'", "-fps_mode", "vfr"),
}


@pytest.mark.parametrize("name", FILES)
def test_the_right_frame_in_any_order(tmp_path, name):
    with VideoReader(clock_video(tmp_path / name, *FILES[name])) as reader:
        assert reader.info.duration_ms == pytest.approx(6000, abs=200)
        times = [0, 990, 1000, 5500, 2000, 1999, 4700, 300]
        assert [second_shown(reader.picture_at(time).mean()) for time in times] == [time // 1000 for time in times]
        assert reader.picture_at(7000) is None


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_phone_video_is_upright(tmp_path, degrees):
    ffmpeg("-f", "lavfi", "-i", "testsrc2=s=160x90:d=1", flat := tmp_path / "flat.mp4")
    try:
        ffmpeg("-display_rotation", degrees, "-i", flat, "-c", "copy", turned := tmp_path / "turned.mp4")
    except Exception:  # FFmpeg before 6 lacks that option.
        ffmpeg("-i", flat, "-c", "copy", "-metadata:s:v", f"rotate={degrees}", turned := tmp_path / "turned.mp4")
    ffmpeg("-i", turned, upright := tmp_path / "upright.mp4")
    with VideoReader(turned) as ours, VideoReader(upright) as theirs:
        assert ours.info.width == (160 if degrees == 180 else 90)
        assert abs(ours.picture_at(0).astype(int) - theirs.picture_at(0)).mean() < 8


def test_what_is_not_a_video_says_why(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("words " * 500)
    ffmpeg("-f", "lavfi", "-i", "sine=d=1", tmp_path / "sound.mp4")
    for name, message in {
        "empty": "is empty",
        "text": "not a video",
        "sound": "no picture",
        "gone": "No such file",
    }.items():
        with pytest.raises(StudioError, match=message):
            VideoReader(tmp_path / f"{name}.mp4")
