"""Reading titles and captions on screen."""

import re
from collections.abc import Iterator
from functools import cache

import torch

from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.domain.evidence import Finding
from commentary_studio.models.language.english import english_share
from commentary_studio.models.observers.base import Context, Fact
from commentary_studio.models.observers.ocr import TextBox, TextReader
from commentary_studio.models.runtime.stopwatch import timed

_SETTLING_MS = 750  # After a cut, for a title to fade in. It must still be there as long again later.
_BETWEEN_MS = 3000
_UNCUT_MS = 10_000  # A caption may appear with no cut.
_SHOWN_MS = 4000
_FINDING_HEIGHT = 192  # Large text is found as well at this size, and much sooner.
_LEAST_HEIGHT = 0.06  # Of the picture. Smaller text is a watermark, a scoreboard or part of the scenery.
_MOST_ROWS = 4
_MOST_WORDS = 14
_LEAST_ODDS = 0.9
_LEAST_ENGLISH = 0.6
_WORD = re.compile(r"[^\W\d_]{3,}")


class Titles:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._facts: list[Fact] = []
        self._read_ms = -_UNCUT_MS

    def facts(self, span: Span) -> Iterator[Fact]:
        timeline = self._context.timeline
        if self._context.recognisers is None or timeline.is_live:
            return iter(())
        for observation in timeline.observations(max(span[0], self._read_ms + _BETWEEN_MS), span[1]):
            waited_ms = observation.time_ms - self._read_ms
            is_due = waited_ms >= (_BETWEEN_MS if observation.is_cut else _UNCUT_MS) and not observation.is_blank
            if is_due and timeline.shot_end_ms(observation.time_ms) >= observation.time_ms + 2 * _SETTLING_MS:
                self._read_ms = observation.time_ms
                self._facts = [*self._facts[-20:], *self._title_from(observation.time_ms)]
        return (own for own in self._facts if own.span[0] < span[1] and own.span[1] > span[0])

    def _title_from(self, start_ms: int) -> Iterator[Fact]:
        times_ms = start_ms + _SETTLING_MS, start_ms + 2 * _SETTLING_MS
        rows = self._read(times_ms[0])
        if not rows:
            return
        # Writing in the scene moves with it, and a misreading seldom comes twice.
        later = self._read(times_ms[1])
        kept = {
            text: odds for text, (box, odds) in rows.items() if text in later and _is_same_place(box, later[text][0])
        }
        text = " ".join(kept)
        found = _WORD.findall(text)
        if len(found) >= 2 and len(text.split()) <= _MOST_WORDS and english_share(" ".join(found)) >= _LEAST_ENGLISH:
            text = text.capitalize() if text.isupper() else text  # Or a voice would spell it out.
            confidence = round(min(kept.values()), 3)
            quoted = f"“{text.rstrip('.')}”."
            yield Fact(
                span=(start_ms, min(start_ms + _SHOWN_MS, self._context.timeline.shot_end_ms(start_ms) + 1000)),
                text=f"Text reads {quoted}",
                source="text reader",
                kind="state",
                key=f"text {text}",
                confidence=confidence,
                importance=0.65,
                spoken=(f"On screen: {quoted}",),
                plain=(f"Text reads {quoted}",),
                findings=(
                    Finding(
                        claim=text,
                        confidence=confidence,
                        witness="reader",
                        drafted_ms=times_ms[:1],
                        checked_ms=times_ms[1:],
                    ),
                ),
            )

    def _read(self, time_ms: int) -> dict[str, tuple[TextBox, float]]:
        """The large rows of text from the top down, each with its place and its odds."""
        crop = self._context.framer.crop(time_ms)
        if crop is None:
            return {}
        height, width = crop.picture.shape[:2]
        rows = {}
        with timed("reading"):
            boxes = _reader().find(crop.picture, TextBox(0, 0, width, height), _FINDING_HEIGHT / min(height, width))
            large = [
                own for own in boxes if own.height >= _LEAST_HEIGHT * min(height, width) and own.width >= 2 * own.height
            ]
            for box in sorted(large, key=lambda own: (own.top, own.left)) if len(large) <= _MOST_ROWS else ():
                characters = _reader().read(crop.picture, box)
                text = " ".join("".join(own.text for own in characters).split())
                odds = sum(own.odds for own in characters) / max(1, len(characters))
                if odds >= _LEAST_ODDS and not re.search(r"www|\.(com|org|net)|@|©", text, re.IGNORECASE):
                    rows[text] = box, odds
        self._context.on_step()
        return rows


def _is_same_place(one: TextBox, other: TextBox) -> bool:
    return max(abs(first - second) for first, second in zip(one, other, strict=True)) <= one.height / 4


@cache
def _reader() -> TextReader:
    return TextReader(torch.get_num_threads())
