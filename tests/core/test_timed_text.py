"""Timed text, cues that speakers share, and what converters leave in subtitles. Every file here is synthetic."""

import random
from dataclasses import replace

import pytest

import commentary_studio
from commentary_studio import StudioError, Track, Utterance, Video
from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.domain.commentary import Match
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.formats import read_commentary, write_commentary
from commentary_studio.core.formats.toml_text import load_toml
from commentary_studio.core.formats.video_lists import read_video_list
from commentary_studio.core.sports.team_sheets import read_sheets

A, B = "A gull lands.", "It struts."
STARTS = [(5000, None, "", A), (65_000, None, "", B)]
SPANS = [(5000, 7500, "", A), (65_000, 68_000, "", B)]
NAMED = [(5000, None, "First Guest", A), (65_000, None, "Speaker 2", B)]
ASS = "[Events]\nFormat: Layer, Start, End, Name, Text\n"


def read(path, content=None, warn=pytest.fail):
    """An end that was inferred is None."""
    if content is not None:
        path.write_text(content, encoding="utf-8")
    [video] = read_commentary(path, warn)
    return [
        (line.start_ms, None if details_of(line).end_inferred else line.end_ms, line.speaker, line.text)
        for line in video.tracks[0].utterances
    ]


def cue(text):
    return f"1\n00:00:01.000 --> 00:00:04.000\n{text}\n"


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (f"0:05\n{A}\n1:05\n{B}\nEnglish (auto-generated)", STARTS),
        (f"0:055 seconds{A}\n1:051 minute, 5 seconds{B}", STARTS),
        (f"0:05\n5 seconds\n{A}\n1:05\n1 minute, 5 seconds\n{B}", STARTS),
        (f"[00:05] {A}\n\n[01:05] {B}", STARTS),
        (f"[00:00:05] {A} [00:01:05] {B}", STARTS),
        (f"0:05 {A}\n1:05 {B}", STARTS),
        (f"\x1b[32m0:05 {A}\x1b[0m\n(1:05) {B}", STARTS),
        (f"- 0:05 – {A}\n- 1:05: {B}", STARTS),
        (f"[ti:Gulls]\n[00:05.00]{A}\n[00:09.00]\n[01:05.00]<01:05.00>{B}", STARTS),
        (f"Detected language: English\n[00:05.000 --> 00:07.500]  {A}\n[01:05.000 --> 01:08.000]  {B}", SPANS),
        (f"[5.00s -> 7.50s] {A} [SPEAKER_TURN]\n[65.00s -> 68.00s] {B}\nwhisper_print_timings: 1 ms", SPANS),
        (f"0:05 - 0:07.5 {A}\n1:05-1:08 {B}", SPANS),
        (f"First Guest  0:05  \n{A}\n\nSpeaker 2  1:05\n{B}\n\nTranscribed by https://otter.ai", NAMED),
        (f"First Guest (00:05):\n{A}\nSpeaker 2 (01:05): {B}", NAMED),
        (f"00:00:05 First Guest\n{A}\n00:01:05 Speaker 2\n{B}", NAMED),
        (f"[0:05] First Guest: {A}\n[1:05] Speaker 2: {B}", NAMED),
        (f"Host (00:05):\n{A}\n\n(01:05)\n{B}", [(5000, None, "Host", A), (65_000, None, "Host", B)]),
        (
            "0:05\n10:30 is when\n0:09\nLunch 12:30",
            [(5000, None, "", "10:30 is when"), (9000, None, "", "Lunch 12:30")],
        ),
        ("[00:05.00][00:09.00]La la", [(5000, None, "", "La la"), (9000, None, "", "La la")]),
        (
            f"0:0:3.80 --> 0:0:5.500\nHost\n{A}\n0:0:6.0 --> 0:0:8.7\nGuest\n{B}",
            [(3080, 5500, "Host", A), (6000, 8007, "Guest", B)],
        ),
        (
            ASS + "".join(f"Dialogue: {layer},0:00:01.00,0:00:04.00,,{{\\bord{layer}}}HOST: {A}\n" for layer in (0, 1)),
            [(1000, 4000, "HOST", A)],
        ),
    ],
)
def test_transcripts_as_programs_and_people_write_them(tmp_path, content, lines):
    assert read(tmp_path / "a.txt", content) == lines


