"""The API as a researcher uses it: their own models, scores and rows."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import commentary_studio
import commentary_studio as api
from commentary_studio import StudioError, Video
from support import DATA, clock_video, cues, needs_data, second_shown, studio, track_of, write_shots

SPANS = [(0, 2000), (2000, 4000), (4000, 6000)]
REFERENCE = track_of((0, 2000, "a dog runs to the gate"), (3000, 5000, "it jumps over the gate"))


@pytest.fixture
def video(tmp_path):
    return clock_video(tmp_path / "clock.mp4")


def test_a_function_gets_its_spans_frames_and_the_earlier_lines(video):
    def tell(frames, previous):
        assert (frames[0].shape, frames[0].dtype) == ((90, 160, 3), np.uint8)
        return f"{second_shown(frames[0].mean())} to {second_shown(frames[-1].mean())} after {len(previous)}"

    track = api.generate(video, spans_ms=SPANS, utterance_model=tell)
    assert [line.text for line in track.utterances] == ["0 to 1 after 0", "2 to 3 after 1", "4 to 5 after 2"]


def test_an_error_in_a_function_has_its_traceback_and_the_lines_so_far(video):
    with pytest.raises(StudioError, match=r"(?s)test_python_api\.py.*ZeroDivisionError") as caught:
        api.generate(video, spans_ms=SPANS, utterance_model=lambda frames, previous: str(2 // (2 - len(previous))))
    assert [line.text for line in caught.value.track.utterances] == ["1", "2"]
    with pytest.raises(StudioError, match="returned 7, and not a line's text"):
        api.generate(video, spans_ms=SPANS, utterance_model=lambda frames, previous: 7)


def test_a_timing_function_places_the_lines(video, scripted):
    def when(times_ms, features):
        assert len(times_ms) == len(features) > 1
        return [(3000, 5000), (times_ms[0], 2000)]

    track = api.generate(video, timing_model=when, utterance_model=lambda frames, previous: f"Line {len(previous)}.")
    assert [(line.start_ms, line.text) for line in track.utterances] == [(0, "Line 0."), (3000, "Line 1.")]
    with pytest.raises(StudioError, match="not spans"):
        api.generate(video, timing_model=lambda times_ms, features: [(5, 1)], utterance_model=lambda *_: "A.")


@pytest.mark.slow
def test_a_back_end_is_checked_and_worded_and_can_judge_other_lines(sample, scripted):
    class Dogs:
        def describe(self, frame, question):
            return "A dog is chasing a ball."

        def judge(self, frame, statement):
            return 0.001 if "cat" in statement else 0.99

    assert isinstance(Dogs(), api.Backend)
    assert "dog" in api.generate(sample, spans_ms=[(0, 4000)], utterance_model=Dogs()).utterances[0].text
    checked = api.check(track_of((0, 3000, "A dog runs."), (3000, 6000, "A cat runs.")), sample, utterance_model=Dogs())
    dog, cat = (row["confidence"] for row in api.rows(checked))
    assert dog > cat


@pytest.mark.slow
def test_an_installed_model_is_listed_and_runs_over_a_project(tmp_path, video):
    code = "import os\ndef tell(frames, previous):\n    assert not (previous and os.getenv('FAIL'))\n"
    (tmp_path / "mine.py").write_text(f"{code}    return f'Mine {{len(previous)}}.'\n")
    (record := tmp_path / "mine-1.dist-info").mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[commentary_studio.utterance_models]\nmy-model = mine:tell\n")
    api.add(project := tmp_path / "a.commentary", video, replace(REFERENCE, name="gold"))
    assert "my-model" in studio("models", "list", PYTHONPATH=str(tmp_path)).stdout
    options = "--utterance-model", "my-model", "--timing-from", project, "--track", "gold"
    assert "mine.py" in studio("generate", project, *options, PYTHONPATH=str(tmp_path), FAIL="1").stderr
    assert [track.name for track in api.read(project)[0].tracks] == ["gold", "my-model, unfinished"]
    result = studio("generate", project, *options, PYTHONPATH=str(tmp_path))
    assert result.returncode == 0, result.stderr
    assert len(api.read(project)[0].tracks) == 2
    assert cues(api.read(project, track="my-model")[0].tracks[0]) == [(0, 2000, "Mine 0."), (3000, 5000, "Mine 1.")]


def test_scores_agreement_and_rows():
    late = track_of((0, 2000, "a dog runs to the gate"), (5000, 7000, "a dog runs to the gate"))
    metrics = ["rouge_l", "f1", "repetition"]
    same = api.evaluate(REFERENCE, REFERENCE, metrics=metrics)
    assert [same[name] for name in metrics] == pytest.approx([100, 100, 0])
    assert api.evaluate(late, late, REFERENCE, metrics=["f1"])["f1"] == pytest.approx(100)
    assert api.evaluate(late, metrics=["repetition"]) == {"repetition": 50}
    there, back = api.agreement(late, REFERENCE, one_way=True), api.agreement(REFERENCE, late, one_way=True)
    assert api.agreement(late, REFERENCE) == pytest.approx({name: (there[name] + back[name]) / 2 for name in there})
    with pytest.raises(StudioError, match="same commentary"):
        api.agreement(REFERENCE, REFERENCE)
    assert [(row["video"], row["start_ms"]) for row in api.rows(Video("v", (late,)))] == [("v", 0), ("v", 5000)]
    with pytest.raises(StudioError, match="not a metric"):
        api.evaluate(late, REFERENCE, metrics=["blue"])


def test_tracks_are_added_to_the_video_that_a_project_has(tmp_path, video):
    for name in ("one", "two"):
        api.add(tmp_path / "a.commentary", video, track_of((0, 900, name), name=name))
    [stored] = api.read(tmp_path / "a.commentary")
    assert [track.name for track in stored.tracks] == ["one", "two"]


@pytest.mark.slow
def test_a_timing_run_reports_the_best_fixed_spans(tmp_path):
    table = write_shots(tmp_path, "train", videos=4, shots=4, seed=0)
    run = api.train("timing", table, tmp_path / "run", settings={"epochs": 1, "feature_fps": 2})
    assert "fixed spans" in Path(run, "status.json").read_text()


@pytest.mark.slow
def test_the_example_prints_two_systems_with_intervals(tmp_path, sample, scripted):
    for name, start_ms in (("a", 0), ("b", 12_000)):
        (tmp_path / f"{name}.mp4").symlink_to(sample)
        texts = ["A car drives along a road.", "A boat sails on the sea.", "A boy kicks a ball."]
        lines = [(start_ms + 4000 * n, start_ms + 4000 * n + 3500, text) for n, text in enumerate(texts)]
        api.write(track_of(*lines), tmp_path / f"{name}.srt")
    example = Path(__file__).parents[1] / "examples" / "compare_two_systems.py"
    table = subprocess.check_output([sys.executable, example, tmp_path, scripted.utterance_model], text=True)
    rows = {tuple(row.split()[:2]): row for row in table.splitlines()}
    assert (rows["brightness", "cider"].count("["), rows["studio", "cider"].count("[")) == (1, 2)


@pytest.mark.parametrize("wrong", [track_of((0, 900, "a"), kind="machine"), track_of((0.5, 900, "a"))])
def test_a_track_that_could_not_be_read_back_is_refused_and_harms_nothing(tmp_path, video, wrong):
    api.add(project := tmp_path / "a.commentary", video, track_of((np.int64(0), 900.0, "fine")))
    with pytest.raises(StudioError, match="cannot be stored"):
        api.add(project, video, wrong)
    assert [(row["end_ms"], row["text"]) for row in api.rows(project)] == [(900, "fine")]


def test_folders_are_matched_by_name_and_a_missing_video_is_warned_of(tmp_path):
    for name in ("gold/a", "gold/b", "full/a.en", "full/b.en", "part/a_ours"):
        api.write(track_of((0, 900, f"a dog of {name}")), tmp_path / f"{name}.srt")
    with pytest.warns(UserWarning) as caught:
        rows = api.compare({name: tmp_path / name for name in ("full", "part")}, tmp_path / "gold", metrics="rouge_l")
    assert [row["system"] for row in rows] == ["full", "part"]
    assert any("“part” has only 1 of the 2 videos" in str(warning.message) for warning in caught)


@needs_data
def test_add_takes_a_matchs_captions_with_placeholders(tmp_path):
    match = min((DATA / "soccer/SoccerNet").rglob("Labels-caption.json")).parent
    commentary_studio.add(project := tmp_path / "p.commentary", match, anonymised=True)
    tracks = [track for video in commentary_studio.read(project) for track in video.tracks]
    assert any("[PLAYER]" in line.text for track in tracks for line in track.utterances)
