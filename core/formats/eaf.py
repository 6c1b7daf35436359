"""ELAN annotation files: a track for each tier."""

import mimetypes
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.base.files import relative_to_file
from commentary_studio.core.base.timecodes import parse_time
from commentary_studio.core.base.wording import distinct_names
from commentary_studio.core.domain.commentary import Span, Track, Utterance, Video
from commentary_studio.core.domain.correctors import Correctors, correctors_of, with_correctors
from commentary_studio.core.domain.origin import Origin, with_origin
from commentary_studio.core.domain.takes import annotator_of, round_of, was_watched_before
from commentary_studio.core.formats.base import Format, Source, seen_before
from commentary_studio.core.formats.table import split_named
from commentary_studio.core.formats.xml_text import dump_xml, parse_xml
from commentary_studio.core.media.suffixes import VIDEO_SUFFIXES

_SNIFFED_CHARACTERS = 5000  # The root element comes well within this.
_NOT_IN_URL = re.compile(r"[%#?:\[\]]")  # ELAN itself leaves spaces and accents as they are.
_LOCAL_URL = re.compile(r"file:(?://(?:localhost)?(?=/))?(?:/(?=[A-Za-z]:))?", re.IGNORECASE)
_TIER_TYPE = "commentary"
_CORRECTOR_TYPES = ("corrector", "second corrector")  # Of dependent tiers that name each line's, as in `Correctors`.


def _recognises(text: str) -> bool:
    return text.lstrip().startswith("<") and "<ANNOTATION_DOCUMENT" in text[:_SNIFFED_CHARACTERS]


def _read(source: Source) -> list[Video]:
    root = parse_xml(source.text, "ELAN")
    media = _main_media(root)
    spans = _Spans(root, origin_ms=parse_time(media.get("TIME_ORIGIN") or "0", unit_ms=1))
    properties = {own.get("NAME", ""): own.text or "" for own in root.iter("PROPERTY")}
    is_ours = any(tier.get("LINGUISTIC_TYPE_REF") == _TIER_TYPE for tier in root.iter("TIER"))
    credits = [tier for tier in root.iter("TIER") if is_ours and tier.get("LINGUISTIC_TYPE_REF") in _CORRECTOR_TYPES]
    correctors = _correctors_by_annotation(credits)
    credited = {tier.get("PARENT_REF") for tier in credits}
    tracks = []
    for tier in (tier for tier in root.iter("TIER") if tier not in credits):
        name = tier.get("TIER_ID", "")
        origin = _origin(properties, name)
        speaker = "" if tier.get("PARTICIPANT") == origin.annotator else tier.get("PARTICIPANT", "")
        # Elsewhere, a tier's annotator is whoever transcribed it.
        of_tier = Correctors(tier.get("ANNOTATOR", "") if is_ours and name not in credited else "", "")
        lines = []
        for annotation in tier.iterfind("ANNOTATION/*"):
            line = source.utterance(*spans.of(annotation), annotation.findtext("ANNOTATION_VALUE", ""), speaker=speaker)
            lines.append(line and with_correctors(line, correctors.get(annotation.get("ANNOTATION_ID", ""), of_tier)))
        tracks.append(with_origin(source.track(lines, name), origin))
    split = split_named(properties.get("split", ""))
    return [Video(source.path.stem, tuple(tracks), path=_video_path(media, source.path), split=split)]


def _correctors_by_annotation(tiers: Sequence[Element]) -> dict[str, Correctors]:
    names: dict[str, list[str]] = defaultdict(lambda: ["", ""])
    for tier in tiers:
        place = _CORRECTOR_TYPES.index(tier.get("LINGUISTIC_TYPE_REF", ""))
        for annotation in tier.iter("REF_ANNOTATION"):
            names[annotation.get("ANNOTATION_REF", "")][place] = annotation.findtext("ANNOTATION_VALUE", "")
    return {name: Correctors(*own) for name, own in names.items()}


def _origin(properties: dict[str, str], tier: str) -> Origin:
    number = properties.get(f"round:{tier}", "")
    return Origin(
        annotator=properties.get(f"annotator:{tier}") or None,
        round=int(number) if number.isdecimal() else None,
        seen_before=seen_before(properties.get(f"watched_before:{tier}", "")),
    )


def _main_media(root: Element) -> Element:
    """The first video, or else the first recording of any kind."""
    described = list(root.iter("MEDIA_DESCRIPTOR"))
    return next(filter(_video_names, described), described[0] if described else Element("MEDIA_DESCRIPTOR"))


def _video_names(media: Element) -> list[str]:
    """Some versions of ELAN escape a name as a URL's, and others do not."""
    urls = [_LOCAL_URL.sub("", media.get(key, ""), 1) for key in ("RELATIVE_MEDIA_URL", "MEDIA_URL")]
    return [name for url in urls for name in (unquote(url), url) if name.lower().endswith(VIDEO_SUFFIXES)]


