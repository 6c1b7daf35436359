"""Lines reach the voice as a person would read them. All the lines here are synthetic."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import commentary_studio
from benchmarks.readings import labelled
from commentary_studio import Track, Utterance, Voice
from commentary_studio.core.tts import phonemes
from commentary_studio.core.tts.lengths import SpokenLengths, estimated_ms
from commentary_studio.core.tts.pronunciation import as_spoken, parse_pronunciations
from commentary_studio.core.tts.reading import read_out
from commentary_studio.core.tts.speaker import spoken_lines
from commentary_studio.core.tts.voice_choice import saying_of
from support import heard, onsets_ms, track_of

READINGS = {
    "They are 245/6, at odds of 5/1.": "They are two hundred forty-five for six, at odds of five to one.",
    "A ratio of 2:1 wins 2:1.": "A ratio of two to one wins two one.",
    'A 5/16" bit, 1/2-1 cup.': "A five sixteenths inch bit, half to one cup.",
    "Room 101, 221B Baker St.": "Room one oh one, two twenty-one B Baker Street.",
    "In 1920×1080 or 720p.": "In nineteen twenty by ten eighty or seven twenty P.",
    "At 9.8 m/s² and $3/kg.": "At nine point eight metres per second squared and three dollars per kilogram.",
    "It uses 5 l/100 km.": "It uses five litres per one hundred kilometres.",
    "He says no. 5 come on Sat.": "He says no. five come on Saturday.",
    r"{\an8}<i>Look</i> <font color=red>out</font>.": "Look out.",
    "It is 2–1, then 3-0, then 0:0.": "It is two one, then three nil, then nil nil.",
    "They lead 102-98 in a 4-4-2.": "They lead one hundred two to ninety-eight in a four four two.",
    "A 2-1 win takes 2-3 minutes.": "A two one win takes two to three minutes.",
    "At 3:05, 9:00 and 20:45.": "At three oh five, nine o'clock and twenty forty-five.",
    "He runs 2:01:09.": "He runs two hours one minute nine seconds.",
    "Goals on 45+2' and 90'.": "Goals on forty-five plus two and ninety minutes.",
    "In 1905, 1500 metres.": "In nineteen oh five, one thousand five hundred metres.",
    "Mr. Lee vs. Dr. J. Modrić, No. 10": "Mister Lee versus Doctor J Modrich, number ten",
    "MBAPPE and Ødegaard, by VAR": "Mbappe and Odegaard, by VAR",
    "On Monday Dr Roe sees St. John St.": "On Monday Doctor Roe sees Saint John Street.",
    "Two 747s lose 9s in 100s of tries.": "Two seven hundred forty-sevens lose nine seconds in hundreds of tries.",
    "It costs $7.25, or €6,50.": "It costs seven dollars and twenty-five cents, or six euros fifty.",
    "The starting XI, in chapter iv.": "The starting eleven, in chapter four.",
    "SCORE: 2-1": "Score: two one",
    "LEEDS: 2, HULL: 1": "Leeds: two, HULL: one",
    "[PLAYER] ([TEAM]) shoots.": "player (team) shoots.",
    "ANA (whispers): Go.\nBEN [on radio]: No.\n[Cy]: Yes.": "Go. No. Yes.",
    "*sighs* Fine (door slams) then.": "Fine then.",
    "-Hi.\n-5 is cold.": "Hi. minus five is cold.",
}


def test_figures_short_forms_and_names_are_read_as_a_person_would():
    assert {written: read_out(written) for written in READINGS} == READINGS


def test_each_labelled_line_has_one_of_its_readings():
    def letters(text):
        return re.sub(r"\W", "", text.lower().replace(" ex ", " x "))

    wrong = [own for own, readings in labelled("dev") if letters(read_out(own)) not in map(letters, readings)]
    assert wrong == []


@pytest.mark.parametrize(
    "text",
    [
        "MIX IT, I SAID",
        "Mix a CD for the MD in DC.",
        "Plan B. Then Gen X gets an X-ray.",
        "Thanks Henry I will.",
        "Michael I. Jordan",
        "Smith (USA) leads (again).",
        "(He leaves for now.)",
        "Next: the final.",
    ],
)
def test_ordinary_words_are_left_alone(text):
    assert read_out(text) == text


def test_the_voice_never_says_roman_or_a_signs_name():
    for text in ("the XIV", "part ii", "an IV", "XX", "the XLV", "*so* #good 🔥", "3/4 of it"):
        assert not re.search("Omən|slˈæʃ|stɚɹˌɪsk|hˈæʃ|fˈIəɹ", phonemes.of(read_out(text), "en-US")), text


@pytest.mark.parametrize(
    ("language", "written", "spoken"),
    [
        ("de", "ERZÄHLER: Dr. Roth hat 3/4 🔥 [Tür knallt]", "Dr. Roth hat drei Viertel"),
        ("de", "* Musik *", ""),
        ("fr", "(Rires) MARIE : Louis XIV (le roi) #Été", "Louis 14 (le roi) Été"),
        ("ja", "（拍手）ナレーター：船が出る", "船が出る"),
        ("fa", "می\u200cخواهم 👍🏽", "می\u200cخواهم"),
        ("en", "ДИКТОР: Осталось 5 минут", "Осталось 5 минут"),
    ],
)
def test_other_languages_lose_their_labels(language, written, spoken):
    assert read_out(written, language) == spoken


@pytest.mark.parametrize(
    ("language", "written", "spoken"),
    [
        ("es", "A 90 km/h, 1 m y 1.500 m.", "A 90 kilómetros por hora, 1 metro y 1.500 metros."),
        ("es", "Son $5, 1 € o $5 millones.", "Son 5 dólares, 1 euro o $5 millones."),
        ("es", "El 3/4/2020, el 2 ha dado 1½ kg.", "El 3/4/2020, el 2 ha dado 1 y medio kilogramo."),
        ("fr", "Au XIXe siècle, à 9h30, le 2 l'a vu.", "Au dix-neuvième siècle, à 9 heures 30, le 2 l'a vu."),
        ("de", "Ludwig XIV. sah Elisabeth II.", "Ludwig der vierzehnte sah Elisabeth die zweite."),
        ("pt-BR", "R$ 20 por 3,5 kg", "20 Reais por 3,5 quilogramas"),
        ("ru", "2 km, 5 km", "2 километра, 5 километров"),
        ("zz", "5 km", "5 km"),
    ],
)
def test_other_languages_have_their_signs_as_words(language, written, spoken):
    assert read_out(written, language) == spoken


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*"01½٣ .,/$€IVXeh", "500", "km", "°C", "Karl ", "3/4"])).map("".join),
    st.sampled_from(["de", "fr", "es", "hi", "ar", "ja", "yue", "sw"]),
)
def test_any_mix_of_figures_is_read_in_any_language(text, language):
    assert read_out(f"Ja {text}", language).startswith("Ja")


@pytest.mark.parametrize(
    ("rules", "limit"),
    [(["a" * 500 + " = b"], "500 characters"), (map("{} = b".format, range(10_001)), "10,000 rules")],
)
def test_pronunciations_past_their_limits_are_refused(rules, limit):
    with pytest.raises(commentary_studio.StudioError, match=limit):
        parse_pronunciations("\n".join(rules))


def test_a_line_is_estimated_as_its_own_speakers_voice_reads_it():
    line = Utterance(0, 1, "A 777 km/h", speaker="Ana")
    own, shared = Voice(speakers={"Ana": "kokoro:ef_dora"}), Voice(name="kokoro:ef_dora")
    lengths = [SpokenLengths().likely_ms(Track("", voice=voice), line) for voice in (own, shared, Voice())]
    assert lengths[0] == lengths[1] != lengths[2]


def test_a_track_that_states_no_language_is_read_in_that_of_its_voice():
    def said(voice):
        return saying_of(Track("", voice=Voice(name=voice)), Utterance(0, 1, "5 km"), {}).text

    others = "kokoro:ef_dora", "system:gmw/de", "piper:my/de_DE-a-low.onnx", "system:com.apple.voice.compact.fr-FR.A"
    english = "", "system", "system:second", "system:gmw/en-US", "piper:en_US-john-medium", "kokoro:bf_emma", "kokoro:"
    assert {said(voice) for voice in others} == {"5 kilómetros", "5 Kilometer", "5 kilomètres"}
    assert {said(voice) for voice in english} == {"five kilometres"}


def test_pronunciations_win_over_every_rule():
    rules = {"louis": "Loo-ee", "🔥": "fire", "[bell]": "ding", "VIII": "V I I I", "3/4": "waltz 3-4"}
    said = as_spoken("Dr. Louis XIV 🔥🔥 [bell] Henry VIII in 3/4, 1/4", rules)
    assert said == "Doctor Loo-ee the fourteenth fire fire ding Henry V I I I in waltz 3-4, one quarter"
    track = track_of((0, 1000, "[bell]"), (1000, 2000, "[gong]"))
    assert [line.text for line in spoken_lines(track, rules)] == ["[bell]"]
    assert [bool(own) for own in SpokenLengths(rules).all_likely_ms(track, track.utterances)] == [True, False]


def test_the_estimate_goes_by_the_reading():
    track = Track("")
    assert estimated_ms(track, "ANA: Henry VIII 🔥 [bell]") == estimated_ms(track, "Henry the eighth")
    assert estimated_ms(track, "[door slams]") == 0


PIECES = [
    *"0123456789 ,.:-–/'\"$€%°#*_()[]x½²٣\n",
    "00",
    "19",
    "000",
    "St",
    "Dr",
    "IV",
    "I",
    "May",
    "pm",
    "km",
    "th",
    "s",
]


@settings(max_examples=150)
@given(st.one_of(st.text(), st.lists(st.sampled_from(PIECES), max_size=14).map("".join)))
def test_any_text_is_read_on_one_row_and_loses_its_marks(text):
    said = as_spoken(text, {"km": "clicks"})
    assert said == " ".join(said.split())
    assert "#" not in said and "_" not in said


def test_a_line_of_labels_is_silent_and_stays_in_the_subtitles(tmp_path):
    track = track_of((0, 1500, "[door slams]"), (2000, 3500, "ANA: Go 🔥"), (4000, 5000, "♪ ♪"))
    commentary_studio.speak(track, output := tmp_path / "a.wav")
    assert onsets_ms(heard(output)) == pytest.approx([2000], abs=80)
    commentary_studio.speak(track, subtitles := tmp_path / "a.srt")
    shown = commentary_studio.read(subtitles)[0].tracks[0].utterances
    assert [line.text for line in shown] == [line.text for line in track.utterances]
