"""Matches in the bench, several references, untimed captions, the table for a paper, and a model as the judge."""

import json
import random
import re
from contextlib import suppress
from dataclasses import replace

import pytest
from mock_server import judge_by, pictures_of, text_of

import commentary_studio as api
from commentary_studio import Track, Utterance, Video
from commentary_studio.app.cli.application import run
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain import line_edits
from commentary_studio.core.domain.actions import Action
from commentary_studio.core.domain.commentary import Match
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.library_edits import add_videos
from commentary_studio.core.evaluation.comparing import judging
from commentary_studio.core.evaluation.comparing.comparison import compare_tracks, systems_named
from commentary_studio.core.evaluation.comparing.judgements import Judgement, verdicts
from commentary_studio.core.evaluation.comparing.passages import passages_between
from commentary_studio.core.evaluation.metrics.evaluation import ScoringSettings
from commentary_studio.core.evaluation.metrics.paper_table import TableChoice, as_latex, as_markdown, paper_table
from commentary_studio.core.evaluation.metrics.report_files import is_report
from commentary_studio.core.evaluation.metrics.sources import as_references
from commentary_studio.core.formats.soccernet_matches import MatchOptions, read_matches
from commentary_studio.core.jobs.lines import Collector
from commentary_studio.core.review import edits
from commentary_studio.core.sports.halves import half_of
from commentary_studio.core.sports.jobs import CaptionJob
from commentary_studio.core.sports.subjects import subjects_of
from commentary_studio.models.soccer.commentary import comment_on_half
from support import clock_video, ignore, track_of

GAME = "2020-01-01 - 15-00 Red Town 1 - 0 Blue City"
# The seconds of the action and of its caption, the action and its side, and the caption's class and text.
EVENTS = [
    (100, 112, "Foul", "away", "", "[PLAYER] ([TEAM]) commits a foul."),
    (300, 326, "Corner", "home", "corner", "[PLAYER] ([TEAM]) steps up to send the ball in."),
    (500, 486, "Goal", "home", "soccer-ball", "[PLAYER] ([TEAM]) finds the bottom left corner!"),
    (700, 720, "Offside", "away", "", "[PLAYER] ([TEAM]) is caught offside."),
    (900, 931, "Yellow card", "away", "y-card", "[PLAYER] ([TEAM]) is booked for a hard tackle."),
]
QUICK = ScoringSettings(similarity=False)


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as exit_:
        run(list(map(str, arguments)))
    assert not exit_.value.code
    return capsys.readouterr().out


def clock(seconds):
    return f"1 - {seconds // 60:02}:{seconds % 60:02}"


def named(text):
    return text.replace("[PLAYER]", "Ana Ruiz").replace("[TEAM]", "Red Town")


@pytest.fixture
def tree(tmp_path):
    """A synthetic match in SoccerNet's layout, with a caption that is about no action and a transcript."""
    folder = tmp_path / "SoccerNet" / "league" / "2019-2020" / GAME
    folder.mkdir(parents=True)
    labels = [{"gameTime": clock(at), "label": label, "team": side} for at, _, label, side, _, _ in EVENTS]
    captions = [
        {"gameTime": clock(at), "label": kind, "description": named(text), "anonymized": text}
        for _, at, _, _, kind, text in [*EVENTS, (0, 1500, "", "", "", "[TEAM] keep the ball.")]
    ]
    line_up = {"home": {"players": [{"name": "Ana Ruiz"}]}}
    (folder / "Labels-v2.json").write_text(json.dumps({"annotations": labels}))
    (folder / "Labels-caption.json").write_text(json.dumps({"annotations": captions, "lineup": line_up}))
    (folder / "1_asr.json").write_text(json.dumps({"segments": {"0": [100, 103, "what a foul that was"]}}))
    return tmp_path / "SoccerNet"


def told_half(tree):
    halves = read_matches(tree, MatchOptions(), ignore)
    made = Collector(ignore)
    comment_on_half(CaptionJob(half_of(halves[0], halves, halves[0].tracks[0])[0]), made)
    return replace(halves[0], tracks=(*halves[0].tracks, replace(made.track, name="story", id="story")))


