"""A large model's own answers, from the relay benchmark, are given back in turn to the direct writer."""

import json
from pathlib import Path

import pytest
from mock_server import text_of

import commentary_studio
from support import DATA, needs_data

REPLAYS = sorted((Path(__file__).parents[1] / "replays").glob("*.json"))
TASKS = "say what this video is about", "Write the commentary on", "Answer each question"


def task_of(prompt):
    return next((task for task in TASKS if task in prompt and "frames of one video" in prompt), None)


@pytest.mark.slow
@needs_data
@pytest.mark.filterwarnings("ignore:.*hardly a gap")
@pytest.mark.parametrize("path", REPLAYS, ids=lambda path: path.stem)
def test_a_large_models_answers_give_the_lines_that_were_judged(path, server, scripted):
    def replay(request):
        if task := task_of(text_of(request)):
            recorded = waiting.pop(0)
            asked.append((task, task_of(recorded["request"])))
            return 200, {"choices": [{"message": {"content": recorded["answer"]}}]}, {}
        return None

    kept = json.loads(path.read_bytes())
    waiting, asked = kept["exchanges"], []
    server.fault = replay
    track = commentary_studio.generate(DATA / kept["video"], server=server.url, writer="direct")
    assert (waiting, [task for task, _ in asked]) == ([], [task for _, task in asked])
    assert [[line.start_ms, line.end_ms, line.text] for line in track.utterances] == kept["lines"]
