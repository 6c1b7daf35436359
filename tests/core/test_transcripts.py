"""Transcripts and subtitles from other programs. Every file here is synthetic."""

import json
import random
from dataclasses import replace

import pytest

import commentary_studio
from commentary_studio import StudioError, Track, Utterance
from commentary_studio.core.base.timecodes import full_clock
from commentary_studio.core.domain.origin import origin_of
from commentary_studio.core.domain.word_times import words_of
from commentary_studio.core.formats import read_commentary
from support import cues


def read(path, content=None):
    if content is not None:
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    warnings = []
    [video] = read_commentary(path, warnings.append)
    assert warnings == []
    return video.tracks[0]


def said(track):
    return [(line.speaker, line.text) for line in track.utterances]


def subtitles(*texts):
    return "".join(
        f"{n}\n{full_clock(n * 3000)} --> {full_clock(n * 3000 + 2000)}\n{text}\n\n" for n, text in enumerate(texts, 1)
    )


def cpp(text, start, end, **more):
    clocks = {"from": full_clock(start, ","), "to": full_clock(end, ",")}
    return {"timestamps": clocks, "offsets": {"from": start, "to": end}, "text": text, **more}


LINES = [(500, 2000, "A gull lands."), (3000, 4250, "It struts.")]
SEGMENTS = [{"start": start / 1000, "end": end / 1000, "text": f" {text}"} for start, end, text in LINES]
WORDS = [("A", 500, 700), ("gull", 700, 1200), ("lands.", 1200, 2000), ("It", 3000, 3400), ("struts.", 3400, 4250)]
TRANSCRIPTS = [
    {"text": "", "segments": [own | {"tokens": [5, 6], "avg_logprob": float("nan")} for own in SEGMENTS]},
    {"segments": [*SEGMENTS, {"start": 5, "end": 5, "text": ""}]},
    [own | {"avg_logprob": -0.1, "words": None} for own in SEGMENTS],
    {
        "transcription": [
            *(cpp(f" {text}", start, end) for start, end, text in LINES),
            cpp(" [BLANK_AUDIO]", 5000, 9000),
        ]
    },
    {"transcription": [cpp("", 0, 500), *(cpp(f" {text}", start, end) for text, start, end in WORDS)]},
    {"text": "", "chunks": [{"timestamp": [own["start"], own["end"]], "text": own["text"]} for own in SEGMENTS]},
    {"text": "", "chunks": [{"timestamp": [start / 1000, end / 1000], "text": f" {w}"} for w, start, end in WORDS]},
    {"text": "", "words": [{"start": start / 1000, "end": end / 1000, "word": w} for w, start, end in WORDS]},
]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("content", TRANSCRIPTS)
def test_each_dialect_of_whisper_is_a_machines_lines(tmp_path, content, indent):
    track = read(tmp_path / "a.json", json.dumps(content, indent=indent))
    assert (cues(track), track.kind, track.utterances[0].machine_text) == (LINES, "generated", "A gull lands.")


def test_whisperx_keeps_speakers_and_words_even_untimed_ones(tmp_path):
    words = [{"word": "Lane", "start": 1, "end": 1.4}, {"word": "4"}, {"word": "wins.", "start": 2, "end": 2.5}]
    segment = {"start": 1, "end": 2.5, "text": " Lane 4 wins.", "speaker": "SPEAKER_01", "words": words}
    track = read(tmp_path / "a.json", {"segments": [segment], "word_segments": words, "language": "de"})
    assert (said(track), origin_of(track).language) == ([("SPEAKER_01", "Lane 4 wins.")], "de")
    assert words_of(track.utterances[0]) == [("Lane", 1000, 1400), (" 4", 1400, 2000), (" wins.", 2000, 2500)]


def test_whisper_cpps_tokens_become_words(tmp_path):
    tokens = [cpp("[_BEG_]", 0, 0), cpp(" It", 0, 300), cpp(" str", 300, 600), cpp("uts", 600, 900), cpp(".", 900, 950)]
    content = {"params": {"translate": True}, "result": {"language": "fr"}}
    track = read(
        tmp_path / "a.json", content | {"transcription": [cpp(" It struts.", 0, 950, tokens=tokens, speaker="1")]}
    )
    assert words_of(track.utterances[0]) == [("It", 0, 300), (" struts.", 300, 950)]
    assert (track.utterances[0].speaker, origin_of(track).language) == ("Speaker 1", "en")


def test_words_beside_the_segments_get_their_punctuation(tmp_path):
    words = [{"word": text.strip("."), "start": start / 1000, "end": end / 1000} for text, start, end in WORDS]
    track = read(tmp_path / "a.json", {"language": "english", "segments": SEGMENTS, "words": words})
    assert words_of(track.utterances[1]) == [("It", 3000, 3400), (" struts.", 3400, 4250)]


