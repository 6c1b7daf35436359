"""Timelines that place a sound file for each line under the video, for an editing program to import."""

import json
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from commentary_studio.core.base.frame_clock import FrameClock
from commentary_studio.core.formats.xml_text import dump_xml, xml_safe
from commentary_studio.core.media.reader import MediaInfo

_SAMPLE_RATE = 48_000
_SIZE_WITHOUT_VIDEO = 1920, 1080
_UNNAMED_TRACK = "Commentary"


@dataclass(frozen=True)
class PlacedSound:
    """One line's mono 48 kHz WAV file, whose own timecode is that of its place, `start_ms` after the first frame."""

    path: Path
    start_ms: int
    length_ms: int
    name: str
    text: str
    speaker: str = ""


class _Clip(NamedTuple):
    sound: PlacedSound
    start: int  # In frames, as is its length.
    length: int

    @property
    def end(self) -> int:
        return self.start + self.length


class _Lane(NamedTuple):
    name: str
    clips: list[_Clip]


def _lanes(sounds: Sequence[PlacedSound], clock: FrameClock) -> list[_Lane]:
    """A track for each speaker, and another wherever a speaker's clips would overlap."""
    by_speaker: dict[str, list[list[_Clip]]] = {}
    for sound in sorted(sounds, key=lambda sound: sound.start_ms):
        # The length is rounded up, so that no word loses its end.
        clip = _Clip(sound, clock.frame_at(sound.start_ms), max(1, math.ceil(sound.length_ms * clock.rate / 1000)))
        lanes = by_speaker.setdefault(sound.speaker or _UNNAMED_TRACK, [])
        if free := next((lane for lane in lanes if lane[-1].end <= clip.start), None):
            free.append(clip)
        else:
            lanes.append([clip])
    return [
        _Lane(f"{speaker} {number}" if number > 1 else speaker, clips)
        for speaker, lanes in by_speaker.items()
        for number, clips in enumerate(lanes, 1)
    ]


def _url(path: Path, folder: Path) -> str:
    return Path(os.path.normpath((folder / path).absolute())).as_uri()


def _video_frames(info: MediaInfo, clock: FrameClock) -> int:
    return max(1, clock.nearest_frame(info.duration_ms))


def _source_clock(info: MediaInfo, clock: FrameClock) -> FrameClock:
    """An editing program finds frames by the file's own timecode, whatever the timeline's start is."""
    return FrameClock.nearest(clock.rate, ";" in info.start_timecode, info.start_timecode or "00:00:00:00")


def otio_text(
    title: str,
    sounds: Sequence[PlacedSound],
    clock: FrameClock,
    folder: Path,
    video: Path | None = None,
    video_info: MediaInfo | None = None,
) -> str:
    """An OpenTimelineIO file. A sound's relative path counts from `folder`, where the timeline will be stored."""

    def node(schema: str, name: str, **fields: Any) -> dict[str, Any]:
        return {"OTIO_SCHEMA": schema, "name": xml_safe(name), "metadata": {}, **fields}

    def time(frames: int) -> dict[str, Any]:
        return {"OTIO_SCHEMA": "RationalTime.1", "rate": float(clock.rate), "value": float(frames)}

    def span(start: int, length: int) -> dict[str, Any]:
        return {"OTIO_SCHEMA": "TimeRange.1", "start_time": time(start), "duration": time(length)}

    def item(schema: str, name: str, **fields: Any) -> dict[str, Any]:
        return node(schema, name, **{"source_range": None, "effects": [], "markers": [], "enabled": True, **fields})

    def clip(name: str, url: str, whole: dict[str, Any], **fields: Any) -> dict[str, Any]:
        media = {"DEFAULT_MEDIA": node("ExternalReference.1", name, available_range=whole, target_url=url)}
        references = {"media_references": media, "active_media_reference_key": "DEFAULT_MEDIA"}
        return item("Clip.2", name, source_range=whole, **references, **fields)

    tracks = []
    if video and video_info:
        whole = span(_source_clock(video_info, clock).start_frame, _video_frames(video_info, clock))
        source = [clip(video.name, _url(video, Path()), whole)]
        tracks.append(item("Track.1", "Video", kind="Video", children=source))
        if video_info.has_audio:
            tracks.append(item("Track.1", "Original sound", kind="Audio", children=source))
    for lane in _lanes(sounds, clock):
        children, reached = [], 0
        for sound, start, length in lane.clips:
            if start > reached:
                children.append(item("Gap.1", "", source_range=span(0, start - reached)))
            text, speaker = xml_safe(sound.text), xml_safe(sound.speaker)
            first = clock.start_frame + start
            marker = node("Marker.2", text, color="GREEN", marked_range=span(first, 0), comment=speaker)
            facts = {"commentary_studio": {"text": text, "speaker": speaker}}
            children.append(
                clip(sound.name, _url(sound.path, folder), span(first, length), markers=[marker], metadata=facts)
            )
            reached = start + length
        tracks.append(item("Track.1", lane.name, kind="Audio", children=children))
    stack = item("Stack.1", "tracks", children=tracks)
    timeline = node("Timeline.1", title, global_start_time=time(clock.start_frame), tracks=stack)
    return json.dumps(timeline, indent=2, ensure_ascii=False) + "\n"


def _add(parent: Element, tag: str = "", **values: object) -> Element:
    """Adds an element, unless `tag` is empty, and within it one for each value."""
    element = SubElement(parent, tag) if tag else parent
    for name, value in values.items():
        SubElement(element, name).text = str(value).upper() if isinstance(value, bool) else str(value)
    return element


