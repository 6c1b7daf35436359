"""Files of the wrong kind, and files at and past the limits. Every file here is synthetic."""

import gzip
import io
import json
import pickle
import tracemalloc
import zipfile

import pytest

import commentary_studio
from commentary_studio import StudioError, Track, Utterance
from commentary_studio.core import preferences
from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.base.timecodes import LONGEST_MS
from commentary_studio.core.domain.commentary import Match
from commentary_studio.core.formats import READABLE, limits
from commentary_studio.core.formats.json_text import load_json
from commentary_studio.core.formats.toml_text import load_toml
from commentary_studio.core.generation.playbooks import find_playbook
from commentary_studio.core.generation.styles import find_style, save_style
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.runs.config import read_settings
from commentary_studio.core.sports.sport import with_sport
from commentary_studio.core.sports.team_sheets import read_sheets
from commentary_studio.core.tts.pronunciation import read_pronunciations
from support import cues, track_of

TOML_READERS = [
    lambda path: find_style(str(path)),
    lambda path: find_playbook(str(path)),
    lambda path: with_sport(Match(), str(path)),
    read_settings,
]
TIMED_FORMATS = ["srt", "vtt", "sbv", "ttml", "eaf", "csv", "tsv", "jsonl", "json", "activitynet"]


def zipped(part):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(part, "a")
    return buffer.getvalue()


