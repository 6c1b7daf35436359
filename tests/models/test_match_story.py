import json
import shutil
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import commentary_studio
from benchmarks import match_story
from commentary_studio import Match, Track, Utterance, Video
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.actions import LABELS, Action, actions_track
from commentary_studio.core.evaluation.metrics.whole_tracks import soccernet_windowed
from commentary_studio.core.sports.halves import half_of
from commentary_studio.core.sports.soccer_story import SoccerStory
from commentary_studio.core.sports.team_sheets import Fact, parse_sheet, read_sheets
from commentary_studio.core.tts.voice_choice import saying_of
from support import DATA, needs_data, studio

MATCH = Match(home="Reds", away="Blues", game="league/season/game")


def video_of(*actions, match=MATCH):
    lines = tuple(Action(round(60_000 * minute), *rest).as_line() for minute, *rest in actions)
    return Video("", (Track("Actions", lines, kind="actions"),), match=match)


def told(*actions, match=MATCH):
    video = video_of(*actions, match=match)
    return match_story.composed(video, [video])


@pytest.mark.slow
@needs_data
def test_the_story_of_every_shared_match_is_true_named_and_varied():
    found = match_story.audit(DATA / "soccer/SoccerNet")
    assert found.faults == []
    assert (found.counts["halves"], found.counts["Goal in the line-ups"]) == (186, 8)
    assert min(found.counts[kind] for kind in ("scores", "counts", "cards")) > 300
    assert (found.most_uses <= 3, found.least_distinct >= 0.75) == (True, True)


def test_the_audit_notices_a_false_line():
    video = video_of((1, "Goal", "home"))
    [action] = half_of(video, [], actions_track(video))[0].actions
    text = "The equaliser, and it's 1–1. It's their third corner of the half. A red card!"
    line = Utterance(0, 1, text, details={"action_id": action.id})
    assert len(list(match_story._false_claims(line, video, [], [action], match_story.Counter()))) == 4


def test_a_marked_goal_that_is_ruled_out_comes_off_the_score():
    assert "back to 0–0" in told((1, "Goal", "home"), (2, "Goal ruled out", "home"))[1].text


def test_a_sheet_with_the_sides_swapped_follows_the_teams_names(tmp_path):
    (tmp_path / "sheet.txt").write_text("Home: Blues\nCy Lee\nAway: Reds\nAna Ruiz")
    match = read_sheets(tmp_path / "sheet.txt", MATCH)
    assert (match.home, match.home_players) == ("Reds", ("Ana Ruiz",))


def test_the_story_remembers_and_names():
    match = replace(MATCH, home_sheet="Ana Ruiz 3', 21'\nBea Sol: red 30'", away_sheet="Cy Lee: goal 11'")
    corners = [(minute, "Corner", "away") for minute in (24, 25, 26)]
    lines = told(
        (2.5, "Goal", "home"),
        (10, "Goal", "away"),
        (20, "Goal", "home"),
        *corners,
        (29, "Red card", "home"),
        match=match,
    )
    first, level, second, _, _, corner, red = (line.text for line in lines)
    assert ("Ana Ruiz" in first, "Cy Lee" in level, "1–1" in level) == (True, True, True)
    assert any(words in second for words in ("a second for Ana Ruiz", "Two goals now for Ana Ruiz"))
    assert "in five minutes" in corner
    assert ("Bea Sol" in red, red.endswith("ten.")) == (True, True)
    assert [saying_of(Track(""), line, {}).excitement for line in (lines[1], lines[3])] == [1, 0]