def test_a_line_with_no_end_stops_at_the_next_time(tmp_path):
    (tmp_path / "a.txt").write_text(f"[0:05] {A} {A} {A}\n[0:06]\n[0:09] {B}")
    assert commentary_studio.read(tmp_path / "a.txt")[0].tracks[0].utterances[0].end_ms == 6000


def test_titles_are_left_out_with_a_warning(tmp_path):
    warnings = []
    lines = read(tmp_path / "a.txt", "Intro\n0:01\na\n0:02\nb\nThe crossing\n0:03\nc\n0:04\nd", warnings.append)
    assert [text for *_, text in lines] == list("abcd")
    assert ["'Intro'" in warnings[0], "'The crossing'" in warnings[1]] == [True, True]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Dear all,\nwe meet at 10:30 today.\n10:45 at the latest.", "known format"),
        ("10:30 AM Welcome\n11:00 AM Coffee", "known format"),
        (f"0:05 {A}\n1:75 {B}", "line 2: .* more than 59"),
        (f"[0:05] {A}\n[1:5] {B}", "line 2: .* is not a time"),
        ("0:05\n0:09\n", "no text"),
        (f"[Host] 14:03:22\n{A}", "time of day"),
        ("14:03:22\t From  Host : Hello", "Zoom chat"),
        ('{"text": "A gull lands."}', "no times"),
        ('{\n "wireMagic": "pb3", "events": []}', "YouTube's"),
        ("# VobSub index file, v7", "pictures"),
        ("#EXTM3U\nsegment.vtt", "playlist"),
    ],
)
def test_other_text_is_told_what_it_is(tmp_path, content, cause):
    with pytest.raises(StudioError, match=cause):
        read(tmp_path / "a.txt", content)


def test_a_plain_script_reads_back(tmp_path):
    lines = (Utterance(1500, 3000, "Score: 2-1"), Utterance(3_700_000, 3_701_000, "[00:05] It ends."))
    videos = [Video("dock: day", (Track("one", lines), Track("two", lines[:1]))), Video("yard", (Track("3", lines),))]

    def outline(videos):
        tracks = [(video.name, track) for video in videos for track in video.tracks]
        return [(name, track.name, line.start_ms, line.text) for name, track in tracks for line in track.utterances]

    write_commentary(videos, tmp_path / "a.txt", None, pytest.fail)
    assert outline(read_commentary(tmp_path / "a.txt", pytest.fail)) == outline(videos)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("- HOST: Hello.\n- GUEST: Hi.", ["HOST", "GUEST"]),
        ("Host: Hello.\nGuest: Hi.", ["Host", "Guest"]),
        ("&gt;&gt; Host: Hello. &gt;&gt; Guest: Hi.", ["Host", "Guest"]),
        ("-Hello.\n-GUEST: Hi.", ["", "GUEST"]),
        ("HOST: Hello.\n- Hi.", ["HOST", ""]),
        ("(speaker 0) Hello.\n(speaker 1) Hi.", ["Speaker 0", "Speaker 1"]),
        ("- <v Host>Hello.</v>\n- <v Guest>Hi.</v>", ["Host", "Guest"]),
    ],
)
def test_speakers_who_share_a_cue_get_a_line_each(tmp_path, text, names):
    lines = [(1000, 3000, names[0], "Hello."), (3000, 4000, names[1], "Hi.")]
    assert read(tmp_path / "a.vtt", "WEBVTT\n\n" + cue(text)) == lines
    suffix = "vtt" if "<v" in text else "srt"
    commentary_studio.write(commentary_studio.read(tmp_path / "a.vtt"), tmp_path / f"b.{suffix}")
    assert read(tmp_path / f"b.{suffix}") == lines


