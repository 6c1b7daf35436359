"""Tables and workbooks as people type them and as their tools save them. All are synthetic."""

import random
import struct
import zipfile
from datetime import time

import openpyxl
import pytest

from commentary_studio.app.cli.exchange import convert
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.timecodes import parse_time
from commentary_studio.core.domain.commentary import Track, Utterance, Video
from commentary_studio.core.formats import read_commentary, write_commentary
from commentary_studio.core.formats.options import ReadOptions
from commentary_studio.core.formats.timing import Timing
from support import cues

ONE, TWO = "The ferry leaves the harbour.", "Two gulls follow it out."
SPANS = [(5000, 9000, ONE), (65_000, 70_000, TWO)]
HOURS = "start,end,text\n0:05:00,0:09:00,{}\n1:05:00,1:10:00,{}"


@pytest.fixture
def videos(tmp_path):
    def read(content, seconds=None, warn=pytest.fail, name="a.csv", **options):
        if content:
            (tmp_path / name).write_text(content.replace("{}", ONE, 1).replace("{}", TWO), encoding="utf-8")
        timing = Timing("25", video=Video("film", duration_ms=seconds * 1000) if seconds else None)
        return read_commentary(tmp_path / name, warn, ReadOptions(timing=timing, **options))

    return read


@pytest.fixture
def read(videos):
    def lines(*arguments, **options):
        [video] = videos(*arguments, **options)
        return cues(video.tracks[0])

    return lines


@pytest.mark.parametrize(
    "header",
    [
        "Startzeit;Endzeit;Sprechertext",
        "Début (secondes);Fin (secondes);Texte",
        "Inicio;Fin;Descripción",
        "Inizio;Fine;Testo",
        "Início (segundos);Fim;Narração",
        "Begintijd;Eindtijd;Tekst",
        "Offset;End;Text (English)",
        "ts;end_ts;value",
        "Beginn (Sek.);Ende (Sek.);Kommentar",
        "Time;;Text",
        "Timecode;;Dialogue\nIn;Out;",
        "startSeconds;endSeconds;Notes",
    ],
)
def test_headings_in_other_words(read, header):
    assert read(header + "\n5;9;{}\n65;70;{}") == SPANS


@pytest.mark.parametrize("written", ["14:30:0", "2026/03/04 10:10 AM GMT+"])
def test_the_videos_time_counts_and_not_when_the_row_was_written(read, written):
    lines = read(f"Timestamp,Time in video,Comment\n{written}1,0:05,{{}}\n{written}2,1:05,{{}}")
    assert [(start, text) for start, _, text in lines] == [(5000, ONE), (65_000, TWO)]


def test_equal_durations_in_milliseconds_are_not_the_videos_length(read):
    lines = read("Start (s),Duration (ms),Text\n5,4000,{}\n30,4000,{}\n65,4000,It docks.")
    assert [(start, end) for start, end, _ in lines] == [(5000, 9000), (30_000, 34_000), (65_000, 69_000)]


def test_convert_warns_of_lines_far_past_its_videos_end(tmp_path, sample, capsys):
    (tmp_path / "a.csv").write_text(f"start,end,text\n44:00,44:04,{ONE}")
    convert(tmp_path / "a.csv", str(tmp_path / "a.srt"), video=str(sample))
    assert "1 line far past the end" in capsys.readouterr().err


