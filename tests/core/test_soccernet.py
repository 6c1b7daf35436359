import json
import shutil
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import commentary_studio
from commentary_studio import Match, StudioError
from commentary_studio.core.domain.actions import LABELS, Action, actions_in, actions_track
from commentary_studio.core.domain.commentary import count_words
from commentary_studio.core.evaluation.metrics.tokens import soccer_tokens
from commentary_studio.core.formats.soccernet_folders import find_matches
from commentary_studio.core.formats.soccernet_matches import MatchOptions, read_matches
from commentary_studio.core.runs.data import Selection
from commentary_studio.core.runs.soccer_data import read_soccer_table, samples_from_videos
from commentary_studio.core.sports import placeholders
from commentary_studio.core.sports.caption_wording import fitting, true_parts, words_for
from commentary_studio.core.sports.halves import Half, half_of
from commentary_studio.core.sports.planning import slots_for, worded
from support import DATA, clock_video, ignore, needs_data

GAME = "a_league/2020-2021/2020-01-02 - 18-00 1. FC Köln 1 - 1 Everton"
EVENTS = [
    ("1 - 00:03", "Goal", "3000", "home"),
    ("1 - 00:04", "Goal", "4100", "home"),
    ("2 - 00:01", "Goal", "1500", "away"),
]


@pytest.fixture
def match(tmp_path):
    (folder := tmp_path / GAME).mkdir(parents=True)
    annotations = [
        dict(zip(("gameTime", "label", "position", "team"), event, strict=True), visibility="visible")
        for event in EVENTS
    ]
    (folder / "Labels-v2.json").write_text(json.dumps({"annotations": annotations}))
    return folder


def test_a_high_quality_video_shifts_the_labels_and_an_export_shifts_them_back(match, tmp_path):
    clock_video(match / "1_HQ.mkv")
    warnings = []
    assert read_matches(match, MatchOptions(), warnings.append)[0].path is None
    assert "needs video.ini" in warnings[0]
    (match / "video.ini").write_text("[1_HQ.mkv]\r\nstart_time_second = 2\r\n")
    halves = commentary_studio.read(match)
    assert [[action.time_ms for action in actions_in(actions_track(half))] for half in halves] == [[5000], [1500]]
    assert [half_of(half, halves, actions_track(half))[0].opening for half in halves] == [(0, 0), (1, 0)]

    commentary_studio.write(halves, tmp_path / "out.json", format="labels-v2")
    written = json.loads((tmp_path / "out.json").read_text())
    assert [(a["gameTime"], a["label"], a["position"], a["team"]) for a in written["annotations"]] == EVENTS
    assert (written["UrlLocal"], written["gameHomeTeam"], written["gameScore"]) == (f"{GAME}/", "1. FC Köln", "1 - 1")
    with pytest.raises(StudioError, match="never overwritten"):
        commentary_studio.write(halves, match / "Labels-v2.json", format="labels-v2")


def test_captions_are_found_in_their_own_tree_and_paired_with_their_events(match, tmp_path):
    (other := tmp_path / "caption-2023" / GAME).mkdir(parents=True)
    texts = {
        "description": "Goal! Uth (FC Koln) punishes Everton. 1:0.",
        "anonymized": "Goal! [PLAYER] ([TEAM]) punishes [TEAM]. 1:0.",
    }
    entries = [{"gameTime": time, "label": ""} | texts for time in ("3 - 00:00", "1 - 00:20")]
    (other / "Labels-caption.json").write_text(
        json.dumps({"annotations": entries, "lineup": {"home": {"players": [{"name": "Uth"}]}}})
    )
    shutil.copytree(match, tmp_path / "b_league_2019-2020" / match.name)
    assert list(find_matches(tmp_path)) == [GAME, f"b_league/2019-2020/{match.name}"]
    for anonymised in (False, True):
        halves = read_matches(match, MatchOptions(anonymised=anonymised), ignore)
        assert halves[0].tracks[1].utterances[0].text == texts["anonymized" if anonymised else "description"]
        [(video, sample)] = samples_from_videos(halves, Selection())
        assert (sample.lines[0].text, sample.subjects[0].time_ms) == (
            "Goal! [PLAYER] ([TEAM]) punishes [OTHER]. [SCORE].",
            3000,
        )
    assert video.match.home_players == ("Uth",)