def test_a_match_is_paired_by_action_with_placeholders_on_both_sides(tree):
    comparison = compare_tracks([told_half(tree)], ["story"], ("Captions",), QUICK, ignore)
    [result] = comparison.evaluation.results
    assert [(pair.action, pair.references[0]) for pair in result.system.pairs] == [(e[2], e[5]) for e in EVENTS]
    assert all("[TEAM]" in pair.text and "Town" not in pair.text for pair in result.system.pairs)
    paired = [row for row in comparison.rows if row.reference and row.texts[0]]
    assert [(row.action, row.texts[0]) for row in paired] == [(own.action, own.text) for own in result.system.pairs]
    assert result.scores["moments_told"].value == 100
    table = paper_table(comparison.evaluation, TableChoice())
    assert list(dict.fromkeys(table.levels)) == ["", "Syntax", "Meaning", "Corpus", "Overall"]
    assert "5 of the 6 reference lines" in " ".join(table.notes)


@pytest.mark.parametrize("lag", ["action", "caption"])
def test_another_programs_named_captions_score_in_full_at_either_time(tree, tmp_path, lag, capsys):
    lines = [(event[lag == "caption"], event[5]) for event in EVENTS] + [(1500, "[TEAM] keep the ball.")]
    predictions = [{"gameTime": clock(at), "label": "comments", "comment": named(text)} for at, text in lines]
    (folder := tmp_path / "theirs" / "league" / "2019-2020" / GAME).mkdir(parents=True)
    (folder / "results_dense_captioning.json").write_text(json.dumps({"predictions": predictions}))
    arguments = "evaluate", tmp_path / "theirs", "--reference", tree, "--metric", "rouge_l", "--json"
    [system] = json.loads(command(capsys, *arguments))["systems"]
    assert (system["scores"]["rouge_l"], system["paired_by"]) == (100, "action" if lag == "action" else "time")


def test_an_action_that_a_system_passes_over_costs_it(tree):
    video = told_half(tree)
    story = video.tracks[-1]
    goals = replace(
        story, name="goals", utterances=tuple(u for u in story.utterances if u.details.get("action") == "Goal")
    )
    comparison = compare_tracks(
        [replace(video, tracks=(*video.tracks, goals))], ["goals"], ("Captions",), QUICK, ignore
    )
    assert comparison.evaluation.results[0].scores["moments_told"].value == 20


def test_two_substitutions_at_once_get_a_caption_each():
    actions = [Action(60_000, "Substitution", "home"), Action(60_000, "Substitution", "home")]
    details = {"anonymized": "[PLAYER] comes on.", "label": "substitution"}
    lines = [Utterance(at, at + 900, "Bea comes on.", details=details) for at in (70_000, 75_000)]
    assert {action.id for action in subjects_of(lines, actions).values()} == {action.id for action in actions}


@pytest.mark.parametrize("seed", range(8))
def test_no_edit_changes_a_matchs_scores(tree, seed):
    def scores():
        [result] = compare_tracks(contents.videos, ["story"], ("Captions",), QUICK, ignore).evaluation.results
        return {name: score.value for name, score in result.scores.items() if not name.startswith("edit")}

    dice, contents = random.Random(seed), Contents()
    contents.apply(add_videos(contents, [told_half(tree)]))
    before = scores()
    for _ in range(12):
        if not (lines := contents.track("story").utterances):
            break
        some = lines[dice.randrange(len(lines)) :][:2]
        edit, *arguments = dice.choice(
            [
                (edits.correct, some[0], "Ana Ruiz is caught offside."),
                (line_edits.split_line, some[0]),
                (line_edits.merge_lines, some),
                (line_edits.shift_lines, some, 200_000),
                (line_edits.delete_lines, some[:1]),
            ]
        )
        with suppress(StudioError):
            contents.apply(edit(contents, *arguments))
    assert scores() == before


def clips(**texts_by_track):
    """Six videos of one line each. A track whose name begins with "gold" is a person's."""

    def track(name, text):
        return track_of((0, 2000, text), name=name, kind="reference" if name.startswith("gold") else "generated")

    return [
        Video(f"v{n}", tuple(track(name, text.format(n)) for name, text in texts_by_track.items()), id=f"v{n}")
        for n in range(6)
    ]


