"""Adding lines, the cast, and shot changes."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from commentary_studio.core.domain import cast, line_edits
from commentary_studio.core.domain.commentary import Track, Video
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.library_edits import add_videos
from commentary_studio.core.media.shots import find_shots
from support import DATA, ffmpeg, ignore, needs_data

MEMBERS = st.builds(cast.Member, st.sampled_from(["Ana", "Rex", "Bo"]), st.sampled_from(["", "dog", "in red: tall"]))


def contents_of(*videos):
    contents = Contents()
    contents.apply(add_videos(contents, videos))
    return contents


@given(
    st.lists(st.tuples(st.integers(0, 20_000), st.integers(0, 12)), max_size=12),
    st.sampled_from(["written", "generated"]),
)
def test_an_added_line_overlaps_none_and_never_comes_before_the_playhead(steps, kind):
    track = Track("", kind=kind)
    contents = contents_of(Video("v", (track,), duration_ms=20_000))
    for at_ms, words in steps:
        contents.apply(edit := line_edits.add_line(contents, track.id, at_ms))
        added = edit.after[-1].item
        assert added.start_ms >= at_ms and added.end_ms - added.start_ms >= 500
        contents.apply(line_edits.set_text(contents, added, "word " * words))
    lines = contents.track(track.id).utterances
    assert len(lines) == len(steps)
    assert all(earlier.end_ms <= later.start_ms for earlier, later in pairwise(lines))


@given(st.lists(st.tuples(MEMBERS, st.integers(0, 2), st.booleans() | st.none() | MEMBERS), max_size=10))
def test_the_cast_and_the_videos_names_agree_after_any_edits(steps):
    videos = [Video(name) for name in "abc"]
    contents, stored = contents_of(*videos), None
    everyone, present = set(), [set(), set(), set()]
    for member, index, change in steps:
        if isinstance(change, bool):
            edit = cast.set_presence(contents, stored, member, [videos[index].id], is_in=change)
            everyone.add(member)
            (present[index].add if change else present[index].discard)(member)
        else:
            edit = cast.replace_member(contents, stored, member, change)
            for members in (everyone, *present):
                if member in members:
                    members.remove(member)
                    members.update([change] if change else [])
        contents.apply(edit)
        [(_, _, stored)] = edit.settings
    assert sorted(cast.cast_of(contents, stored)) == sorted(everyone)
    assert [sorted(cast.members_in(video)) for video in contents.videos] == list(map(sorted, present))


def test_a_cut_is_found_to_the_frame_and_a_flash_is_not(tmp_path):
    flash = "eq=brightness=0.8:enable='eq(n,10)'"
    graph = f"testsrc2=s=160x90:r=25:d=1,{flash}[a];smptebars=s=160x90:r=25:d=1[b];[a][b]concat"
    ffmpeg("-filter_complex", graph, video := tmp_path / "cut.mp4")
    assert find_shots(video, ignore) == (1000,)


@needs_data
@pytest.mark.parametrize("name", ["videos/v_GGSY1Qvo990.mp4", "unedited/car-detection.mp4"])
def test_a_single_shot_has_no_cut(name):
    assert find_shots(DATA / name, ignore) == ()
