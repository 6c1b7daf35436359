"""ELAN annotation files: a track for each tier."""

import io
import mimetypes
import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import defusedxml.ElementTree

from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.base.files import relative_to_file
from commentary_studio.core.base.timecodes import parse_time
from commentary_studio.core.base.wording import distinct_names
from commentary_studio.core.domain.commentary import Utterance, Video
from commentary_studio.core.formats.base import Format, Source
from commentary_studio.core.formats.limits import DEEPEST, too_deep
from commentary_studio.core.media.suffixes import VIDEO_SUFFIXES

_Span = tuple[int, int]
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def _recognises(text: str) -> bool:
    return text.lstrip().startswith("<") and "<ANNOTATION_DOCUMENT" in text[:5000]


def _read(source: Source) -> list[Video]:
    root = _parse(source.text)
    spans = _Spans(root)
    tracks = []
    for tier in root.iter("TIER"):
        lines = [
            source.utterance(*spans.of(note), note.findtext("ANNOTATION_VALUE", ""), None, tier.get("PARTICIPANT", ""))
            for note in tier.iterfind("ANNOTATION/*")
        ]
        tracks.append(source.track(lines, tier.get("TIER_ID", "")))
    return [Video(source.path.stem, tuple(tracks), path=_video_path(root, source.path))]


def _parse(text: str) -> Element:
    try:
        depth, events = 0, defusedxml.ElementTree.iterparse(io.StringIO(text.lstrip()), ("start", "end"))
        for event, element in events:
            depth += 1 if event == "start" else -1
            if depth > DEEPEST:
                raise too_deep()
            root: Element = element  # The last to end.
        return root
    except ElementTree.ParseError as error:
        raise ParseError(f"the XML is broken: {str(error).partition(':')[0]}", error.position[0]) from error
    except defusedxml.DefusedXmlException as error:
        raise ParseError("the XML defines entities, which ELAN never does and which are not expanded") from error


def _video_path(root: Element, file: Path) -> str | None:
    addresses = [unquote(media.get("RELATIVE_MEDIA_URL", "")) for media in root.iter("MEDIA_DESCRIPTOR")]
    return next(
        (str((file.parent / name).resolve()) for name in addresses if name.lower().endswith(VIDEO_SUFFIXES)), None
    )


class _Spans:
    """Annotations take their times from slots, or share out those of the annotation that they refer to."""

    def __init__(self, root: Element) -> None:
        self._slots = _slot_times(root)
        self._known: dict[str, _Span] = {}
        groups: dict[tuple[int, str], list[Element]] = defaultdict(list)
        for index, tier in enumerate(root.iter("TIER")):
            for note in tier.iter("ALIGNABLE_ANNOTATION"):
                self._known[note.get("ANNOTATION_ID", "")] = self._aligned(note)
            for note in tier.iter("REF_ANNOTATION"):
                groups[index, note.get("ANNOTATION_REF", "")].append(note)
        while ready := [key for key in groups if key[1] in self._known]:
            for key in ready:
                self._share(self._known[key[1]], _in_sequence(groups.pop(key)))

    def of(self, note: Element) -> _Span:
        name = note.get("ANNOTATION_ID", "")
        if note.tag == "ALIGNABLE_ANNOTATION":
            return self._aligned(note)
        if name not in self._known:
            raise ParseError(f"annotation {name} refers to {note.get('ANNOTATION_REF')}, which has no times")
        return self._known[name]

    def _aligned(self, note: Element) -> _Span:
        try:
            return self._slots[note.get("TIME_SLOT_REF1", "")], self._slots[note.get("TIME_SLOT_REF2", "")]
        except KeyError as error:
            raise ParseError(
                f"annotation {note.get('ANNOTATION_ID')} uses the slot {error}, which has no time"
            ) from error

    def _share(self, span: _Span, notes: list[Element]) -> None:
        edges = _even_edges(span, len(notes))
        for index, note in enumerate(notes):
            self._known[note.get("ANNOTATION_ID", "")] = edges[index], edges[index + 1]


