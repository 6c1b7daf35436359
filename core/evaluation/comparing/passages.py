"""The stretches of video in which two systems differ, as a judge is shown them."""

import json
import random
from collections.abc import Iterator, Sequence

import msgspec

from commentary_studio.core.domain.commentary import Span, Utterance
from commentary_studio.core.evaluation.metrics.moments import NEAR_MS
from commentary_studio.core.evaluation.metrics.systems import Case, Pair, System, has_no_times
from commentary_studio.core.media.contact_sheets import seconds
from commentary_studio.core.media.videos import existing_file
from commentary_studio.core.sports.subjects import MOST_LAG_MS

USUAL_PASSAGES = 100
_PASSAGE_MS = 20_000
_SILENCE = "(silence)"


class Passage(msgspec.Struct, frozen=True):
    """Up to 20 s of a video, and what two systems say in it. The names are in alphabetical order."""

    video_id: str
    span: Span | None  # None is the whole video.
    names: tuple[str, str]
    scripts: tuple[str, str]
    reference: str  # It stands in for the picture where the video's file is not at hand.


def passages_between(*systems: System) -> list[Passage]:
    """Every passage in which two systems differ, and of which there is a picture or a reference."""
    first, second = sorted(systems, key=lambda system: system.name)
    names = first.name, second.name
    if first.tracks and second.tracks:
        others = {case.video.id: case for case in (*second.tracks, *second.cases)}
        cases = {case.video.id: case for case in (*first.tracks, *first.cases) if case.video.id in others}
        found = [own for case in cases.values() for own in _passages_of(case, others[case.video.id], names)]
    else:
        texts = {pair.key: pair.text for pair in second.pairs}
        found = [_passage_of(pair, texts[pair.key], names) for pair in first.pairs if pair.key in texts]
    return [passage for passage in found if passage.scripts[0] != passage.scripts[1]]


def _passages_of(first: Case, second: Case, names: tuple[str, str]) -> Iterator[Passage]:
    video = first.video
    tracks = first.track.utterances, second.track.utterances
    references = None if existing_file(video) else [line for track in first.references for line in track.utterances]
    slack_ms = MOST_LAG_MS if video.match else NEAR_MS
    is_timed = not has_no_times([first.track, second.track], first.references)
    for lines in _stretches(sorted((*tracks[0], *tracks[1]), key=lambda line: line.start_ms)):
        start_ms, end_ms = lines[0].start_ms, max(line.end_ms for line in lines)
        one, other = ([line for line in own if start_ms <= line.start_ms <= lines[-1].start_ms] for own in tracks)
        near = [
            line for line in references or () if start_ms - NEAR_MS < line.end_ms and line.start_ms < end_ms + slack_ms
        ]
        if references is None or near:
            span = (start_ms, end_ms) if is_timed else (0, video.duration_ms or end_ms)
            scripts = _script(one, is_timed) or _SILENCE, _script(other, is_timed) or _SILENCE
            yield Passage(video.id, span, names, scripts, _script(near, is_timed))


def _stretches(lines: Sequence[Utterance]) -> Iterator[list[Utterance]]:
    group: list[Utterance] = []
    for line in lines:
        if group and line.start_ms > group[-1].start_ms and line.end_ms - group[0].start_ms > _PASSAGE_MS:
            yield group
            group = []
        group.append(line)
    yield from [group] if group else ()


def _passage_of(pair: Pair, other_text: str, names: tuple[str, str]) -> Passage:
    """For a table's row."""
    one, other = (_quoted(text) if text else _SILENCE for text in (pair.text, other_text))
    if pair.video and existing_file(pair.video):
        return Passage(pair.video.id, pair.span, names, (one, other), "")
    return Passage("", None, names, (one, other), "\n".join(map(_quoted, pair.references)))


def _script(lines: Sequence[Utterance], is_timed: bool) -> str:
    return "\n".join(f"{seconds(line.start_ms)} s: " * is_timed + _quoted(line.text) for line in lines)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def sample_of(passages: Sequence[Passage], most: int, seed: int = 0) -> list[Passage]:
    """A larger sample with the same seed holds the smaller one."""
    order = random.Random(seed).sample(range(len(passages)), len(passages))
    return [passages[index] for index in sorted(order[:most])]
