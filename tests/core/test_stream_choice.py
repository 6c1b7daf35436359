"""Files with several streams, made with ffmpeg from synthetic pictures and tones."""

import json
import subprocess
import threading

import numpy as np
import pytest

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import Notes
from commentary_studio.core.live.connection import Disconnected
from commentary_studio.core.live.intake import Intake
from commentary_studio.core.media.containers import open_media
from commentary_studio.core.media.reader import probe
from commentary_studio.core.media.samples import RATE
from commentary_studio.core.media.sound_reader import Sound
from commentary_studio.core.recording.checks import other_streams_advice
from support import export, ffmpeg, streams_of, track_of

MOVING = ("-f", "lavfi", "-i", "testsrc=s=64x48:r=10:d=3,format=yuv420p")
STILL = ("-f", "lavfi", "-i", "color=red:s=128x128:r=10:d=0.1")
TONE = ("-f", "lavfi", "-i", "sine=d=1")
CHAPTER = "[CHAPTER]\nTIMEBASE=1/1000\nSTART=0\nEND=2000\ntitle=Opening\n"
LINE = track_of((0, 1000, "One."))


def mapped(*inputs):
    return [*(part for own in inputs for part in own), *(part for n in range(len(inputs)) for part in ("-map", n))]


def default_is(kind, number):
    return [f"-disposition:{kind}:{1 - number}", "0", f"-disposition:{kind}:{number}", "default"]


@pytest.mark.parametrize(("name", "default"), [("a.mkv", 1), ("a.mp4", 0), ("a.ts", 0)])
def test_a_still_cover_is_passed_over_even_if_it_is_the_default(tmp_path, name, default):
    ffmpeg(*mapped(STILL, MOVING), "-c:v", "libx264", *default_is("v", default), video := tmp_path / name)
    assert (probe(video).width, probe(video).duration_ms) == (64, 3000)
    export(LINE, tmp_path / "out.mkv", video, sound="original")
    picture = streams_of(tmp_path / "out.mkv")[0]
    assert (picture["width"], picture["nb_read_packets"]) == (64, "30")


def test_of_two_moving_pictures_and_two_sounds_the_defaults_are_taken_also_live(tmp_path):
    larger = ("-f", "lavfi", "-i", "color=s=128x96:r=10:d=3")
    ffmpeg(*mapped(larger, MOVING, TONE, TONE), *default_is("v", 1), *default_is("a", 1), video := tmp_path / "a.mkv")
    assert (probe(video).width, probe(video).usual_sound_stream) == (64, 2)

    class Splicer:
        def begin_again(self):
            pass

    with open_media(video) as container:
        intake = Intake(container, Splicer(), threading.Event())
        assert (intake._video.index, intake._sound.index) == (1, 3)
        assert Intake(container, Splicer(), threading.Event(), sound_stream=1)._sound.index == 2
        with pytest.raises(Disconnected, match="2 sound streams, and none is number 3"):
            Intake(container, Splicer(), threading.Event(), sound_stream=3)


def test_a_description_is_not_taken_for_the_sound_unless_it_is_the_default(tmp_path):
    flags = ["-disposition:a:0", "visual_impaired", "-disposition:a:1", "0"]
    ffmpeg(*mapped(MOVING, TONE, TONE), "-c:v", "libx264", "-c:a", "aac", *flags, tmp_path / "a.ts")
    assert probe(tmp_path / "a.ts").usual_sound_stream == 2
    export(LINE, tmp_path / "out.mkv", tmp_path / "a.ts", sound="original")
    sounds = [own["disposition"] for own in streams_of(tmp_path / "out.mkv")[1:3]]
    assert [(own["default"], own["visual_impaired"]) for own in sounds] == [(1, 0), (0, 1)]


def test_a_broadcasts_sound_is_that_of_the_channel_whose_picture_is_shown(tmp_path):
    smaller = ("-f", "lavfi", "-i", "color=s=32x32:r=10:d=3")
    channels = ["-program", "st=0:st=1", "-program", "st=2:st=3"]
    ffmpeg(*mapped(smaller, TONE, MOVING, TONE), "-c:v", "libx264", *channels, video := tmp_path / "a.ts")
    assert (probe(video).width, probe(video).usual_sound_stream) == (64, 2)


@pytest.mark.parametrize(("name", "sound_seconds"), [("a.mkv", 1), ("a.mkv", 5), ("a.nut", 1), ("a.wmv", 1)])
def test_a_clock_that_starts_late_does_not_lengthen_an_export(tmp_path, name, sound_seconds):
    tone = ("-f", "lavfi", "-i", f"sine=d={sound_seconds}")
    ffmpeg(*mapped(MOVING, tone), "-output_ts_offset", 20, video := tmp_path / name)
    exported, notices = export(LINE, tmp_path / "out.mkv", video, sound="original")
    assert exported.length_ms == pytest.approx(max(3000, 1000 * sound_seconds), abs=100)
    assert "cut short" not in notices


