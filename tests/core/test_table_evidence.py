"""A table's columns and units are taken only on evidence, from CSV, JSON and workbooks alike. All are synthetic."""

import csv
import io
import json
import random
import zipfile
from dataclasses import replace
from datetime import time, timedelta

import openpyxl
import pytest

import commentary_studio
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import Notes, Track, Utterance, Video
from commentary_studio.core.formats import read_commentary, write_commentary
from commentary_studio.core.formats.options import ReadOptions
from commentary_studio.core.formats.sheet import header_of
from commentary_studio.core.formats.timing import Timing
from support import cues

ONE, TWO = "A fox runs.", "It stops."
SECONDS = [(2000, 5000, ONE), (8000, 12_000, TWO)]
WORDS = "start,end,text\n0,170,The\n170,420,fox\n420,610,runs"


def videos_in(path, seconds=None, fps=None, warn=pytest.fail, **options):
    video = Video("film", duration_ms=seconds * 1000) if seconds else None
    return read_commentary(path, warn, options=ReadOptions(timing=Timing(fps, video=video), **options))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.fixture(params=["csv", "xlsx"])
def read(request, tmp_path):
    def lines(content, **options):
        path = tmp_path / f"table.{request.param}"
        content = content.format(ONE, TWO)
        path.write_text(content)
        if request.param == "xlsx":
            rows = csv.reader(io.StringIO(content))
            workbook(path, Cues=[[int(cell) if cell.isdecimal() else cell for cell in row] for row in rows])
        return cues(videos_in(path, **options)[0].tracks[0])

    return lines


@pytest.mark.parametrize(
    "content",
    [
        "line,start,end,dialogue\n1,2,5,{}\n2,8,12,{}",
        "Line,In,Out,What we see\nL01,2,5,{}\nL02,8,12,{}",
        "subtitle,start,end,content\n1,2,5,{}\n2,8,12,{}",
        "start,end,dialogue,narration\n2,5,Who goes there?,{}\n8,12,It is I.,{}",
        "start,finish,text\n2,5,{}\n8,12,{}",
        "start,fin,text,score\n2,5,{},3\n8,12,{},9",
        "time,from,to,duration,text\n2,Ana,Bo,3,{}\n8,Bo,Ana,4,{}",
        "start,length,text\n2,3,{}\n8,4,{}",
        "start (ms),duration,text\n2000,3000,{}\n8000,4000,{}",
        "start (ms),duration,text\n2000,3,{}\n8000,4,{}",
        "start,duration_ms,text\n2000,3000,{}\n8000,4000,{}",
        "start,duration_ms,text\n2,3000,{}\n8,4000,{}",
        "start,duration,text\n2,3000,{}\n8,4000,{}",
        "start,duration,text\n0:02,3000,{}\n0:08,4000,{}",
        "start,end (ms),text\n2,5000,{}\n8,12000,{}",
        "start,end (ms),text\n2000,5000,{}\n8000,12000,{}",
        "start,end,text\n2000,5000,{}\n8000,12000,{}",
        'start (ms),end,text\n"2,000","5,000",{}\n"8,000","12,000",{}',
        'start,end,text\n"2,000","5,000",{}\n"8,000","12,000",{}',
        "start_frame,end_frame,fps,text\n50,125,25,{}\n200,300,25,{}",
        "start,end,text\n12:00:02 AM,12:00:05 AM,{}\n12:00:08 a.m.,12:00:12 a.m.,{}",
        "start,end,text\n0 days 00:00:02,0 days 00:00:05,{}\n1900-01-01 00:00:08,1900-01-01 00:00:12,{}",
        "The fox\n\nDraft 2\nStart,End,Text\n2,5,{}\n8,12,{}",
    ],
)
def test_what_the_evidence_settles_is_read_with_no_question(read, content):
    assert read(content) == SECONDS


