"""What each release stored opens whole. A new format adds a folder of fixtures; none is ever edited."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

import commentary_studio
from commentary_studio.app.cli.predict import predict
from commentary_studio.core.project import schema
from commentary_studio.core.project.project import Project
from commentary_studio.core.project.sounds import Sounds
from support import FIXTURES, write_shots


@pytest.fixture(params=sorted(folder.name for folder in FIXTURES.iterdir()))
def release(request, tmp_path):
    return Path(shutil.copytree(FIXTURES / request.param, tmp_path / "release"))


def holds(found, wanted):
    """Later releases may add fields."""
    if isinstance(wanted, dict):
        return all(key in found and holds(found[key], value) for key, value in wanted.items())
    if isinstance(wanted, list):
        return len(found) == len(wanted) and all(map(holds, found, wanted))
    return found == wanted


def plain(value, folder):
    return json.loads(msgspec.json.encode(value).replace(f"{folder}/".encode(), b""))


def test_this_revision_has_its_fixtures():
    assert (FIXTURES / schema.REVISION).is_dir()


def test_the_project_and_the_export_open_whole(release):
    wanted = json.loads((release / "expected.json").read_bytes())
    with Project(release / "study.commentary") as project, Sounds(project.path) as sounds:
        videos = project.contents.videos
        takes = [take for video in videos for track in video.tracks for take in project.contents.takes(track.id)]
        sums = [sum(int(abs(part.astype(int)).sum()) for part, _ in sounds.whole(take.sound_id)) for take in takes]
        found = {"videos": videos, "takes": takes, "sounds": sums, "settings": project.settings_under("")}
        assert holds(plain(found, release), wanted)
        assert len(project.superseded()) == 1
    assert holds(plain(commentary_studio.read(release / "study.json"), release), wanted["videos"])


def test_the_checkpoint_predicts_as_it_did(release):
    predict("timing", write_shots(release, "test", 1, 6, 1), release / "made.csv", str(release / "run"))
    assert (release / "made.csv").read_text() == (release / "spans.csv").read_text()
