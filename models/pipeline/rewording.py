"""The job that makes lines shorter, words them another way, or follows a hint."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import msgspec

from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.domain.commentary import Utterance, count_words, words_that_fit
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.doubts import is_current
from commentary_studio.core.domain.evidence import Evidence, evidence_of, with_evidence
from commentary_studio.core.domain.pace import spoken_length
from commentary_studio.core.generation.jobs import RewordJob
from commentary_studio.core.jobs.lines import LineMade
from commentary_studio.core.jobs.messages import Notice, Progress, Report
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.runs.model_choice import check_can_tell, is_built_in
from commentary_studio.models.language.avoiding import Avoided
from commentary_studio.models.language.words import shared_words
from commentary_studio.models.observers.stream import GlanceStream
from commentary_studio.models.pipeline.model_set import ModelSet, local_model
from commentary_studio.models.pipeline.narrated import retold
from commentary_studio.models.pipeline.see.framing import Framer
from commentary_studio.models.pipeline.see.watching import Watching
from commentary_studio.models.pipeline.tell.briefing import Assignment
from commentary_studio.models.pipeline.tell.hinted import line_with_hint, sight_of_hint
from commentary_studio.models.pipeline.tell.narrator import Narrator
from commentary_studio.models.pipeline.tell.variants import other_wordings, shorter_wordings, things_in
from commentary_studio.models.runtime.devices import choose_device

_Reworder = Callable[[Utterance], Utterance | None]

_SHORTER = 0.8  # Of the line's length.
_SAME_SENSE = 0.5  # The share of its words that a stored alternative must have.
_LEAST_ROOM = 8  # Words. A hint is worth a line that is a little too long, since the user can lengthen its span.
_REQUESTS = {
    "shorter": "Make it shorter, in its own manner.",
    "another": "Say the same in other words, in its own manner.",
    "hint": "",
}
_FAILURES = {
    "shorter": "No shorter wording was found for",
    "another": "No other wording was found for",
    "hint": "No wording that follows the hint passed the check against the picture for",
}
_MOST_NAMED = 3


def reword_lines(job: RewordJob, report: Report) -> None:
    lines = sorted(job.lines, key=lambda line: line.start_ms)
    unchanged = []
    done = 0

    def on_step(*_: int) -> None:
        report(Progress("write", f"Rewording line {done + 1} of {len(lines)}", done, len(lines)))

    with _reworder(job, report, on_step) as reword:
        for line in lines:
            on_step()
            if new := reword(line):
                report(LineMade(new))
            else:
                unchanged.append(short_clock(line.start_ms))
            done += 1
    if unchanged:
        more = f" and {len(unchanged) - _MOST_NAMED} more" if len(unchanged) > _MOST_NAMED else ""
        which = "line" if len(unchanged) == 1 else "lines"
        times = ", ".join(unchanged[:_MOST_NAMED])
        report(Notice(f"{_FAILURES[job.kind]} the {which} at {times}{more}.", is_passing=True))


@contextmanager
def _reworder(job: RewordJob, report: Report, on_step: Callable[..., None]) -> Iterator[_Reworder]:
    settings = job.settings
    row = None if settings.server else local_model(settings, choose_device(settings.device), report)
    if row and is_built_in(row) and job.kind != "hint":  # Rules need neither a model nor the picture.
        check_can_tell(row, settings)
        yield lambda line: _by_rule(line, job)
        return
    with VideoReader(Path(job.video_path)) as watcher, VideoReader(Path(job.video_path)) as fetcher:
        models = ModelSet(settings, job.notes, report)
        framer = Framer(fetcher)
        with Watching(GlanceStream(watcher, models.observers, on_step, models.warn), framer.aspect) as watching:
            gatherer = models.gatherer(framer, watching.record, on_step)
            assert gatherer, "a trained model's lines are reworded by the model that checks them"
            narrator = models.narrator(gatherer)

            def reword(line: Utterance) -> Utterance | None:
                if not narrator and job.kind != "hint":
                    return _by_rule(line, job)
                watching.cover((line.start_ms, line.end_ms))
                models.prepare()
                if narrator:
                    return _by_model(line, job, narrator)
                evidence = line_with_hint(line, job.hint, max(_LEAST_ROOM, _room(line)), gatherer, settings.seed)
                if evidence:
                    return _reworded(line, evidence.text, evidence)
                return _with_sentence(line, sight_of_hint(line, job.hint, gatherer))

            yield reword


def _by_model(line: Utterance, job: RewordJob, narrator: Narrator) -> Utterance | None:
    length = spoken_length(line.text, narrator.language)
    rooms = {
        "shorter": min(_room(line), int(length * _SHORTER)),
        "another": max(_room(line), round(length)),
        "hint": max(_room(line), round(length), _LEAST_ROOM),
    }
    # What a person has typed outranks what the machine once found.
    plain = (details_of(line).plain if line.text == line.machine_text else None) or line.text
    task = Assignment(
        facts=(plain,),
        span=(line.start_ms, line.end_ms),
        room=max(1, rooms[job.kind]),
        earlier=tuple(other.text for other in job.said if other.start_ms < line.start_ms),
        frames_ms=((line.start_ms + line.end_ms) // 2,),
        former=line.text,
        request=_REQUESTS[job.kind],
        hint=job.hint,
    )
    tried = details_of(line).alternatives or ()
    retellings = sorted(narrator.tell(task), key=lambda own: own.text in tried)
    return retold(replace(line, details={}), plain, retellings, _current_evidence(line)) if retellings else None


def _with_sentence(line: Utterance, added: Evidence | None) -> Utterance | None:
    if added is None:
        return None
    evidence = _current_evidence(line)
    if evidence:
        findings = (*evidence.findings, *added.findings)
        confidence = min(evidence.confidence, added.confidence)
        evidence = msgspec.structs.replace(evidence, findings=findings, confidence=confidence)
    return _reworded(line, f"{line.text} {added.text}", evidence)


def _by_rule(line: Utterance, job: RewordJob) -> Utterance | None:
    avoided = Avoided(job.notes.avoid)
    ranked = _shorter(line) if job.kind == "shorter" else _others(line)
    text = next((own for own in ranked if not avoided.is_in(own)), None)
    return _reworded(line, text, _current_evidence(line)) if text else None


def _shorter(line: Utterance) -> list[str]:
    """The fullest that is short enough comes first."""
    length = count_words(line.text)
    goal = min(_room(line), int(length * _SHORTER))
    texts = [text for text in shorter_wordings(line.text) if count_words(text) < length]
    return sorted(texts, key=lambda text: (max(0, count_words(text) - goal), -count_words(text)))


def _others(line: Utterance) -> list[str]:
    """Asking again goes round them all: the latest wordings are first among the alternatives, and so come last."""
    stored = list(details_of(line).alternatives or ())
    alike = [text for text in stored if line.text == line.machine_text and shared_words(text, line.text) >= _SAME_SENSE]
    alike = [text for text in alike if things_in(text) >= things_in(line.text)]
    limit = max(_room(line), count_words(line.text) + 1)
    texts = [text for text in dict.fromkeys([*other_wordings(line.text), *alike]) if count_words(text) <= limit]
    return sorted(texts, key=lambda text: len(stored) - stored.index(text) if text in stored else 0)


def _room(line: Utterance) -> int:
    return words_that_fit(line.end_ms - line.start_ms)


def _current_evidence(line: Utterance) -> Evidence | None:
    evidence = evidence_of(line)
    return evidence if evidence and is_current(line, evidence) else None


def _reworded(line: Utterance, text: str, evidence: Evidence | None) -> Utterance:
    new = Utterance(line.start_ms, line.end_ms, text, machine_text=text)
    return with_evidence(new, msgspec.structs.replace(evidence, text=text)) if evidence else new