@pytest.mark.parametrize(
    ("content", "question", "answer"),
    [
        ("line,start,end,who\n1,2,5,Ana\n2,8,12,Bo", "only numbers.*--column text=", None),
        ("start,end,left,right\n2,5,{},Un renard court.\n8,12,{},Il attend.", "'left' or 'right'", {"text": "left"}),
        ("start,secs,text\n2,3,{}\n8,4,{}", "--column duration=secs, or --column duration=", {"duration": "secs"}),
        ("start,text,slut\n2,{},5\n8,{},12", "--column end=slut", {"end": "slut"}),
        ("start,text,length\n2,{},3\n8,{},2", "length of its text", None),
        ("start,duration,text\n2,60,A.\n8,60,B.\n20,60,C.", "whole video's", None),
        ("time,text\n130,Goal!\n950,{}\n2600,{}", "--unit", None),
        ("start,duration,text\n2000,3,{}\n8000,4,{}", "--unit", None),
        ("start,end,text\n0.0000231,0.0000579,{}", "fractions of a day", None),
        (WORDS, "--unit s or --unit ms", None),
        ("start,end,text\n0,600,One.", "--unit", None),
        ("start,end,text\n700.5,3900.25,{}\n8000,12000,{}", "--unit", None),
        ('start,end,text\n700,"3,900",{}\n"8,000","12,000",{}', "--unit", None),
        ("start,end,text\n9:30:02 AM,9:30:05 AM,{}", "time of day", None),
        ("start,end,text\n12:02:00 AM,12:05:00 AM,{}", "took for hours and minutes", None),
        ("start_frame,end_frame,text\n50,125,{}", "--fps", None),
    ],
)
def test_what_it_does_not_settle_is_asked(read, content, question, answer):
    with pytest.raises(StudioError, match=question):
        read(content)
    if answer:
        assert read(content, headings=answer) == SECONDS


def test_the_videos_length_or_the_user_settles_the_unit(read):
    assert read(WORDS, seconds=20)[-1] == read(WORDS, unit="ms")[-1] == (420, 610, "runs")
    assert read(WORDS, seconds=620)[-1] == read(WORDS, unit="s")[-1] == (420_000, 610_000, "runs")
    assert read("start,end,text\n700.5,3900.25,{}", seconds=20) == [(701, 3900, ONE)]
    assert read("start,end,text\n0,2700,First half\n2700,5400,Second half", seconds=5500)[0][1] == 2_700_000
    with pytest.raises(StudioError, match="--unit"):
        read(WORDS, seconds=7200)


def test_a_count_of_letters_is_no_duration(read):
    assert read("start,text,length\n2,{},11\n8,{},9") == read("start,text\n2,{}\n8,{}")


def test_other_numbers_are_mentioned_where_there_are_no_ends(read):
    warnings = []
    read("start,text,kesto\n2,{},3\n8,{},4", warn=warnings.append)
    assert "its column 'kesto' was not used" in warnings[0]


def test_unknown_headings_are_found_under_a_title():
    assert header_of("The fox;;\n\nVon;Bis;Was, wo\n1;2;Los")[0] == ["Von", "Bis", "Was, wo"]


def test_premieres_timecodes(read):
    content = '"Speaker Name","Start Time","End Time","Text"\n"Bo","00;00;02;15","00;00;05;00","{}"'
    assert read(content, fps="29.97") == [(2503, 5005, ONE)]


def test_the_columns_and_the_unit_are_told(read):
    told = []
    read("line,start (ms),finish,dialogue\n1,2000,5000,{}", tell=told.append)
    assert told[0].endswith(": start is 'start (ms)', end is 'finish', text is 'dialogue'; times are in milliseconds")


def test_json_rows_need_the_same_evidence(tmp_path):
    (path := tmp_path / "a.json").write_text(json.dumps([{"start": 700.5, "end": 3900.0, "text": ONE}]))
    with pytest.raises(StudioError, match="--unit"):
        videos_in(path)
    assert cues(videos_in(path, seconds=9)[0].tracks[0]) == [(701, 3900, ONE)]


def test_audacitys_labels(tmp_path):
    labels = f'2.000000\t5.000000\t"Run"\n\\\t80.5\t-1.000000\n900.000000\t900.000000\t{TWO}\n'
    (tmp_path / "labels.txt").write_text(labels)
    assert cues(videos_in(tmp_path / "labels.txt")[0].tracks[0]) == [(2000, 5000, '"Run"'), (900_000, 901_000, TWO)]


