"""Python's `generate`, `speak`, `transcribe` and `add` do what the commands do."""

import subprocess
import sys
from dataclasses import replace

import pytest
import soundfile

import commentary_studio as api
from commentary_studio import Notes, StudioError, Video
from commentary_studio.app.cli.add import add
from commentary_studio.app.cli.speak import speak
from commentary_studio.core.project.project import Project
from commentary_studio.core.tts.pronunciation import SETTING
from support import clock_video, cues, ffmpeg, frame_of, loudness_of, talking_video, track_of

SAID = track_of((0, 900, "That is Herbie."), name="Said")


@pytest.fixture
def video(tmp_path):
    return clock_video(tmp_path / "clock.mp4")


def cues_in(path):
    return cues(api.read(path)[0].tracks[0])


def tracks_in(project):
    return {video.name: [(track.name, track.kind) for track in video.tracks] for video in api.read(project)}


@pytest.mark.slow
@pytest.mark.parametrize("source", ["video", "track", "file"])
def test_a_capable_model_is_told_the_dialogue(tmp_path, sample, server, scripted, source):
    api.write(SAID, tmp_path / "said.srt")
    api.add(tmp_path / "a.commentary", sample, replace(SAID, origin={"is_dialogue": True}))
    video = api.read(tmp_path / "a.commentary")[0] if source == "video" else sample
    quiet_from = {"video": None, "track": SAID, "file": tmp_path / "said.srt"}[source]
    api.generate(video, spans_ms=[(1000, 5000)], server=server.url, quiet_from=quiet_from)
    assert any("That is Herbie." in prompt for prompt in server.prompts)


@pytest.mark.slow
def test_given_notes_and_subtitles_are_laid_over_a_videos_own_notes(sample, scripted):
    video = Video("v", path=str(sample), notes=Notes(topic="travel", avoid=("tree",), quiet_ms=((0, 6000),)))
    subtitles = track_of((6000, 12_000, "Hush."))
    track = api.generate(video, utterance_model="scripted", notes=Notes(topic="toys"), quiet_from=subtitles)
    assert track.utterances[0].start_ms >= 12_000
    assert (track.origin["notes"]["topic"], list(track.origin["notes"]["avoid"])) == ("toys", ["tree"])
    with pytest.raises(StudioError, match="nowhere: is missing"):
        api.generate(Video("nowhere"))


@pytest.mark.slow
def test_fitting_after_an_offset_gives_what_the_command_gives(tmp_path, video):
    track = track_of((100, 900, "Too early."), (3_601_000, 3_603_000, "Up it goes."))
    api.write(track, tmp_path / "lines.srt")
    api.write(track_of((500, 2500, "Hush.")), said := tmp_path / "said.srt")
    speak(tmp_path / "lines.srt", tmp_path / "command.srt", str(video), fit=True, offset="01:00:00", quiet_from=said)
    with pytest.warns(UserWarning) as caught:
        api.speak(track, tmp_path / "python.srt", video=video, fit=True, offset_ms=3_600_000, quiet_from=said)
    assert [str(warning.message)[:14] for warning in caught] == ["Left out: 1 li", "Moved the line"]
    assert cues_in(tmp_path / "python.srt") == cues_in(tmp_path / "command.srt")
    assert cues_in(tmp_path / "python.srt")[0][0] == 2500


@pytest.mark.filterwarnings("ignore:.*Too long to speak")
def test_a_preset_a_range_and_a_projects_pronunciations_are_heard(tmp_path):
    with Project(project := tmp_path / "a.commentary", create=True) as opened:
        opened.store_setting(SETTING, {"UN": "the United Nations Organisation of the whole world"})
    track = track_of((0, 900, "First."), (4000, 4200, "UN"))
    api.speak(track, plain := tmp_path / "plain.wav", span_ms=(4000, 5000))
    api.speak(track, full := tmp_path / "full.wav", span_ms=(4000, 5000), pronunciations=project, preset="narration")
    assert soundfile.info(plain).duration < 1.5 < soundfile.info(full).duration
    assert loudness_of(full) == pytest.approx(-16, abs=1)


@pytest.mark.parametrize("wrong", [{"preset": "loud"}, {"dialogue": "never"}, {"span_ms": (5, 1)}, {"duck_db": -1}])
def test_a_wrong_option_for_speaking_is_refused(tmp_path, wrong):
    with pytest.raises(StudioError, match="must"):
        api.speak(SAID, tmp_path / "a.wav", **wrong)