@pytest.mark.parametrize(
    "content",
    [
        "Start (mm.ss),End (mm.ss),Text\n0.05,0.09,{}\n1.05,1.1,{}",
        "Start (hh.mm.ss),End (hh.mm.ss),Text\n0.00.05,0.00.09,{}\n0.01.05,0.01.10,{}",
        "Start (mm:ss),End (mm:ss),Text\n0.05,0.09,{}\n1.05,1.10,{}",
        "Start (mm:ss),End (mm:ss),Text\n5,9,{}\n1:05,1:10,{}",
        "Start (mm:ss),End (mm:ss),Text\n0:05:00,0:09:00,{}\n1:05:00,1:10:00,{}",
        "Start (mm.ss),Duration,Text\n0.05,4,{}\n1.05,5,{}",
        "Time (min),End (min),Text\n0:05,0:09,{}\n1:05,1:10,{}",
        "Time,Text\n0:05 - 0:09,{}\n[1:05–1:10],{}",
        "Seconds,Text\n5-9,{}\n65 to 70,{}",
        "Start,End,Text\n5s,9 sec,{}\n1m05s,1 min 10 s,{}",
        "Offset,Duration,Text\nPT5S,PT4S,{}\nPT1M5S,PT5S,{}",
        "start_min,start_sec,end_min,end_sec,text\n0,5,0,9,{}\n1,5,1,10,{}",
        "Minute,Second,Duration,Text\n0,5,4,{}\n1,5,5,{}",
        "OffsetInTicks,DurationInTicks,Text\n50000000,40000000,{}\n650000000,50000000,{}",
        "BeginOffsetMillis,EndOffsetMillis,Content\n5000,9000,{}\n65000,70000,{}",
        "Frame In,Frame Out,Text\n125,225,{}\n1625,1750,{}",
        "開始,終了,台詞\n0:05,0:09,{}\n1:05,1:10,{}",
        "start,end,text\n０：０５,９,{}\n１：０５,７０,{}",
        "0:05,0:09,{}\n1:05,1:10,{}",
        "5;9;{}\n65;70;{}",
        '"onset"\t"offset"\t"text"\n"1"\t5\t9\t"{}"\n"2"\t65\t70\t"{}"',
        "start,end,duration,text\n5,NA,4,{}\n65,70,NaN,{}",
        "| Start | End | Text |\n|:---|---|---|\n| 0:05 | 0:09 | {} |\n| 1:05 | 1:10 | {} |",
        "Start,End,Video,Audio\n5,9,Wide,{}\n65,70,Close on the gulls,{}",
        "Start,End,Video,Narration\n5,9,The quay at dawn.,{}\n65,70,,{}",
        "Start,End,Video,Audio\n5,9,The quay at dawn.,{}\n65,70,The quay at dawn.,{}",
        "Von,Bis,Bild,Ton\n5,9,Der Kai am Morgen,{}\n65,70,Möwen über dem Wasser,{}",
        "Start,End,Video\n5,9,{}\n65,70,{}",
    ],
)
def test_what_is_plain_to_a_person_is_read(read, content):
    assert read(content) == SPANS


