import csv
from dataclasses import replace

import pytest
from checked import DAMAGED, checked, evidence_for

import commentary_studio
from commentary_studio import Track, Utterance, Video
from commentary_studio.core.domain import line_edits
from commentary_studio.core.domain.doubts import as_checked, confidence_of, is_doubtful
from commentary_studio.core.domain.evidence import evidence_of
from commentary_studio.core.domain.evidence_wording import verdict
from commentary_studio.core.domain.library_edits import add_videos
from commentary_studio.core.generation.checking import checked_lines, take_checked
from commentary_studio.core.project.project import Project
from commentary_studio.core.review.edits import accept
from commentary_studio.core.teamwork.merging import plan_merge
from support import cues


@pytest.fixture
def project(tmp_path):
    lines = checked(1000, "He holds a blender.", 0.2), checked(4000, "He sits.", 0.9)
    with Project(tmp_path / "a.commentary", create=True) as project:
        project.apply(add_videos(project.contents, [Video("a", (Track("A", lines),)), Video("b", (Track("B"),))]))
        yield project


def lines_of(project, video=0):
    return project.contents.videos[video].tracks[0].utterances


def test_a_doubt_lasts_until_the_line_is_judged_reworded_or_moved():
    line = checked(1000, "He holds a blender.", 0.499)
    assert verdict(line, 0.5) == "Doubtful: 49% confidence"
    assert is_doubtful(replace(line, start_ms=1500, text="He holds\na blender."), 0.5)
    assert not is_doubtful(checked(1000, "He sits.", 0.5), 0.5)
    for change in ({"review": "accepted"}, {"review": "rejected"}, {"text": "He drinks."}, {"end_ms": 9000}):
        assert not is_doubtful(replace(line, **change), 0.5)


def test_an_approval_from_before_the_check_does_not_answer_it(project):
    project.apply(accept(project.contents, lines_of(project)))
    line = lines_of(project)[1]
    project.apply(take_checked(project.contents, [as_checked(line, evidence_for(line, 0.1))]))
    assert [(line.review, is_doubtful(line, 0.5)) for line in lines_of(project)] == [
        ("accepted", False),
        ("accepted", True),
    ]
    project.apply(accept(project.contents, lines_of(project)))
    assert verdict(lines_of(project)[1], 0.5) == "10% confidence, but accepted by a person"


@pytest.mark.parametrize(
    "change",
    [
        lambda contents, lines: line_edits.set_text(contents, lines[0], "He drinks."),
        lambda contents, lines: line_edits.choose_alternative(contents, lines[0], "He drinks."),
        lambda contents, lines: line_edits.split_line(contents, lines[0]),
        lambda contents, lines: line_edits.merge_lines(contents, lines),
        lambda contents, lines: line_edits.shift_lines(contents, lines, 5000),
        lambda contents, lines: line_edits.take_regenerated(contents, lines[0], Utterance(1000, 3000, "He drinks.")),
        lambda contents, lines: line_edits.copy_lines(contents, lines, contents.videos[1].tracks[0].id),
    ],
)
def test_no_edit_leaves_a_stale_confidence(project, change):
    for row in change(project.contents, lines_of(project)).after:
        assert "confidence" not in row.item.details
        assert confidence_of(row.item) is None


def test_the_checked_wording_gets_its_confidence_back(project):
    for text in ("He drinks.", "He holds a blender."):
        project.apply(line_edits.choose_alternative(project.contents, lines_of(project)[0], text))
    assert lines_of(project)[0].details["confidence"] == 0.2


def test_a_regenerated_line_has_its_own_confidence(project):
    project.apply(line_edits.take_regenerated(project.contents, lines_of(project)[0], checked(1000, "He drinks.", 0.8)))
    assert lines_of(project)[0].details["confidence"] == 0.8


def test_a_check_is_no_rival_to_another_annotators_correction(project, tmp_path):
    with project.copied_to(tmp_path / "b.commentary") as theirs:
        theirs.apply(line_edits.set_text(theirs.contents, lines_of(theirs)[0], "He drinks."))
    found = {line.id: evidence_for(line, 0.3) for line in lines_of(project)}
    project.apply(take_checked(project.contents, checked_lines(lines_of(project), found)))
    project.apply(plan_merge(project, tmp_path / "b.commentary").edit)
    assert [(line.text, confidence_of(line)) for line in lines_of(project)] == [("He drinks.", None), ("He sits.", 0.3)]


@pytest.mark.parametrize("stored", DAMAGED)
def test_damaged_evidence_counts_as_none(stored):
    line = Utterance(1000, 3000, "one", details={"evidence": stored})
    assert (evidence_of(line), is_doubtful(line, 0.5)) == (None, False)


@pytest.mark.parametrize(("suffix", "delimiter"), [(".csv", ","), (".tsv", "\t")])
def test_a_table_has_a_confidence_column_only_for_current_evidence(tmp_path, suffix, delimiter):
    def written(*lines):
        commentary_studio.write(track := Track("A", lines), path := tmp_path / f"lines{suffix}")
        assert cues(commentary_studio.read(path)[0].tracks[0]) == cues(track)
        return [row[-1] for row in csv.reader(path.read_text().splitlines(), delimiter=delimiter)]

    reworded = replace(checked(4000, "two", 0.9), text="three")
    assert written(checked(1000, "one", 0.4999), reworded, checked(7000, "four", 0)) == [
        "confidence",
        "0.499",
        "",
        "0.000",
    ]
    assert written(reworded) == ["text", "three"]
