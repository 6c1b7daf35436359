"""Frame timecode, against OpenTimelineIO's and against real files."""

from dataclasses import replace
from fractions import Fraction

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from commentary_studio import Notes, StudioError, Video
from commentary_studio.core.base.frame_clock import FrameClock, parse_rate, standard_rate
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.library_edits import add_videos, set_timecode
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.media.videos import describe_video, frame_clock
from support import ffmpeg

RATES = ("23.976", "24", "25", "29.97df", "29.97ndf", "30", "50", "59.94df", "59.94ndf", "60")
NTSC = Fraction(30000, 1001)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)


def film(path, rate, *options, seconds=2):
    ffmpeg("-f", "lavfi", "-i", f"testsrc=size=64x48:rate={rate}:duration={seconds}", *options, path)
    return describe_video(path)


@seeded
@given(st.sampled_from([*RATES, "12.5", "119.88df"]), st.integers(0, 3_000_000), st.integers(0, 3_000_000))
def test_every_frame_has_one_timecode_and_one_time(fps, first, frame):
    clock = FrameClock.of(fps, FrameClock.of(fps).timecode_of(first))
    time_ms = clock.ms_of(frame)
    assert (clock.start_frame, clock.frame_at(time_ms), clock.nearest_frame(time_ms)) == (first, frame, frame)
    assert clock.parse(clock.format(time_ms)) == time_ms
    assert clock.frame_at(time_ms - 2) == frame - 1
    assert FrameClock.of(clock.fps, clock.start) == clock


@pytest.mark.parametrize(
    ("fps", "start", "text", "time_ms"),
    [
        ("25", "01:00:00:00", "1:00:02:12", 2480),
        ("25", "01:00:00:00", "01.00.02.12", 2480),
        ("25", "10:00:00:00", " 10000212 ", 2480),
        ("29.97df", "", "01;00;00;00", 3_599_996),
        ("29.97df", "", "00:01:00:02", 60_060),
        ("29.97df", "", "00:10:00;00", 599_999),
        ("29.97", "", "01:00:00:00", 3_603_600),
        ("29.97", "00:59:58;00", "01:00:00;00", 2002),
    ],
)
def test_what_editors_type(fps, start, text, time_ms):
    assert FrameClock.of(fps, start).parse(text) == time_ms


@pytest.mark.parametrize(
    ("fps", "text", "cause"),
    [
        ("25", "01:00:02:25", "names frame 25, but at 25 frames a second the last is 24"),
        ("29.97df", "01:01:00;01", "that minute begins at 01:01:00;02"),
        ("59.94df", "01:01:00;03", "that minute begins at 01:01:00;04"),
        ("25", "00:59:59:24", "before the video's start, 01:00:00:00"),
        ("25", "01:60:00:00", "more than 59"),
        ("25", "1:02.5", "is not a timecode"),
        ("25df", "", "drop-frame timecode is for 29.97"),
        *((fps, "", "is not a frame rate") for fps in ("0", "fast", "1/0", "-25", "nan", "1e9", "5000")),
    ],
)
def test_a_timecode_that_cannot_be_is_refused_with_its_cause(fps, text, cause):
    with pytest.raises(StudioError, match=cause):
        FrameClock.of(fps, "01:00:00:00").parse(text)


def test_rates_are_exact():
    assert [parse_rate(text) for text in ("29.97", "30000/1001", "29,97 DF", "29.97ndf", "23.98", "24")] == [
        *((NTSC, drop) for drop in (None, None, True, False)),
        (Fraction(24000, 1001), None),
        (24, None),
    ]
    assert [standard_rate(rate) for rate in (29.97003, 29.6, 30.01, 24.9, 12.5, 29)] == [NTSC, NTSC, 30, 25, 12.5, 29]


@pytest.mark.parametrize("name", ["film.mov", "film.mkv"])
def test_a_frames_time_shows_that_frame_and_the_file_gives_the_start(tmp_path, name):
    video = film(tmp_path / name, "30000/1001", "-timecode", "00:59:59;00")
    clock = frame_clock(video, "25")
    assert clock == FrameClock(NTSC, True, "00:59:59;00")
    with VideoReader(tmp_path / name) as reader:
        for frame in range(59):
            assert round(reader.frame_at(clock.ms_of(frame)).time * NTSC) == frame
            assert clock.frame_at(reader.frame_start_ms(clock.ms_of(frame))) == frame
    assert frame_clock(replace(video, notes=Notes(start_timecode="10:00:00:00"))).fps == "29.97ndf"


def test_a_video_without_a_file_keeps_the_timecode_that_it_is_given():
    contents, video = Contents(), Video("film")
    contents.apply(add_videos(contents, [video]))
    assert frame_clock(video) is None
    assert frame_clock(video, "29.97df").format(60_060) == "00:01:00;02"
    contents.apply(set_timecode(contents, video.id, "1:00:00:00", "29.97df"))
    stored = msgspec.json.decode(msgspec.json.encode(contents.video(video.id)), type=Video)
    assert frame_clock(stored, "25") == FrameClock(NTSC, True, "01:00:00;00")
    with pytest.raises(StudioError, match="names frame 30"):
        set_timecode(contents, video.id, "01:00:00:30", "25")
    contents.apply(set_timecode(contents, video.id, ""))
    assert frame_clock(contents.video(video.id)) == FrameClock(NTSC, True)