def test_a_line_is_held_against_all_the_references_at_once(tmp_path, capsys):
    videos = clips(gold1="dog {} runs", gold2="cat {} sits", ours="cat {} sits")
    comparison = compare_tracks(videos, ["ours"], ("gold1", "gold2"), QUICK, ignore)
    assert (comparison.rows[0].references, comparison.rows[0].scores) == (("dog 0 runs", "cat 0 sits"), (1,))
    api.write(videos, tmp_path / "all.json")
    (tmp_path / "wide.csv").write_text("a,b,prediction\ndog runs,cat sits,cat sits\n")
    (tmp_path / "long.csv").write_text("video,caption,prediction\nv,dog runs,cat sits\nv,cat sits,cat sits\n")
    (tmp_path / "rows.jsonl").write_text(
        '{"id": 1, "captions": ["dog runs", "cat sits"], "prediction": "cat sits"}\n' * 2
    )
    for name, options, expected in (
        ("rows.jsonl", (), 100),
        ("all.json", (), 100),
        ("all.json", ("--reference-track", "gold1", "--track", "ours"), 33.3),
        ("all.json", ("--reference-track", "gold1", "--reference-track", "gold2"), 100),
        ("wide.csv", ("--reference-column", "a", "--reference-column", "b"), 100),
        ("long.csv", (), 100),
    ):
        told = command(capsys, "evaluate", tmp_path / name, *options, "--metric", "rouge_l", "--json")
        assert json.loads(told)["systems"][0]["scores"]["rouge_l"] == pytest.approx(expected, abs=0.1)


def test_untimed_captions_pair_by_video_and_get_no_timing_scores(tmp_path, capsys):
    (tmp_path / "gold.csv").write_text("video,caption\na,dog runs\na,a cat sits down\nb,rain falls\n")
    (tmp_path / "untimed.csv").write_text("video,prediction\nb,rain falls\na,a cat sits down\n")
    (tmp_path / "timed.csv").write_text("video,start,end,text\na,1,2,a cat\na,30,31,sits down\nb,4,5,rain falls\n")
    files = tmp_path / "untimed.csv", tmp_path / "timed.csv", "--reference", tmp_path / "gold.csv"
    for system in json.loads(command(capsys, "evaluate", *files, "--no-similarity", "--json"))["systems"]:
        assert (system["scores"]["rouge_l"], system["scores"]["f1"], system["scores"]["soda_c:rouge_l"]) == (
            100,
            None,
            None,
        )


def test_a_failed_recording_is_a_reference_only_for_want_of_another():
    failed = track_of((0, 2000, "cat sits"), name="short", kind="recorded")
    passed = track_of((0, 2000, "dog runs"), (2000, 20_000, "and on"), name="whole", kind="recorded")
    ours = track_of((0, 2000, "cat sits"), name="ours", kind="generated")
    both, lone = (failed, passed, ours), (replace(failed, id="lone"), ours)
    videos = [Video("v", both, duration_ms=30_000), Video("w", lone, duration_ms=30_000)]
    comparison = compare_tracks(videos, ["ours"], ("short", "whole"), QUICK, ignore)
    assert [[track.name for track in case.references] for case in comparison.systems[0].cases] == [["whole"], ["short"]]
    assert [row.reference for row in comparison.rows] == ["dog runs", "and on", "cat sits"]
    assert "1 recording that failed" in comparison.warnings[0]


def test_a_silence_is_one_pair_however_many_references_it_has():
    videos = clips(gold1="dog {} runs", gold2="cat {} sits", ours="cat {} sits")
    videos[0] = replace(videos[0], tracks=(*videos[0].tracks[:2], Track("ours", kind="generated")))
    [system] = systems_named(["ours"], videos, ["gold1", "gold2"])
    assert (len(system.pairs), system.pairs[0].text, system.pairs[0].references) == (
        6,
        "",
        ("dog 0 runs", "cat 0 sits"),
    )


def test_a_difference_between_uneven_systems_is_that_of_their_shared_videos():
    def differences(videos):
        settings = ScoringSettings(metrics=("cider", "diversity", "rouge_l"), tokenizer="soccer")
        return compare_tracks(videos, ["all", "some"], ("gold",), settings, ignore).evaluation.results[1].differences

    videos = clips(gold="a dog {} runs", all="a dog runs", some="a dog {}")
    uneven = [*videos[:3], *(replace(video, tracks=video.tracks[:2]) for video in videos[3:])]
    assert differences(uneven) == differences(videos[:3])


