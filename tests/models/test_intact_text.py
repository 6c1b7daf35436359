"""Another model's words, from its drafts to the finished lines."""

import pytest

import commentary_studio
from commentary_studio.models.backends.chat import ChatBackend
from commentary_studio.models.runtime.loading import model_cache


class Repeating(ChatBackend):
    def __init__(self, draft):
        self._draft = draft

    def prepare(self, precision, report):
        return "float32"

    def answer(self, prompts, sampling, on_step):
        return [[f"{self._draft} It is a fine day."] * sampling.drafts for _ in prompts]

    def weigh(self, prompts, on_step):
        return [12.0] * len(prompts)


@pytest.mark.parametrize(
    ("draft", "expected", "pieces"),
    [
        ("Mr. Lee is holding a 3.5 kg weight.", "Mr. Lee holds a 3.5 kg weight.", ["Mr. Lee", "3.5 kg"]),
        ("A scoreboard shows 2:1.", "A scoreboard shows 2:1.", ["2:1"]),
        ("An F1 car is passing a U.S. flag.", "An F1 car passes a U.S. flag.", ["F1 car", "U.S. flag"]),
        ("The Eiffel Tower is glowing in Paris.", "The Eiffel Tower glows in Paris.", ["Eiffel Tower"]),
        ("選手が3.5キロを持ち上げる。", "選手が3.5キロを持ち上げる。", ["3.5キロを持ち上げる。"]),
    ],
)
def test_whatever_reaches_a_line_is_intact(draft, expected, pieces, sample, scripted, monkeypatch):
    monkeypatch.setattr(model_cache, "_loaded", {})
    monkeypatch.setattr("commentary_studio.models.scripted_models.Cartoon", lambda *_: Repeating(draft))
    spans = [(0, 2500), (2500, 5000)]
    track = commentary_studio.generate(sample, utterance_model=scripted.utterance_model, spans_ms=spans)
    first, second = track.utterances
    assert (first.details["raw"], first.text) == (draft, expected)
    assert all(piece in second.text for piece in pieces)
    assert "the Mr." not in second.text