@pytest.mark.parametrize(
    ("entry", "message"), [({"gameTime": "late"}, "entry 1.*'late'"), ({"gameTime": "1 - 00:01"}, "no 'label'")]
)
def test_a_broken_label_is_named(match, entry, message):
    (match / "Labels-v2.json").write_text(json.dumps({"annotations": [entry]}))
    with pytest.raises(StudioError, match=message):
        commentary_studio.read(match)


def test_a_soccer_table_names_a_wrong_action(tmp_path):
    (table := tmp_path / "t.csv").write_text(
        'Game;Half;Position;Action;Team\ng;1;"1,500";shot on target;Home\ng;1;2;Dive;home'
    )
    with pytest.raises(StudioError, match="line 3: 'Dive' is not an action"):
        read_soccer_table(table, None, ignore)


@needs_data
def test_the_real_files_of_a_match():
    folder = next(DATA.glob("soccer/SoccerNet/*/*/*Chelsea 3 - 0 Leicester"))
    sure, all_of = (read_matches(folder, MatchOptions(least_confidence=least), ignore)[0] for least in (0.9, 0))
    assert [track.name for track in sure.tracks] == ["Actions", "Spotted actions", "Echoes transcript"]
    assert 0 < len(sure.tracks[1].utterances) < len(all_of.tracks[1].utterances)
    assert "do not say whose" in half_of(all_of, [all_of], all_of.tracks[1])[1]


@pytest.mark.parametrize(
    ("caption", "label", "parts"),
    [
        ("[PLAYER] ([TEAM]) takes the corner, but it is cleared.", "Corner", ["[PLAYER] ([TEAM]) takes the corner."]),
        ("[PLAYER] ([TEAM]) sends a shot to the left post.", "Shots on target", []),
        ("[PLAYER] ([OTHER]) commits a foul.", "Foul", []),
        ("[PLAYER] ([TEAM]) is shown a yellow card.", "Foul", []),
    ],
)
def test_only_what_the_label_tells_is_kept_of_a_caption(caption, label, parts):
    assert list(true_parts(soccer_tokens(caption), label)) == parts


def test_placeholders_are_filled_and_made_again():
    template, match = (
        "[PLAYER] ([TEAM]) beats [OTHER]. Referee [REFEREE] agrees. It's [SCORE].",
        Match(home="Everton", away="1. FC Köln"),
    )
    text = placeholders.filled(template, match.home, match.away, (2, 1))
    assert text == "An Everton player beats 1. FC Köln. The referee agrees. It's 2–1."
    assert placeholders.anonymised(text, match, "home") == template.replace("Referee [REFEREE]", "The referee")
    assert placeholders.filled(template, "Everton", "", None, "[TEAM] \\1").startswith("[TEAM] \\1 (Everton) beats")


@given(
    st.lists(
        st.tuples(st.integers(0, 20_000), st.sampled_from(LABELS), st.sampled_from(["home", "away", ""]), st.booleans())
    )
)
def test_however_crowded_the_actions_lines_keep_apart_and_every_goal_and_card_is_told(events):
    actions, now = [], 0
    for gap, label, side, visible in events:
        actions.append(Action(now := now + gap + 3000 * (label == "Goal"), label, side, visible))

    def plain(action):
        return fitting(words_for(action.label).plain, has_side=bool(action.side)) or words_for(action.label).plain

    lines = list(worded(Half(Match(), tuple(actions), (0, 0)), slots_for(actions, 1), plain))
    told = {line.details["action_id"]: line for line in lines}
    assert all(one.end_ms <= other.start_ms for one, other in pairwise(lines))
    assert all(told[action.id].start_ms == action.time_ms for action in actions if action.label == "Goal")
    assert all(action.id in told for action in actions if "card" in action.label)
    assert all(
        "[" not in line.text and count_words(line.text) <= 3.3 * (line.end_ms - line.start_ms) / 1000 for line in lines
    )