@pytest.mark.parametrize(
    ("content", "question", "answer"),
    [
        ("start,end,text\n0.05,0.09,{}\n1.05,1.10,{}", "--unit mm.ss", {"unit": "mm.ss"}),
        ("start,end,text\n0:05,0:09,{}\n1.05,1.10,{}", "--unit mm.ss", {"unit": "mm.ss"}),
        ("start (min),end (min),text\n0.05,0.09,{}\n1.05,1.1,{}", "--unit min or --unit mm.ss", {"unit": "mm.ss"}),
        (HOURS, "--unit mm:ss", {"unit": "mm:ss"}),
        ("start,end,text\n12:05:00 AM,12:09:00 AM,{}\n1:05:00 AM,1:10:00 AM,{}", "--unit mm:ss", {"unit": "mm:ss"}),
        ("start,end,fps,text\n125,225,25,{}\n1625,1750,25,{}", "--unit frames", {"unit": "frames"}),
        ("start,end,text\n5000000,9000000,{}\n65000000,70000000,{}", "--unit us", {"unit": "us"}),
        ("offset,duration,text\n50000000,40000000,{}\n650000000,50000000,{}", "--unit ticks", {"unit": "ticks"}),
        ("start,end,text\n80000,144000,{}\n1040000,1120000,{}", "samples", None),
        ("start_sample,end_sample,text\n80000,144000,{}", "counts samples", None),
        ("start,end,text\n126,224,{}\n1627,1751,{}", "--unit frames", None),
        ("Time,Comment\n1.05,{}\n12.31,{}\n25.45,{}\n44.12,{}", "--unit mm.ss", None),
        ("Time (hh:mm),Text\n14:05,{}\n14:20,{}", "time of day", None),
        ("start,end,video,text\n5,9,Wide shot,{}\n65,70,Close up,{}", "shots of one", {"headings": {"video": ""}}),
        ("Time,Video,Narration\n5,Quay,{}\n65,Gulls,{}", "shots of one", None),
        ("Time,Video,Audio\n65,Quay,{}\n5,Gulls,{}", "shots of one", None),
        ("Date,Time,Text\n2026-03-01,14:05:03,{}", "time of day", None),
        ("start;end;text\n5,5;9;{}\n1.065,2;1.070;{}", "could be 1.070 or 1070", None),
        ("Runtime,Narration\n0:04,{}\n0:05,{}", "neither a start", None),
        ("min,max,text\n5,9,{}\n65,70,{}", "--column start=min", {"headings": {"start": "min"}, "unit": "s"}),
        ("Time,Text\n1-05,{}\n2-08,{}", "is not a time", None),
        ("Video,Narration\nThe quay at dawn,{}\nClose on the gulls,{}", "shots of one", None),
        (
            "start,end,Text (en),Text (fr)\n5,9,{},Il part.\n65,70,{},Ils volent.",
            "'Text .en.' or",
            {"headings": {"text": "Text (en)"}},
        ),
    ],
)
def test_a_doubt_is_asked_about_and_the_answer_is_taken(read, content, question, answer):
    with pytest.raises(StudioError, match=question):
        read(content)
    if answer:
        assert read(content, **answer) == SPANS


@pytest.mark.parametrize(
    ("content", "starts"),
    [
        ("Time,Total length,Comment\n5,120,{}\n12,120,A gull lands.\n65,120,{}", [5, 12, 65]),
        ("Frame,Text\n125,{}\n1625,{}", [5, 65]),
        ("video,caption,seconds\na.mp4,{},12", [0]),
        ("Minute,Commentary\n3,{}\n45',{}", [180, 2700]),
        ("Time (min),Text\n0.5,{}\n1.75,{}", [30, 105]),
        ("Time (hh:mm),Text\n0:05,{}\n1:05,{}", [300, 3900]),
        ("Start,Text\n23:50,{}\n24:05:00,{}", [1430, 1445]),
        ("Start,Text\n59:50,{}\n1:00:00,{}", [3590, 3600]),
        ("Start (hh:mm:ss),Text\n0:05:00,{}\n1:05:00,{}", [300, 3900]),
        ("start,end,text\n1.05,3.12,{}\n4.31,6.48,{}", [1.05, 4.31]),
        ("start\tend\ttext\n0\t640\tHello.\n640\t1500\tGo on.", [0, 0.64]),
    ],
)
def test_starts(read, content, starts):
    assert [start / 1000 for start, _, _ in read(content)] == starts


def test_the_videos_length_tells_hours_from_minutes_and_frames_from_seconds(read):
    assert read(HOURS, seconds=80) == SPANS
    assert read(HOURS, seconds=4300)[0] == read(HOURS, unit="hh:mm:ss")[0] == (300_000, 540_000, ONE)
    assert read("start,end,text\n126,224,{}", seconds=300) == [(126_000, 224_000, ONE)]
    with pytest.raises(StudioError, match="--unit frames"):
        read("start,end,text\n125,225,{}\n1625,1750,{}", seconds=80)


