import re

import av
import numpy as np
import pytest

import commentary_studio
from commentary_studio import Notes, StudioError
from commentary_studio.app.cli.speak import speak
from commentary_studio.core.export.job import Export
from commentary_studio.core.export.writing import write_export
from commentary_studio.core.jobs.messages import Cancelled, Progress
from commentary_studio.core.media.reader import probe
from commentary_studio.core.tts.speaker import Speaker
from support import (
    clock_video,
    cues,
    export,
    ffmpeg,
    frame_of,
    heard,
    loudness_of,
    onsets_ms,
    second_shown,
    streams_of,
    studio,
    talking_video,
    track_of,
)

TRACK = track_of((1000, 2500, "Up it goes."), (4000, 5500, "And down."))
LONG = "The woman in the red shirt slowly lifts the heavy bar over her head."
SPEECH_BAND = "-af", "lowpass=1000,lowpass=1000"


@pytest.fixture
def video(tmp_path):
    return clock_video(tmp_path / "clock.mp4", seconds=7, sound=True)


def tone_at(sound, start_ms):
    return np.abs(np.fft.rfft(sound[start_ms * 16 :][:4000]))[1500]


def subtitles_in(path):
    ffmpeg("-i", path, path.with_suffix(".srt"))
    return cues(commentary_studio.read(path.with_suffix(".srt"))[0].tracks[0])


def test_the_mix_has_the_chosen_level_ducking_and_loudness(video, tmp_path):
    usual, _ = export(TRACK, tmp_path / "usual.wav", video)
    chosen, _ = export(TRACK, tmp_path / "chosen.mp4", video, duck_db=20, loudness=-23)
    lower, _ = export(TRACK, tmp_path / "lower.flac", video, video_level_db=-6)
    assert [loudness_of(own.path) for own in (usual, chosen)] == pytest.approx([usual.loudness, -23], abs=0.7)
    assert tone_at(heard(chosen.path), 1100) / tone_at(heard(chosen.path), 300) == pytest.approx(0.1, abs=0.02)
    assert tone_at(heard(lower.path), 300) / tone_at(heard(usual.path), 300) == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_second_track_leaves_the_first_untouched(video, tmp_path, suffix):
    output = export(TRACK, tmp_path / f"two{suffix}", video, sound="second-track")[0].path
    assert [own["disposition"]["default"] for own in streams_of(output) if own["codec_type"] == "audio"] == [1, 0]
    own_sound = [ffmpeg("-i", path, "-map", "0:a:0", "-c", "copy", "-f", "data", "-") for path in (video, output)]
    assert own_sound[0] == own_sound[1]
    assert onsets_ms(heard(output, "-map", "0:a:1", *SPEECH_BAND)) == pytest.approx([1000, 4000], abs=50)


def test_a_range_is_exported_alone(video, tmp_path):
    output = export(TRACK, tmp_path / "part.mp4", video, span=(3000, 6000))[0].path
    assert [float(own["duration"]) for own in streams_of(output)[:2]] == pytest.approx([3, 3], abs=0.05)
    assert [second_shown(frame_of(output, at).mean()) for at in (0, 2.5)] == [3, 5]
    assert onsets_ms(heard(output, *SPEECH_BAND)) == pytest.approx([1000], abs=50)
    assert subtitles_in(output) == [(1000, 2500, "And down.")]
    for span, message in (((2600, 3500), "in that range"), ((8000, 9000), "the video ends at")):
        with pytest.raises(StudioError, match=message):
            export(TRACK, tmp_path / "none.mp4", video, span=span)


def test_subtitles_follow_speech_that_runs_late_and_a_held_picture_waits_for_it(video, tmp_path):
    track = track_of((500, 1900, LONG), (2000, 3500, "And down."))
    late, notices = export(track, tmp_path / "late.mp4", video)
    first, second = subtitles_in(late.path)
    assert "late, after the line before" in notices
    assert (first[1] == second[0] > 2500, first[2].count("\n")) == (True, 1)

    held, notices = export(track, tmp_path / "held.mp4", video, pause_video=True)
    wait_ms = held.length_ms - 7000
    assert (wait_ms > 1500, "waits for 1 line" in notices) == (True, True)
    assert subtitles_in(held.path)[1][0] == 2000 + wait_ms
    seconds = [
        second_shown(frame_of(held.path, at / 1000).mean())
        for at in (1500, 1700 + wait_ms, 2300 + wait_ms, 6500 + wait_ms)
    ]
    assert seconds == [1, 1, 2, 6]
    sound = heard(held.path)
    assert tone_at(sound, 2200) < 0.05 * tone_at(sound, 5000 + wait_ms)