class _FinalCut:
    """Builds the parts of a Final Cut Pro 7 XML file."""

    def __init__(self, clock: FrameClock) -> None:
        self._clock = clock
        self._numbers = count(1)

    def rate(self, parent: Element) -> None:
        _add(parent, "rate", timebase=self._clock.timebase, ntsc=self._clock.is_ntsc)

    def timecode(self, parent: Element, clock: FrameClock) -> None:
        self.rate(timecode := _add(parent, "timecode"))
        _add(timecode, string=clock.start, frame=clock.start_frame, displayformat="DF" if clock.drop_frame else "NDF")

    def picture(self, parent: Element, width: int, height: int) -> None:
        self.rate(format_ := _add(parent, "samplecharacteristics"))
        _add(format_, width=width, height=height, anamorphic=False, pixelaspectratio="square", fielddominance="none")

    def sound(self, parent: Element) -> None:
        _add(parent, "samplecharacteristics", depth=16, samplerate=_SAMPLE_RATE)

    def clip(self, track: Element, name: str, start: int, length: int) -> Element:
        clip = _add(track, "clipitem", name=name, enabled=True, duration=length)
        clip.set("id", f"clipitem-{next(self._numbers)}")
        self.rate(clip)
        return _add(clip, "", **{"start": start, "end": start + length, "in": 0, "out": length})

    def file(self, clip: Element, path: Path, folder: Path, length: int, clock: FrameClock) -> Element:
        url = _url(path, folder).replace("file:///", "file://localhost/", 1)  # As Final Cut and Premiere write it.
        file = _add(clip, "file", name=path.name, pathurl=url)
        file.set("id", f"file-{next(self._numbers)}")
        self.rate(file)
        _add(file, duration=length)
        self.timecode(file, clock)
        return file

    def source(self, pictures: Element, sounds: Element, video: Path, info: MediaInfo) -> None:
        """The video on V1, and linked to it its sound on A1."""
        length = _video_frames(info, self._clock)
        shown = self.clip(_add(pictures, "track"), video.name, 0, length)
        file = self.file(shown, video, Path(), length, _source_clock(info, self._clock))
        media = _add(file, "media")
        self.picture(_add(media, "video"), info.width, info.height)
        if not info.has_audio:
            return
        self.sound(channels := _add(media, "audio"))
        _add(channels, channelcount=info.sound_channels)
        clips = [("video", 1, shown)]
        for channel in range(1, info.sound_channels + 1):  # This format has a track for each channel.
            heard = self.clip(_add(sounds, "track"), video.name, 0, length)
            SubElement(heard, "file", id=file.attrib["id"])
            _add(heard, "sourcetrack", mediatype="audio", trackindex=channel)
            clips.append(("audio", channel, heard))
        if info.sound_channels == 2:  # Premiere joins the pair into one stereo track.
            for index, track in enumerate(sounds.findall("track")):
                track.attrib |= {"currentExplodedTrackIndex": str(index), "totalExplodedTrackCount": "2"}
                track.set("premiereTrackType", "Stereo")
                track[0].set("premiereChannelType", "stereo")
                _add(track, outputchannelindex=index + 1)
        for _, _, clip in clips:
            for kind, index, linked in clips:
                _add(clip, "link", linkclipref=linked.attrib["id"], mediatype=kind, trackindex=index, clipindex=1)

    def line(self, track: Element, placed: _Clip, folder: Path) -> None:
        sound, start, length = placed
        clip = self.clip(track, sound.name, start, length)
        file = self.file(clip, sound.path, folder, length, replace(self._clock, start=self._clock.timecode_of(start)))
        self.sound(channels := _add(_add(file, "media"), "audio"))
        _add(channels, channelcount=1)
        _add(clip, "sourcetrack", mediatype="audio", trackindex=1)
        _add(clip, "marker", **{"name": sound.text, "comment": sound.speaker, "in": 0, "out": -1})


def final_cut_xml(
    title: str,
    sounds: Sequence[PlacedSound],
    clock: FrameClock,
    folder: Path,
    video: Path | None = None,
    video_info: MediaInfo | None = None,
) -> str:
    """A Final Cut Pro 7 XML file, which Resolve and Premiere import. It takes what `otio_text` takes."""
    lanes = _lanes(sounds, clock)
    ends = [lane.clips[-1].end for lane in lanes] + [_video_frames(video_info, clock) if video_info else 0]
    parts = _FinalCut(clock)
    root = Element("xmeml", version="4")
    sequence = _add(root, "sequence", name=title, duration=max(ends))
    sequence.set("id", "sequence-1")
    parts.rate(sequence)
    parts.timecode(sequence, clock)
    media = _add(sequence, "media")
    pictures, audio = _add(media, "video"), _add(media, "audio", numOutputChannels=2)
    parts.picture(
        _add(pictures, "format"), *(video_info.width, video_info.height) if video_info else _SIZE_WITHOUT_VIDEO
    )
    parts.sound(_add(audio, "format"))
    if video and video_info:
        parts.source(pictures, audio, video, video_info)
    for lane in lanes:
        track = SubElement(audio, "track", {"MZ.TrackName": lane.name})
        for clip in lane.clips:
            parts.line(track, clip, folder)
    ElementTree.indent(root)
    return dump_xml(root, "xmeml")
