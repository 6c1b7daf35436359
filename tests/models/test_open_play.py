import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest
from mock_server import text_of

import commentary_studio
from commentary_studio import Match, Track, Utterance, Video
from commentary_studio.core.domain import library_edits
from commentary_studio.core.domain.actions import Action
from commentary_studio.core.domain.scenes import Scene, scenes_of, with_scenes
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.jobs.lines import Collector
from commentary_studio.core.media.reader import probe
from commentary_studio.core.project.project import Project
from commentary_studio.core.sports import edits
from commentary_studio.core.sports.halves import half_of
from commentary_studio.core.sports.jobs import CaptionJob
from commentary_studio.core.sports.retelling import retell_all
from commentary_studio.core.sports.stories import story_of
from commentary_studio.models.soccer.broadcast.pitch_view import pitch_view
from commentary_studio.models.soccer.broadcast.replays import replays_in
from commentary_studio.models.soccer.commentary import comment_on_half
from commentary_studio.models.soccer.open_play import misstates_the_score
from support import studio

MATCH = Match(home="Reds", away="Blues", opening_score=(1, 0), half=2)


def broadcast(*, has_goal=True, match=MATCH):
    """Synthetic scenes of twenty minutes. The side in blue attacks the left, and scores there after five."""
    spans = [(0, 1200, "direction", "left", "blue"), (0, 1200, "direction", "right", "red"), (0, 302, "play")]
    spans += [(295, 302, "goalmouth", "left"), (304, 312, "celebration"), (315, 325, "replay"), (330, 1200, "play")]
    spans += [(at, at + 4, "attack", "left") for at in (40, 400, 500)] + [(600, 608, "replay")]
    scenes = [
        Scene(1000 * first, 1000 * last, *rest, clock_ms=3_000_000 + 1000 * first, half=2)
        for first, last, *rest in spans
    ]
    goals = [Action(300_000, "Goal", "away", confidence=0.9, player="Cy Lee", clock_ms=3_300_000, half=2)] * has_goal
    track = with_scenes(Track("Actions", tuple(own.as_line() for own in goals), kind="actions"), scenes)
    return Video("Match", (track,), match=match, duration_ms=1_200_000)


def told(video, **settings):
    made = Collector(lambda event: None)
    comment_on_half(CaptionJob(half_of(video, [video], video.tracks[0])[0], **settings), made)
    return made.track


def said_at(track, second):
    return next(line.text for line in track.utterances if 1000 * second <= line.start_ms < 1000 * second + 5000)


def test_a_broadcast_is_told_from_end_to_end_with_its_replays():
    track = told(broadcast())
    lines = track.utterances
    assert max(after.start_ms - before.end_ms for before, after in pairwise(lines)) < 40_000
    assert all(before.end_ms <= after.start_ms for before, after in pairwise(lines))
    assert max(Counter(own for line in lines for own in re.split(r"(?<=[.!]) ", line.text)).values()) <= 2
    assert "Cy Lee" in said_at(track, 315) and not re.search("goal|Lee", said_at(track, 600))
    for line in lines:
        assert set(re.findall(r"\d–\d", line.text)) <= {"1–1" if line.start_ms >= 300_000 else "1–0"}


@pytest.mark.parametrize(
    ("has_goal", "given", "is_named"),
    [
        (True, {}, True),
        (False, {}, False),
        (False, {"home_kit": "Red and white"}, True),
        (False, {"home_attacks": "right"}, True),
    ],
)
def test_a_side_is_named_only_on_evidence_or_the_users_word(has_goal, given, is_named):
    track = told(broadcast(has_goal=has_goal, match=replace(MATCH, **given)))
    for text in (said_at(track, second) for second in (40, 400, 500)):
        assert bool(re.search("[Tt]he Reds|for Blues|^Reds (have|are)", text)) == is_named
        assert is_named or "the side in blue" in text


def test_the_lulls_follow_a_goal_that_is_rejected(tmp_path):
    video = broadcast()
    video = replace(video, tracks=(*video.tracks, told(video)))
    with Project(tmp_path / "match.commentary", create=True) as project:
        contents = project.contents
        project.apply(library_edits.add_videos(contents, [video]))
        for is_hidden in (True, False):  # Hiding the actions changes none of them.
            project.apply(edit := library_edits.change(contents, video.tracks[0].id, "Hide", hidden=is_hidden))
            assert not any(retell_all(contents, contents.video(video.id), edit))
        project.apply(edit := edits.judge_actions(contents, video.tracks[0].utterances, is_right=False))
        for own in retell_all(contents, contents.video(video.id), edit):
            project.apply(own)
        lines = contents.video(video.id).tracks[1].utterances
    assert len(lines) > 30 and not any(re.search("1–1|Lee|celebrat", line.text) for line in lines)