def test_a_labelled_line_that_is_edited_stays_one_line(tmp_path):
    (tmp_path / "a.srt").write_text(cue("HOST: Hello."))
    [line] = commentary_studio.read(tmp_path / "a.srt")[0].tracks[0].utterances
    text = "Bring:\n- rope\nGUEST: No. >> Yes."
    commentary_studio.write(Track("a", (replace(line, text=text),)), tmp_path / "b.srt")
    assert read(tmp_path / "b.srt") == [(1000, 4000, "HOST", text)]


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("Fish &amp; chips&nbsp;<br>it&#39;s caf&eacute; &lt;3", "Fish & chips\nit's café <3"),
        ("it&amp;#39;s &amp;quot;on&amp;quot;", 'it\'s "on"'),
        ("R&D; AT&T &copyright; ?a=1&copy=2", "R&D; AT&T &copyright; ?a=1&copy=2"),
    ],
)
def test_entities_in_subrip(tmp_path, written, text):
    assert read(tmp_path / "a.srt", cue(written)) == [(1000, 4000, "", text)]


@pytest.mark.parametrize("header", ["", "WEBVTT\n\n"])
def test_a_cue_that_is_repeated_for_each_highlighted_word_is_one_line(tmp_path, header):
    texts = ["<u>It</u> struts.", "It struts.", "It <u>struts.</u>", "Go.", "Go."]
    content = "".join(f"00:00:0{n}.000 --> 00:00:0{n + 1}.000\n{text}\n\n" for n, text in enumerate(texts))
    lines = [(0, 3000, "", B), (3000, 4000, "", "Go."), (4000, 5000, "", "Go.")]
    assert read(tmp_path / "a.txt", header + content) == lines


@pytest.mark.parametrize("name", ["srt", "sbv", "vtt", "csv"])
def test_a_nul_does_not_make_a_file_unreadable(tmp_path, name):
    commentary_studio.write(Track("a", (Utterance(0, 900, "A\0gull."),)), tmp_path / f"a.{name}")
    assert read(tmp_path / f"a.{name}") == [(0, 900, "", "A\ufffdgull.")]


def test_any_mixture_of_times_and_words_is_read_or_refused(tmp_path):
    chance = random.Random(4)
    parts = [
        "0:05",
        "[1:07]",
        "(2:00)",
        "[",
        "]",
        "Host",
        "HOST:",
        "- ",
        ">>",
        " --> ",
        " ",
        " ",
        "\n",
        "\n",
        "a.",
        ":",
    ]
    refusals = 0
    for _ in range(400):
        try:
            lines = read(tmp_path / "a.txt", "".join(chance.choices(parts, k=chance.randint(1, 14))), lambda text: None)
            assert all(text.strip() and (end is None or start < end) for start, end, _, text in lines)
        except StudioError:
            refusals += 1
    assert 0 < refusals < 400


def test_elan_annotations_may_refer_to_one_another_in_any_order(tmp_path):
    value = "<ANNOTATION_VALUE>Go.</ANNOTATION_VALUE>"
    referring = "".join(
        f'<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="a{n + 1}" ANNOTATION_REF="a{n}">'
        f"{value}</REF_ANNOTATION></ANNOTATION>"
        for n in reversed(range(300))
    )
    content = (
        '<ANNOTATION_DOCUMENT><TIME_SLOT TIME_SLOT_ID="s" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="e" TIME_VALUE="9"/>'
        f'<TIER>{referring}</TIER><TIER><ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a0" TIME_SLOT_REF1="s" '
        f'TIME_SLOT_REF2="e">{value}</ALIGNABLE_ANNOTATION></ANNOTATION></TIER></ANNOTATION_DOCUMENT>'
    )
    assert read(tmp_path / "a.eaf", content) == [(0, 9, "", "Go.")] * 300


def test_awkward_files_under_the_limits(tmp_path):
    with pytest.raises(ParseError, match="thousands of digits"):
        load_toml("title = " + "9" * 5000)
    (tmp_path / "list.txt").write_text("a" * 5000 + ".mp4")
    assert read_video_list(tmp_path / "list.txt") == []
    (tmp_path / "teams.txt").write_text("Home: Reds\n" + "7 First Player\n" * 2000 + "Second Player")
    assert read_sheets(tmp_path / "teams.txt", Match()).home_players == ("First Player", "Second Player")


def test_a_list_of_unknown_videos_is_told_so(tmp_path):
    (tmp_path / "list.txt").write_text("dock.mp4\nyard.mp4\n")
    with pytest.raises(StudioError, match="add the videos first"):
        commentary_studio.add(tmp_path / "a.commentary", tmp_path / "list.txt", split="test")