def test_a_cancelled_export_leaves_the_old_file_and_nothing_else(video, tmp_path):
    (folder := tmp_path / "out").mkdir()
    (output := folder / "a.mp4").write_bytes(old := video.read_bytes())

    def cancel_halfway(event):
        if isinstance(event, Progress) and event.stage == "store" and event.done > 3:
            raise Cancelled

    speaker = Speaker()
    with pytest.raises(Cancelled):
        write_export(Export(TRACK, output, video), speaker, cancel_halfway)
    speaker.close()
    assert [(file.name, file.read_bytes()) for file in folder.iterdir()] == [("a.mp4", old)]


def test_the_chosen_sound_stream_is_mixed_and_the_others_are_kept(video, tmp_path):
    silent = "-f", "lavfi", "-t", 7, "-i", "anullsrc"
    choice = "-disposition:a:0", 0, "-disposition:a:1", "default", "-metadata:s:a:0", "language=deu"
    ffmpeg(
        "-i",
        video,
        *silent,
        "-map",
        "0:v",
        "-map",
        1,
        "-map",
        "0:a",
        "-c:v",
        "copy",
        "-c:a",
        "aac",
        *choice,
        two := tmp_path / "two.mkv",
    )
    usual = export(TRACK, tmp_path / "usual.mkv", two)[0].path
    first = export(TRACK, tmp_path / "first.mkv", two, notes=Notes(sound_stream=1))[0].path
    assert [tone_at(heard(own, "-map", "0:a:0"), 300) > 10 for own in (usual, first)] == [True, False]
    assert [own["tags"].get("language") for own in streams_of(usual)[1:3]] == ["eng", "deu"]
    with pytest.raises(StudioError, match="has 2 sound streams"):
        export(TRACK, tmp_path / "third.mkv", two, notes=Notes(sound_stream=3))


@pytest.mark.slow
def test_the_command_burns_in_any_script_and_keeps_a_turned_picture_upright(tmp_path):
    ffmpeg("-f", "lavfi", "-i", "color=blue:s=320x180:d=3,drawbox=w=160:c=red:t=fill", flat := tmp_path / "flat.mp4")
    ffmpeg("-i", flat, "-c", "copy", "-metadata:s:v", "rotate=90", turned := tmp_path / "turned.mp4")
    commentary_studio.write(track_of((1000, 2000, "東京 مرحبا <b>Hi")), lines := tmp_path / "a.srt")
    result = studio(
        "speak", lines, "--video", turned, "--preset", "subtitled", "-o", output := tmp_path / "b.mp4", DISPLAY=""
    )
    assert (result.returncode, "No font" in result.stderr) == (0, False), result.stderr
    source, before, during = frame_of(turned), frame_of(output, 0.5), frame_of(output, 1.5)
    assert source.shape == before.shape == (320, 180, 3)
    assert np.abs(source - before).mean() < 3
    assert np.abs(during - before)[:200].max() < 20 < (during[200:].min(2) > 150).sum()


def test_a_vertical_short_keeps_the_whole_picture(video, tmp_path):
    output = export(TRACK, tmp_path / "short.mp4", video, vertical=True, span=(4000, 5000))[0].path
    frame = frame_of(output)
    assert (frame.shape, second_shown(frame[450:830].mean()), frame[:400].mean() < 0.7 * frame[640].mean()) == (
        (1280, 720, 3),
        4,
        True,
    )


