"""The formats that the studio knows. A new one is one file, and one row here."""

from commentary_studio.core.formats import (
    activitynet,
    ass,
    captions,
    eaf,
    excel,
    json_rows,
    native,
    sbv,
    script,
    soccernet,
    soccernet_spotting,
    srt,
    table,
    timed_text,
    ttml,
    webvtt,
    whisper,
    word,
)

# The surest marks come first, since one format's text may quote another's.
FORMATS = (
    native.FORMAT,
    json_rows.FORMAT,
    whisper.FORMAT,
    captions.COCO,
    captions.COCO_RESULTS,
    captions.MSR_VTT,
    captions.VATEX,
    activitynet.FORMAT,
    activitynet.SUBMISSION_FORMAT,
    soccernet.LABELS_FORMAT,
    soccernet.CAPTIONS_FORMAT,
    soccernet_spotting.FORMAT,
    json_rows.LIST_FORMAT,
    eaf.FORMAT,
    ttml.FORMAT,
    webvtt.FORMAT,
    sbv.FORMAT,
    ass.FORMAT,
    table.CSV,
    table.TSV,
    timed_text.FORMAT,
    srt.FORMAT,
    script.FORMAT,
    word.FORMAT,
    excel.FORMAT,
    excel.OTHER_WORKBOOKS,
)
READABLE = tuple(kind for kind in FORMATS if kind.read)
WRITABLE = tuple(kind for kind in FORMATS if kind.write)
