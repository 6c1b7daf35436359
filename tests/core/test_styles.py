import pytest

from commentary_studio import StudioError, Track, Utterance, Voice
from commentary_studio.core.domain.flags import find_flags
from commentary_studio.core.domain.languages import language_code, language_name
from commentary_studio.core.generation.styles import find_style, save_style, style_file, style_titles
from commentary_studio.core.review.states import language_of
from commentary_studio.core.tts import system
from commentary_studio.core.tts.voice_choice import saying_of, suited_to


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_copied_style_reads_the_same_however_it_was_saved(tmp_path, encoding):
    text = style_file("Audio Description").read_text().replace("\n", "\r\n")
    (tmp_path / "mine.toml").write_bytes(text.encode(encoding))
    assert find_style(str(tmp_path / "mine.toml")) == find_style("audio-description")


def test_a_text_file_is_a_brief(tmp_path):
    (tmp_path / "pirate.txt").write_text("Talk like a pirate.\n")
    style = find_style(str(tmp_path / "pirate.txt"))
    assert (style.title, style.brief, style.built_in) == ("pirate", "Talk like a pirate.", None)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('brief = "a"\nexample = ["b"]', "unknown field `example`"),
        ("brief = “a”", "line 1"),
        ('brief = " "', "brief is empty"),
        (f'brief = "{"a" * 5000}"', "over 4,000 characters"),
    ],
)
def test_a_bad_style_names_its_file_and_its_fault(tmp_path, text, problem):
    (tmp_path / "bad.toml").write_text(text, encoding="utf-8")
    with pytest.raises(StudioError, match=f"bad.toml: .*{problem}"):
        find_style(str(tmp_path / "bad.toml"))


def test_a_saved_style_is_listed_and_never_replaces_a_shipped_one():
    name = save_style("Dry / wit", 'Say "less".\nMuch less.', ["A car. Again."], ["wow"])
    assert (style_titles()[name], find_style(name).brief) == ("Dry / wit", 'Say "less".\nMuch less.')
    with pytest.raises(StudioError, match="comes with the studio"):
        save_style("Documentary", "Mine.", [], [])


def test_languages_are_taken_by_code_or_by_name():
    assert [language_code(text) for text in ("DE", "pt_br", "german", "zh-hant")] == ["de", "pt-BR", "de", "zh-Hant"]
    assert language_name("pt-BR") == "Portuguese (Brazil)"
    for text in ("xx", "", "Klingonese", "de-!"):
        with pytest.raises(StudioError, match="is not a language"):
            language_code(text)


def test_the_language_chooses_the_voice_the_dictionary_and_the_length_rule():
    line = Utterance(0, 2000, "Geschwindigkeitsbegrenzungen werden missachtet.")
    track = Track("", (line,), origin={"language": "de-AT"})
    assert (find_flags([line]), find_flags([line], "de")) == ({}, {line.id: "Too long to say: 22.0 letters a second"})
    assert language_of(track) == "de"
    assert saying_of(track, line, {}) == (line.text, "", 1, "de-AT", 0)
    assert [system._voice_for(code).rpartition("/")[2] for code in ("de-AT", "pt-BR", "zh")] == ["de", "pt-br", "cmn"]
    english, german = Voice(name="piper:en_US-john-medium"), Voice(name="piper:/voices/de_DE-thorsten.onnx")
    assert [suited_to("de", english).name, suited_to("de", german), suited_to("en", english)] == ["", german, english]