@pytest.mark.slow
def test_fit_moves_and_shortens_lines_until_they_keep_off_the_speech(tmp_path, capsys):
    film = talking_video(tmp_path / "film.mp4", clock_video(tmp_path / "clock.mp4", seconds=12), 2500, 8500, seconds=12)
    commentary_studio.write(track_of((0, 2000, LONG), (4500, 6000, "And down.")), lines := tmp_path / "a.srt")
    speak(lines, tmp_path / "plain.srt", video=str(film))
    assert "into speech in the video" in capsys.readouterr().err
    speak(lines, tmp_path / "fitted.srt", video=str(film), fit=True)
    assert "The line at" not in capsys.readouterr().err
    first, second = cues(commentary_studio.read(tmp_path / "fitted.srt")[0].tracks[0])
    assert (first[0] == 0, "woman" in first[2], len(first[2]) < len(LONG), 5000 < second[0] < 6500) == (True,) * 4


def test_sound_that_outlasts_the_picture_is_kept_and_tracks_name_their_language(tmp_path):
    sources = ["-f", "lavfi", "-i", "color=s=160x90:r=10:d=2", "-f", "lavfi", "-i", "sine=f=6000:d=5"]
    ffmpeg(*sources, "-metadata:s:a", "language=fra", video := tmp_path / "long.mp4")
    track = track_of((0, 1500, "Hallo."), origin={"language": "de"})
    exported, _ = export(track, tmp_path / "out.mp4", video, sound="second-track")
    _, own, mix, subtitles = streams_of(exported.path)
    assert [stream["tags"]["language"] for stream in (own, mix, subtitles)] == ["fra", "deu", "deu"]
    assert float(mix["duration"]) == pytest.approx(5, abs=0.1)


@pytest.fixture
def film(video, tmp_path):
    """It has two subtitle tracks, a font and two chapters."""
    commentary_studio.write(track_of((500, 1500, "Grüß dich."), (5000, 6000, "Zwei\nZeilen")), tmp_path / "de.srt")
    chapter = "[CHAPTER]\nTIMEBASE=1/1000\nSTART={}\nEND={}\ntitle={}\n"
    chapters = chapter.format(0, 3000, "Début") + chapter.format(3000, 7000, "End")
    (tmp_path / "chapters.txt").write_text(f";FFMETADATA1\n{chapters}", "utf-8")
    inputs = "-i", video, "-i", tmp_path / "de.srt", "-i", tmp_path / "chapters.txt"
    maps = "-map", 0, "-map", 1, "-map", 1, "-map_chapters", 2, "-c", "copy", "-c:s:1", "ass", "-c:a", "flac"
    labels = "-metadata:s:s:0", "language=deu", "-metadata:s:s:1", "title=Signs", "-disposition:s:1", "forced"
    font = "-attach", tmp_path / "de.srt", "-metadata:s:t", "mimetype=font/ttf"
    ffmpeg(*inputs, *maps, *labels, *font, tmp_path / "film.mkv")
    return tmp_path / "film.mkv"


def source_subtitles_in(path, number):
    ffmpeg("-i", path, "-map", f"s:{number}", "-copyts", text := path.with_name("taken.srt"))
    return [
        (round(start, -2), round(end, -2), own) for start, end, own in cues(commentary_studio.read(text)[0].tracks[0])
    ]


def chapters_in(path):
    with av.open(path) as container:
        return [(round(own["start"] * own["time_base"], 1), own["metadata"]["title"]) for own in container.chapters()]


@pytest.mark.parametrize("suffix", [".mkv", ".mp4", ".mov", ".webm"])
def test_the_sources_subtitles_and_chapters_are_kept(film, tmp_path, suffix):
    export(TRACK, output := tmp_path / f"out{suffix}", film, sound="original")
    subtitles = [stream for stream in streams_of(output) if stream["codec_type"] == "subtitle"]
    assert suffix == ".mov" or subtitles[1]["tags"]["language"] == "deu"  # FFmpeg knows few of its codes.
    assert "Signs" in subtitles[2]["tags"].values()
    for number in (1, 2):
        assert source_subtitles_in(output, number) == [(500, 1500, "Grüß dich."), (5000, 6000, "Zwei\nZeilen")]
    assert chapters_in(output) == [(0, "Début"), (3, "End")]
    if suffix == ".mkv":
        assert [stream["codec_name"] for stream in subtitles] == ["subrip", "subrip", "ass"]
        assert (subtitles[2]["disposition"]["forced"], streams_of(output)[-1]["codec_type"]) == (1, "attachment")


