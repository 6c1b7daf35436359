"""Every command and function that reads sound takes the chosen stream. The video and its speech are synthetic."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import commentary_studio as api
from commentary_studio.app.cli.application import run
from commentary_studio.core.domain.library_edits import add_videos
from commentary_studio.core.media.videos import describe_video
from commentary_studio.core.project.project import Project
from support import clock_video, ffmpeg, heard, onsets_ms, talking_video, track_of

LINE = track_of((2000, 3000, "Up."))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Its first sound stream is silent. The second begins 2 s after the picture, with speech."""
    folder = tmp_path_factory.mktemp("streams")
    picture = clock_video(folder / "clock.mp4", seconds=5)
    talk = talking_video(folder / "talk.mp4", picture, 0, seconds=3)
    inputs = "-i", picture, "-f", "lavfi", "-i", "anullsrc=d=5", "-itsoffset", 2, "-i", talk
    ffmpeg(*inputs, "-map", 0, "-map", 1, "-map", "2:a", "-c:v", "copy", "-c:a", "aac", folder / "film.ts")
    return folder / "film.ts"


@pytest.fixture(autouse=True)
def folder(original, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(original, tmp_path)
    api.write(LINE, "lines.srt")


def command(text):
    with pytest.raises(SystemExit) as ended:
        run(text.split())
    assert not ended.value.code


@pytest.mark.parametrize(
    ("text", "onset_ms"),
    [
        ("speak lines.srt --video film.ts --sound original", 2000),
        ("highlights lines.srt --video film.ts --range 1-4 --opening=", 1000),
    ],
)
def test_an_export_plays_the_chosen_stream(text, onset_ms):
    api.write(track_of((3500, 4000, "Up.")), "lines.srt")
    command(f"{text} --sound-stream 2 -o out.mp4")
    assert onsets_ms(heard("out.mp4", "-map", "0:a:0", "-af", "aresample=async=1:first_pts=0"))[0] == pytest.approx(
        onset_ms, abs=150
    )


def test_speech_overlap_is_measured_in_the_chosen_stream(capsys):
    Path("lines.csv").write_text("video,start,end,text\nfilm.ts,2.2,3.0,Up it goes.\n")
    shares = []
    for stream in (1, 2):
        command(f"evaluate lines.csv --metric over_speech --sound-stream {stream}")
        shares.append(float(re.search(r"Speech overlap +(\S+)", capsys.readouterr().out)[1]))
    assert shares == [0, 100]


def test_spotting_takes_the_stream_that_a_project_has_chosen():
    with Project(Path("a.commentary"), create=True) as project:
        video = replace(describe_video(Path("film.ts")), notes=api.Notes(sound_stream=3))
        project.apply(add_videos(project.contents, [video]))
    with pytest.raises(api.StudioError, match="none is number 3"):
        run(["generate", "a.commentary", "--soccer"])


@pytest.mark.filterwarnings("error::UserWarning")  # It then stops before any model is loaded.
def test_a_describer_is_told_of_the_other_stream_when_no_speech_is_found():
    with pytest.raises(UserWarning, match="It also has stream 2"):
        api.generate("film.ts", dialogue="avoid")


@pytest.mark.parametrize(
    "use",
    [
        lambda: run(["transcribe", "film.ts", "-o", "out.srt", "--sound-stream", "3"]),
        lambda: run(["spot", "film.ts", "--no-play", "--sound-stream", "3"]),
        lambda: api.transcribe("film.ts", sound_stream=3),
        lambda: api.spot("film.ts", play=False, sound_stream=3),
        lambda: api.speak(LINE, "out.wav", video="film.ts", sound_stream=3),
        lambda: api.generate("film.ts", sound_stream=3),
    ],
)
def test_a_stream_that_is_not_there_is_refused(use):
    with pytest.raises(api.StudioError, match="2 sound streams, and none is number 3"):
        use()
