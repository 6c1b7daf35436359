"""No command, function or window replaces a file that its user would miss."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest
from scripted import SCRIPTED_MODEL

import commentary_studio
from commentary_studio import StudioError, Video
from commentary_studio.app.cli.application import run
from commentary_studio.core.base.guard import SOUND, Guard
from commentary_studio.core.media.videos import describe_video
from commentary_studio.core.project.project import Project
from commentary_studio.core.tts.speaker import Speaker
from support import clock_video, recorded, spoken_line, track_of

TRACK = track_of((0, 900, "A red car."), (1000, 1900, "A boat."))


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    film = clock_video(folder / "film.mp4", seconds=2)
    for name in ("videos", "refs", "out", "val audio"):
        (folder / name).mkdir()
    for name in ("videos/a.mp4", "other.mp4", "video.srt", "video.wav"):
        shutil.copy(film, folder / name)
    for name in ("film.srt", "h.srt", "refs/film.csv", "out/a.srt", "lines.vtt"):
        commentary_studio.write(TRACK, folder / name)
    commentary_studio.write(TRACK, folder / "activity.json", format="activitynet")
    commentary_studio.write(
        Video("v", (track_of((0, 9, "a"), name="A"), track_of((0, 9, "b"), name="B"))), folder / "two.csv"
    )
    (folder / "t.csv").write_text("video,start,end,text\nfilm.mp4,0,1,A car.\n")
    (folder / "package.json").write_text('{"name": "mine"}')
    for name in ("val_2.json", "r scores.csv", "notes.md", "words.md", "style.txt", "rules.srt", "val audio/0001.flac"):
        (folder / name).write_text("mine = yours")
    with zipfile.ZipFile(folder / "sheet.csv", "w") as workbook:
        workbook.writestr("a", "b")
    with Project(folder / "study.commentary", create=True) as project:
        video = describe_video(film)
        for name in ("A", "B"):
            recorded(project, video, name, [spoken_line(0, "a car", review="accepted")], seconds=2)
    shutil.copy(folder / "study.commentary", folder / "project.csv")
    return folder


@pytest.fixture
def folder(originals, tmp_path, monkeypatch):
    """Someone's files, of which the studio has no receipt."""
    folder = Path(shutil.copytree(originals, tmp_path / "work"))
    monkeypatch.chdir(folder)
    os.link("film.srt", "hard.srt")
    Path("soft.srt").symlink_to("film.srt")
    Path("alias").symlink_to("refs")
    return folder


def command(text):
    with pytest.raises(SystemExit) as ended:
        run(text.split())
    assert not ended.value.code


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("generate film.mp4 --quiet-from film.srt -o film.srt", "same run"),
        ("generate film.mp4 --timing-from film.srt -o film.srt", "same run"),
        ("generate film.mp4 --timing-from soft.srt -o film.srt", "same run"),
        ("generate film.mp4 --timing-from film.srt -o hard.srt", "same run"),
        ("generate film.mp4 --timing-from film.srt -o refs/../film.srt", "same run"),
        ("generate film.mp4 --timing-from film.srt -o .", "same run"),
        ("generate videos -o out", "did not make it"),
        ("generate film.mp4 -o video.srt", "is a video"),
        ("generate film.mp4 -o project.csv", "project is never replaced"),
        ("predict soccer t.csv -o study.commentary", "project's name"),
        ("predict soccer t.csv -o new.commentary", "project's name"),
        ("predict timing t.csv -o t.csv", "same run"),
        ("predict timing t.csv -o other.mp4", "predictions are a table"),
        ("predict timing t.csv -o notes.md", r"is a \.md file"),
        ("predict timing t.csv -o sheet.csv", "another kind"),
        ("convert two.csv two.csv --track A", "same run"),
        ("convert film.srt notes.md --format srt", r"is a \.md file"),
        ("convert film.srt package.json", "JSON of another kind"),
        ("convert film.srt activity.json", "is ActivityNet"),
        ("convert film.srt lines.vtt --format srt", r"is a \.vtt file"),
        ("evaluate h.srt --reference refs --report refs/film.csv", "same run"),
        ("evaluate h.srt --reference refs --report alias/film.csv", "same run"),
        ("evaluate h.srt --reference film.srt --significant-words words.md --report words.md", "same run"),
        ("evaluate h.srt --reference film.srt --report r.csv", "r scores.csv.*did not make it"),
        ("export study.commentary --corrected --no-voices -o val.json", "val_2.json.*did not make it"),
        ("export study.commentary --corrected -o val.csv", "0001.flac.*did not make it"),
        ("export study.commentary --corrected --anonymise --no-voices -o val.csv", "val audio.*1 recording"),
        ("export study.commentary -o project.csv", "project is never replaced"),
        ("speak film.srt -o film.srt", "same run"),
        ("speak film.srt --pronunciations rules.srt -o rules.srt", "same run"),
        ("speak film.srt -o video.wav", "is a video"),
        ("speak film.srt --video film.mp4 -o film.mp4", "same run"),
        ("check t.csv --video film.mp4 -o t.csv", "same run"),
        ("spot film.mp4 --team-sheet style.txt -o style.txt", "same run"),
        ("add film.srt film.mp4", "not a Commentary Studio project"),
        ("merge film.srt study.commentary", "not a Commentary Studio project"),
        ("transcribe film.mp4 -o video.srt", "is a video"),
        ("demo --soccer -o project.csv", "project is never replaced"),
    ],
)
def test_a_command_refuses_before_any_work(folder, monkeypatch, text, cause):
    monkeypatch.setattr(Speaker, "clip", lambda *_: pytest.fail("it spoke"))
    monkeypatch.setattr("commentary_studio.app.cli.console.ProgressBar.__call__", lambda *_: pytest.fail("it worked"))
    before = contents(folder)
    with pytest.raises(StudioError, match=cause):
        run(text.split())
    assert contents(folder) == before