def test_they_follow_a_range_and_come_through_an_mp4(film, tmp_path):
    export(TRACK, middle := tmp_path / "middle.mp4", film, sound="original", soft_subtitles=False)
    export(TRACK, output := tmp_path / "out.mkv", middle, span=(2000, 5500), sound="original", soft_subtitles=False)
    assert source_subtitles_in(output, 0) == [(3000, 3500, "Zwei\nZeilen")]
    assert chapters_in(output) == [(0, "Début"), (1, "End")]


def test_they_wait_while_the_picture_is_held(film, tmp_path):
    track = track_of((2000, 2500, LONG), (2600, 4000, "Down."))
    exported, _ = export(track, output := tmp_path / "out.mkv", film, pause_video=True, soft_subtitles=False)
    held_ms = exported.length_ms - 7000
    assert [start for start, *_ in source_subtitles_in(output, 0)] == pytest.approx([500, 5000 + held_ms], abs=60)
    assert chapters_in(output)[1][0] == pytest.approx(3 + held_ms / 1000, abs=0.1)


@pytest.mark.parametrize(
    ("name", "lines", "settings", "notice"),
    [
        ("a.mp4", [(300_500, 302_000, "A red car.")], {}, "at 05:00.5 starts after the video has ended"),
        ("a.wav", [(1000, 2000, "Up."), (999 * 3_600_000, 999 * 3_600_000 + 900, "No.")], {}, "999:00:00.0 starts"),
        ("a.mkv", [(1000, 2000, "Up."), (300_500, 302_000, "No.")], {"pause_video": True}, "left out"),
        ("a.flac", [(1000, 999 * 3_600_000, "Up.")], {}, "^$"),
        ("a.mkv", [(6000, 12_000, LONG)], {}, "cut off where the video ends"),
    ],
)
def test_a_late_line_never_stretches_the_export(video, tmp_path, name, lines, settings, notice):
    exported, said = export(track_of(*lines), tmp_path / name, video, **settings)
    assert re.search(notice, said) and exported.length_ms == 7000
    with av.open(tmp_path / name) as container:
        assert container.duration / 1e6 == pytest.approx(7, abs=0.1)


def test_with_no_line_left_nobody_is_said_to_be_talked_over(sample, tmp_path):
    film = talking_video(tmp_path / "film.mp4", sample, *range(0, 24_000, 3000), seconds=24)
    _, said = export(track_of((300_500, 302_000, "A red car.")), tmp_path / "a.wav", film)
    assert "left out" in said and "talks over" not in said


def test_with_no_video_a_mistyped_hour_is_not_written_out_as_silence(tmp_path):
    with pytest.raises(StudioError, match=r"999:00:00\.0 comes after more than 6 hours"):
        export(track_of((999 * 3_600_000, 999 * 3_600_000 + 900, "No.")), tmp_path / "a.flac")


def test_times_that_count_from_an_hour_are_refused_until_the_offset_is_given(video, tmp_path):
    commentary_studio.write(track_of((3_601_000, 3_603_000, "The ball is thrown.")), lines := tmp_path / "resolve.srt")
    with pytest.raises(StudioError, match="--offset 01:00:00"):
        speak(lines, tmp_path / "a.mp4", str(video), sound="original")
    speak(lines, tmp_path / "a.mp4", str(video), sound="original", offset="01:00:00")
    assert subtitles_in(tmp_path / "a.mp4") == [(1000, 3000, "The ball is thrown.")]


def test_a_title_that_is_not_unicode_opens_and_is_exported(video, tmp_path):
    ffmpeg("-i", video, "-c", "copy", "-metadata:s:a", "title=cafX", odd := tmp_path / "odd.mkv")
    odd.write_bytes(odd.read_bytes().replace(b"cafX", b"caf\xe9"))
    assert probe(odd).sound_streams == ("caf\ufffd, mono",)
    export(TRACK, tmp_path / "out.mkv", odd, sound="original")
    assert streams_of(tmp_path / "out.mkv")[1]["tags"]["title"] == "caf\ufffd"
