"""SubStation Alpha, plain and Advanced. Read only."""

import re

from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.domain.commentary import Video
from commentary_studio.core.formats.base import Format, Source
from commentary_studio.core.formats.cue_tracks import lines_of_cues
from commentary_studio.core.formats.cues import Cue

_USUAL_FIELDS = ["layer", "start", "end", "style", "name", "marginl", "marginr", "marginv", "effect", "text"]
_EVENT_ROW = re.compile(r"(?im)^[ \t]*(format:.*\n|dialogue:)")
_SECTION_ROW = re.compile(r"(?im)^[ \t]*\[(script info|events)\][ \t]*$")
_SNIFFED_CHARACTERS = 200_000  # The first section comes well within this.
_DRAWING = re.compile(r"\{(?=[^{}]*\\p[1-9])[^{}]*+\}.*?(?:\{(?=[^{}]*\\p0)[^{}]*+\}|$)")
_OVERRIDE = re.compile(r"(?<!\\)\{[^{}]*\}")
_ESCAPES = {"N": "\n", "n": "\n", "h": " ", "{": "{", "}": "}"}


def _recognises(text: str) -> bool:
    return bool(_SECTION_ROW.search(text, 0, _SNIFFED_CHARACTERS) and _EVENT_ROW.search(text))


def _read(source: Source) -> list[Video]:
    fields = _USUAL_FIELDS
    section = ""
    cues: dict[tuple[int, int, str, str], Cue] = {}
    for number, row in enumerate(source.text.split("\n"), 1):
        row = row.strip()
        kind, _, rest = row.partition(":")
        kind = kind.strip().lower()
        if re.fullmatch(r"\[.*\]", row):
            section = row.lower()
        elif kind == "dialogue":
            cue = _dialogue(source, fields, rest, number)
            # Typesetters draw one line in several layers, for its outline or its glow.
            cues.setdefault((cue.start_ms, cue.end_ms, cue.speaker, cue.text), cue)
        elif section == "[events]" and kind == "format":
            fields = _field_names(rest, number)
        elif section == "[events]" and row and kind != "comment" and not row.startswith(";"):
            source.warn(f"{row[:40]!r} is not dialogue, and was left out", number)
    return source.single_track(lines_of_cues(source, list(cues.values())))


def _field_names(row: str, number: int) -> list[str]:
    fields = [field.strip().lower() for field in row.split(",")]
    if not {"start", "end"} <= set(fields) or fields[-1] != "text":
        raise ParseError("the Format line must name Start and End, and end with Text", number)
    return fields


def _dialogue(source: Source, fields: list[str], row: str, number: int) -> Cue:
    cells = row.split(",", len(fields) - 1)
    if len(cells) < len(fields):
        raise ParseError(f"the dialogue has {len(cells)} of its {len(fields)} fields", number)
    values = dict(zip(fields, cells, strict=True))
    text = _OVERRIDE.sub("", _DRAWING.sub("", values["text"]))
    text = re.sub(r"\\([Nnh{}])", lambda escape: _ESCAPES[escape[1]], text)
    start_ms = source.time(values["start"], number)
    end_ms = source.time(values["end"], number)
    return Cue(
        number, start_ms, end_ms, text.split("\n"), speaker=(values.get("name") or values.get("actor", "")).strip()
    )


FORMAT = Format(
    name="ass", title="SubStation Alpha subtitles", suffixes=(".ass", ".ssa"), recognises=_recognises, read=_read
)
