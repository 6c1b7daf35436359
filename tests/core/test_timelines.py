"""Timelines for an editor, read back by OpenTimelineIO and its Final Cut adapter."""

from pathlib import Path
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from commentary_studio.core.base.frame_clock import FrameClock
from commentary_studio.core.export.timelines import PlacedSound, final_cut_xml, otio_text
from commentary_studio.core.media.reader import MediaInfo

otio = pytest.importorskip("opentimelineio", reason="It has no wheels for Python 3.14")
WRITERS = {"otio_json": otio_text, "fcp_xml": final_cut_xml}
FOLDER = Path("/films/Ça va #1")
VIDEO = Path("/films/a & b.mov")
INFO = MediaInfo(120_120, 1280, 720, 29.97, True, 0, start_timecode="10:00:00;00", sound_channels=1)
SOUNDS = [
    PlacedSound(Path("lines/001 é.wav"), 1001, 2000, "001 <One>", "One & \x07all", "Ana"),
    PlacedSound(FOLDER / "lines/002.wav", 2500, 1000, "002", "Two", "Ana"),
    PlacedSound(FOLDER / "lines/003.wav", 60_060, 10, "003", "Three", "Ana"),
]


def placed(track):
    spans = [clip.range_in_parent() for clip in track.find_clips()]
    return [(round(span.start_time.value), round(span.duration.value)) for span in spans]


def file_of(clip):
    return Path(unquote(urlparse(clip.media_reference.target_url).path))


@pytest.mark.parametrize("adapter", WRITERS)
def test_a_timeline_places_the_video_and_each_line(adapter):
    clock = FrameClock.of("29.97df", "01:00:00;00")
    text = WRITERS[adapter]("Film <1>", SOUNDS, clock, FOLDER, VIDEO, INFO)
    timeline = otio.adapters.read_from_string(text, adapter)
    [picture], (original, first, second) = timeline.video_tracks(), timeline.audio_tracks()
    assert (timeline.name, timeline.global_start_time.to_timecode()) == ("Film <1>", "01:00:00;00")
    assert placed(picture) == placed(original) == [(0, 3600)]
    assert file_of(picture[0]) == file_of(original[0]) == VIDEO
    assert picture[0].source_range.start_time.to_timecode() == "10:00:00;00"
    assert (placed(first), placed(second)) == ([(30, 60), (1800, 1)], [(74, 30)])
    clip = first.find_clips()[0]
    assert (clip.name, file_of(clip)) == ("001 <One>", FOLDER / "lines/001 é.wav")
    assert clip.markers[0].name == "One & \ufffdall"
    assert "%C3%87a%20va%20%231" in text


def test_final_cut_xml_has_the_ntsc_flags_and_a_track_for_each_channel():
    stereo = MediaInfo(1000, 64, 48, 25, True, 0)
    for fps, flags in {"25": "25 FALSE NDF", "23.976": "24 TRUE NDF", "59.94df": "60 TRUE DF"}.items():
        root = ElementTree.fromstring(final_cut_xml("t", [], FrameClock.of(fps), FOLDER, VIDEO, stereo))
        paths = "rate/timebase", "rate/ntsc", "timecode/displayformat"
        assert " ".join(root.findtext(f"sequence/{path}") for path in paths) == flags
        assert [index.text for index in root.iterfind(".//sourcetrack/trackindex")] == ["1", "2"]


@settings(derandomize=True, deadline=None, database=None, max_examples=25)
@given(
    st.sampled_from(list(WRITERS)),
    st.sampled_from(["23.976", "25", "29.97df", "60"]),
    st.lists(st.tuples(st.integers(0, 3000), st.integers(1, 900), st.sampled_from(["", "Ana"])), max_size=8),
)
def test_no_clip_is_moved_or_cut_short_by_another(adapter, fps, rows):
    clock = FrameClock.of(fps)
    sounds = [PlacedSound(Path("a.wav"), *row[:2], str(index), "a", row[2]) for index, row in enumerate(rows)]
    timeline = otio.adapters.read_from_string(WRITERS[adapter]("t", sounds, clock, FOLDER, None, None), adapter)
    spans = {int(clip.name): clip.range_in_parent() for clip in timeline.find_clips()}
    assert len(spans) == len(rows)
    for index, (start_ms, length_ms, _) in enumerate(rows):
        assert round(spans[index].start_time.to_seconds() * clock.rate) == clock.frame_at(start_ms)
        assert -1e-6 < spans[index].duration.to_seconds() - length_ms / 1000 < 1 / clock.rate


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.sampled_from(["23.976", "25", "29.97df", "29.97ndf", "59.94df", "60"]), st.integers(0, 2_000_000))
def test_our_timecodes_are_opentimelineios(fps, frame):
    clock = FrameClock.of(fps)
    rate = float(clock.rate)
    assert clock.timecode_of(frame) == otio.opentime.RationalTime(frame, rate).to_timecode(rate, clock.drop_frame)