def test_subtitles_that_outlast_the_video_do_not_lengthen_an_export(tmp_path):
    (tmp_path / "a.srt").write_text("1\n00:01:00,000 --> 00:01:02,000\nLate\n")
    ffmpeg(*mapped(MOVING, TONE, ("-i", tmp_path / "a.srt")), video := tmp_path / "a.mkv")
    assert export(LINE, tmp_path / "out.mkv", video, sound="original")[0].length_ms == 3000


def test_a_late_pictures_stated_duration_may_be_its_length_or_its_end(tmp_path):
    ffmpeg(*MOVING, "-output_ts_offset", 2, ends := tmp_path / "a.mkv")
    assert b"00:00:05.000" in ends.read_bytes()
    (lasts := tmp_path / "b.mkv").write_bytes(ends.read_bytes().replace(b"00:00:05.000", b"00:00:03.000"))
    assert probe(ends).duration_ms == probe(lasts).duration_ms == 3000


@pytest.mark.parametrize(("name", "first"), [("a.nut", MOVING), ("a.mka", TONE)])
def test_late_sound_counts_from_the_start_whatever_the_file_is_called(tmp_path, name, first):
    ffmpeg(*mapped(first, ("-itsoffset", 1.9, *TONE)), "-c:v", "ffv1", "-c:a", "pcm_s16le", tmp_path / name)
    sound = Sound.as_played(tmp_path / name, 2 if first is TONE else None)
    samples = np.concatenate(list(sound.mono_blocks()))
    assert np.argmax(samples > 0.01) / RATE == pytest.approx(1.9, abs=0.01)


def test_the_other_sound_streams_are_named_and_one_that_is_not_there_is_refused(tmp_path):
    ffmpeg(*mapped(MOVING, TONE, TONE), "-metadata:s:a:1", "title=Microphone", video := tmp_path / "a.mkv")
    assert "stream 1 of a.mkv. It also has stream 2 (Microphone, mono)" in other_streams_advice(Sound(video))
    assert "It also has stream 1 (mono)" in other_streams_advice(Sound(video, 2))
    with pytest.raises(StudioError, match="2 sound streams, and none is number 3"):
        export(LINE, tmp_path / "out.mkv", video, sound="original", notes=Notes(sound_stream=3))


@pytest.mark.parametrize(
    ("codec", "shape", "suffix", "notice"),
    [
        ("vp8", "399/400", ".mkv", ""),
        ("vp8", "399/400", ".mp4", "because .mp4 cannot hold vp8; .mkv would copy it."),
        ("vp8", "4/3", ".mkv", "because .mkv would lose its shape."),
    ],
)
def test_only_a_container_that_would_copy_the_picture_is_advised(tmp_path, codec, shape, suffix, notice):
    ffmpeg(*MOVING, "-t", 1, "-vf", f"scale=400:48,setsar={shape}:max=1000", "-c:v", codec, tmp_path / "a.webm")
    _, notices = export(LINE, output := tmp_path / f"out{suffix}", tmp_path / "a.webm", sound="original")
    assert notices.removeprefix("The picture is being re-encoded, ") == notice
    assert streams_of(output)[0]["codec_name"] == ("h264" if notice else codec)


@pytest.mark.parametrize("suffix", [".mkv", ".mp4"])
def test_subtitles_and_chapters_are_kept_from_a_source_with_a_cover(tmp_path, suffix):
    (tmp_path / "a.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\n<i>Hallo</i>\n")
    (tmp_path / "a.txt").write_text(";FFMETADATA1\ntitle=Film\nlocation=+48.85+002.29/\n" + CHAPTER)
    inputs = mapped(STILL, MOVING, ("-i", tmp_path / "a.srt"))
    ffmpeg("-i", tmp_path / "a.txt", *inputs[:-6], "-map", 1, "-map", 2, "-map", 3, video := tmp_path / "a.mkv")
    export(LINE, output := tmp_path / f"out{suffix}", video, sound="original")
    assert b"Hallo" in ffmpeg("-i", output, "-map", "0:s:1", "-f", "srt", "-")
    shown = subprocess.check_output(["ffprobe", "-v", "error", "-show_chapters", "-show_format", "-of", "json", output])
    assert [own["tags"]["title"] for own in json.loads(shown)["chapters"]] == ["Opening"]
    assert json.loads(shown)["format"]["tags"]["title"] == "Film"
    assert b"48.85" not in shown
