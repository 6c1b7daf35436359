"""Subtitles in scripts that run right to left or have no spaces, and text that looks like markup. All is synthetic."""

import io
import unicodedata
from itertools import accumulate

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import commentary_studio as api
from commentary_studio.core.domain.commentary import Track, Utterance
from commentary_studio.core.domain.direction import as_directed, line_direction, track_direction
from commentary_studio.core.domain.origin import Origin, with_origin
from commentary_studio.core.domain.subtitles import Profile, as_subtitles
from commentary_studio.core.domain.word_breaks import words_of
from commentary_studio.core.export.subtitle_look import SubtitleLook
from commentary_studio.core.formats.ass_text import guard_commands, unguarded
from support import clock_video, export, ffmpeg, ignore, track_of


@pytest.mark.parametrize(
    ("text", "usual", "direction"),
    [
        ("CNN משדרת את הגמר.", None, "rtl"),
        ("Real Madrid يفوز!", None, "rtl"),
        ("CNN משדרת את הגמר.", "ltr", "rtl"),
        ("שלום is how they greet.", None, "ltr"),
        ("שלום is how they greet.", "rtl", "ltr"),
        ("Say שלום.", "ltr", "ltr"),
        ("wifi חדש", "rtl", "rtl"),
        ("Good evening!", "rtl", "ltr"),
        ("3:1!", "rtl", "rtl"),
        ("\u200fOK!", None, "rtl"),
    ],
)
def test_a_line_runs_as_its_language_does(text, usual, direction):
    assert line_direction(text, usual) == direction


def test_a_track_runs_as_its_language_does_or_else_as_most_of_its_lines():
    track = track_of((0, 1, "ערב טוב"), (1, 2, "Yes"), (2, 3, "תודה"))
    assert as_directed("wifi חדש\n2!", track) == "\u202bwifi חדש\u202c\n\u202b2!\u202c"
    stated = {code: track_direction(with_origin(track, Origin(language=code))) for code in ("ur", "pt-BR", "zz")}
    assert stated == {"ur": "rtl", "pt-BR": "ltr", "zz": "rtl"}


LABELLED = "1\n00:00:00,000 --> 00:00:04,000\nANNA: The boat comes in slowly, and then it ties up at the old pier.\n"


@pytest.mark.parametrize("suffix", [".mp4", ".srt"])
def test_a_speakers_label_is_shown_once_and_counts_towards_its_row(tmp_path, suffix):
    (source := tmp_path / "a.srt").write_text(LABELLED)
    [track] = api.read(source)[0].tracks
    assert track.utterances[0].speaker == "ANNA"
    output, video = tmp_path / f"out{suffix}", clock_video(tmp_path / "a.mp4", seconds=4)
    api.speak(track, output, video=video, sound="original", subtitle_profile="20,2,30")
    rows = ffmpeg("-i", output, "-f", "srt", "-").decode().splitlines()
    shown = [row for row in rows if row and not row[0].isdigit()]
    assert " ".join(shown) == LABELLED.splitlines()[2]
    assert max(map(len, shown)) <= 20


def test_a_speaker_whose_name_was_never_shown_stays_unnamed():
    track = Track("", (Utterance(0, 2000, "Goal!", speaker="Analyst"),))
    assert [cue.text for cue in as_subtitles(track.utterances, None, ignore, shown_from=track)] == ["Goal!"]


def test_a_row_of_chinese_does_not_begin_with_a_particle():
    [cue] = as_subtitles([Utterance(0, 9000, "然后把它传给了队长李明")], Profile(16, 2, 99), ignore)
    assert "\n" in cue.text
    assert "\n了" not in cue.text


def test_every_part_of_a_split_line_keeps_its_direction():
    track = track_of((0, 9000, "הערב כולם צופים יחד במשחק של Real Madrid."))
    cues = as_subtitles(track.utterances, Profile(14, 1, 99), ignore, shown_from=track)
    assert cues[-1].text == "\u202bReal Madrid.\u202c"


@pytest.mark.parametrize(
    "words",
    [
        "เด็ก|ผู้หญิง|วิ่ง|ไป|โรงเรียน|พร้อม|กับ|เพื่อน ๆ |ใน|ตอน|เช้า",
        "ພາສາ|ລາວ|ເປັນ|ພາສາ|ທາງການ|ຂອງ|ປະເທດ|ລາວ",
        "ខ្ញុំ|ចូលចិត្ត|លេង|បាល់ទាត់|ជាមួយ|មិត្ត",
        "ကျွန်တော်|ဘောလုံး|ကစား|ရ|တာ|ကြိုက်|တယ်။",
        "彼は|「シュート」|を|打ったが、|キーパーが|ちょっと|触った。",
        "红衣|球员|（10号）|把|球|传给|了|队友，|“好球！”",
    ],
)
def test_rows_end_between_words(words):
    text = words.replace("|", "")
    edges = set(accumulate(len(word.replace(" ", "")) for word in words.split("|")))
    for columns in range(12, 20):
        cues = as_subtitles([Utterance(0, 9000, text)], Profile(columns, 2, 99), ignore)
        rows = [row.replace(" ", "") for cue in cues for row in cue.text.split("\n")]
        assert len(rows) > 1
        assert set(accumulate(map(len, rows))) <= edges


def test_a_word_wider_than_a_row_keeps_its_marks_with_their_letters():
    [cue] = as_subtitles([Utterance(0, 9000, "कि" * 8)], Profile(11, 2, 99), ignore)
    assert cue.text == "कि" * 5 + "\n" + "कि" * 3


@settings(derandomize=True, max_examples=60)
@given(st.text("a {}｛\\Nกิๆ東。😀\ud800"))
def test_no_text_is_lost_in_finding_words_or_in_guarding(text):
    assert "".join(words_of(text)) == text
    assert unguarded(guard_commands(text)) == text


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm"])
def test_markup_in_a_line_is_shown_as_text_by_ffmpeg(tmp_path, suffix):
    text = r"{\an8\c&H0000FF&}a \N b\h {c} <b>d</b> < i>e" + "\\"
    ffmpeg("-f", "lavfi", "-i", "color=s=640x180:r=1:d=1", video := tmp_path / "a.mp4")
    choices = {"sound": "original", "subtitle_profile": "none", "look": SubtitleLook(size=90)}
    export(track_of((0, 1000, text)), output := tmp_path / f"out{suffix}", video, **choices)
    decoded = ffmpeg("-i", output, "-map", "0:s", "-f", "ass", "-").decode().strip().split("\n")[-1]
    plain = unicodedata.normalize("NFKC", decoded.replace("\\{", "{").replace("\\}", "}").replace("\u2060", ""))
    assert text in plain
    png = ffmpeg("-i", output, "-vf", f"subtitles={output}", "-frames:v", 1, "-c:v", "png", "-f", "image2", "-")
    picture = np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), int)
    lit_rows = np.flatnonzero((picture > 100).any((1, 2)))
    assert lit_rows[0] > 155  # One row, at the foot.
    assert (picture[..., 0] - picture[..., 1]).max() < 30  # And not red.


def test_a_line_that_is_not_spoken_is_still_a_subtitle(tmp_path):
    export(track_of((0, 1000, "[door slams]")), tmp_path / "a.srt")
    assert "00:00:00,000 --> 00:00:01,000\n[door slams]" in (tmp_path / "a.srt").read_text()