def test_speaking_never_replaces_the_subtitles_that_it_keeps_off(tmp_path):
    api.write(SAID, said := tmp_path / "said.srt")
    with pytest.raises(StudioError, match="same run"):
        api.speak(track_of((2000, 3000, "Up.")), said, quiet_from=said)


@pytest.mark.slow
def test_a_script_burns_subtitles_in_without_a_display_and_leaves_no_qt_behind(tmp_path, video, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    code = """
import sys, commentary_studio as api
from PySide6.QtGui import QGuiApplication
for output in sys.argv[2:]:
    api.speak(api.Track("", (api.Utterance(0, 2000, "Up it goes."),)), output, video=sys.argv[1], preset="subtitled")
assert QGuiApplication.instance() is None
"""
    outputs = tmp_path / "a.mp4", tmp_path / "b.mp4"
    subprocess.run([sys.executable, "-c", code, video, *outputs], check=True)
    assert [frame_of(own, 1).max() > 150 for own in (video, *outputs)] == [False, True, True]


@pytest.mark.slow
def test_a_transcript_is_checked_against_its_video_and_counts_from_the_first_frame(tmp_path, video):
    talking_video(tmp_path / "talk.mp4", video, 0, seconds=6)
    ffmpeg("-i", video, "-itsoffset", 2, "-i", tmp_path / "talk.wav", "-c:v", "copy", late := tmp_path / "late.mkv")
    dialogue = api.transcribe(late, model="whisper-tiny", is_dialogue=True)
    assert dialogue.origin["is_dialogue"]
    assert dialogue.utterances[0].start_ms == pytest.approx(2000, abs=300)
    with pytest.warns(UserWarning, match="the protocol asks for 90% to 200%"):
        take = api.transcribe(tmp_path / "talk.wav", model="whisper-tiny", video=video)
    assert (take.kind, take.origin["language"]) == ("recorded", "en")
    assert "the protocol asks" in take.origin["warnings"][0]
    with pytest.raises(StudioError, match="stream"):
        api.transcribe(late, notes=Notes(sound_stream=2))


def test_a_track_that_the_project_has_is_not_added_again_but_may_change_author(tmp_path, video):
    api.add(project := tmp_path / "a.commentary", video, SAID)
    with pytest.warns(UserWarning, match="has “Said” already"):
        api.add(project, video, track_of(*cues(SAID), name="Said"))
    assert tracks_in(project) == {"clock": [("Said", "reference")]}
    with pytest.warns(UserWarning, match="work of a machine"):
        api.add(project, video, SAID, track_of((0, 900, "New."), name="New"), by="machine")
    assert tracks_in(project) == {"clock": [("Said", "generated"), ("New", "generated")]}


def test_folders_are_added_as_the_command_adds_them(tmp_path):
    (videos := tmp_path / "videos").mkdir()
    for seconds, name in enumerate("ab", 1):
        clock_video(videos / f"{name}.mp4", seconds=seconds)
        api.write(SAID, tmp_path / "ours" / f"{name}.en.srt")
    add(tmp_path / "command.commentary", videos, [tmp_path / "ours"], by="machine")
    api.add(project := tmp_path / "python.commentary", videos, tmp_path / "ours", by="machine")
    expected = {name: [("ours", "generated")] for name in "ab"}
    assert tracks_in(project) == tracks_in(tmp_path / "command.commentary") == expected
    with pytest.raises(StudioError, match="just one video"):
        api.add(project, videos, SAID)


def test_a_table_is_added_by_its_own_headings_and_encoding(tmp_path):
    (table := tmp_path / "a.csv").write_text("start,end,wynik\n0,1,Żółw idzie.\n", encoding="cp1250")
    project = tmp_path / "a.commentary"
    api.add(project, Video("v"), table, name="Polish", columns={"text": "wynik"}, encoding="cp1250")
    assert [(row["track"], row["text"]) for row in api.rows(project)] == [("Polish", "Żółw idzie.")]
    for wrong in ({"by": "robot"}, {"columns": {"words": "wynik"}}):
        with pytest.raises(StudioError, match=", not '"):
            api.add(project, Video("v"), table, **wrong)
