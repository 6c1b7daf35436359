"""Timed Text Markup Language. Any profile is read, such as DFXP or EBU-TT, and IMSC1's text profile is written."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from commentary_studio.core.base.errors import ParseError
from commentary_studio.core.base.frame_clock import FrameClock
from commentary_studio.core.base.timecodes import LONGEST_MS, full_clock
from commentary_studio.core.domain.commentary import Notes, Video
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.origin import Origin, with_origin
from commentary_studio.core.formats.base import Format, Source, ending_in_turn, stated_language, tidy
from commentary_studio.core.formats.timing import Timecodes, clock_for
from commentary_studio.core.formats.xml_text import dump_xml, parse_xml

_NAMESPACE = "http://www.w3.org/ns/ttml"
_SNIFFED_CHARACTERS = 20_000  # The root element comes well within this.
_ROOT = re.compile(r"<(?:[\w.-]+:)?tt[\s>]")
_CLOCK_TIME = re.compile(r"(\d{1,4}):([0-5]\d):([0-5]\d|60)(?:[.,](\d{1,20})|[:;](\d{2,3})(?:\.(\d{1,9}))?)?", re.ASCII)
_OFFSET_TIME = re.compile(r"(\d{1,20}(?:\.\d{1,20})?)(h|ms|m|s|f|t|)", re.ASCII)
_LANGUAGE = re.compile(r"[A-Za-z]{2,3}(?:-[A-Za-z0-9]{1,8})*")
_SPACES = re.compile(r"[ \t\r\n]+")
_TIMED = ("div", "p", "span")
_STYLE = {"color": "white", "fontFamily": "proportionalSansSerif", "textAlign": "center", "textOutline": "black 5%"}
_REGION = {"origin": "10% 10%", "extent": "80% 80%", "displayAlign": "after"}


def recognises(text: str) -> bool:
    return text.lstrip().startswith("<") and _ROOT.search(text[:_SNIFFED_CHARACTERS]) is not None


@dataclass(frozen=True)
class _Times:
    """Reads a document's time expressions, in milliseconds."""

    frame_rate: Fraction
    sub_frames: Fraction
    tick_rate: Fraction
    clock: FrameClock | None = None  # For a document whose clock times are timecodes.

    @classmethod
    def of(cls, root: Element) -> "_Times":
        def number(name: str, usual: Fraction | int) -> Fraction:
            if name not in root.attrib:
                return Fraction(usual)
            text = "/".join(re.split(r"[\s:]+", root.attrib[name].strip()))
            if not re.fullmatch(r"[1-9]\d{0,11}(?:/[1-9]\d{0,11}|\.\d{1,9})?", text, re.ASCII):
                raise ParseError(f"its {name}, {root.attrib[name][:40]!r}, is not a number above 0")
            return Fraction(text)

        frame_rate = number("frameRate", 30) * number("frameRateMultiplier", 1)
        sub_frames = number("subFrameRate", 1)
        return cls(
            frame_rate, sub_frames, number("tickRate", frame_rate * sub_frames if "frameRate" in root.attrib else 1)
        )

    def point(self, text: str) -> Fraction:
        found = _CLOCK_TIME.fullmatch(text.strip())
        if not (self.clock and found):
            return self.length(text)
        hours, minutes, seconds, fraction, frames, _ = found.groups()
        return self.clock.parse(f"{hours}:{minutes}:{seconds}:{frames or 0}") + Fraction(f"0.{fraction or 0}") * 1000

    def length(self, text: str) -> Fraction:
        if found := _CLOCK_TIME.fullmatch(text.strip()):
            hours, minutes, whole, fraction, frames, sub_frames = (part or "0" for part in found.groups())
            if int(frames) >= self.frame_rate:
                rate = f"{float(self.frame_rate):.5g}"
                raise ParseError(f"the time {text.strip()!r} names frame {int(frames)}, but the frame rate is {rate}")
            seconds = (int(hours) * 60 + int(minutes)) * 60 + Fraction(f"{whole}.{fraction}")
            seconds += (int(frames) + int(sub_frames) / self.sub_frames) / self.frame_rate
        elif found := _OFFSET_TIME.fullmatch(text.strip()):
            units: dict[str, Fraction | int] = {
                "h": 3600,
                "m": 60,
                "ms": Fraction(1, 1000),
                "f": 1 / self.frame_rate,
                "t": 1 / self.tick_rate,
            }
            seconds = Fraction(found[1]) * Fraction(units.get(found[2], 1))
        else:
            raise ParseError(f"{text.strip()[:40]!r} is not a TTML time, such as 00:01:23.500 or 83.5s")
        return seconds * 1000