def test_chunks_may_have_speakers_and_no_last_end(tmp_path):
    chunks = [{"timestamp": [0, 2], "text": " A gull lands."}, {"timestamp": [2, None], "text": " It struts."}]
    track = read(tmp_path / "a.json", {"speakers": [chunks[0] | {"speaker": "B"}], "chunks": chunks})
    assert said(track) == [("B", "A gull lands."), ("", "It struts.")]
    assert track.utterances[1].details == {"end_inferred": True}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"text": "", "segments": [], "language": "en"}, "nothing is said"),
        ({"segments": [SEGMENTS[0], {"start": "soon", "text": "a"}]}, "entry 2 of its segments: 'soon' is not a time"),
        ({"segments": [SEGMENTS[0], SEGMENTS[1] | {"start": None}]}, "entry 2 of its segments has no start"),
        ({"segments": [SEGMENTS[0], 7]}, "entry 2 of its segments: it has no text"),
        ({"chunks": [{"timestamp": [own, own + 2], "text": "a b"} for own in (0, 26, 0)]}, "start again at chunk 3"),
        ({"segments": [{"colour": "red"}]}, "is JSON, but not"),
        ("0:00:01.000,0:00:02.000\na\n\n0:00:03.000,soon\nb\n", "line 4: .* is not a pair of times"),
    ],
)
def test_a_faulty_transcript_names_its_fault(tmp_path, content, message):
    with pytest.raises(StudioError, match=message):
        read(tmp_path / "a.txt", content)


def test_a_damaged_transcript_never_crashes(tmp_path):
    chance = random.Random(1)

    def damaged(value):
        if chance.random() < 0.04:
            return chance.choice([None, "", " ", -1, 0, 1e30, True, [], {}, [1], [None, None], {"text": "x"}, "x"])
        if isinstance(value, dict):
            return {key: damaged(own) for key, own in value.items() if chance.random() > 0.03}
        return [damaged(own) for own in value] if isinstance(value, list) else value

    worded = {"segments": [SEGMENTS[0] | {"words": TRANSCRIPTS[-1]["words"][:3]}]}
    for _ in range(250):
        (path := tmp_path / "a.json").write_text(json.dumps(damaged(chance.choice([*TRANSCRIPTS, worded]))))
        try:
            videos = read_commentary(path, lambda text: None)
        except StudioError:
            continue
        for line in (line for video in videos for track in video.tracks for line in track.utterances):
            assert all(line.start_ms <= word.start_ms <= word.end_ms for word in words_of(line))


@pytest.mark.parametrize("header", ["", "[INFORMATION]\n[TITLE]Gulls\n[END INFORMATION]\n[SUBTITLE]\n"])
def test_sbv(tmp_path, header):
    track = read(
        tmp_path / "a.txt", f"{header}0:00:00.500,0:00:02.000\nA gull,\nwhite.\n\n00:00:03.00,00:00:04.25\nIt[br]goes."
    )
    assert cues(track) == [(500, 2000, "A gull,\nwhite."), (3000, 4250, "It\ngoes.")]
    commentary_studio.write(track, tmp_path / "b.sbv")
    assert (tmp_path / "b.sbv").read_text().startswith("0:00:00.500,0:00:02.000\nA gull,\nwhite.\n\n0:00:03.000,")


@pytest.mark.parametrize(
    ("times", "text", "span"),
    [
        ("0:1:7.60 --> 0:1:7.310", "Yes.", (67_060, 67_310)),
        ("0:12:17.60 --> 0:12:19.310", "Yes.", (737_060, 739_310)),
        ("0:0:0.0 --> 0:0:4.70", "<v Host>Yes.</v>", (0, 4070)),
        ("0:0:1.5 --> 0:0:2.25", "Yes.", (1500, 2250)),
        ("0:0:1.05 --> 0:0:2.250", "Yes.", (1050, 2250)),
        ("00:00:01.5 --> 00:00:02.250", "<v Host>Yes.</v>", (1500, 2250)),
    ],
)
def test_only_teams_times_have_unpadded_milliseconds(tmp_path, times, text, span):
    assert cues(read(tmp_path / "a.vtt", f"WEBVTT\n\n{times}\n{text}\n")) == [(*span, "Yes.")]


@pytest.mark.parametrize("header", ["", "WEBVTT\n\n"])
@pytest.mark.parametrize("rows", ["01:02.500 -> 01:01.100", "01:02.500 → 01:09.100\nA record.", "01:02.5 --> 01:09.1"])
def test_times_in_a_cues_text_stay_text(tmp_path, header, rows):
    track = read(tmp_path / "a.txt", header + subtitles(f"Her lap time:\n{rows}", "On she goes."))
    assert said(track) == [("", f"Her lap time:\n{rows}"), ("", "On she goes.")]