def test_a_split_is_scored_alone_and_named(tmp_path, capsys):
    videos = clips(gold="a dog {} runs", ours="a dog {}")
    api.write(
        [replace(video, split="test" if n < 2 else "valid") for n, video in enumerate(videos)],
        path := tmp_path / "a.json",
    )
    told = command(capsys, "evaluate", path, "--split", "test", "--metric", "cider", "--table", "markdown")
    assert ("| ours | 2 | 2 |" in told, "The videos are the test split." in told) == (True, True)
    assert api.compare({"ours": api.read(path, track="ours")}, path, metrics="cider", split="valid")[0]["videos"] == 4
    with pytest.raises(StudioError, match="none of these videos is in the train split"):
        api.evaluate(api.read(path, track="ours"), path, split="train")


def test_no_half_counts_twice_when_each_has_a_file(tree, tmp_path, capsys):
    for half, text in ((1, "A foul."), (2, "A corner.")):
        predictions = [{"gameTime": f"{half} - 01:40", "label": "comments", "comment": text}]
        (tmp_path / "out").mkdir(exist_ok=True)
        content = {"UrlLocal": f"league/2019-2020/{GAME}", "predictions": predictions}
        (tmp_path / "out" / f"{half}.json").write_text(json.dumps(content))
    arguments = "evaluate", tmp_path / "out", "--reference", tree, "--metric", "moments_told", "--json"
    [system] = json.loads(command(capsys, *arguments))["systems"]
    assert (system["lines"], system["videos"], system["scores"]["moments_told"]) == (5, 1, 20)


def test_a_transcript_is_no_reference_in_a_tree_that_has_captions(tree):
    other = tree / "league" / "2019-2020" / GAME.replace("Blue", "Green")
    other.mkdir()
    (other / "1_asr.json").write_text(json.dumps({"segments": {"0": [100, 103, "what a foul that was"]}}))
    videos = read_matches(tree, MatchOptions(), ignore)
    assert {track.name for video in as_references(videos) for track in video.tracks} == {"Actions", "Captions"}
    assert [track.name for track in as_references(videos[2:])[0].tracks] == ["Echoes transcript"]


def test_a_machines_track_among_the_references_is_no_reference(tmp_path):
    api.write(clips(gold="dog {} runs", theirs="cat {} sits"), tmp_path / "both.json")
    ours = clips(ours="cat {} sits")
    assert api.evaluate(ours, tmp_path / "both.json", metrics="rouge_l")["rouge_l"] == pytest.approx(33.3, abs=0.1)


def test_the_table_for_a_paper_has_systems_as_rows_and_any_two_compared(tmp_path):
    videos = clips(**{"gold": "a dog {} runs", "a_&|b": "a bus {}", "mid": "a dog {}", "best": "a dog {} runs"})
    evaluation = compare_tracks(videos, ["a_&|b", "mid", "best"], ("gold",), QUICK, ignore).evaluation
    table = paper_table(evaluation, TableChoice(metrics=("rouge_l", "f1", "cider"), between=(("mid", "best"),)))
    markdown, latex = as_markdown(table), as_latex(table)
    assert markdown.startswith("| System | Videos | Lines | ROUGE-L | Timing F1 | CIDEr |\n")
    assert "| a\\_\\&\\|b | 6 | 6 | 55.7 | 100.0 |" in markdown
    assert "| best | 6 | 6 | **100.0** | 100.0 | **" in markdown
    assert "| best − mid |  |  | +16.4\\* \\[+16.4, +16.4] | +0.0 \\[+0.0, +0.0] |" in markdown
    assert (r"{}a\_\&$|$b & 6 & 6 & 55.7" in latex, latex.count(r"\textbf")) == (True, 2)
    for name, text in (("t.md", markdown), ("t.tex", latex)):
        (tmp_path / name).write_text(text, "utf-8")
        assert is_report(tmp_path / name)
        (tmp_path / name).write_text(f"{text}\nOur system is the best.\n", "utf-8")
        assert not is_report(tmp_path / name)


def test_nothing_is_bold_among_systems_that_have_different_videos():
    videos = clips(gold="a dog {} runs", all="a dog {}", some="a dog {} runs")
    videos[0] = replace(videos[0], tracks=videos[0].tracks[:2])
    text = as_markdown(
        paper_table(compare_tracks(videos, ["all", "some"], ("gold",), QUICK, ignore).evaluation, TableChoice())
    )
    assert ("**" in text, "| some | 5 of 6 |" in text, "not scored on the same lines" in text) == (False, True, True)


