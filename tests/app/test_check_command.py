import csv
from dataclasses import replace

import pytest
from checked import checked, evidence_for

import commentary_studio
from commentary_studio import Notes, Track, Video
from commentary_studio.app.cli import check as command
from commentary_studio.app.cli.results import Destination, Results
from commentary_studio.core.base.guard import Guard
from commentary_studio.core.domain.doubts import THRESHOLD_SETTING
from commentary_studio.core.domain.evidence import evidence_of
from commentary_studio.core.domain.library_edits import add_videos
from commentary_studio.core.media.videos import describe_video
from commentary_studio.core.project.project import Project
from support import SMALL_MODEL, cues, studio, track_of

TRACK = track_of((0, 3000, "A red car drives along a road."), (3000, 6000, "An elephant eats a pizza."))


@pytest.fixture
def lines(tmp_path):
    commentary_studio.write(TRACK, tmp_path / "lines.srt")
    return tmp_path / "lines.srt"


@pytest.fixture
def jobs(monkeypatch):
    """Stands in for the models, and keeps what they were asked."""
    asked = []

    def run(job):
        asked.append(job)
        return {line.id: evidence_for(line, 0.1 if "elephant" in line.text else 0.9) for line in job.lines}

    monkeypatch.setattr(command, "_run", run)
    return asked


@pytest.mark.slow
def test_a_true_line_scores_above_a_false_one_with_the_real_model(lines, sample, tmp_path):
    output = tmp_path / "checked.csv"
    result = studio("check", lines, "--video", sample, "-o", output, "--utterance-model", SMALL_MODEL)
    assert result.returncode == 0, result.stderr
    true, false = csv.DictReader(output.read_text("utf-8-sig").splitlines())
    assert 1 >= float(true["confidence"]) > float(false["confidence"]) >= 0
    assert cues(commentary_studio.read(output)[0].tracks[0]) == cues(TRACK)
    assert "of 2 lines" in result.stderr


def test_without_an_output_a_table_is_printed(lines, sample, jobs, capsys):
    command.check(lines, str(sample))
    printed = capsys.readouterr()
    assert printed.out.splitlines() == [
        "start    end      confidence     text",
        "00:00.0  00:03.0  0.90           A red car drives along a road.",
        "00:03.0  00:06.0  0.10 doubtful  An elephant eats a pizza.",
    ]
    assert printed.err == "1 of 2 lines is doubtful.\n"
    command.check(lines, str(sample), format_name="tsv")
    assert capsys.readouterr().out.endswith("pizza.\t0.100\n")


def test_a_project_gives_its_video_and_names_and_is_left_as_it_was(sample, jobs, tmp_path):
    rejected = replace(TRACK.utterances[0], review="rejected")
    track = replace(TRACK, utterances=(rejected, TRACK.utterances[1]))
    video = replace(describe_video(sample), tracks=(track, Track("Other")), notes=Notes(names=("Rex: dog",)))
    with Project(path := tmp_path / "study.commentary", create=True) as project:
        project.apply(add_videos(project.contents, [video]))
    before = path.read_bytes()
    for name in (None, str(sample)):
        command.check(path, name, tmp_path / "checked.json", "Track")
    assert [(job.video_path, job.notes.names) for job in jobs] == [(video.path, ("Rex: dog",))] * 2
    first, second = commentary_studio.read(tmp_path / "checked.json")[0].tracks[0].utterances
    assert (first, evidence_of(second)) == (rejected, evidence_for(second, 0.1))
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("lines.srt", "give one with --video"),
        ("lines.srt --video gone.mp4", "gone.mp4"),
        ("lines.srt --video v.mp4 -o out.srt", "cannot hold a confidence"),
        ("lines.csv --video v.mp4 -o lines.csv", "never overwritten"),
        ("lines.srt --video v.mp4 --track nobody", "no track 'nobody'"),
        ("empty.json --video v.mp4", "no lines to check"),
    ],
)
def test_bad_input_fails_before_torch_loads(lines, sample, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "v.mp4").symlink_to(sample)
    commentary_studio.write(TRACK, "lines.csv")
    commentary_studio.write(Track("Empty"), "empty.json")
    result = studio("check", *arguments.split(), PYTHONPROFILEIMPORTTIME="1")
    said = [row for row in result.stderr.splitlines() if not row.startswith("import time:")]
    assert (result.returncode, len(said)) == (2, 1)
    assert cause in said[0]
    assert " torch\n" not in result.stderr


def test_generate_counts_the_doubtful_lines(tmp_path, capsys):
    destination = Destination(
        output=tmp_path / "out.srt", project=None, format_name=None, redo_finished=False, guard=Guard()
    )
    for confidence in (0.9, 0.1):
        Results(None, destination).keep(Video("v"), Track("A", (checked(0, "one", confidence),)), tmp_path / "out.srt")
        assert ("The line is doubtful." in capsys.readouterr().err) == (confidence < 0.5)


def test_a_project_is_checked_and_scored_by_its_own_threshold(tmp_path, sample, lines, jobs, capsys):
    project = tmp_path / "strict.commentary"
    commentary_studio.add(project, sample, Track("A", (checked(0, "A car.", 0.9),), kind="generated"))
    with Project(project) as opened:
        opened.store_setting(THRESHOLD_SETTING, 0.95)
    command.check(project)
    printed = capsys.readouterr()
    assert ("0.90 doubtful" in printed.out, printed.err) == (True, "The line is doubtful.\n")
    assert commentary_studio.evaluate(project, metrics=["supported"]) == {"supported": 0}
    command.check(lines, str(sample))
    assert capsys.readouterr().err == "1 of 2 lines is doubtful.\n"
