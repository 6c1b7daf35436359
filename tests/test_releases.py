"""What each release stored opens whole. A release adds a folder of fixtures; none is ever edited."""

import json
import shutil
import tomllib
from pathlib import Path

import msgspec
import pytest

import commentary_studio
from commentary_studio.app.cli.predict import predict
from commentary_studio.core.base.folders import data_folder
from commentary_studio.core.domain.line_takes import chosen_take
from commentary_studio.core.generation.styles import find_style
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.project import schema
from commentary_studio.core.project.project import Project
from commentary_studio.core.project.sounds import Sounds
from commentary_studio.core.servers.known import known_servers
from support import FIXTURES, track_of, write_shots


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
    wanted_superseded = wanted.pop("superseded", 1)
    with Project(release / "study.commentary") as project, Sounds(project.path) as sounds:
        videos = project.contents.videos
        takes = [take for video in videos for track in video.tracks for take in project.contents.takes(track.id)]
        sums = [sum(int(abs(part.astype(int)).sum()) for part, _ in sounds.whole(take.sound_id)) for take in takes]
        found = {"videos": videos, "takes": takes, "sounds": sums, "settings": project.settings_under("")}
        assert holds(plain(found, release), wanted)
        assert len(project.superseded()) == wanted_superseded
    assert holds(plain(commentary_studio.read(release / "study.json"), release), wanted["videos"])


def test_a_lines_take_keeps_its_sound_when_its_project_is_closed(tmp_path):
    path = shutil.copy(FIXTURES / "0004/study.commentary", tmp_path / "study.commentary")
    Project(path).close()
    with Project(path) as project, Sounds(project.path) as sounds:
        [excerpt] = chosen_take(project.contents.videos[0].tracks[0].utterances[0]).excerpts
        assert sum(len(part) for part, _ in sounds.whole(excerpt.sound_id)) == 24_000


def test_the_checkpoint_predicts_as_it_did(release):
    predict("timing", write_shots(release, "test", 1, 6, 1), release / "made.csv", str(release / "run"))
    assert (release / "made.csv").read_text() == (release / "spans.csv").read_text()


def test_a_run_and_a_track_that_name_a_withdrawn_model_still_load(release):
    card = json.loads((release / "run/model.json").read_text())
    card["facts"]["revisions"] = {"minilm-onnx": "0" * 40}
    (release / "run/model.json").write_text(json.dumps(card))
    test_the_checkpoint_predicts_as_it_did(release)
    track = track_of((0, 900, "A car."), kind="generated", origin={"revisions": {"minilm-onnx": "0" * 40}})
    commentary_studio.add(release / "study.commentary", release / "sample.mp4", track)
    assert commentary_studio.read(release / "study.commentary", track="Track")[0].tracks == (track,)


@pytest.mark.parametrize("stored", sorted(FIXTURES.glob("*/data")), ids=lambda path: path.parent.name)
def test_preferences_servers_and_styles_open_whole(stored):
    shutil.copytree(stored, data_folder())
    for loaded, file in ((Preferences.load(), "preferences.json"), (known_servers(), "servers.json")):
        assert holds(plain(loaded, stored), json.loads((stored / file).read_bytes()))
    name = Preferences.load().generation.style
    assert holds(plain(find_style(name), stored), tomllib.loads((stored / f"styles/{name}.toml").read_text()))