@pytest.mark.parametrize("names", [("a.mp4", "The big day.mp4"), ("v_x1", "v_x2"), ("Clip 1", "Clip 2")])
def test_names_under_video_are_still_videos(videos, names):
    assert len(videos(f"video,start,text\n{names[0]},5,{ONE}\n{names[1]},65,{TWO}")) == 2


def test_a_json_rows_list_of_times_does_not_hide_its_video(videos):
    row = f'{{"youtube_id": "x1", "timestamps": [[5, 9], [65, 70]], "sentences": ["{ONE}", "{TWO}"]}}'
    [video] = videos(row, name="a.jsonl")
    assert (video.name, cues(video.tracks[0])) == ("x1", SPANS)


def test_titles_and_totals_are_left_out_but_never_a_line(read):
    warnings = []
    assert read("In,Out,Text\nPART ONE,,\n5,9,{}\n65,70,{}\nTotal,9,", warn=warnings.append) == SPANS
    assert len(warnings) == 2
    with pytest.raises(StudioError, match="line 3: the start time is missing"):
        read("In,Out,Text\n5,9,{}\n,,{}")


@pytest.mark.parametrize("seed", range(4))
def test_speech_in_any_unit_is_read_rightly_or_asked_about(read, seed):
    dice = random.Random(seed)
    writers = [
        lambda second: f"{second // 60}.{second % 60:02}",
        lambda second: f"{second // 60}:{second % 60:02}:00",
        *(lambda second, rate=rate: str(second * rate) for rate in (1, 1000, 16_000, 48_000, 10**6, 10**7)),
    ]
    for write in writers * 5:
        lines, at = [], 0
        for _ in range(dice.randint(3, 12)):
            start, words = at + dice.randint(0, 20), dice.randint(4, 16)
            lines.append((start, at := start + words // 2, " ".join(["gull"] * words)))
        try:
            found = read("\n".join(["start,end,text", *(f"{write(a)},{write(b)},{text}" for a, b, text in lines)]))
        except StudioError as error:
            assert "--unit" in str(error) and write(1) not in ("1", "1000")
        else:
            assert found == [(start * 1000, end * 1000, text) for start, end, text in lines]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.xlsx"])
def test_what_the_studio_writes_reads_back_at_any_pace(read, tmp_path, name):
    dice = random.Random(name)
    for step in (1, 10, 1000, 60_000, 1_000_000) * 3:
        times = sorted(step * own for own in dice.sample(range(dice.choice([60, 3000])), 6))
        lines = [
            (a, b, " ".join(["gull"] * dice.choice([1, 4, 200]))) for a, b in zip(times[::2], times[1::2], strict=True)
        ]
        video = Video("The quay at dawn.", (Track("a", tuple(Utterance(*line) for line in lines)),))
        (tmp_path / name).unlink(missing_ok=True)
        write_commentary([video], tmp_path / name, None, pytest.fail)
        assert read("", name=name) == lines


@pytest.mark.parametrize("text", ["m", "pt", "1m75", "5 05", "1s2m", "1h05", "45+2"])
def test_what_only_looks_like_a_time_with_units_is_none(text):
    with pytest.raises(StudioError, match="is not a time"):
        parse_time(text)


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.75, "0%", "75%"),
        (0.125, "0.0%", "12.5%"),
        (1250, '"$"#,##0.00_);[Red]("$"#,##0.00)', "$1,250.00"),
        (5, "0\\ [$€-407]", "5 €"),
        (1.5, "# ?/?", "1 1/2"),
        (7, "000", "007"),
        (time(3, 30), "h:mm", "3:30"),
    ],
)
def test_a_workbooks_text_is_what_its_cell_shows_and_its_times_are_not_rounded(read, tmp_path, value, code, shown):
    book = openpyxl.Workbook()
    book.active.append(["start", "end", "text"])
    book.active.append([5.125, 9, value])
    book.active["A2"].number_format, book.active["C2"].number_format = "0.0", code
    book.save(tmp_path / "a.xlsx")
    assert read("", name="a.xlsx") == [(5125, 9000, shown)]