@pytest.mark.parametrize(
    "lines",
    [
        [("NARRATOR", "It rains."), ("", "It stops."), ("", "Score: 2-1")],
        [("", "It rains."), ("KEEPER (V.O.)", "Not again."), ("", "Next up: the final")],
        [("First Guest", "Hello."), ("Second Guest", "Hi.")],
        [("Guest One (she/her)", "Hello,"), ("Guest One (she/her)", "and welcome."), ("", "Hm.")],
        [("guest", "Hello."), ("iPad 2", "Hi."), ("guest", "Note: we begin."), ("iPad 2", "yes"), ("Chair", "Good.")],
        [("Speaker 1", "Hello."), ("", "It rains."), ("", "It stops.")],
        [("甲", "你好。"), ("乙", "再见。")],
    ],
)
def test_labels_become_speakers_and_are_written_back(tmp_path, lines):
    texts = [f"{name}: {text}" if name else text for name, text in lines]
    track = read(tmp_path / "a.vtt", "WEBVTT\n\n" + subtitles(*texts))
    assert said(track) == lines
    for suffix in ("srt", "sbv", "vtt"):
        commentary_studio.write(track, tmp_path / f"b.{suffix}")
        assert said(read(tmp_path / f"b.{suffix}")) == lines
    assert all(f"\n{text}\n" in (tmp_path / "b.srt").read_text("utf-8") for text in texts)


@pytest.mark.parametrize(
    "text", [">> Guest: Hello.", "&gt;&gt; Guest: Hello.", "[Guest]: Hello.", "<i>>>Guest:</i>\nHello."]
)
def test_a_marked_label_needs_no_other_evidence(tmp_path, text):
    track = read(tmp_path / "a.vtt", "WEBVTT\n\n" + subtitles(text, "It rains.", "It stops."))
    assert said(track)[0] == ("Guest", "Hello.")
    commentary_studio.write(track, tmp_path / "b.srt")
    assert said(read(tmp_path / "b.srt")) == said(track)


@pytest.mark.parametrize(
    "texts",
    [
        ["Score: 2-1", "Score: 2-2", "Next up: the final"],
        ["GOAL: The striker scores.", "WARNING: Flashing lights.", "FULL TIME: A draw."],
        ["Step 1: Chop.", "Step 2: Fry.", "Step 3: Serve."],
        ["Lisbon: A tram climbs.", "It stops.", "It goes on."],
        ["USA: 3 medals", "At 10:30 they start.", "He says: Go."],
        ["Reds: 2", "Blues: 1", "Reds: 3", "Blues: 1"],
        ["- Hello.\n- Hi.", "The score is\nReds: 2"],
    ],
)
def test_other_colons_stay_text(tmp_path, texts):
    assert said(read(tmp_path / "a.srt", subtitles(*texts))) == [("", text) for text in texts]


@pytest.mark.parametrize("name", ["srt", "vtt", "sbv"])
def test_text_that_looks_labelled_or_rolling_reads_back(tmp_path, name):
    chance = random.Random(2)
    rows = [
        "NARRATOR: Go.",
        "Reds: Go.",
        "Blues: Stop.",
        ">> Reds: Go.",
        "guest: Hi.",
        "Go.",
        "- HOST: Go.\n- Stop.",
        "Go. >> Host: No.",
        "(speaker 1) Go.",
        "R&amp;D &#39;",
    ]
    for _ in range(50):
        lines = []
        for _ in range(chance.randint(1, 6)):
            start = lines[-1].end_ms if lines else 0
            earlier = lines[-1].text.split("\n")[-1:] if lines and chance.random() < 0.5 else []
            line = Utterance(start, start + chance.choice([10, 900]), "\n".join([*earlier, chance.choice(rows)]))
            lines.append(replace(line, speaker=chance.choice(["", "", "Host"])) if name == "vtt" else line)
        commentary_studio.write(track := Track("a", tuple(lines)), tmp_path / f"a.{name}")
        again = read(tmp_path / f"a.{name}")
        assert (cues(again), said(again)) == (cues(track), said(track))


def test_a_meetings_footer_is_not_said_and_a_guests_login_is_a_speaker(tmp_path):
    rows = ["Ana Ruiz: A car passes.", "Ben Hall: A boat follows.", "Ana Ruiz: It docks.", "jsmith: Gulls lift off."]
    content = "00:00:00\n\n{}\n{}\n\n00:05:00\n\n{}\n{}\n\nMeeting ended after 00:06:12\n".format(*rows)
    (tmp_path / "a.txt").write_text(content)
    (tmp_path / "a.srt").write_text(subtitles(*rows))
    assert "ended" not in read(tmp_path / "a.txt").utterances[-1].text
    assert [f"{line.speaker}: {line.text}" for line in read(tmp_path / "a.srt").utterances] == rows