@pytest.mark.slow
def test_scenes_survive_a_file_of_actions_and_a_project_without_its_video_is_told(tmp_path):
    video = broadcast()
    commentary_studio.write(video, tmp_path / "actions.json", format="spotting")
    assert scenes_of(commentary_studio.read(tmp_path / "actions.json")[0].tracks[0]) == scenes_of(video.tracks[0])
    with Project(project := tmp_path / "match.commentary", create=True) as stored:
        stored.apply(library_edits.add_videos(stored.contents, [video]))
    assert studio("generate", project, "--two-voices").returncode == 0
    [found] = commentary_studio.read(project)
    assert {line.speaker for line in found.tracks[1].utterances} == {"Caller", "Analyst"}


def test_a_capable_model_calls_open_play_and_may_not_contradict_the_match(server, sample, scripted):
    def fault(request):
        found = re.search(r"Your voice is free from ([\d.]+)", prompt := text_of(request))
        if found and "animation" not in prompt:
            text = f"{found[1]} | It's 3-0 now.\n{float(found[1]) + 2} | On it goes, at {found[1]}."
            return 200, {"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}, {}
        return None

    server.fault = fault
    goal = Action(15_000, "Goal", "away", player="Cy Lee")
    scenes = [Scene(0, 19_000, "play", clock_ms=3_000_000, half=2), Scene(19_000, 23_000, "replay")]
    track = with_scenes(Track("Actions", (goal.as_line(),), kind="actions"), scenes)
    video = Video(
        "",
        (track,),
        match=replace(MATCH, home_sheet="9 Ana Ruiz"),
        path=str(sample),
        duration_ms=probe(sample).duration_ms,
    )
    lines = told(video, settings=GenerationSettings(server=server.url)).utterances
    assert sum("On it goes" in line.text for line in lines) >= 2 and not any("3-0" in line.text for line in lines)
    assert "1–1" in said_at(Track("", lines), 15)
    assert all(before.end_ms <= after.start_ms for before, after in pairwise(lines))
    first, *_, last = (own for own in server.prompts if "Write the commentary" in own and "animation" not in own)
    assert all(fact in first for fact in ("Reds 1–0 Blues", "50 minutes", "9 Ana Ruiz")) and "Cy Lee" not in first
    assert "Reds 1–1 Blues" in last and any("are a replay" in prompt for prompt in server.prompts)


@pytest.mark.parametrize(
    ("text", "is_wrong"),
    [
        ("It's 0-1.", False),
        ("One-nil up.", False),
        ("A 4-4-2, a one-two, at 52:10.", False),
        ("Two nil.", True),
        ("1 all!", True),
    ],
)
def test_only_a_wrong_score_is_taken_for_one(text, is_wrong):
    video = broadcast()
    assert misstates_the_score(Utterance(0, 1, text), story_of(half_of(video, [], video.tracks[0])[0])) == is_wrong


def synthetic_thumbnails(seconds, wipes=()):
    dice = np.random.default_rng(0)
    texture = cv2.resize(dice.integers(-30, 30, (6, seconds * 2, 3)).astype("f4"), (seconds * 10 + 32, 18))
    thumbnails = np.array([texture[:, at : at + 32] + (70, 120, 50) for at in range(seconds * 10)]).astype(np.uint8)
    for second in wipes:
        thumbnails[10 * second - 2 : 10 * second + 3, 2:16, 4:28] = 230, 30, 200
    return thumbnails


def test_wipes_pair_off_around_replays_though_one_is_missed():
    is_wide = [not (20 <= second < 30 or 60 <= second < 70 or 100 <= second < 112) for second in range(140)]
    found = replays_in(synthetic_thumbnails(140, wipes=(20, 30, 70, 100, 112)), is_wide, cuts=[])
    assert np.array(found) == pytest.approx(np.array([(20, 30), (100, 112)]), abs=0.4)


def test_pictures_that_come_again_slowly_are_a_replay():
    thumbnails = synthetic_thumbnails(60)
    assert replays_in(thumbnails, [True] * 60, cuts=[30, 38]) == []
    thumbnails[300:380] = thumbnails[150:190].repeat(2, 0)
    assert replays_in(thumbnails, [True] * 60, cuts=[30, 38]) == [(30, 38)]


def test_a_goal_line_slopes_down_towards_its_own_end():
    picture = np.full((360, 640, 3), (60, 60, 90), np.uint8)
    cv2.fillConvexPoly(picture, np.array([(0, 110), (220, 100), (640, 185), (640, 360), (0, 360)]), (80, 130, 50))
    for x in (100, 300, 500):
        picture[240:265, x : x + 8] = 220, 200, 40
    right, left = pitch_view(picture), pitch_view(picture[:, ::-1].copy())
    assert (right.slope, left.slope) == pytest.approx((0.2, -0.2), abs=0.03)
    assert (right.has_corner, len(right.players)) == (True, 3)