def write_ods(path, rows):
    spaces = " ".join(
        f'xmlns:{own}="urn:oasis:names:tc:opendocument:xmlns:{own}:1.0"' for own in ("office", "table", "text")
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        table = f'<table:table table:name="A">{rows}</table:table>'
        body = f"<office:body><office:spreadsheet>{table}</office:spreadsheet></office:body>"
        archive.writestr("content.xml", f"<office:document-content {spaces}>{body}</office:document-content>")


def ods_row(*cells, repeated=1):
    """Each cell is its type, its value and what it shows, or else only its text."""
    xml = ""
    for kind, value, shown in (("string", "", cell) if isinstance(cell, str) else cell for cell in cells):
        stored = f'office:{"time-value" if kind == "time" else "value"}="{value}"' if value else ""
        xml += f'<table:table-cell office:value-type="{kind}" {stored}><text:p>{shown}</text:p></table:table-cell>'
    rest = '<table:table-cell table:number-columns-repeated="16000"/>'
    return f'<table:table-row table:number-rows-repeated="{repeated}">{xml}{rest}</table:table-row>'


def test_an_opendocument_spreadsheet(read, tmp_path):
    line = ods_row(("time", "PT00H05M00S", "00:05"), ("time", "PT00H00M09.5S", "00:10"), ("percentage", 0.75, "75%"))
    write_ods(tmp_path / "a.ods", ods_row("start", "end", "text") + line + ods_row(repeated=10**6))
    assert read("", name="a.ods") == [(5000, 9500, "75%")]
    write_ods(tmp_path / "a.ods", ods_row("start", "end", "text", repeated=10**9))
    with pytest.raises(StudioError, match="over 5,000,000 cells"):
        read("", name="a.ods")


def write_xls(path, rows):
    """One sheet of BIFF8 records, as the only stream of a compound file."""

    def record(kind, body=b""):
        return struct.pack("<HH", kind, len(body)) + body

    def entry(name, kind, child, first, size):
        title = f"{name}\0".encode("utf-16-le")
        return struct.pack("<64sHBBiii36xiQ", title, len(title), kind, 1, -1, -1, child, first, size)

    stream = record(0x809, struct.pack("<HH12x", 0x600, 5)) + record(0x85, struct.pack("<IHBBc", 37, 0, 1, 0, b"A"))
    stream += record(0xA) + record(0x809, struct.pack("<HH12x", 0x600, 16))
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            place = struct.pack("<HHH", row, column, 0)
            if isinstance(cell, str):
                stream += record(0x204, place + struct.pack("<HB", len(cell), 1) + cell.encode("utf-16-le"))
            else:
                stream += record(0x203, place + struct.pack("<d", cell))
    head = struct.pack(
        "<8s16x5H10xii4xiiiiii", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", 62, 3, 0xFFFE, 9, 6, 1, 1, 4096, -2, 0, -2, 0, 0
    )
    chain = struct.pack("<10i", -3, -2, *range(3, 10), -2)
    folder = entry("Root Entry", 5, 1, -2, 0) + entry("Workbook", 2, -1, 2, 4096)
    sectors = head.ljust(512, b"\xff") + chain.ljust(512, b"\xff") + folder.ljust(512, b"\0")
    path.write_bytes(sectors + (stream + record(0xA)).ljust(4096, b"\0"))


def test_an_old_workbook_is_read_unless_its_text_is_a_number(read, tmp_path):
    rows = [["start", "end", "text"], [5, 9, ONE], [65, 70, TWO]]
    write_xls(tmp_path / "a.xls", rows)
    assert read("", name="a.xls") == SPANS
    write_xls(tmp_path / "a.xls", [*rows, [80, 82, 0.75]])
    with pytest.raises(StudioError, match=r"line 4: its text is stored as 0\.75.*\.xlsx"):
        read("", name="a.xls")