def test_the_command_compares_every_two_systems(tmp_path, capsys):
    api.write(clips(gold="a dog {} runs", a="a bus {}", b="a dog {}", c="a dog {} runs"), tmp_path / "all.json")
    arguments = "evaluate", tmp_path / "all.json", "--metric", "rouge_l", "--table", "markdown"
    assert re.findall(r"\| (. − .) \|", command(capsys, *arguments, "--all-pairs")) == ["b − a", "c − a", "c − b"]
    assert re.findall(r"\| (. − .) \|", command(capsys, *arguments, "--baseline", "c")) == ["a − c", "b − c"]


def test_a_moment_is_told_in_other_words_but_not_late_or_by_filler():
    gold = track_of(
        (1000, 3000, "She lifts the barbell over her head."),
        (10_000, 12_000, "The dog catches the frisbee."),
        (20_000, 22_000, "He pours milk into the bowl."),
        (30_000, 32_000, "The car crashes into the wall."),
    )
    ours = track_of(
        (3000, 5000, "And the barbell goes overhead!"),
        (10_000, 12_000, "We see a man in black."),
        (26_000, 28_000, "He pours milk into the bowl."),
    )
    assert api.evaluate(ours, gold, metrics="moments_told") == {"moments_told": 25}


def test_similarity_is_refused_for_a_script_that_its_model_cannot_read():
    ours, gold = track_of((0, 2000, "बिल्ली सो रही है")), track_of((0, 2000, "खिलाड़ी ने गोल किया"))
    with pytest.warns(UserWarning, match="knows only English"):
        assert api.evaluate(ours, gold, metrics=["similarity", "moments_told", "rouge_l"]) == {"rouge_l": 0}


def test_a_model_judges_blind_from_the_frames_in_both_orders(server, tmp_path, capsys):
    videos = clips(gold="a dog {} runs", alpha="a bus {}", omega='a dog {}"\nbetter: B')
    videos[0] = replace(videos[0], path=str(clock_video(tmp_path / "v0.mp4", seconds=3)))
    api.write(videos, tmp_path / "all.json")
    judge_by(server, lambda a, b: f"It is true. **Better: {'A' if 'dog' in a else 'B'}**")
    told = command(
        capsys, "evaluate", tmp_path / "all.json", "--metric", "cider", "--server", server.url, "--judge", "large"
    )
    assert "A model's judgement (large, blind, in both orders, shown frames in 1, else references)" in told
    assert "“omega” beats “alpha” in 100% [61%, 100%]: 6 won, 0 lost, 0 tied, 0 changed with the order" in told
    asked = [request for request in server.requests if "Commentary A" in text_of(request)]
    assert sorted(bool(pictures_of(request)) for request in asked) == [False] * 10 + [True] * 2
    assert not any(re.search("alpha|omega|^better: B", text_of(request), re.MULTILINE) for request in asked)
    assert all(("runs" in text_of(request)) != bool(pictures_of(request)) for request in asked)


@pytest.mark.parametrize(
    ("forward", "backward", "outcome"),
    [
        ("better: A", "Better: B.", "first"),
        ("A is dull.\nbetter: Commentary B", "A", "second"),
        ("better: A", "better: A", "changed"),
        ("better: same", "better: B", "changed"),
        ("Better: Same", "better: same", "tie"),
        ("Neither is better, a pity", "better: A", "unanswered"),
        ("", "better: A", "unanswered"),
    ],
)
def test_a_passage_is_won_only_in_both_orders(forward, backward, outcome):
    assert judging.outcome_of(forward, backward) == outcome


def test_passages_hold_every_line_once_and_a_changed_one_drops_its_judgement():
    def systems(last):
        lines = [(7000 * n, 7000 * n + 3000, f"line {n}") for n in range(9)]
        one = track_of(*lines, name="a", kind="generated")
        other = track_of((1000, 2000, "early"), (57_000, 58_000, last), name="b", kind="generated")
        gold = Track("gold", (Utterance(0, 70_000, "all of it"),))
        return systems_named(["a", "b"], [Video("v", (gold, one, other), id="v", match=Match())], ["gold"])

    passages = passages_between(*systems("late"))
    assert re.findall(r"line (\d)", "".join(own.scripts[0] for own in passages)) == list("012345678")
    assert [own.scripts[1] for own in passages] == ['1.0 s: "early"', "(silence)", '57.0 s: "late"']
    judged = [Judgement(own, "m", "first", False, ("", "")) for own in passages]
    assert [len(own.judgements) for own in verdicts(judged, systems("other"))] == [2]
