"""Choosing among a trained model's lines, which are said as it wrote them."""

from collections.abc import Iterable

from commentary_studio.core.commentary import Notes, Utterance, count_words, words_that_fit
from commentary_studio.models.backends.base import Proposal
from commentary_studio.models.language import english
from commentary_studio.models.language.restraint import REPEAT_SHARE, REPEAT_WINDOW_MS, Avoided
from commentary_studio.models.pipeline.moments import Moment


class Verbatim:
    def __init__(self, notes: Notes, said: Iterable[Utterance], *, must_speak: bool) -> None:
        self._avoided, self._said, self._must_speak = Avoided(notes), list(said), must_speak

    def say(self, moment: Moment, proposal: Proposal) -> Utterance | None:
        start_ms, end_ms = moment.span
        near = [line.text for line in self._said if abs(line.start_ms - start_ms) <= REPEAT_WINDOW_MS]

        def faults(text: str) -> tuple[int, bool]:
            excess = max(0, count_words(text) - words_that_fit(end_ms - start_ms))
            return excess, any(text == other or english.shared_words(text, other) >= REPEAT_SHARE for other in near)

        ranked = sorted(
            (text for text in dict.fromkeys(proposal.whole_lines) if not self._avoided.is_in(text)), key=faults
        )
        if not ranked or (any(faults(ranked[0])) and not self._must_speak):
            return None
        details = {
            "alternatives": ranked[1:],
            "raw": ranked[0],
            "prompt": proposal.prompt,
            "frames_ms": moment.frames_ms,
        }
        self._said.append(Utterance(start_ms, end_ms, ranked[0], machine_text=ranked[0], details=details))
        return self._said[-1]
