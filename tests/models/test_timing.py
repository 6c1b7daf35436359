from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from commentary_studio.models.features.base import Features
from commentary_studio.models.timing.changes import ChangeTiming


def spans(shot_seconds, motion=0.0, talkativeness=0.5):
    """For synthetic features in which each shot is unlike every other."""
    shots = np.repeat(np.arange(len(shot_seconds)), shot_seconds)
    probes = np.arange(len(shots) * 4) * 250
    cuts = np.isin(probes, np.cumsum(shot_seconds) * 1000).astype("f4")
    whole = Features(probes[::4], np.eye(len(shot_seconds), dtype="f4")[shots], probes, np.maximum(cuts, motion), cuts)
    chunks = (whole.between(start, start + 30_000) for start in range(0, whole.end_ms, 30_000))
    return list(ChangeTiming().spans(chunks, talkativeness, {}))


def test_a_still_video_is_spoken_of_only_at_its_cuts():
    assert [start for start, _ in spans([29, 32, 100, 9])] == [0, 29_000, 61_000, 161_000]


def test_talkativeness_sets_the_pace_of_an_eventful_video():
    quiet, usual, chatty = (len(spans([210], 0.2, level)) for level in (0, 0.5, 1))
    assert quiet < usual < chatty
    assert 5 <= 210 / usual <= 10


@given(st.lists(st.integers(1, 40), min_size=1, max_size=15), st.sampled_from([0, 0.2]), st.floats(0, 1))
def test_spans_are_in_order_and_inside_the_video(shots, motion, talkativeness):
    found = spans(shots, motion, talkativeness)
    assert found
    assert all(0 <= start < end <= sum(shots) * 1000 for start, end in found)
    assert all(one[1] <= other[0] for one, other in pairwise(found))