@pytest.mark.parametrize("seed", range(8))
def test_speech_in_either_unit_is_read_rightly_or_asked_about(tmp_path, seed):
    dice = random.Random(seed)
    for _ in range(15):
        lines, at, most_words, unit = [], 0, dice.choice([1, 4, 20]), dice.choice([1, 1000])
        for _ in range(dice.randint(1, 12)):
            words = dice.randint(1, most_words)
            start = at + dice.choice([0, dice.randint(0, 9000)])
            lines.append((start, at := start + words * dice.randint(150, 700), " ".join(["fox"] * words)))
        length = dice.choice(["end", "duration"])
        rows = [f"{a / unit:g},{(b - a * (length != 'end')) / unit:g},{text}" for a, b, text in lines]
        (path := tmp_path / "a.csv").write_text("\n".join([f"start,{length},text", *rows]))
        assert cues(videos_in(path, seconds=at // 1000 + 2)[0].tracks[0]) == lines
        try:
            found = cues(videos_in(path)[0].tracks[0])
        except StudioError as error:
            found = lines if unit == 1 and "--unit" in str(error) else None
        assert found == lines


def test_a_workbooks_times_and_sheets(tmp_path):
    header = ["Start\ntime", "End", "Text"]
    path = workbook(
        tmp_path / "a.xlsx",
        Cover=[["The fox"], ["Draft", 2]],
        Log=[["time", "type"], [4, "retake"]],
        Ana=[["Reel 1"], [], header, [time(0, 0, 2), time(0, 0, 5), ONE], [time(0, 0, 8), timedelta(seconds=12), TWO]],
        Bo=[["in", "out", "text"], [timedelta(hours=25, seconds=1.5), timedelta(hours=25, seconds=3), "'=1\nand 2"]],
    )
    [video] = videos_in(path)
    assert {track.name: cues(track) for track in video.tracks} == {
        "Ana": SECONDS,
        "Bo": [(90_001_500, 90_003_000, "'=1\nand 2")],
    }
    workbook(path, A=[header, [1, 2, ONE]], B=[header, [1, 2, "Two\nrows"], [3, "#REF!", TWO]])
    with pytest.raises(StudioError, match="sheet 'B': line 3: '#REF!' is not a time"):
        videos_in(path)


def test_minutes_and_seconds_that_excel_took_for_hours_read_as_they_show(tmp_path):
    path = workbook(tmp_path / "a.xlsx", A=[["start", "end", "text"], [time(0, 2), time(1, 5), ONE]])
    book = openpyxl.load_workbook(path)
    book.active["A2"].number_format = book.active["B2"].number_format = "h:mm"
    book.save(path)
    assert cues(videos_in(path)[0].tracks[0]) == [(2000, 65_000, ONE)]


@pytest.mark.parametrize("notes", [Notes(), Notes(frame_rate="29.97df", start_timecode="10:00:00;00")])
def test_the_studios_own_workbook_reads_back(tmp_path, notes):
    lines = Utterance(2002, 5005, "=1+1\n_x0041_", speaker="Ana"), Utterance(8008, 12_012, "12")
    video = replace(Video("film", (Track("Described", lines),)), notes=notes)
    write_commentary([video], tmp_path / "a.xlsx", None, pytest.fail)
    [found] = videos_in(tmp_path / "a.xlsx")
    [track] = found.tracks
    assert (cues(track), track.name, track.utterances[0].speaker) == (cues(video.tracks[0]), "Described", "Ana")
    assert found.notes == notes


def test_a_workbook_that_would_fill_the_memory_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "start"
    book.save(sparse := tmp_path / "sparse.xlsx")
    with pytest.raises(StudioError, match="over 5,000,000 cells"):
        videos_in(sparse)
    with zipfile.ZipFile(path := workbook(tmp_path / "a.xlsx", A=[["start"]]), "a") as archive:
        archive.writestr("xl/more.xml", " ")
        archive.getinfo("xl/more.xml").file_size = 10**9
    with pytest.raises(StudioError, match="unpacks to over 200 MB"):
        videos_in(path)


@pytest.mark.parametrize(
    "header",
    [
        "Start (mm:ss),End (mm:ss),Commentator,Description,Voiceover",
        "Start (min:sec),End,Narrator,Description,Narration",
    ],
)
def test_a_scripts_spoken_column_is_its_text(tmp_path, header):
    (tmp_path / "a.csv").write_text(f"{header}\n1:05,1:09,Ana,Wide shot,A car drives past.\n")
    [line] = commentary_studio.read(tmp_path / "a.csv")[0].tracks[0].utterances
    assert (line.start_ms, line.speaker, line.text) == (65_000, "Ana", "A car drives past.")
