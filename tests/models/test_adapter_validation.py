from types import SimpleNamespace

from commentary_studio.core.runs.config import AdapterConfig
from commentary_studio.core.runs.data import Line, Sample
from commentary_studio.models.backends.writer import Proposal
from commentary_studio.models.training.adapter import _own_lines, _SeenLine
from commentary_studio.models.training.wording import in_context


def test_an_adapter_is_validated_after_its_own_lines_and_never_the_held_out_ones():
    lines = tuple(Line(1000 * number, 1000 * number + 900, f"held out {number}") for number in range(4))
    # Two annotators of one video, and then another video whose first line comes later than their last.
    tracks = ("a.mp4", lines), ("a.mp4", lines[:2]), ("b.mp4", lines[2:])
    valid = [
        _SeenLine(path, line, previous, [])
        for path, own in tracks
        for line, previous in in_context(Sample(path, path, 4000, own), 2)
    ]
    requests = []

    def propose(request, on_step):
        requests.append(request)
        return Proposal([f"own {len(requests)}"], "")

    model = SimpleNamespace(config=AdapterConfig(previous_lines=2), propose=propose)
    assert _own_lines(model, valid, lambda index: None) == [f"own {number}" for number in range(1, 9)]
    assert [request.previous for request in requests] == [
        *((), ("own 1",), ("own 1", "own 2"), ("own 2", "own 3")),
        *((), ("own 5",)),
        *((), ("own 7",)),
    ]
    assert "held out" not in repr(requests)