def _video_path(media: Element, file: Path) -> str | None:
    """Like ELAN, it also looks beside the file. It never looks on another computer."""
    names = [name.replace("\\", "/") for name in _video_names(media) if "\0" not in name]
    places = [name for name in names if "//" not in name] + [name.rpartition("/")[2] for name in names]
    paths = [str(file.parent / place) for place in places]
    found = next(filter(os.path.isfile, paths), paths[0] if paths else None)
    return found and os.path.realpath(found)


class _Spans:
    """Annotations take their times from slots, or share out those of the annotation that they refer to."""

    def __init__(self, root: Element, origin_ms: int) -> None:
        """The file's times count from `origin_ms` into the video."""
        self._slots = {slot: origin_ms + time_ms for slot, time_ms in _slot_times(root).items()}
        self._known: dict[str, Span] = {}
        # By the annotation that they refer to, and then by their tier.
        groups: dict[str, dict[int, list[Element]]] = defaultdict(lambda: defaultdict(list))
        for index, tier in enumerate(root.iter("TIER")):
            for annotation in tier.iter("ALIGNABLE_ANNOTATION"):
                self._known[annotation.get("ANNOTATION_ID", "")] = self._aligned(annotation)
            for annotation in tier.iter("REF_ANNOTATION"):
                groups[annotation.get("ANNOTATION_REF", "")][index].append(annotation)
        timed = list(self._known)
        while timed:
            parent = timed.pop()
            for children in groups.pop(parent, {}).values():
                self._share(self._known[parent], _in_sequence(children))
                timed += [child.get("ANNOTATION_ID", "") for child in children]

    def of(self, annotation: Element) -> Span:
        name = annotation.get("ANNOTATION_ID", "")
        if annotation.tag == "ALIGNABLE_ANNOTATION":
            return self._aligned(annotation)
        if name not in self._known:
            raise ParseError(f"annotation {name} refers to {annotation.get('ANNOTATION_REF')}, which has no times")
        return self._known[name]

    def _aligned(self, annotation: Element) -> Span:
        start_slot, end_slot = _slot_ids(annotation)
        try:
            return self._slots[start_slot], self._slots[end_slot]
        except KeyError as error:
            raise ParseError(
                f"annotation {annotation.get('ANNOTATION_ID')} uses the slot {error}, which has no time"
            ) from error

    def _share(self, span: Span, annotations: list[Element]) -> None:
        edges = _even_edges(span, len(annotations))
        for index, annotation in enumerate(annotations):
            self._known[annotation.get("ANNOTATION_ID", "")] = edges[index], edges[index + 1]


def _slot_ids(annotation: Element) -> tuple[str, str]:
    return annotation.get("TIME_SLOT_REF1", ""), annotation.get("TIME_SLOT_REF2", "")