@pytest.mark.parametrize(
    "text",
    [
        "convert film.srt lines.vtt",
        "convert film.srt new.md --format srt",
        "convert film.srt new.txt",
        "evaluate h.srt --reference refs --metric rouge_l --report refs/report.md",
        "evaluate h.srt --reference film.srt --metric rouge_l --report new.csv",
        "export study.commentary --corrected -o new.json",
        "speak film.srt -o new.wav",
        "speak film.srt --video film.mp4 --sound original -o other.mp4",
    ],
)
def test_an_ordinary_output_can_be_written_again(folder, text):
    output = Path(text.split()[2] if text.startswith("convert") else text.split()[-1])
    command(text)
    first = output.stat().st_ino
    command(text)
    assert output.stat().st_ino != first


SUBRIP = "1\n00:00:00,000 --> 00:00:01,000\nMine.\n"
LABELS = '{"UrlLocal": "a/", "annotations": [{"gameTime": "1 - 00:01", "label": "Goal"}]}'
REPORTING = "evaluate h.srt --reference film.srt --metric rouge_l --report"


@pytest.mark.parametrize(
    ("text", "content"),
    [
        ("convert film.srt mine.json", '[{"name": "mine", "price": 1}]'),
        ("convert film.srt mine.json", '// c\n{"name": "mine"}'),
        ("convert film.srt --format activitynet mine.json", '{"sentences": ["Mine."]}'),
        ("convert film.srt --format dense-captioning mine.json", LABELS),
        ("convert film.srt mine.csv", "name,price\ntea,1\n"),
        ("convert film.srt mine.csv", "time,type,price\n9:00,tea,1\n"),
        ("convert film.srt mine.txt", SUBRIP),
        ("convert film.srt mine.txt", "0.5\t1.5\tMine\n"),
        ("convert film.srt mine.txt", "To do: shop\n\nTea.\n"),
        ("convert film.srt mine.srt", "Dear diary.\n"),
        ("spot film.mp4 -o mine.json", '{"name": "mine"}'),
        ("spot film.mp4 -o mine.json", LABELS),
        ("predict timing t.csv -o mine.csv", "video,start,end,text\nfilm.mp4,0,1,Mine.\n"),
        ("export study.commentary --corrected -o mine.csv", "name,price\ntea,1\n"),
        (f"{REPORTING} mine.csv", "video,start,end,text\nfilm.mp4,0,1,Mine.\n"),
        (f"{REPORTING} mine.md", "|  | h |\n| --- | --: |\n| ROUGE-L | 1 |\n\nMy thesis.\n"),
        (f"{REPORTING} mine.tex", "\\documentclass{article}\n"),
        (f"{REPORTING} mine.html", "<!doctype html>\n<title>Mine</title>\n"),
    ],
)
def test_text_that_is_not_of_the_kind_being_written_is_kept(folder, monkeypatch, text, content):
    Path(text.split()[-1]).write_text(content)
    test_a_command_refuses_before_any_work(folder, monkeypatch, text, "is never replaced by")


@pytest.mark.parametrize(
    "text",
    [
        *(f"convert film.srt new.{suffix}" for suffix in ("srt", "vtt", "csv", "tsv", "json", "eaf", "txt")),
        *(f"{REPORTING} new.{suffix}" for suffix in ("html", "csv", "md", "tex")),
        "convert labels.json --format labels-v2 new.json",
        "convert labels.json --format spotting new.json",
        "convert labels.json --format dense-captioning new.json",
        "export study.commentary --corrected --no-voices -o new.csv",
    ],
)
def test_an_output_of_the_same_kind_is_replaced_without_a_receipt(folder, text):
    Path("labels.json").write_text(LABELS)
    command(text)
    Path(text.split()[-1]).rename(text.split()[-1].replace("new", "moved"))
    command(text.replace("new", "moved"))