class _Timed(NamedTuple):
    """An element and when it is active. Without an end, it lasts as long as the document."""

    element: Element
    begin: Fraction
    end: Fraction | None
    children: list["_Timed"]


def _timed(element: Element, times: _Times, origin: Fraction, limit: Fraction | None) -> _Timed:
    """`origin` is what the element's times count from, and `limit` is where its parent ends."""
    labels_from = Fraction(0) if times.clock else origin  # A timecode names a frame, wherever it stands.
    begin = labels_from + times.point(element.attrib["begin"]) if "begin" in element.attrib else origin
    ends = [] if limit is None else [limit]
    if "end" in element.attrib:
        ends.append(labels_from + times.point(element.attrib["end"]))
    if "dur" in element.attrib:
        ends.append(begin + times.length(element.attrib["dur"]))
    if max([begin, *ends]) > LONGEST_MS:
        raise ParseError("has a time beyond 1,000 hours")
    end = min(ends, default=None)
    children: list[_Timed] = []
    for child in (child for child in element if child.tag in _TIMED):
        follows = children[-1].end if children and element.get("timeContainer") == "seq" else None
        children.append(_timed(child, times, follows or begin, end))
    child_ends = [child.end for child in children if child.end is not None]
    if len(ends) == (limit is not None) and children and len(child_ends) == len(children):
        end = max(child_ends)  # With no end of its own, it ends with what it holds.
    return _Timed(element, begin, end, children)


def _cues(timed: _Timed, agents: str = "", keeps_space: bool = False) -> Iterator[tuple[_Timed, str, str]]:
    """Each paragraph, with its text and the ids of its speakers."""
    element = timed.element
    agents = element.get("agent", agents)
    keeps_space = element.get("space", "preserve" if keeps_space else "") == "preserve"
    if element.tag != "p":
        for child in timed.children:
            yield from _cues(child, agents, keeps_space)
        return
    spans = [child for child in timed.children if "begin" in child.element.attrib]
    if spans and "begin" not in element.attrib:
        timed = timed._replace(begin=min(span.begin for span in spans))
    inner = " ".join(span.get("agent", "") for span in element.iter("span")).strip()
    text = _text(element, keeps_space)
    yield timed, text if keeps_space else re.sub(" +", " ", text), inner or agents


def _text(element: Element, keeps_space: bool) -> str:
    keeps_space = element.get("space", "preserve" if keeps_space else "") == "preserve"

    def spaced(text: str | None) -> str:
        return text or "" if keeps_space else _SPACES.sub(" ", text or "")

    parts = [spaced(element.text)]
    for child in element:
        is_said = child.tag == "span" and child.get("ruby") not in ("text", "textContainer", "delimiter")
        parts += ["\n" if child.tag == "br" else _text(child, keeps_space) if is_said else "", spaced(child.tail)]
    return "".join(parts)


def _without_namespaces(root: Element) -> Element:
    """Drafts and profiles of TTML put the same names in different namespaces."""
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {name.rpartition("}")[2]: value for name, value in element.attrib.items()}
    return root


def _timecode_clock(root: Element, times: _Times, source: Source) -> tuple[FrameClock | None, Notes]:
    """With SMPTE's time base, times are the video's timecodes, which need not start at zero."""
    base = root.get("timeBase", "media").strip()
    if base not in ("media", "smpte"):
        raise ParseError(f"its time base is {base[:40]!r}; only media and smpte give times within a video")
    begins = [element.get("begin", "") for element in root.iter() if element.tag in ("p", "span")]
    labels = [found for begin in begins if (found := _CLOCK_TIME.fullmatch(begin.strip()))]
    if base == "media" or not labels:
        return None, Notes()
    mode = root.get("dropMode", "nonDrop").strip()
    if mode not in ("nonDrop", "dropNTSC"):
        raise ParseError(f"its drop mode is {mode[:40]!r}; only nonDrop and dropNTSC can be read")
    fps = f"{times.frame_rate}{'df' if mode == 'dropNTSC' else 'ndf'}" if "frameRate" in root.attrib else ""
    starts = [(f"{found[1]}:{found[2]}:{found[3]}:{found[5] or '00'}", None) for found in labels]
    stated = Timecodes(starts, fps, root.findtext(".//documentStartOfProgramme", "").strip())
    return clock_for(Video(source.path.stem), stated, source.timing, source.warn)


