"""Files in any encoding are read rightly or refused, and the options for reading reach every reader."""

import random
from dataclasses import asdict

import pytest

import commentary_studio
from commentary_studio.app.cli.exchange import convert
from commentary_studio.app.cli.model_choice import revisions_of
from commentary_studio.app.cli.results import recipe_of
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.formats import read_commentary, write_commentary
from commentary_studio.core.formats.decoding import EncodingNeeded, read_source
from commentary_studio.core.formats.options import ReadOptions
from commentary_studio.core.generation.settings import GenerationSettings

AMBIGUOUS = "Čas"  # Its bytes are also "Èas".


def srt(*lines):
    return "".join(f"{at + 1}\n00:00:{at:02},000 --> 00:00:{at:02},900\n{line}\n\n" for at, line in enumerate(lines))


@pytest.fixture
def saved(tmp_path):
    def save(content, name="a.srt"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


def texts(videos):
    return [line.text for line in videos[0].tracks[0].utterances]


@pytest.mark.parametrize(
    ("line", "encoding"),
    [
        *((line, "cp1252") for line in ("Café", "é", "“Go on,” he says – it’s £5…", "Non è vero", "„Gruß“, sagt er.")),
        *((line, "cp1252") for line in ("And here is Ødegaard with Peñarol", "Il a marqué à la dernière minute")),
        ("Piłka leci w stronę bramki.", "cp1250"),
        ("Środkowy obrońca wciąż się spóźnia.", "iso8859_2"),
        ("Příští střela míří vedle.", "cp1250"),
        ("Zażółć gęślą jaźń", "cp1250"),
        ("Non è vero, è così…”", "cp1252"),
        ("Гол!", "cp1251"),
        ("Вратарь ловит мяч.", "koi8_r"),
        ("Ο τερματοφύλακας πιάνει την μπάλα.", "cp1253"),
        (
            "Kaleci topu tutamadı. Şimdi sağ kanattan hızlı bir atak başlıyor, ve savunma geri koşuyor.",
            "cp1254",
        ),
        ("השוער תופס את הכדור", "cp1255"),
        ("الحارس يمسك الكرة", "cp1256"),
        ("ผู้รักษาประตูรับบอลได้ และส่งให้กองหลังทันที", "cp874"),
        ("ゴールです", "shift_jis"),
        ("守门员接住了球", "gbk"),
        ("守門員接住了這個球", "big5"),
        ("골키퍼가 공을 잡습니다", "cp949"),
    ],
)
def test_an_older_encoding_is_detected_and_announced(saved, line, encoding):
    path, warnings = saved(srt(line).encode(encoding)), []
    assert texts(read_commentary(path, warnings.append)) == [line]
    assert texts(read_commentary(path, warnings.append, ReadOptions(encoding=encoding))) == [line]
    [warning] = warnings
    assert "is not Unicode, and was read as" in warning


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le"])
@pytest.mark.parametrize("named", ["", "cp1251"])
def test_unicode_is_read_whatever_is_named_for_other_files(saved, encoding, named):
    source = read_source(saved(srt("Żółw über 猫").encode(encoding)), named)
    assert (source.text, source.warnings) == (srt("Żółw über 猫"), [])


def test_an_ambiguous_file_is_refused_until_its_encoding_is_named(saved, tmp_path):
    path = saved(srt(AMBIGUOUS).encode("cp1250"))
    with pytest.raises(StudioError, match=r"ambiguous: it may be .*Windows-1250.*--encoding .*cp1250") as refusal:
        commentary_studio.read(path)
    assert isinstance(refusal.value.__cause__, EncodingNeeded)
    assert texts(commentary_studio.read(path, encoding="cp1250")) == [AMBIGUOUS]
    convert(path, str(tmp_path / "b.srt"), encoding="cp1250")
    assert AMBIGUOUS in (tmp_path / "b.srt").read_text("utf-8")


@pytest.mark.parametrize(("line", "encoding"), [("Błąd", "cp1250"), ("Да", "cp1251"), ("Kaleci tutamadı.", "cp1254")])
def test_a_word_or_two_are_not_taken_for_western(saved, line, encoding):
    with pytest.raises(EncodingNeeded, match=encoding):
        read_source(saved(srt(line).encode(encoding)))


@pytest.mark.parametrize(
    ("declared", "line", "encoding"), [("windows-1250", "Čas", "cp1250"), ("latin1", "It’s", "cp1252")]
)
def test_xml_is_read_in_the_encoding_that_it_declares(saved, declared, line, encoding):
    body = f'<tt xmlns="http://www.w3.org/ns/ttml"><body><div><p begin="1s" end="2s">{line}</p></div></body></tt>'
    path = saved(f'<?xml version="1.0" encoding="{declared}"?>{body}'.encode(encoding), "a.ttml")
    assert texts(read_commentary(path, print)) == [line]


def test_an_ambiguous_file_is_guarded_like_any_other(saved):
    videos = commentary_studio.read(saved(srt("New.").encode(), "new.srt"))
    write_commentary(videos, path := saved(srt(AMBIGUOUS).encode("cp1250")), None, print)
    assert texts(commentary_studio.read(path)) == ["New."]
    with pytest.raises(StudioError, match="is text of another kind"):
        write_commentary(videos, saved(AMBIGUOUS.encode("cp1250")), None, print)
    assert path.read_bytes() == AMBIGUOUS.encode("cp1250")


@pytest.mark.parametrize("line", ["Café über", "Café", "It’s in", "Вратарь ловит мяч", "ゴールです", "Non è vero"])
def test_a_stray_byte_in_utf8_is_refused_with_its_line(saved, line):
    chance = random.Random(line)
    for _ in range(10):
        stray = chance.randrange(0x80, 0x100)
        content = srt(line, "One ? two").encode().replace(b"?", bytes([stray]))
        with pytest.raises(StudioError, match=f"line 7: is UTF-8, but .*stray byte \\(0x{stray:02X}\\) after 'One '"):
            commentary_studio.read(saved(content))


def test_a_wrong_encoding_is_refused(saved):
    path = saved(srt("Café").encode("cp1252"))
    with pytest.raises(StudioError, match="line 3: is not in the encoding utf-8"):
        commentary_studio.read(path, encoding="utf-8")
    for name in ("klingon", "hex", "a\0"):
        with pytest.raises(StudioError, match="is not an encoding"):
            commentary_studio.read(path, encoding=name)


def test_any_bytes_give_text_or_a_clear_error(saved):
    chance = random.Random(0)
    for _ in range(150):
        content = bytes(chance.choice(b"ab \n\0" + chance.randbytes(5)) for _ in range(chance.randrange(40)))
        try:
            text = read_source(saved(content)).text
        except StudioError as error:
            text = str(error)
        assert "\0" not in text


def test_columns_unit_and_encoding_reach_a_table(saved, tmp_path, capsys):
    path = saved("od;do;wynik\n100;900;Żółw idzie.\n".encode("cp1250"), "a.csv")
    columns = {"start": "od", "end": "do", "text": "wynik"}
    for unit, end_ms in (("s", 900_000), ("ms", 900)):
        with pytest.warns(UserWarning, match="Windows-1250"):
            [line] = commentary_studio.read(path, columns=columns, unit=unit)[0].tracks[0].utterances
        assert (line.end_ms, line.text) == (end_ms, "Żółw idzie.")
    pairs = [f"{column}={heading}" for column, heading in columns.items()]
    convert(path, str(tmp_path / "a.srt"), encoding="cp1250", column=pairs, unit="ms")
    assert "00:00:00,100 --> 00:00:00,900" in (tmp_path / "a.srt").read_text("utf-8")
    assert "text is 'wynik'" in capsys.readouterr().err
    with pytest.raises(StudioError, match="s or ms"):
        commentary_studio.read(path, unit="minutes")


def test_a_style_is_read_in_the_encoding_of_the_settings(saved):
    path = saved(AMBIGUOUS.encode("cp1250"), "style.txt")
    with pytest.raises(StudioError, match="ambiguous"):
        revisions_of(GenerationSettings(style=str(path)))
    assert AMBIGUOUS in "".join(revisions_of(GenerationSettings(style=str(path), encoding="cp1250")))


def test_settings_with_no_encoding_keep_the_recipe_that_they_had():
    earlier = {name: value for name, value in asdict(GenerationSettings()).items() if name != "encoding"}
    assert recipe_of(GenerationSettings()) == recipe_of(earlier)