def test_a_report_is_not_read_as_a_reference_and_replaces_no_commentary_of_ours(folder):
    for _ in range(2):
        command("evaluate h.srt --reference refs --metric rouge_l --report refs/report.csv")
    command("convert film.srt new.csv")
    with pytest.raises(StudioError, match="never replaced by a report"):
        command(f"{REPORTING} new.csv")


@pytest.mark.slow
def test_a_folder_of_results_is_redone_until_a_person_has_changed_one(folder, scripted):
    text = f"generate videos -o videos --again --utterance-model {SCRIPTED_MODEL}"
    command(text)
    command(text)
    Path("videos/a.srt").write_text(corrected := "1\n00:00:00,000 --> 00:00:01,000\nMy own words.\n")
    with pytest.raises(StudioError, match="never overwritten"):
        run(text.split())
    assert Path("videos/a.srt").read_text() == corrected


def test_a_reference_is_safe_though_the_studio_wrote_it(folder):
    command("convert film.srt refs/h.csv")
    with pytest.raises(StudioError, match="same run"):
        run(["evaluate", "h.srt", "--reference", "refs", "--report", "refs/h.csv"])


def test_a_smaller_set_takes_away_only_what_an_earlier_one_wrote(folder):
    command("export study.commentary --corrected -o set.json")
    Path("set_3.json").write_text(json.dumps({"mine": 1}))
    assert len(list(Path("set audio").iterdir())) == 2 and Path("set_2.json").exists()
    run_again = ["export", "study.commentary", "--corrected", "--anonymise", "--no-voices", "-o", "set.json"]
    with pytest.raises(SystemExit):
        run([*run_again, "--track", "A, round 1"])
    assert sorted(path.name for path in folder.glob("set*")) == ["set.json", "set_3.json"]


def test_an_anonymised_set_is_not_written_beside_named_files_that_were_moved(folder):
    command("export study.commentary --corrected --no-voices -o e/set.json")
    Path("e").rename("f")
    before = contents(folder)
    anonymised = ["export", "study.commentary", "--corrected", "--anonymise", "--no-voices", "-o", "f/set.json"]
    with pytest.raises(StudioError, match=r"set_2\.json: would pass for part of this set"):
        run([*anonymised, "--track", "A, round 1"])
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("convert film.srt", "a.srt"),
        ("speak film.srt -o", "a.wav"),
        ("speak film.srt --video film.mp4 --sound original -o", "a.mp4"),
    ],
)
def test_writing_again_keeps_the_mode_and_goes_through_a_link(folder, text, name):
    (target := Path("videos", f"target {name}")).touch()
    target.chmod(0o640)
    Path(name).symlink_to(target)
    command(f"{text} {name}")
    assert Path(name).is_symlink() and target.stat().st_size and target.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("target", "cause"),
    [("rules.srt", "another kind"), ("lines.vtt", "suffix"), ("new.commentary", "suffix"), ("link.srt", "be written")],
)
def test_a_link_is_judged_by_its_target(folder, monkeypatch, target, cause):
    Path("link.srt").symlink_to(target)
    test_a_command_refuses_before_any_work(folder, monkeypatch, "convert film.srt link.srt", cause)


@pytest.mark.parametrize("text", ["convert film.srt", "generate film.mp4 -o"])
def test_a_name_that_is_too_long_is_bad_input(folder, text):
    with pytest.raises(StudioError, match="too long"):
        command(f"{text} {'a' * 300}.srt")


def test_python_has_the_same_guard(folder):
    before = contents(folder)
    for attempt in (
        lambda: commentary_studio.write(TRACK, "project.csv"),
        lambda: commentary_studio.write(TRACK, "video.srt"),
        lambda: commentary_studio.speak(TRACK, "video.wav"),
        lambda: commentary_studio.speak(TRACK, "film.mp4", video="videos/../film.mp4"),
    ):
        with pytest.raises(StudioError, match="never"):
            attempt()
    assert contents(folder) == before


def test_a_project_that_appears_during_the_work_is_kept(folder):
    with pytest.raises(StudioError, match="project"), Guard().replacing(Path("new.wav"), SOUND) as temporary:
        temporary.write_text("sound")
        shutil.copy("study.commentary", "new.wav")
    assert Path("new.wav").read_bytes() == Path("study.commentary").read_bytes()