def _even_edges(span: _Span, parts: int) -> list[int]:
    return [span[0] + (span[1] - span[0]) * part // parts for part in range(parts + 1)]


def _in_sequence(notes: list[Element]) -> list[Element]:
    after = {note.get("PREVIOUS_ANNOTATION"): note for note in notes}
    ordered, previous = [], None
    while previous in after:
        ordered.append(after.pop(previous))
        previous = ordered[-1].get("ANNOTATION_ID")
    return ordered if len(ordered) == len(notes) else notes


def _slot_times(root: Element) -> dict[str, int]:
    """Slots without a time divide evenly the stretch between their neighbours on a tier, as ELAN shows them."""
    times = {
        slot.get("TIME_SLOT_ID", ""): parse_time(value, unit_ms=1)
        for slot in root.iter("TIME_SLOT")
        if (value := slot.get("TIME_VALUE"))
    }
    for tier in root.iter("TIER"):
        ends = {n.get("TIME_SLOT_REF1", ""): n.get("TIME_SLOT_REF2", "") for n in tier.iter("ALIGNABLE_ANNOTATION")}
        for first in [slot for slot in ends if slot in times]:
            chain = [first, ends[first]]
            while chain[-1] not in times and chain[-1] in ends and len(chain) <= len(ends):
                chain.append(ends[chain[-1]])
            if chain[-1] in times:
                times |= zip(chain, _even_edges((times[first], times[chain[-1]]), len(chain) - 1), strict=True)
    return times


def _lanes(lines: Sequence[Utterance]) -> list[list[Utterance]]:
    """A tier has one participant and no overlaps, so a track may need several."""
    lanes: list[list[Utterance]] = []
    for line in lines:
        lane = next(
            (lane for lane in lanes if lane[-1].speaker == line.speaker and lane[-1].end_ms <= line.start_ms), None
        )
        if lane is None:
            lanes.append([line])
        else:
            lane.append(line)
    return lanes or [[]]


def _write(videos: Sequence[Video], path: Path) -> str:
    root = _document(videos[0], path)
    tiers = [(track.name.strip() or "Track", lane) for track in videos[0].tracks for lane in _lanes(track.utterances)]
    lines = [line for _, lane in tiers for line in lane]
    edges = sorted(
        (time, index, side)
        for index, line in enumerate(lines)
        for side, time in enumerate((line.start_ms, line.end_ms))
    )
    order, slots = SubElement(root, "TIME_ORDER"), {}
    for number, (time, index, side) in enumerate(edges, 1):
        slots[index, side] = f"ts{number}"
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{number}", TIME_VALUE=str(time))
    index = 0
    for name, (_, lane) in zip(distinct_names(name for name, _ in tiers), tiers, strict=True):
        tier = SubElement(root, "TIER", LINGUISTIC_TYPE_REF="commentary", TIER_ID=name)
        if lane and lane[0].speaker:
            tier.set("PARTICIPANT", lane[0].speaker)
        for line in lane:
            times = {"TIME_SLOT_REF1": slots[index, 0], "TIME_SLOT_REF2": slots[index, 1]}
            index += 1
            note = SubElement(SubElement(tier, "ANNOTATION"), "ALIGNABLE_ANNOTATION", times, ANNOTATION_ID=f"a{index}")
            SubElement(note, "ANNOTATION_VALUE").text = line.text
    SubElement(
        root, "LINGUISTIC_TYPE", GRAPHIC_REFERENCES="false", LINGUISTIC_TYPE_ID="commentary", TIME_ALIGNABLE="true"
    )
    ElementTree.indent(root, "    ")
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        + _NOT_IN_XML.sub("\ufffd", ElementTree.tostring(root, "unicode"))
        + "\n"
    )


def _document(video: Video, path: Path) -> Element:
    schema = {
        "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd"
    }
    now = datetime.now(UTC).isoformat(timespec="seconds")
    root = Element("ANNOTATION_DOCUMENT", schema, AUTHOR="", DATE=now, FORMAT="3.0", VERSION="3.0")
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if video.path:
        file = Path(video.path).absolute()
        kind = mimetypes.guess_type(file.name)[0] or "video/*"
        SubElement(
            header,
            "MEDIA_DESCRIPTOR",
            MEDIA_URL=file.as_uri(),
            MIME_TYPE=kind,
            RELATIVE_MEDIA_URL=relative_to_file(file, path),
        )
    return root


FORMAT = Format("eaf", "ELAN annotations", (".eaf",), _recognises, _read, _write, many_tracks=True)
