"""Lines that a capable model tells itself, from the facts that the four stages have checked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from commentary_studio.core.domain.commentary import Utterance, words_that_fit
from commentary_studio.core.domain.details import Details, details_of, with_details
from commentary_studio.core.domain.evidence import Evidence, evidence_of, with_evidence
from commentary_studio.core.domain.languages import is_english, language_name
from commentary_studio.models.pipeline.commentator import Commentator
from commentary_studio.models.pipeline.see.cues import Cue, spoken_span
from commentary_studio.models.pipeline.tell.briefing import Assignment
from commentary_studio.models.pipeline.tell.narrator import Narrator, Retelling
from commentary_studio.models.pipeline.tell.variants import things_in

_MOST_OTHER_FACTS = 3
_REMEMBERED = 20
_MOST_HEARD = 12
_HEARD_MS = 180_000


@dataclass
class NarratedWriter:
    commentator: Commentator
    narrator: Narrator
    warn: Callable[[str], None]
    dialogue: Sequence[Utterance] = ()
    _said: list[Utterance] = field(default_factory=list)
    _has_warned: bool = False

    def forget(self) -> None:
        self.commentator.forget()
        self._said = []

    def overhear(self, line: Utterance, *, is_earlier: bool) -> None:
        self.commentator.overhear(replace(line, text=details_of(line).plain or line.text), is_earlier=is_earlier)
        self._said.append(line)

    def line_for(self, cue: Cue, *, must_speak: bool = False) -> Utterance | None:
        plain = self.commentator.line_for(cue, must_speak=must_speak)
        if plain is None:
            return None
        retellings = self.narrator.tell(self._assignment(plain, cue))
        line = self._retold(plain, retellings, cue) if retellings else self._untold(plain)
        if line:
            self._said = [*self._said[-_REMEMBERED:], line]
        return line

    def _assignment(self, plain: Utterance, cue: Cue) -> Assignment:
        # Most alternatives only word the same fact differently.
        others = [own for own in details_of(plain).alternatives or () if things_in(own) - things_in(plain.text)]
        earlier = sorted((line for line in self._said if line.start_ms < cue.span[0]), key=lambda line: line.start_ms)
        return Assignment(
            facts=(plain.text, *others[:_MOST_OTHER_FACTS]),
            span=cue.span,
            room=max(2, words_that_fit(cue.span[1] - cue.span[0])),
            earlier=tuple(line.text for line in earlier),
            background=tuple(details_of(line).plain or line.text for line in earlier[-2:]),
            frames_ms=tuple(details_of(plain).frames_ms or ()),
            heard=self._heard_before(cue.span[0]),
        )

    def _heard_before(self, time_ms: int) -> tuple[str, ...]:
        """Only what the listener has heard too, so that no name is given away early."""
        lines = [line for line in self.dialogue if time_ms - _HEARD_MS <= line.start_ms < time_ms]
        return tuple(f"{line.speaker}: {line.text}" if line.speaker else line.text for line in lines[-_MOST_HEARD:])

    def _retold(self, plain: Utterance, retellings: list[Retelling], cue: Cue) -> Utterance:
        start_ms, end_ms = spoken_span(cue, retellings[0].text, self.narrator.language)
        return retold(replace(plain, start_ms=start_ms, end_ms=end_ms), plain.text, retellings, evidence_of(plain))

    def _untold(self, plain: Utterance) -> Utterance | None:
        """The plain words are true, so they stand if they are in the right language."""
        language = self.narrator.language
        if not self._has_warned:
            self._has_warned = True
            outcome = "keep the studio's plain words" if is_english(language) else "are left out"
            self.warn(
                f"For some lines the model wrote nothing in {language_name(language)} that fitted the time "
                f"and kept to the checked facts. Those lines {outcome}."
            )
        return plain if is_english(language) else None


def retold(line: Utterance, plain: str, retellings: list[Retelling], evidence: Evidence | None) -> Utterance:
    """The line in the best of the wordings. `evidence` is that of its facts."""
    best, *others = retellings
    details = Details(plain=plain, alternatives=[other.text for other in others], prompt=best.prompt, raw=best.text)
    line = with_details(replace(line, text=best.text, machine_text=best.text), details)
    if evidence is None:
        return line
    findings = (*(own for own in evidence.findings if own.claim != best.finding.claim), best.finding)
    confidence = min(evidence.confidence, best.finding.confidence)
    span = line.start_ms, line.end_ms
    return with_evidence(line, Evidence(text=best.text, span=span, confidence=confidence, findings=findings))
