import json
import random
import subprocess
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic_match import short_broadcast

import commentary_studio
from benchmarks.broadcasts.filming import RATE
from commentary_studio import Match
from commentary_studio.app.cli.spot import spot
from commentary_studio.app.cli.train import train
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.actions import LABELS, Action, actions_in
from commentary_studio.core.domain.scenes import scenes_of
from commentary_studio.core.evaluation.metrics.spotting import LOOSE, TIGHT, average_map
from commentary_studio.core.runs.run import Run
from commentary_studio.core.sports.pitch import looks_like_a_match
from commentary_studio.models.observers.ocr import Character, TextBox
from commentary_studio.models.soccer.broadcast.board import Board, boards_in
from commentary_studio.models.soccer.broadcast.captions import captions_in
from commentary_studio.models.soccer.broadcast.clock import MatchClock
from commentary_studio.models.soccer.broadcast.rows import Row
from commentary_studio.models.soccer.broadcast.scores import history_of
from commentary_studio.models.soccer.broadcast.teams import main_board, with_teams
from commentary_studio.models.soccer.broadcast.viewing import Graphic, Reading
from support import clock_video, studio


def rows_of(*texts):
    return [
        Row(
            TextBox(0, 24 * number, 10 * len(text), 24 * number + 20),
            text,
            tuple(Character(own, 10 * index + 5, 1) for index, own in enumerate(text)),
        )
        for number, text in enumerate(texts)
    ]


def readings_of(*parts, teams=("BRA", "GER"), is_overlay=True):
    """Each part is a number of seconds, a score or None, and the clock as it begins or None."""
    readings, second = [], 0
    for seconds, score, clock in parts:
        for step in range(seconds if score else 0):
            board = Board(*teams, score, TextBox(0, 0, 99, 20), 20, 1, None if clock is None else clock + step)
            readings.append(Reading(second + step, board, is_overlay))
        second += seconds
    return readings


@pytest.mark.parametrize(
    ("texts", "clock"),
    [
        (["23:45  BRA O-1 GER  LIVE"], 1425),
        (["BRA0:1GER", "23:45"], 1425),
        (["BRA 0  23:45  1 GER"], 1425),
        (["BRA 011 GER  2ND"], None),
        (["BRA  0  GER  1  24'"], 1410),
        (["BRA  0", "GER  1  45:00  1:12  +3"], 2700),
    ],
)
def test_a_board_is_read_in_any_layout(texts, clock):
    [board] = boards_in(rows_of(*texts))
    assert (board.home, board.away, board.score, board.clock_s) == ("BRA", "GER", (0, 1), clock)


@pytest.mark.parametrize(
    ("parts", "opening", "goals", "taken_back"),
    [
        ([(9, (2, 0), 600), (2, (2, 1), 609), (9, (2, 0), 611)], (2, 0), [], 0),
        ([(9, (0, 0), 600), (9, (1, 0), 609), (30, (0, 0), 595), (9, (1, 0), 648)], (0, 0), [(1, 0)], 0),
        ([(9, (0, 0), None), (9, (1, 0), None), (8, (0, 0), None), (9, (1, 0), None)], (0, 0), [(1, 0)], 0),
        ([(9, (0, 0), 600), (40, (0, 1), 609), (9, (0, 0), 649), (9, (1, 0), 658)], (0, 0), [(1, 0)], 1),
        ([(5, (1, 7), None), (20, (0, 0), None), (9, (0, 1), None)], (0, 0), [(0, 1)], 0),
        ([(9, (1, 0), 60), (5, (7, 0), 69), (9, (1, 0), 74), (5, None, None), (5, (2, 1), 900)], (1, 0), [(2, 1)], 0),
    ],
    ids=["misread", "replay", "replay without a clock", "review", "title card", "wild reading, then highlights"],
)
def test_only_a_score_that_holds_is_a_goal(parts, opening, goals, taken_back):
    history = history_of(readings_of(*parts))
    assert (history.opening, [goal.score for goal in history.goals], len(history.taken_back)) == (
        opening,
        goals,
        taken_back,
    )


@settings(max_examples=100)
@given(
    st.lists(
        st.tuples(st.integers(1, 15), st.tuples(st.integers(0, 3), st.integers(0, 3)), st.none() | st.integers(0, 6000))
    )
)
def test_goals_always_add_up_to_a_score_that_was_shown(parts):
    history = history_of(readings_of(*parts))
    score = list(history.opening) if history else []
    for change in history.goals if history else ():
        score = [score[0] + change.sides.count("home"), score[1] + change.sides.count("away")]
        assert tuple(score) == change.score
    list(MatchClock(history.live if history else [], 1).landmarks(999))


def test_the_clock_gives_halves_and_added_time():
    readings = readings_of((3, None, None), (20, (0, 0), 2), (30, (0, 0), 2690), (9, None, None), (20, (0, 0), 2701))
    clock = MatchClock(readings, 1)
    assert list(clock.landmarks(82)) == [(1, "Kick-off"), (33, "Added time"), (52, "End of half"), (61, "Kick-off")]
    assert (clock.at(50), clock.at(70)) == ((2_717_000, 1), (2_709_000, 2))


def test_a_sponsor_is_no_board_and_the_users_teams_are_kept():
    sponsor = readings_of((9, (3, 6), None), teams=("AUTO", "LEASE"), is_overlay=False)
    assert main_board(sponsor, 60) is None
    teams, readings = main_board(sponsor + readings_of((5, (0, 1), 60)), 60)
    assert with_teams(None, teams, readings)[0].away == "Germany"
    match, turned = with_teams(Match(home="Germany", away="Brasil"), teams, readings)
    assert (match.away, turned[0].board.score) == ("Brasil", (1, 0))


