import os
import time

import numpy as np
import pytest

from commentary_studio.core.base import cache
from commentary_studio.core.base.files import remove_abandoned_drafts
from commentary_studio.core.base.folders import cache_folder
from commentary_studio.core.catalogue.downloads import weights_key
from commentary_studio.models.runtime.cache import ArrayCache

pytestmark = pytest.mark.empty_caches


def age(path, hours):
    os.utime(path, (time.time() - 3600 * hours,) * 2)


def test_the_least_recently_used_go_and_what_is_in_use_stays():
    arrays = ArrayCache("things")
    for hours, key in ((3, b"a"), (2, b"b"), (1, b"c")):
        arrays.keep(key, np.zeros(1000, np.uint8))
        age(arrays._path(key), hours)
    arrays.find(b"a")
    assert cache.is_trim_due()
    cache.trim(2500)
    assert [arrays.has(key) for key in (b"a", b"b", b"c")] == [True, False, True]
    assert (2000 < cache.size_bytes() < 2500, cache.is_trim_due()) == (True, False)
    cache.trim(0)
    assert [arrays.has(key) for key in (b"a", b"c")] == [True, False]
    cache.clear()
    assert not (cache_folder() / "things").exists()


@pytest.mark.parametrize("parent", ["runs", "snapshots"])
def test_checkpoints_that_differ_only_in_a_late_shard_have_their_own_keys(tmp_path, parent):
    folders = [tmp_path / parent / f"checkpoint-{step}" for step in (1000, 1500)]
    for folder in folders:
        folder.mkdir(parents=True)
        for shard in range(5):
            (folder / f"{shard}.safetensors").write_text(folder.name if shard == 4 else "frozen")
    keys = [weights_key(folder) for folder in folders]
    assert (len(set(keys)), weights_key(folders[0])) == (2, keys[0])
    (folders[0] / "4.safetensors").write_text("trained further")
    assert weights_key(folders[0]) != keys[0]


def test_only_an_old_draft_of_ours_is_swept_away(tmp_path):
    for name, hours in {".0123456789ab.part.mp4": 2, ".ba9876543210.part.mp4": 0, ".film.part.mp4": 2}.items():
        (tmp_path / name).touch()
        age(tmp_path / name, hours)
    remove_abandoned_drafts(tmp_path)
    assert sorted(file.name for file in tmp_path.glob(".*")) == [".ba9876543210.part.mp4", ".film.part.mp4"]
