"""Lines from a user's own function. They are kept as it wrote them, even if they are long or repeated."""

from dataclasses import dataclass

from commentary_studio.core.domain.details import Details
from commentary_studio.models.backends.own import OwnFunction
from commentary_studio.models.observers.base import Context
from commentary_studio.models.requests import Candidate, Checking, LineRequest

_MS_PER_FRAME = 500
_MOST_FRAMES = 16


@dataclass
class OwnWriter:
    context: Context
    checking: Checking = "trust"
    places_lines: bool = False

    def write(self, request: LineRequest) -> list[Candidate]:
        context = self.context
        assert isinstance(context.model, OwnFunction)
        start_ms, end_ms = request.cue.span
        count = min(_MOST_FRAMES, max(1, (end_ms - start_ms) // _MS_PER_FRAME))
        times_ms = (start_ms + (end_ms - start_ms) * (2 * number + 1) // (2 * count) for number in range(count))
        frames = {own: frame for own in times_ms if (frame := context.frames.picture_at(own)) is not None}
        if not frames:
            return []
        context.on_step()
        earlier = [line.text for line in request.said if line.start_ms <= start_ms]
        text = context.model.write(list(frames.values()), earlier)
        return [Candidate((text,), details=Details(raw=text, frames_ms=list(frames)))] if text else []