def _even_edges(span: Span, parts: int) -> list[int]:
    start_ms, end_ms = span
    return [start_ms + (end_ms - start_ms) * part // parts for part in range(parts + 1)]


def _in_sequence(annotations: list[Element]) -> list[Element]:
    """Each annotation names the one before it. If that chain is broken, the file's order stands."""
    after = {annotation.get("PREVIOUS_ANNOTATION"): annotation for annotation in annotations}
    ordered = []
    previous = None
    while previous in after:
        ordered.append(after.pop(previous))
        previous = ordered[-1].get("ANNOTATION_ID")
    return ordered if len(ordered) == len(annotations) else annotations


def _slot_times(root: Element) -> dict[str, int]:
    """Slots without a time divide evenly the stretch between their neighbours on a tier, as ELAN shows them."""
    times = {
        slot.get("TIME_SLOT_ID", ""): parse_time(value, unit_ms=1)
        for slot in root.iter("TIME_SLOT")
        if (value := slot.get("TIME_VALUE"))
    }
    for tier in root.iter("TIER"):
        ends = dict(map(_slot_ids, tier.iter("ALIGNABLE_ANNOTATION")))
        for first in [slot for slot in ends if slot in times]:
            chain = [first, ends.pop(first)]
            while chain[-1] not in times and chain[-1] in ends:
                chain.append(ends.pop(chain[-1]))  # Each step is taken once, even where the slots form a ring.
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
    video = videos[0]
    lanes = [(track, lane) for track in video.tracks for lane in _lanes(track.utterances)]
    names = distinct_names(track.name.strip() or "Track" for track, _ in lanes)
    root = _document(video, path)
    attributes = iter(_add_time_slots(root, [line for _, lane in lanes for line in lane]))
    for name, (track, lane) in zip(list(names), lanes, strict=True):
        tier = SubElement(root, "TIER", LINGUISTIC_TYPE_REF=_TIER_TYPE, TIER_ID=name)
        if participant := (lane[0].speaker if lane else "") or annotator_of(track):
            tier.set("PARTICIPANT", participant)
        for line in lane:
            annotation = SubElement(SubElement(tier, "ANNOTATION"), "ALIGNABLE_ANNOTATION", next(attributes))
            SubElement(annotation, "ANNOTATION_VALUE").text = line.text
        _describe_take(root[0], name, track)
        _credit_correctors(root, tier, list(map(correctors_of, lane)), names)
    _add_types(root)
    ElementTree.indent(root, "    ")
    return dump_xml(root)


def _describe_take(header: Element, tier: str, track: Track) -> None:
    """A tier has no attributes for these, so they are properties of the file."""
    facts = {
        "annotator": annotator_of(track),
        "round": str(round_of(track) or ""),
        "watched_before": "yes" if was_watched_before(track) else "",
    }
    for name, value in facts.items():
        if value:
            SubElement(header, "PROPERTY", NAME=f"{name}:{tier}").text = value


def _credit_correctors(root: Element, tier: Element, correctors: Sequence[Correctors], taken: list[str]) -> None:
    """Unless one person corrected all its lines, dependent tiers say who corrected each. Their names join `taken`."""
    people = list(dict.fromkeys(name for own in correctors for name in own if name))
    if not people:
        return
    tier.set("ANNOTATOR", ", ".join(people))
    if set(correctors) == {Correctors(people[0], "")}:
        return
    ids = [annotation.attrib["ANNOTATION_ID"] for annotation in tier.iter("ALIGNABLE_ANNOTATION")]
    for kind, names in zip(_CORRECTOR_TYPES, zip(*correctors, strict=True), strict=True):
        if not any(names):
            continue
        parent = tier.attrib["TIER_ID"]
        taken[:] = distinct_names([*taken, f"{parent}: {kind}"])
        child = SubElement(root, "TIER", LINGUISTIC_TYPE_REF=kind, PARENT_REF=parent, TIER_ID=taken[-1])
        if participant := tier.get("PARTICIPANT"):
            child.set("PARTICIPANT", participant)
        for parent_id, name in zip(ids, names, strict=True):
            if name:
                annotation = SubElement(SubElement(child, "ANNOTATION"), "REF_ANNOTATION", ANNOTATION_REF=parent_id)
                SubElement(annotation, "ANNOTATION_VALUE").text = name


def _add_types(root: Element) -> None:
    """Declares the types of the tiers, and numbers the dependent annotations after the others."""
    first = sum(1 for _ in root.iter("ALIGNABLE_ANNOTATION")) + 1
    dependent = list(root.iter("REF_ANNOTATION"))
    for number, annotation in enumerate(dependent, first):
        annotation.set("ANNOTATION_ID", f"a{number}")
    add_type = partial(SubElement, root, "LINGUISTIC_TYPE", GRAPHIC_REFERENCES="false")
    add_type(LINGUISTIC_TYPE_ID=_TIER_TYPE, TIME_ALIGNABLE="true")
    if dependent:
        for kind in _CORRECTOR_TYPES:
            add_type(CONSTRAINTS="Symbolic_Association", LINGUISTIC_TYPE_ID=kind, TIME_ALIGNABLE="false")
        SubElement(root, "CONSTRAINT", DESCRIPTION="One to each parent annotation", STEREOTYPE="Symbolic_Association")


def _add_time_slots(root: Element, lines: Sequence[Utterance]) -> list[dict[str, str]]:
    """Adds a slot for each start and end, in time order. Returns the attributes of each line's annotation."""
    edges = [(line.start_ms, index, "TIME_SLOT_REF1") for index, line in enumerate(lines)]
    edges += [(line.end_ms, index, "TIME_SLOT_REF2") for index, line in enumerate(lines)]
    order = SubElement(root, "TIME_ORDER")
    references: list[dict[str, str]] = [{} for _ in lines]
    for number, (time_ms, index, attribute) in enumerate(sorted(edges), 1):
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{number}", TIME_VALUE=str(time_ms))
        references[index][attribute] = f"ts{number}"
    return [slots | {"ANNOTATION_ID": f"a{number}"} for number, slots in enumerate(references, 1)]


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
        url = _NOT_IN_URL.sub(lambda mark: quote(mark[0]), _media_path(file, path))
        SubElement(header, "MEDIA_DESCRIPTOR", MEDIA_URL=url, MIME_TYPE=kind, RELATIVE_MEDIA_URL=url)
    if video.split:
        SubElement(header, "PROPERTY", NAME="split").text = video.split
    return root


def _media_path(video: Path, file: Path) -> str:
    """Where the two share no folder, a relative path would spell out the whole one. ELAN then asks for the video."""
    is_near = video.resolve().parts[:2] == file.resolve().parts[:2]
    return relative_to_file(video, file) if is_near else video.name


FORMAT = Format(
    name="eaf",
    title="ELAN annotations",
    suffixes=(".eaf",),
    recognises=_recognises,
    read=_read,
    write=_write,
    many_tracks=True,
    known_as="ELAN",
)