def test_a_run_of_actions_is_one_line_and_a_doubtful_name_is_left_out():
    match = replace(MATCH, home_sheet="Ana Ruiz: yellow 20'\nBea Sol: yellow 20'")
    goal, card = told(
        (5, "Corner", "home"),
        (5.03, "Shots on target", "home"),
        (5.05, "Goal", "home"),
        (19.5, "Yellow card", "home"),
        match=match,
    )
    assert "corner" in goal.text
    assert "Ana" not in card.text and "Bea" not in card.text


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.integers(0, 44), st.sampled_from(LABELS), st.sampled_from(("home", "away"))),
        unique_by=lambda own: own[0],
    ),
    st.integers(0, 44),
)
def test_news_never_depends_on_what_happens_later(actions, minute):
    def news(own):
        video = video_of(*own)
        every = SoccerStory(half_of(video, [video], actions_track(video))[0]).news
        return [(own.keys, own.score, own.remarks) for own in every if own.action.time_ms <= 60_000 * minute]

    assert news(actions) == news([action for action in actions if action[0] <= minute])


def test_team_sheets_are_read_as_people_type_them(tmp_path):
    sheet = parse_sheet(
        "9. Ana Ruiz 23’, 45+2' (pen)\nBea Sol: on 70 for Ana Ruiz; booked 88\nCy Lee, Di Wu\nEd 5' (og)"
    )
    assert sheet.players == ("Ana Ruiz", "Bea Sol", "Cy Lee", "Di Wu", "Ed")
    assert sheet.facts[1:] == (
        Fact("Ana Ruiz", "goal", 47, 1),
        Fact("Bea Sol", "on", 70, 2, "Ana Ruiz"),
        Fact("Bea Sol", "yellow", 88, 2),
        Fact("Ed", "own goal", 5, 1),
    )
    (file := tmp_path / "sheet.txt").write_text("Home: Köln\r\nMüller 3'\r\n\r\nAway: Bonn\r\nOh 4' maybe", "utf-16")
    with pytest.raises(StudioError, match="line 5"):
        read_sheets(file, Match())


@settings(max_examples=100)
@given(st.text("Ab 019'+:,;()\ngoalnfr"))
def test_any_team_sheet_is_read_or_refused(text):
    try:
        sheet = parse_sheet(text)
    except StudioError as error:
        assert "line" in str(error)
    else:
        assert {fact.player for fact in sheet.facts} <= set(sheet.players)


@needs_data
def test_the_caption_trees_are_found_and_results_are_written_as_a_tree(tmp_path):
    source = next(DATA.glob("soccer/SoccerNet/*/*/*Swansea 2 - 1 Manchester United"))
    game = source.relative_to(source.parents[2])
    features = tmp_path / "SoccerNet/caption-2023/train" / game / "1_baidu_soccer_embeddings.npy"
    for folder, name in (("", "Labels-v2.json"), ("caption-2024", "Labels-caption.json")):
        (tmp_path / "SoccerNet" / folder / game).mkdir(parents=True)
        shutil.copy(source / name, tmp_path / "SoccerNet" / folder / game)
    features.parent.mkdir(parents=True)
    features.touch()
    first, _ = commentary_studio.read(tmp_path / "SoccerNet" / game)
    assert "Ander Herrera" in first.match.away_players
    assert half_of(first, [], None)[0].features_file("baidu") == features
    assert (
        studio("generate", tmp_path / "SoccerNet", "--format", "dense-captioning", "-o", tmp_path / "out").returncode
        == 0
    )
    entries = json.loads((tmp_path / "out" / game / "results_dense_captioning.json").read_text())["predictions"]
    assert {entry["half"] for entry in entries} == {"1", "2"}
    assert not any("Herrera" in entry["comment"] or "Swansea" in entry["comment"] for entry in entries)


def test_soccernets_metric_takes_the_references_that_its_own_scorer_takes():
    labels = {"a": "corner", "b": "time", "c": "attendance", "d": None}
    references = Track("", tuple(Utterance(0, 9, text, details={"label": label}) for text, label in labels.items()))
    seen = []

    def inner(texts, wanted):
        seen.extend(wanted)
        return type("Scored", (), {"value": 1})

    soccernet_windowed(Track("", (Utterance(0, 9, "x"),)), [references], inner)
    assert seen == [("a",), ("d",)]
