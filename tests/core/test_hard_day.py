"""Faults in the disk, the project and imported files."""

import io
import random
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import commentary_studio
from commentary_studio import StudioError, Video
from commentary_studio.core.domain import library_edits, line_edits
from commentary_studio.core.evaluation.metrics.soccer import SignificantWords
from commentary_studio.core.formats.limits import LARGEST_BYTES
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.project.project import Project
from commentary_studio.core.runs.config import make_config, read_settings
from commentary_studio.core.tts.pronunciation import read_pronunciations
from commentary_studio.models.features.series import read_array
from support import FIXTURES, cues, full_disk, studio_without_rights, track_of


@pytest.fixture
def project(tmp_path):
    (tmp_path / "work").mkdir()
    return shutil.copy(FIXTURES / "0003" / "study.commentary", tmp_path / "work" / "study.commentary")


def test_a_full_disk_refuses_the_edit_or_export_and_loses_nothing(tmp_path):
    commentary_studio.write(track_of((0, 1000, "old")), export := tmp_path / "lines.srt")
    with Project(tmp_path / "p.commentary", create=True) as project:
        project.apply(library_edits.add_videos(project.contents, [Video("v", (track := track_of((0, 1000, "old")),))]))
        edit = line_edits.set_text(project.contents, track.utterances[0], "new")
        with full_disk():
            with pytest.raises(StudioError, match=r"cannot be saved.*disk"):
                project.apply(edit)
            with pytest.raises(StudioError, match="cannot be written"):
                commentary_studio.write(track_of((0, 1000, "new")), export)
        assert (
            cues(project.contents.track(track.id))
            == cues(commentary_studio.read(export)[0].tracks[0])
            == [(0, 1000, "old")]
        )
        project.apply(edit)
    assert cues(commentary_studio.read(project.path)[0].tracks[0]) == [(0, 1000, "new")]
    assert not list(tmp_path.glob(".*.part*"))


def test_a_project_in_a_read_only_folder_is_read_but_not_edited(project, tmp_path, sample):
    project.parent.chmod(0o555)
    refused = [
        studio_without_rights(*command)
        for command in (("add", project, sample), ("export", project, "-o", project.with_suffix(".json")))
    ]
    assert [result.returncode for result in refused] == [2, 2]
    assert "read-only" in refused[0].stderr and "cannot be written" in refused[1].stderr
    assert studio_without_rights("export", project, "-o", tmp_path / "all.json").returncode == 0
    assert studio_without_rights("merge", tmp_path / "ours.commentary", project).returncode == 0


def test_reading_an_older_project_leaves_it_as_it_is(project):
    with closing(sqlite3.connect(project)) as old:
        old.executescript("ALTER TABLE videos DROP COLUMN match; UPDATE alembic_version SET version_num = '0002'")
    before = project.read_bytes()
    videos = commentary_studio.read(project)
    assert (project.read_bytes(), list(project.parent.glob("*.commentary"))) == (before, [project])
    with Project(project) as upgraded:
        assert upgraded.contents.videos == videos
    [backup] = project.parent.glob("*.before-*")
    assert commentary_studio.read(backup) == videos


def test_a_damaged_project_opens_or_is_refused_by_name_and_is_never_changed(project):
    whole, dice, refused = project.read_bytes(), random.Random(0), 0
    for _ in range(150):
        at, length = dice.randrange(len(whole)), dice.choice([1, 16, 4096])
        damaged = whole[:at] + (dice.randbytes(length) + whole[at + length :]) * (dice.random() < 0.9)
        project.write_bytes(damaged)
        try:
            commentary_studio.read(project)
        except StudioError as error:
            refused += 1
            assert str(error).startswith(str(project))
        assert project.read_bytes() == damaged
    assert refused > 10


def test_another_programs_database_is_left_alone(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "other.commentary")) as other:
        other.execute("CREATE TABLE theirs (x)")
    before = path.read_bytes()
    with pytest.raises(StudioError, match="not a Commentary Studio project"):
        Project(path, create=True)
    assert path.read_bytes() == before


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": "commentary-studio", "videos": ' + "[" * 200_000, "100 levels"),
        ("<ANNOTATION_DOCUMENT>" + "<a>" * 200_000, "100 levels"),
        (f'<!DOCTYPE x [<!ENTITY e0 "ha">{LAUGHS}]><ANNOTATION_DOCUMENT>&e12;</ANNOTATION_DOCUMENT>', "entities"),
        (None, "over 200 MB"),
    ],
    ids=["json", "xml", "entities", "size"],
)
def test_files_beyond_the_limits_are_refused(tmp_path, content, message):
    with (path := tmp_path / "file.txt").open("w") as file:
        file.write(content) if content else file.truncate(LARGEST_BYTES + 1)
    with pytest.raises(StudioError, match=message):
        commentary_studio.read(path)


def test_brackets_in_text_are_not_nesting(tmp_path):
    commentary_studio.write(track := track_of((0, 1000, '\\" [{' * 500)), tmp_path / "lines.json")
    assert cues(commentary_studio.read(tmp_path / "lines.json")[0].tracks[0]) == cues(track)


def npy():
    np.save(buffer := io.BytesIO(), np.ones((3, 4), np.float32))
    return buffer.getvalue()


READERS = {
    "settings": (
        b'epochs = 3\nfeatures = ["img"]\n[a]\nb = 1.5',
        lambda path: make_config("soccer", None, read_settings(path)),
    ),
    "pronunciations": (b"Leicester = Lester\nVAR = V A R", read_pronunciations),
    "words": (b"goal goals\nshot, shoot", SignificantWords),
    "features": (npy(), read_array),
    "labels": (
        b'{"annotations": [{"gameTime": "1 - 00:07", "label": "Goal", "position": "7000", "team": "home"}]}',
        commentary_studio.read,
    ),
    "spotting": (
        b'{"predictions": [{"gameTime": "1 - 0:07", "label": "Goal", '
        b'"position": "7", "half": "1", "confidence": "0.9"}]}',
        commentary_studio.read,
    ),
    "activitynet": (
        b'{"v_a": {"duration": 9.5, "timestamps": [[0, 2.5]], "sentences": ["One."]}}',
        commentary_studio.read,
    ),
    "ass": (
        b"[Script Info]\n[Events]\nFormat: Start, End, Text\nDialogue: 0:00:01.00,0:00:02.00,{\\i1}One",
        commentary_studio.read,
    ),
}
NOISE = st.binary(max_size=4) | st.sampled_from(
    [b"-", b"null", b"[]", b"{}", b"1e999", b"9" * 30, b'""', b"nan", b"true"]
)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", READERS)
@given(cut=st.integers(0, 10_000), length=st.integers(0, 9), noise=NOISE)
def test_every_other_parser_reads_or_refuses_damage(tmp_path, kind, cut, length, noise):
    (whole, read), path = READERS[kind], tmp_path / "file"
    cut %= len(whole)
    path.write_bytes(whole[:cut] + noise + whole[cut + length :])
    try:
        read(path)
    except StudioError as error:
        assert str(error).startswith((str(path), "the settings", "those settings"))


def test_damaged_preferences_give_the_defaults(home):
    Preferences(theme="dark").save()
    (file := home / "data" / "preferences.json").write_bytes(file.read_bytes()[:30])
    assert Preferences.load() == Preferences()
