import shutil
from dataclasses import replace

import pytest
from huggingface_hub import constants
from local_hub import serving, write_sharded_model

from commentary_studio import StudioError
from commentary_studio.core.catalogue.downloads import cache_entry, installed_folder, model_folder, revision_of
from commentary_studio.core.catalogue.models import base_model, find_pretrained
from commentary_studio.core.catalogue.storage import export_models, import_models, remove_model
from commentary_studio.core.jobs.messages import Notice
from support import ignore

PINNED = find_pretrained("smolvlm2-256m", "utterance")
OTHER_COMMIT = "b" * 40


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HOME", str(tmp_path))  # Or removing a model would remove the real one's conversions.


@pytest.fixture
def files(tmp_path):
    return write_sharded_model(tmp_path / "published")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def download(row):
    events = []
    folder = model_folder(row, events.append)
    return revision_of(folder), [event.text for event in events if isinstance(event, Notice)]


def test_the_pinned_commit_is_downloaded_though_there_is_a_newer_one(files):
    with serving(files, PINNED.commit, main=OTHER_COMMIT):
        assert download(PINNED) == (PINNED.commit, [])
        assert download(find_pretrained("someone/else", "utterance")) == (OTHER_COMMIT, [])
    assert installed_folder(base_model(PINNED.source)) == installed_folder(PINNED)


@pytest.mark.parametrize("row", [PINNED, replace(PINNED, files=("tokenizer.json",))])
def test_a_mirror_without_the_pinned_commit_gives_its_newest_and_that_is_said(files, row):
    with serving(files, OTHER_COMMIT):
        revision, [notice] = download(row)
    assert revision == OTHER_COMMIT
    assert f"pinned to commit {PINNED.commit[:12]}" in notice


def test_a_refusal_is_not_taken_for_a_missing_commit(files):
    with serving(files, PINNED.commit, refused=[PINNED.commit]), pytest.raises(StudioError, match="did not supply"):
        download(PINNED)


@pytest.mark.parametrize("commit", [PINNED.commit, ""], ids=["pinned", "as released"])
def test_a_download_works_offline_and_can_be_carried(files, tmp_path, commit):
    with serving(files, PINNED.commit, main=OTHER_COMMIT):
        revision, _ = download(replace(PINNED, commit=commit))
    assert revision_of(installed_folder(PINNED)) == revision == (commit or OTHER_COMMIT)
    export_models([PINNED], tmp_path / "stick", ignore)
    assert (tmp_path / "stick" / cache_entry(PINNED).name / "refs" / "main").read_text() == revision
    assert remove_model(PINNED)
    assert import_models(tmp_path / "stick", ignore) == [PINNED.source]
    assert revision_of(installed_folder(PINNED)) == revision
    assert contents(installed_folder(PINNED)) == contents(files)


def test_exporting_again_keeps_a_file_that_was_changed(files, tmp_path):
    with serving(files, PINNED.commit):
        download(PINNED)
    for _ in range(2):
        export_models([PINNED], tmp_path / "stick", ignore)
    [changed] = (tmp_path / "stick").rglob("tokenizer.json")
    changed.write_text("mine")
    with pytest.raises(StudioError, match=r"tokenizer\.json: differs"):
        export_models([PINNED], tmp_path / "stick", ignore)
    assert changed.read_text() == "mine"


def test_importing_one_voice_does_not_hide_another_from_an_older_commit(files, tmp_path):
    old, new = (replace(PINNED, files=(name,)) for name in ("config.json", "tokenizer.json"))
    with serving(files, PINNED.commit, main=OTHER_COMMIT):
        download(new)
        export_models([new], tmp_path / "stick", ignore)
        remove_model(new)
        download(replace(old, commit=""))
    import_models(tmp_path / "stick", ignore)
    assert [revision_of(installed_folder(row)) for row in (old, new)] == [OTHER_COMMIT, PINNED.commit]


def test_a_missing_shard_is_no_model_and_only_it_needs_room_and_fetching(files, monkeypatch):
    first, last = sorted(files.glob("*.safetensors"))
    first.write_bytes(bytes(1_000_000))
    refused = [f"GET /{PINNED.source}/resolve/{PINNED.commit}/{last.name}"]
    with serving(files, PINNED.commit, refused=refused), pytest.raises(StudioError):
        download(PINNED)
    assert installed_folder(PINNED) is None
    nearly_full = shutil.disk_usage(files)._replace(free=100_500_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: nearly_full)
    with serving(files, PINNED.commit) as sent:
        download(PINNED)
    assert [name for name in sent if name.endswith(".safetensors")] == [last.name]