def _read(source: Source) -> list[Video]:
    root = _without_namespaces(parse_xml(source.text, "TTML"))
    if root.tag != "tt":
        raise ParseError(f"is XML, but not TTML: it begins with <{root.tag[:40]}>, and not <tt>")
    times = _Times.of(root)
    clock, notes = _timecode_clock(root, times, source)
    times = replace(times, clock=clock, frame_rate=clock.rate if clock else times.frame_rate)
    names = {agent.get("id"): " ".join(agent.findtext("name", "").split()) for agent in root.iter("agent")}
    lines = []
    for body in root.iterfind("body"):
        for cue, text, agents in _cues(_timed(body, times, Fraction(0), None), "", root.get("space") == "preserve"):
            speaker = ", ".join(dict.fromkeys(names.get(agent) or agent for agent in agents.split()))
            end_ms = None if cue.end is None else _rounded(cue.end)
            lines.append(source.utterance(_rounded(cue.begin), end_ms, text, speaker=speaker))
    if len(lines) > 1 and not any({"begin", "end", "dur"} & set(element.attrib) for element in root.iter()):
        raise ParseError("gives its lines no times")
    track = source.track(lines)
    fitted = ending_in_turn(track.utterances, may_shorten=lambda line: bool(details_of(line).end_inferred))
    language = root.get("lang", "").strip()
    origin = Origin(language=language if _LANGUAGE.fullmatch(language) and language != "und" else None)
    return [Video(source.path.stem, (with_origin(replace(track, utterances=fitted), origin),), notes=notes)]


def _rounded(time_ms: Fraction) -> int:
    return int(time_ms + Fraction(1, 2))


def _write(videos: Sequence[Video], path: Path) -> str:
    """IMSC1 allows no timecode, so times count from the first frame."""
    track = videos[0].tracks[0]
    prefixes = {"xmlns:ttm": "#metadata", "xmlns:ttp": "#parameter", "xmlns:tts": "#styling", "xmlns": ""}
    root = Element("tt", {prefix: _NAMESPACE + part for prefix, part in prefixes.items()})
    root.set("xml:lang", stated_language(track))
    root.set("ttp:profile", f"{_NAMESPACE}/profile/imsc1/text")
    head = SubElement(root, "head")
    metadata = SubElement(head, "metadata")
    SubElement(metadata, "ttm:title").text = f"{videos[0].name}: {track.name}"
    speakers = dict.fromkeys(line.speaker for line in track.utterances if line.speaker.strip())
    agents = {name: f"speaker{number}" for number, name in enumerate(speakers, 1)}
    for name, agent_id in agents.items():
        agent = SubElement(metadata, "ttm:agent", {"xml:id": agent_id, "type": "person"})
        SubElement(agent, "ttm:name", type="full").text = name
    SubElement(SubElement(head, "styling"), "style", {"xml:id": "plain", **_styles(_STYLE)})
    SubElement(SubElement(head, "layout"), "region", {"xml:id": "bottom", **_styles(_REGION)})
    division = SubElement(SubElement(root, "body", style="plain", region="bottom"), "div")
    cues = [SubElement(division, "p", {"xml:id": f"cue{number + 1}"}) for number in range(len(track.utterances))]
    ElementTree.indent(root)  # Before the text goes in, since spaces within a paragraph would be shown.
    for cue, line in zip(cues, track.utterances, strict=True):
        cue.attrib |= {"begin": full_clock(line.start_ms), "end": full_clock(line.end_ms)}
        if line.speaker in agents:
            cue.set("ttm:agent", agents[line.speaker])
        cue.text, *rows = tidy(line.text).split("\n")
        if re.search(r"  |\t", line.text):
            cue.set("xml:space", "preserve")
        for row in rows:
            SubElement(cue, "br").tail = row
    return dump_xml(root)


def _styles(values: dict[str, str]) -> dict[str, str]:
    return {f"tts:{name}": value for name, value in values.items()}


FORMAT = Format(
    name="ttml",
    title="TTML subtitles",
    suffixes=(".ttml", ".dfxp", ".xml"),
    recognises=recognises,
    read=_read,
    write=_write,
    recognises_output=recognises,  # Reading it might need a frame rate.
    known_as="TTML",
)
