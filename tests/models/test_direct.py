"""The direct writer: what a capable model is shown, how its answers are read, and which of its lines are said."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mock_server import error, pictures_of, text_of

import commentary_studio
from commentary_studio import Notes, StudioError
from commentary_studio.core.domain.commentary import count_words, words_that_fit
from commentary_studio.core.domain.evidence import evidence_of
from commentary_studio.core.generation.writers import count_requests
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.models.observers.storyboard import Storyboard
from commentary_studio.models.pipeline.choosing import placed
from commentary_studio.models.writers.direct import lines_in
from support import studio, track_of

CAR = [(0, 5000)]


@pytest.fixture
def generate(server, sample, scripted):
    return lambda **options: commentary_studio.generate(sample, server=server.url, **options)


def texts(track):
    return [line.text for line in track.utterances]


def asking(server, words):
    return [request for request in server.requests if words in text_of(request) and "animation" not in text_of(request)]


def answering_windows(server, text, reason="stop"):
    def fault(request):
        if "Write the commentary" in text_of(request) and "animation" not in text_of(request):
            return 200, {"choices": [{"message": {"content": text}, "finish_reason": reason}]}, {}
        return None

    server.fault = fault


@pytest.mark.filterwarnings("ignore:The name Thom")
def test_a_capable_model_is_shown_the_action_and_knows_the_story(generate, server, sample):
    track = generate(style="documentary", notes=Notes(topic="a journey", names=("Thom: boy in a white hoodie",)))
    assert [text.split()[2] for text in texts(track)] == ["car", "boat", "boy", "rocket"]
    first, *_, last = track.utterances
    assert (evidence_of(last).text, evidence_of(last).span) == (last.text, (last.start_ms, last.end_ms))
    known = "narrator of a documentary", "a journey", "white hoodie", "A cartoon of things", first.text
    assert all(part in last.details["prompt"] for part in known)
    assert (track.name, track.origin["writer"]) == ("large, best, Documentary", "direct")
    assert 8 <= len(pictures_of(asking(server, "Write the commentary")[0])) <= 16
    with VideoReader(sample) as reader:
        assert len(asking(server, "frames of one video")) <= count_requests(reader.info.duration_ms)


def test_a_line_is_kept_or_dropped_whole(generate, server):
    answering_windows(
        server, "0.2 | A car and an elephant. | A car!\n2 | An elephant waves.\n4 | It cruises. | On it goes."
    )
    track = generate(notes=Notes(avoid=("cruise",)))
    assert [(line.start_ms, line.text) for line in track.utterances] == [(200, "A car!"), (4000, "On it goes.")]


def test_a_span_that_must_have_a_line_gets_a_doubtful_one_flagged(generate, server):
    server.write = lambda prompt, fact, seed: "An elephant drives."
    [line] = generate(spans_ms=CAR).utterances
    assert (line.start_ms, line.end_ms, evidence_of(line).confidence < 0.5) == (0, 5000, True)


def test_lines_keep_out_of_quiet_spans(generate):
    track = generate(notes=Notes(quiet_ms=((0, 1500), (9000, 11_000))))
    assert track.utterances[0].start_ms == 1500
    assert all(line.end_ms <= 9000 or line.start_ms >= 11_000 for line in track.utterances)


def test_a_model_that_fails_the_trial_observes_unless_that_is_overruled(generate, server):
    server.is_capable = False
    with pytest.warns(UserWarning, match="failed a short trial of writing from pictures, so it only observes"):
        track = generate(spans_ms=CAR)
    assert (texts(track), track.origin["writer"]) == (["A car drives along a road."], "built-in")
    assert texts(generate(spans_ms=CAR, writer="direct")) == ["Look, a car drives along a road!"]


def test_a_model_that_follows_no_instructions_cannot_be_the_direct_writer(sample, scripted):
    with pytest.raises(StudioError, match="follows no instructions"):
        commentary_studio.generate(sample, utterance_model="scripted", writer="direct")
    with pytest.raises(StudioError, match="the writer must be direct, built-in or auto"):
        commentary_studio.generate(sample, writer="ghost")


@pytest.mark.parametrize(
    ("text", "reason", "cause"),
    [
        ("", "content_filter", "content filter"),
        ("", "stop", "empty"),
        ("0.5 | A car dri", "length", "cut off"),
        ("I am sorry, but I cannot help with that.", "stop", "a refusal"),
        ("I'm unable to view these images.", "stop", "a refusal"),
        ("12 | A car drives.", "stop", "timed outside"),
        ("0 | A car drives" + " on and" * 20 + " on.", "stop", "too long to say"),
    ],
)
def test_a_lost_answer_is_not_blamed_on_the_video(generate, server, text, reason, cause):
    answering_windows(server, text, reason)
    with pytest.warns(UserWarning, match=cause) as warned:
        assert texts(generate(notes=Notes(quiet_ms=((5000, 30_000),)))) == []
    assert len(warned) == 1


@pytest.mark.parametrize(("answer", "is_true"), [("1. True", True), ("The line is true.", True), ("Not true.", False)])
def test_a_verdict_is_understood_in_other_words(server, sample, scripted, answer, is_true):
    reply = 200, {"choices": [{"message": {"content": answer}}]}, {}
    server.fault = lambda request: reply if "A car drives." in text_of(request) else None
    [line] = commentary_studio.check(track_of((0, 2000, "A car drives.")), sample, server=server.url).utterances
    assert (evidence_of(line).confidence > 0.5) == is_true


def test_a_server_that_takes_few_pictures_gets_contact_sheets(generate, server):
    server.fault = lambda request: error(400, "too many images") if len(pictures_of(request)) > 2 else None
    [line] = generate(spans_ms=CAR).utterances
    [request] = asking(server, "Write the line")
    assert (len(pictures_of(request)), len(line.details["frames_ms"]) > 4) == (2, True)


def test_check_gives_a_capable_model_each_line_whole(server, sample, scripted, tmp_path):
    lines = (0, 2000, "The bar falls to the floor."), (2000, 4000, "An elephant enters the water.")
    commentary_studio.write(track_of(*lines), tmp_path / "in.srt")
    studio("check", tmp_path / "in.srt", "--video", sample, "--server", server.url, "-o", tmp_path / "out.json")
    found = map(evidence_of, commentary_studio.read(tmp_path / "out.json")[0].tracks[0].utterances)
    assert [(own.findings[0].claim, own.confidence > 0.5) for own in found] == [
        (lines[0][2], True),
        (lines[1][2], False),
    ]


@pytest.mark.parametrize("most_pictures", [1, 2, 5, 16])
@pytest.mark.parametrize("shape", [(240, 320), (1280, 720), (400, 1600)])
def test_no_sheet_is_larger_than_a_servers_limit_was_worked_out_for(most_pictures, shape):
    frames = {500 * index: np.full((*shape, 3), 10 * index + 50, np.uint8) for index in range(16)}
    pictures = Storyboard.of(frames, most_pictures).pictures
    assert len(pictures) <= most_pictures
    assert all(picture.shape[0] * picture.shape[1] <= 1.05 * 768**2 for picture in pictures)
    assert {*np.concatenate([np.unique(picture) for picture in pictures])} >= {own[0, 0, 0] for own in frames.values()}


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("1.5 | Up it goes! | Up!\n4 | Down.", [(1500, "Up it goes!", "Up!"), (4000, "Down.")]),
        (
            "| Start | Line | Shorter |\n|---|---|---|\n| 2.0 s | **Up it goes!** | Up! |",
            [(2000, "Up it goes!", "Up!")],
        ),
        (
            'Here is the commentary:\n\n- 0:03.5 | "A jump."\n1. [61.0s] A fall.',
            [(3500, "A jump."), (61_000, "A fall.")],
        ),
        (
            "2.0-4.5 s: She serves.\n6,5 | Ein Ass!\n8.0: Out.",
            [(2000, "She serves."), (6500, "Ein Ass!"), (8000, "Out.")],
        ),
        ('Here is the line:\n\n**"Mr. Lee does 3.5 laps, 2:1 up."**', [(None, "Mr. Lee does 3.5 laps, 2:1 up.")]),
        ("3 riders come in. | Riders.", [(None, "3 riders come in.", "Riders.")]),
        ("2:1 to the hosts!", [(None, "2:1 to the hosts!")]),
        ("Nothing but net!", [(None, "Nothing but net!")]),
        (
            '```json\n[{"start": 0, "end": 2, "line": "Up.", "shorter": "Up!"},\n{"t": "2.5s", "line": "Down."}]\n```',
            [(0, "Up.", "Up!"), (2500, "Down.")],
        ),
        ('{\n "lines": [{"text": "He watches it fly.", "time": 5.0}]\n}', [(5000, "He watches it fly.")]),
        ('{"line": "He spins."}', [(None, "He spins.")]),
        ('[{"start": 0, "line": "Cut sh', []),
        ("Sure! Here is the commentary for this clip.\n\nHe spins.\n\nI hope that helps.", [(None, "He spins.")]),
        ("He winds up.\nHe lets it fly!", [(None, "He winds up. He lets it fly!", "He winds up.")]),
        ("Here's the finishing line!", [(None, "Here's the finishing line!")]),
        ("1 | *Away it goes!* | N/A\n3 | GOAL! | (same)", [(1000, "Away it goes!"), (3000, "GOAL!")]),
        ("No new action in these frames.", []),
        ("NICHTS", []),
        ("NOTHING", []),
        ("Nothing new.", []),
        ("3.0 | NOTHING", []),
        ("", []),
    ],
)
def test_answers_are_read_as_models_write_them(answer, expected):
    assert [(line.moment_ms, *line.wordings) for line in lines_in(answer)] == expected


@given(st.text(st.sampled_from('019.,:|-s []{}_#*"\nAé٣'), max_size=60))
def test_any_answer_gives_only_lines_with_words(answer):
    for line in lines_in(answer):
        assert line.wordings
        assert all(any(map(str.isalpha, text)) and "\n" not in text for text in line.wordings)


def test_a_line_that_would_hold_up_the_next_gives_way_to_its_shorter_wording():
    long = "She takes her time over the run up to the bar"
    lines = placed([(0, [long, "The run up"]), (1500, ["And over!"])], [(0, 7000)], "en")
    assert [(line.start_ms, line.text) for line in lines] == [(0, "The run up"), (1500, "And over!")]


@given(st.lists(st.tuples(st.integers(0, 12_000), st.lists(st.integers(1, 20), max_size=2)), max_size=5))
def test_placed_lines_can_be_said_keep_to_their_slots_and_stay_near_their_moments(rows):
    slots = [(500, 4000), (6000, 9500)]
    wanted = [(moment_ms, ["word " * count for count in counts]) for moment_ms, counts in sorted(rows)]
    found = placed(wanted, slots, "en")
    for (moment_ms, wordings), line in zip(wanted, found, strict=True):
        if line:
            assert line.text in wordings
            assert count_words(line.text) <= words_that_fit(line.end_ms - line.start_ms)
            assert any(start_ms <= line.start_ms < line.end_ms <= end_ms for start_ms, end_ms in slots)
            assert -700 <= line.start_ms - moment_ms <= 2000
    assert all(one.end_ms <= other.start_ms for one, other in pairwise(filter(None, found)))


def test_a_name_that_no_line_has_is_reported(sample, scripted):
    notes = Notes(names=("Thom: old elephant in a white hoodie",))
    with pytest.warns(UserWarning, match="The name Thom is in no line"):
        commentary_studio.generate(sample, utterance_model="scripted", notes=notes)
