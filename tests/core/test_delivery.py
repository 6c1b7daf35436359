"""Packages for a client and for an editor, and exports of many videos."""

import json
import shutil
import subprocess
from contextlib import closing
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname
from xml.etree import ElementTree

import docx
import numpy as np
import pytest
import soundfile
import typer
from takes import take_edit

import commentary_studio
from commentary_studio import StudioError, Video
from commentary_studio.app.cli.highlights import highlights
from commentary_studio.app.cli.speak import speak
from commentary_studio.core.base.frame_clock import FrameClock
from commentary_studio.core.export.batch import Batch
from commentary_studio.core.export.planning import plan_export
from commentary_studio.core.export.settings import settings_from
from commentary_studio.core.export.writing import write_export
from commentary_studio.core.jobs.messages import Cancelled, Notice, Progress
from commentary_studio.core.media.videos import describe_video
from commentary_studio.core.project.project import Project
from commentary_studio.core.tts.speaker import Speaker
from support import clock_video, cues, ffmpeg, heard, ignore, onsets_ms, streams_of, track_of

LONG = "The woman in the red shirt slowly lifts the heavy bar over her head."
TRACK = track_of((1030, 2500, "Up it goes: “high”/low?"), (4000, 5500, "And down."))
PACKAGE = ["film described.mp4", "film narration.wav", "film script.docx"]
SPEECH_BAND = "-af", "lowpass=1000,lowpass=1000"


@pytest.fixture
def film(tmp_path):
    return clock_video(tmp_path / "film.mp4", seconds=7, sound=True)


@pytest.fixture
def lines(tmp_path):
    commentary_studio.write(TRACK, tmp_path / "lines.srt")
    return tmp_path / "lines.srt"


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(folder.rglob("*.*"))}


def script_in(folder):
    return [[cell.text for cell in row.cells] for row in docx.Document(folder / PACKAGE[2]).tables[0].rows]


def time_reference(path):
    command = ["ffprobe", "-v", "error", "-show_entries", "format_tags=time_reference", "-of", "csv=p=0", path]
    return int(subprocess.check_output(command))


def test_a_described_film_is_delivered_in_one_export(film, lines, tmp_path):
    speak(lines, folder := tmp_path / "client", str(film), preset="audio-description", start_timecode="10:00:00:00")
    assert list(files_in(folder)) == PACKAGE
    video, narration, _ = (folder / name for name in PACKAGE)
    picture, described, original = streams_of(video)[:3]
    flags = [{name for name, is_set in own["disposition"].items() if is_set} for own in (described, original)]
    assert flags == [{"default", "visual_impaired", "descriptions"}, set()]
    assert (described["tags"]["handler_name"], described["tags"]["language"]) == ("Audio description", "eng")
    assert picture["tags"]["timecode"].startswith("10:00:00:0")
    untouched = [
        ffmpeg("-i", path, "-map", at, "-c", "copy", "-f", "data", "-") for path, at in ((film, "a:0"), (video, "a:1"))
    ]
    assert untouched[0] == untouched[1]
    facts = soundfile.info(narration)
    assert (facts.subtype, facts.samplerate, facts.channels, facts.frames) == ("PCM_24", 48_000, 1, 7 * 48_000)
    for sound in (heard(narration), heard(video, "-map", "a:0", *SPEECH_BAND)):
        assert onsets_ms(sound, 0.01) == pytest.approx([1030, 4000], abs=50)
    assert time_reference(narration) == 10 * 3600 * 48_000
    assert any(own.text.startswith("Times\tAs spoken") for own in docx.Document(folder / PACKAGE[2]).paragraphs)
    heading, first, last = script_in(folder)
    assert (heading, first[:2], last[:2]) == (
        ["Cue", "In", "Out", "Duration", "Text"],
        ["1", "10:00:01:00"],
        ["2", "10:00:04:00"],
    )
    silent_from_ms = np.flatnonzero(np.abs(heard(narration)) > 0.003)[-1] / 16
    assert FrameClock.of("10", "10:00:00:00").parse(last[2]) == pytest.approx(silent_from_ms, abs=200)


def test_python_delivers_it_too_and_the_script_follows_a_held_picture(film, tmp_path):
    track = track_of((500, 1900, LONG), (2000, 3500, "And down."))
    with pytest.warns(UserWarning, match="waits for 1 line"):
        commentary_studio.speak(track, tmp_path / "ad", video=film, preset="audio-description", pause_video=True)
    start_ms = FrameClock.of("10").parse(script_in(tmp_path / "ad")[2][1])
    seconds = soundfile.info(tmp_path / "ad" / PACKAGE[1]).duration
    assert start_ms > 3500 and start_ms == pytest.approx(2000 + 1000 * (seconds - 7), abs=100)
    assert float(streams_of(tmp_path / "ad" / PACKAGE[0])[0]["duration"]) == pytest.approx(seconds, abs=0.11)