KINDS = {
    "a picture": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(40),
    "a video": b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom" + bytes(40),
    "MPEG-TS": (b"G\x40" + bytes(186)) * 6,
    "a sound recording": b"RIFF\x24\0\0\0WAVEfmt " + bytes(40),
    "a PDF": b"%PDF-1.4\n1 0 obj\n",
    "an RTF": b"{\\rtf1\\ansi A gull.}",
    "a zip archive": zipped("a.srt"),
    "a Word document": zipped("word/document.xml"),
    "an archive": gzip.compress(b"a", mtime=0),
    "an old Word": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(1016) + "WordDocument".encode("utf-16-le"),
    "an SQLite database": b"SQLite format 3\0" + bytes(100),
    "a Python pickle": pickle.dumps({"a": "A gull lands."}),
    "a web page": b"<!DOCTYPE html>\n<html><pre>\n1\n00:00:01,000 --> 00:00:02,000\nA gull.\n</pre></html>",
    "XML that begins with <rss>": b'<?xml version="1.0"?>\n<!-- a --><rss></rss>',
    "JSON, but not": b"[[1, 2], [3, 4]]",
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_of_another_kind_is_told_what_it_is(tmp_path, kind):
    (path := tmp_path / "a.srt").write_bytes(KINDS[kind])
    with pytest.raises(StudioError, match=kind) as caught:
        commentary_studio.read(path)
    assert "encoding" not in str(caught.value).lower()


def test_a_large_video_is_a_video_before_it_is_too_large(tmp_path):
    with (path := tmp_path / "a.srt").open("wb") as file:
        file.write(KINDS["a video"])
        file.truncate(limits.LARGEST_BYTES + 1)
    with pytest.raises(StudioError, match="is a video"):
        commentary_studio.read(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("heading", ["BMX", "ID3", "GIF", "MZ"])
def test_text_that_begins_like_another_kind_is_read(tmp_path, heading, encoding):
    (path := tmp_path / "a.csv").write_text(f"{heading},start,end,text\nx,1,2,A gull lands.\n", encoding)
    assert cues(commentary_studio.read(path)[0].tracks[0]) == [(1000, 2000, "A gull lands.")]


@pytest.mark.parametrize("reader", TOML_READERS)
@pytest.mark.parametrize(
    "text",
    [
        "x = " + "[" * 3000 + "]" * 3000,
        "x = " + "{b = " * 3000 + "1" + "}" * 3000,
        "b." * 3000 + "b = 1",
        "'b' . " * 3000 + "b = 1",
        "[" + "b." * 3000 + "b]",
        "[" + "b." * 60 + "b]\n" + "c." * 60 + "c = 1",
        "# " + "]" * 3000 + '"\nx = ' + "[" * 3000 + "]" * 3000,
    ],
    ids=range(7),
)
def test_deep_toml_is_refused_before_it_is_parsed(tmp_path, reader, text):
    (path := tmp_path / "a.toml").write_text(text)
    with pytest.raises(StudioError, match="more than 100 levels"):
        reader(path)


def test_toml_within_the_limit_is_read_whatever_its_texts_hold():
    odd = "[." * 200
    text = (
        f"a = '{odd}' # {odd}\nb = \"\"\"\n\"{odd}\"\"\"\"\nc = '''\n{odd}'''\nd = [{'1.5, ' * 200}]\n{'e.' * 99}e = 1"
    )
    content = load_toml(text)
    assert (content["a"], content["b"], content["c"], len(content["d"])) == (odd, f'"{odd}"', odd, 200)


@pytest.mark.parametrize("reader", [*TOML_READERS, read_pronunciations, lambda path: read_sheets(path, Match())])
def test_a_large_file_of_settings_is_refused_unread(tmp_path, reader):
    with (path := tmp_path / "a.toml").open("wb") as file:
        file.truncate(50_000_000)
    tracemalloc.start()
    try:
        with pytest.raises(StudioError, match="too large"):
            reader(path)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


def test_json_may_be_as_deep_as_the_limit_and_no_deeper():
    assert load_json("[" * 100 + "]" * 100)
    texts = ["\\", '"' + "[" * 200, '\\"' + "{" * 200]
    assert load_json(json.dumps(texts)) == texts
    for lead in ("", "[" + "[]," * 600_000):
        with pytest.raises(ParseError, match="100 levels"):
            load_json(lead + "[" * 101 + "]" * 101)


def test_deep_preferences_give_the_defaults():
    Preferences(theme="dark").save()
    preferences._path().write_text('{"own": ' + "[" * 100_000)
    assert Preferences.load().theme == "system"


def test_a_style_that_could_not_be_read_is_not_stored():
    with pytest.raises(StudioError, match="too large"):
        save_style("Long", "Be brief.", [], ["word"] * 20_000)
    assert find_style(save_style("Long", "[" * 200 + "a." * 200, [], [])).brief.startswith("[[")


def test_every_format_with_times_is_tried_at_the_limits():
    own = {kind.name for kind in READABLE if kind.write and kind.times != "none" and not kind.holds_match}
    assert own - {"activitynet-submission", "xlsx", "script"} == set(TIMED_FORMATS)


@pytest.mark.parametrize("name", TIMED_FORMATS)
def test_what_is_written_at_the_limits_reads_back(tmp_path, name):
    track = track_of(
        (0, 1, "[{" * 101), (1, 5000, ("word " * 30_000).strip()), (LONGEST_MS - 1, LONGEST_MS, "The end.")
    )
    commentary_studio.write(track, tmp_path / "a.dat", format=name)
    assert cues(commentary_studio.read(tmp_path / "a.dat")[0].tracks[0]) == cues(track)


def test_what_could_not_be_read_is_not_written(tmp_path, monkeypatch):
    with pytest.raises(StudioError, match="1,000 hours"):
        commentary_studio.write(track_of((0, LONGEST_MS + 1, "A gull.")), tmp_path / "a.srt")
    deep = Utterance(0, 1, "A gull.", details={"own": load_json("[" * 99 + "]" * 99)})
    with pytest.raises(StudioError, match="100 levels"):
        commentary_studio.write(Track("a", (deep,)), tmp_path / "a.json")
    monkeypatch.setattr(limits, "LARGEST_BYTES", 10)
    with pytest.raises(StudioError, match="too large to open again"):
        commentary_studio.write(track_of((0, 1000, "A gull.")), tmp_path / "a.srt")
    assert not list(tmp_path.glob("a.*"))
