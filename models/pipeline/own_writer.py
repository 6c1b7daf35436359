"""Lines from a user's own function. They are kept as it wrote them, even if they are long or repeated."""

from collections.abc import Callable
from dataclasses import dataclass, field

from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.details import Details
from commentary_studio.core.media.frames import FrameSource
from commentary_studio.models.backends.own import OwnFunction
from commentary_studio.models.pipeline.see.cues import Cue, spoken_span

_MS_PER_FRAME = 500
_MOST_FRAMES = 16


@dataclass
class OwnWriter:
    model: OwnFunction
    reader: FrameSource
    on_step: Callable[[], None]
    _said: list[Utterance] = field(default_factory=list)

    def forget(self) -> None:
        self._said = []

    def overhear(self, line: Utterance, *, is_earlier: bool) -> None:
        self._said.append(line)

    def line_for(self, cue: Cue, *, must_speak: bool = False) -> Utterance | None:
        start_ms, end_ms = cue.span
        count = min(_MOST_FRAMES, max(1, (end_ms - start_ms) // _MS_PER_FRAME))
        times_ms = (start_ms + (end_ms - start_ms) * (2 * number + 1) // (2 * count) for number in range(count))
        frames = {time_ms: frame for time_ms in times_ms if (frame := self.reader.picture_at(time_ms)) is not None}
        if not frames:
            return None
        self.on_step()
        earlier = sorted((line for line in self._said if line.start_ms <= start_ms), key=lambda line: line.start_ms)
        text = self.model.write(list(frames.values()), [line.text for line in earlier])
        if not text:
            return None
        details = Details(raw=text, frames_ms=list(frames)).as_mapping()
        self._said.append(Utterance(*spoken_span(cue, text), text, machine_text=text, details=details))
        return self._said[-1]