def test_a_package_is_whole_or_absent_and_spares_the_files_of_others(film, tmp_path):
    job = plan_export(
        TRACK, folder := tmp_path / "new" / "ad", describe_video(film), settings_from("audio-description")
    )

    def cancel_in_the_last_file(event):
        if isinstance(event, Progress) and event.label.endswith(".mp4"):
            raise Cancelled

    with closing(Speaker()) as speaker:
        with pytest.raises(Cancelled):
            write_export(job, speaker, cancel_in_the_last_file)
        assert not folder.parent.exists()
        write_export(job, speaker, ignore)
        before = files_in(folder)
        with pytest.raises(Cancelled):
            write_export(job, speaker, cancel_in_the_last_file)
        assert files_in(folder) == before
        soundfile.write(folder / PACKAGE[1], np.zeros(100), 48_000)
        before = files_in(folder)
        with pytest.raises(StudioError, match=r"narration\.wav.*did not make it"):
            write_export(job, speaker, ignore)
        assert files_in(folder) == before


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.mp4", {"preset": "audio-description"}, "name a folder"),
        ("a", {"preset": "audio-description"}, "needs the video's file"),
        ("a", {"preset": "editor"}, "--fps"),
        ("a", {"preset": "editor", "fps": "25", "pause_video": True}, "as it is"),
        ("a", {"preset": "narration", "file_type": "ogg"}, "must be one of wav"),
        ("a.wav", {"offset": "01:00:00:00"}, "give --fps"),
        ("a.mp3", {}, "speech is written as"),
    ],
)
def test_what_cannot_be_delivered_is_refused(lines, tmp_path, name, options, message):
    with pytest.raises(StudioError, match=message):
        speak(lines, tmp_path / name, **options)
    assert not (tmp_path / name).exists()


def test_an_offset_may_be_a_timecode(tmp_path):
    commentary_studio.write(track_of((3_602_000, 3_603_000, "Up.")), lines := tmp_path / "a.srt")
    speak(lines, tmp_path / "b.srt", preset="subtitles", offset="01:00:00:05", fps="25")
    assert cues(commentary_studio.read(tmp_path / "b.srt")[0].tracks[0]) == [(1800, 2800, "Up.")]


def test_a_table_of_timecodes_comes_back_in_the_same_timecodes(film, tmp_path):
    (table := tmp_path / "cues.csv").write_text("in,out,text\n10:00:02:05,10:00:04:00,A door opens.\n")
    speak(table, tmp_path / "ad", str(film), preset="audio-description")
    assert script_in(tmp_path / "ad")[1][1] == "10:00:02:05"
    assert onsets_ms(heard(tmp_path / "ad" / PACKAGE[1])) == pytest.approx([2500], abs=50)


def test_an_editors_timeline_rebuilds_the_narration(film, lines, tmp_path):
    speak(lines, folder := tmp_path / "edit", str(film), preset="editor", volume=0.5)
    speak(lines, tmp_path / "whole.wav", str(film), sound="speech", volume=0.5)
    names = ["film lines/001 Up it goes “high”low.wav", "film lines/002 And down.wav"]
    assert list(files_in(folder)) == [*names, "film.otio", "film.srt", "film.xml"]
    whole = soundfile.read(tmp_path / "whole.wav")[0][:, 0]
    rebuilt = np.zeros_like(whole)
    for clip in ElementTree.parse(folder / "film.xml").findall(".//audio/track")[-1].findall("clipitem"):
        sound = soundfile.read(url2pathname(urlparse(clip.findtext("file/pathurl")).path))[0]
        rebuilt[4800 * int(clip.findtext("start")) : 4800 * int(clip.findtext("end"))] = sound
    assert np.abs(rebuilt - whole).max() < 0.001 < 0.05 < np.abs(whole).max()
    placed = json.loads((folder / "film.otio").read_text("utf-8"))["tracks"]["children"][-1]["children"]
    assert [item["name"] for item in placed if item["name"]] == [Path(name).stem for name in names]

    (folder / "film lines" / "mine.wav").write_bytes(b"kept")
    speak(lines, folder, str(film), preset="editor", span="3-6")
    assert list(files_in(folder / "film lines")) == ["001 And down.wav", "mine.wav"]
    assert cues(commentary_studio.read(folder / "film.srt")[0].tracks[0]) == [(4000, 5500, "And down.")]