@pytest.mark.parametrize(
    ("texts", "found"),
    [
        (["13 Thomas MÜLLER", "GOALS IN TOURNAMENT 5"], [("Goal", "away", "Thomas Müller", "")]),
        (["YELLOW CARD  BRA", "4 DavidLUIZ"], [("Yellow card", "home", "David Luiz", "")]),
        (["IN  9 SCHURRLE", "OUT  11 KLOSE"], [("Substitution", "away", "André Schürrle", "Klose")]),
        (["GOAL.COM", "Fly Northair"], []),
        (["YELLOW CARDS", "2  Possession  1"], []),
    ],
)
def test_captions_name_players(texts, found):
    match = Match(home="Brazil", away="Germany", away_players=("Thomas Müller", "André Schürrle"))
    captions = captions_in([Graphic(5, row, None, True) for row in rows_of(*texts)], match, ("BRA", "GER"))
    assert [(own.label, own.side, own.player, own.replaced) for own in captions] == found


@pytest.mark.slow
def test_a_broadcast_is_spotted_heard_and_told(tmp_path):
    subprocess.run(
        ["espeak-ng", "-w", tmp_path / "call.wav", "What a goal! He scores, and it is in the net."], check=True
    )
    call, rate = soundfile.read(tmp_path / "call.wav")
    broadcast = short_broadcast()
    [goal] = broadcast.script.deeds
    video = replace(broadcast, moves_at=20).write(
        tmp_path / "a.mp4", [(goal.second + 1, soxr.resample(call, rate, RATE))]
    )
    assert looks_like_a_match(video)
    spot(video, tmp_path / "a.json", teams="Rio,Bonn")
    [found] = json.loads((tmp_path / "a.json").read_text())["predictions"]
    assert abs(int(found["position"]) - 1000 * goal.second) < 2000
    assert (found["label"], found["team"], found["score"]) == ("Goal", goal.side, "{}-{}".format(*goal.score))
    assert found["player"].casefold() == goal.players[0].casefold()
    assert "commentator says" in found["witnesses"][-1]
    assert "play" in {scene.kind for scene in scenes_of(commentary_studio.read(tmp_path / "a.json")[0].tracks[0])}
    said = studio("generate", tmp_path / "a.json").stdout
    assert all(words in said for words in ("Rio against Bonn", "2–0", found["player"], "{}–{}".format(*goal.score)))


@pytest.mark.slow
def test_a_video_without_a_board_is_told_so(tmp_path):
    video = clock_video(tmp_path / "a.mp4")
    assert not looks_like_a_match(video)
    result = studio("spot", video, "--no-play", "-o", tmp_path / "a.json")
    assert (result.returncode, "no scoreboard" in result.stderr, "mark its actions" in result.stderr) == (2, True, True)
    with pytest.raises(StudioError, match="train spotter"):
        spot(video, model="none")


def spotting_case(seed):
    dice = random.Random(seed)
    labels = [Action(dice.randrange(2_700_000), dice.choice(LABELS[:15])) for _ in range(120)]
    near = [replace(own, time_ms=max(0, own.time_ms + round(dice.gauss(0, 4000)))) for own in labels * 2]
    stray = [Action(dice.randrange(2_700_000), dice.choice(LABELS)) for _ in range(150)]
    return [replace(own, confidence=dice.random()) for own in near + stray], labels


def test_average_map_is_soccernets():
    """The figures are those of the package SoccerNet 0.2.0, on the same actions."""
    videos = [spotting_case(seed) for seed in range(4)]
    assert (average_map(videos, TIGHT), average_map(videos, LOOSE)) == pytest.approx((13.1817718, 50.7351557))


@pytest.mark.slow
def test_a_spotter_learns_from_soccernets_features_and_spots_with_them(tmp_path, capsys):
    dice = np.random.default_rng(0)
    signs = 3 * dice.normal(size=(len(LABELS), 24))
    for number, part in enumerate(("train", "train", "train", "test")):
        game = tmp_path / part / f"league/2020-2021/2020-01-0{number + 1} - 18-00 A 0 - 0 B"
        game.mkdir(parents=True)
        annotations = []
        for half in (1, 2):
            features = dice.normal(size=(720, 24))
            for step, label in zip(range(10, 700, 20), [*dice.permutation(17), *dice.permutation(17)], strict=False):
                features[step + 2 : step + 5] += signs[label]  # What shows an action comes after it.
                annotations.append({"gameTime": f"{half} - 00:00", "position": str(500 * step), "label": LABELS[label]})
            np.save(game / f"{half}_ResNET_TF2_PCA512.npy", features.astype(np.float32))
        (game / "Labels-v2.json").write_text(json.dumps({"annotations": annotations}))
    (tmp_path / "small.toml").write_text("width = 48\nlayers = 3\nbatch_size = 2\nlearning_rate = 0.01\nepochs = 14")
    train("spotter", tmp_path / "train", output=tmp_path / "run", preset="resnet", config=tmp_path / "small.toml")
    assert Run(tmp_path / "run").card().untuned < 20
    spot(tmp_path / "test", tmp_path / "out", model=str(tmp_path / "run"))
    assert float(capsys.readouterr().out.split("tight ")[1].split(",")[0]) > 70
    [file] = (tmp_path / "out").glob("league/2020-2021/*/results_spotting.json")
    assert [len(actions_in(half.tracks[0])) >= 34 for half in commentary_studio.read(file)] == [True, True]