@pytest.mark.parametrize(("fps", "first_frame"), [("29.97df", 107_892), ("29.97ndf", 108_000)])
def test_an_editors_sounds_have_the_timecode_that_the_timelines_give_them(lines, tmp_path, fps, first_frame):
    speak(lines, folder := tmp_path / "edit", preset="editor", fps=fps, start_timecode="01:00:00:00")
    frames = [time_reference(path) * 30_000 // (48_000 * 1001) for path in sorted(folder.rglob("*.wav"))]
    assert frames == [first_frame + 30, first_frame + 119]
    assert [
        int(own.text) for own in ElementTree.parse(folder / "lines.xml").findall(".//file/timecode/frame")
    ] == frames
    placed = json.loads((folder / "lines.otio").read_text("utf-8"))["tracks"]["children"][-1]["children"]
    assert [own["source_range"]["start_time"]["value"] for own in placed if own["name"]] == frames


def test_warnings_are_in_timecode_where_the_video_states_its_start(film, tmp_path, capsys):
    commentary_studio.write(track_of((0, 900, "Up."), (34_200, 35_000, "Late.")), lines := tmp_path / "a.srt")
    ffmpeg("-i", film, "-c", "copy", "-timecode", "01:00:00:00", stamped := tmp_path / "stamped.mov")
    for video, time in ((film, "00:34.2"), (stamped, "01:00:34:02")):
        speak(lines, tmp_path / "b.srt", str(video), preset="subtitles")
        assert f"The line at {time} starts after" in capsys.readouterr().err


def test_a_batchs_messages_name_their_video_once(tmp_path):
    def write(video, path, report):
        for text in ("The.mp4 has speech.", "The line is late."):
            report(Notice(text))

    events = []
    outcome = Batch([Video("The", path="The.mp4")], tmp_path, "", "").run(write, events.append)
    assert [own.text for own in events if isinstance(own, Notice)] == ["The.mp4 has speech.", "The: The line is late."]
    assert outcome.summary == f"1 folder to {tmp_path}"


def test_every_export_of_a_project_has_the_users_own_voice(film, tmp_path):
    commentary_studio.add(path := tmp_path / "a.commentary", film, TRACK)
    with Project(path) as project:
        project.apply(take_edit(project, project.contents.videos[0].tracks[0].utterances[1], (4000, 5000), pitch=700))
    speak(path, tmp_path / "ad", preset="audio-description")
    speak(path, tmp_path / "edit", preset="editor")
    highlights(path, tmp_path / "reel.mp4", ranges=["4-6"], opening="")
    for name, start_ms in (
        ("ad/film narration.wav", 4200),
        ("edit/film lines/002 And down.wav", 200),
        ("reel.mp4", 200),
    ):
        spectrum = np.abs(np.fft.rfft(heard(tmp_path / name)[16 * start_ms :][:8000]))
        assert 2 * spectrum.argmax() == 700, name


def test_a_folder_takes_every_video_and_one_failure_stops_no_other(film, tmp_path, capsys):
    project = tmp_path / "a.commentary"
    for seconds, name in enumerate(("gone", "b/Film", "silent"), 3):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        video = clock_video(tmp_path / f"{name}.mp4", seconds=seconds)
        commentary_studio.add(project, video, *[track_of((0, 900, "Up."))][: name != "silent"])
    commentary_studio.add(project, film, track_of((0, 900, "Old."), name="Old"), track_of((0, 900, "New."), name="New"))
    (tmp_path / "gone.mp4").unlink()
    with pytest.raises(typer.Exit) as stop:
        speak(project, folder := tmp_path / "out", file_type="mkv")
    said = capsys.readouterr().err
    assert (stop.value.exit_code, list(files_in(folder))) == (1, ["Film voiced.mkv", "film voiced (2).mkv"])
    assert "error: gone: " in said and "2 of 3 videos" in said and "“New” is the one exported" in said

    shutil.copy(film, mine := folder / "film voiced.mp4")
    with pytest.raises(typer.Exit):
        speak(project, folder, track="Old")
    assert ("did not make it" in capsys.readouterr().err, mine.read_bytes()) == (True, film.read_bytes())


def test_progress_counts_through_a_batch_and_names_never_clash(tmp_path):
    dice = np.random.default_rng(0)
    videos = [Video("".join(dice.choice(["a", "A", "/", "_", " (2)", "ß", "ss"], 2))) for _ in range(200)]
    batch, events = Batch(videos, tmp_path, "", ".srt"), []
    assert len({str(path).casefold() for path in batch.outputs}) == 200
    assert {path.parent for path in batch.outputs} == {tmp_path}

    def write(video, path, report):
        for stage, done in (("speak", 1), ("speak", 0), ("store", 1), ("store", 2)):
            report(Progress(stage, "Working", done, 2))

    batch.run(write, events.append)
    shares = [event.done / event.total for event in events]
    assert (shares == sorted(shares), shares[-1], events[-1].label) == (True, 1, "Video 200 of 200: Working")


def test_an_editor_is_not_told_that_a_whole_line_is_cut_off(film, tmp_path, capsys):
    end_ms = describe_video(film).duration_ms
    late = track_of((end_ms - 500, end_ms, "The red car drives along the road, and then a boat sails across the sea."))
    commentary_studio.write(late, tmp_path / "late.srt")
    speak(tmp_path / "late.srt", tmp_path / "edit", str(film), preset="editor")
    said = capsys.readouterr().err
    assert "runs on after the video ends" in said and "--pause-video" not in said
