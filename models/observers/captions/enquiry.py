"""See and Check for one cue. The model is asked only what the story does not know already."""

from dataclasses import dataclass, replace

from commentary_studio.models.backends.base import Sampling, seed_at
from commentary_studio.models.language import words
from commentary_studio.models.language.grammar import Clause
from commentary_studio.models.observers.captions.claims import Drafts
from commentary_studio.models.observers.captions.confidence import KEEP_FROM, LENIENT, STRICT
from commentary_studio.models.observers.captions.findings import Change, Facts, Subject, confidence_of
from commentary_studio.models.observers.captions.gathering import Gatherer, is_creature_or_vehicle
from commentary_studio.models.observers.captions.looks import FRAMES, Look, headcount, look_at
from commentary_studio.models.observers.captions.news import Story
from commentary_studio.models.observers.captions.sights import check_sight
from commentary_studio.models.observers.cues import Cue
from commentary_studio.models.observers.movement.events import MAJOR

_DRAFTS = 3  # For each question and frame.
_LEAST_SUPPORT = 0.33
_RECENT_MS = 20_000
_STATES = words.POSTURE_VERBS | {"be", "hold"}  # All that a still picture can bear out.
_TIME_FOR_TWO_MS = 4500
_RAISES_A_QUESTION = ("stops", "leans", "bends")  # What are they doing there?


@dataclass(frozen=True)
class Outcome:
    facts: Facts | None = None
    look: Look | None = None  # These two are there if the model was asked for drafts.
    drafts: Drafts | None = None


@dataclass
class Enquiry:
    gatherer: Gatherer
    story: Story
    preset: str
    seed: int
    _latest: Drafts | None = None
    _looks: int = 0

    def about(self, cue: Cue, *, must_speak: bool) -> Outcome:
        if cue.reason != "event":
            # What merely moves may be scenery going by, and a look at the whole scene is not narrowed to that.
            cue = replace(cue, events=tuple(event for event in cue.events if event.figure.kind))
        changes, doubts = self.gatherer.changes(cue)
        if not must_speak:
            changes = _worth_telling(cue, changes)
        if not changes:
            return Outcome() if cue.reason == "event" else self._drafted(replace(cue, events=()), must_speak)
        subject = self._mover(cue, changes)
        if subject:
            return Outcome(Facts(subject, changes, doubts=doubts))
        outcome = self._drafted(cue, must_speak)
        facts = outcome.facts
        if facts and _is_real(facts.subject):
            return replace(outcome, facts=replace(facts, changes=changes, doubts=(*doubts, *facts.doubts)))
        return replace(outcome, facts=None) if cue.reason == "event" else outcome

    def opening_sight(self, cue: Cue, outcome: Outcome) -> Outcome:
        """What to open a scene with, or to fill a gap with, when its look found nothing being done."""
        if cue.reason == "event" or (self.story.has_begun and not cue.fills_gap):
            return Outcome()
        if self._looks == 1 and cue.span[1] - cue.span[0] >= _TIME_FOR_TWO_MS:
            return Outcome()  # The opening gets a second look, which may find an action.
        return self.sight(cue, outcome)

    def sight(self, cue: Cue, outcome: Outcome) -> Outcome:
        """Only who or what is in the look that gave `outcome`."""
        if not (outcome.look and outcome.drafts):
            return Outcome()
        facts = check_sight(self.gatherer, outcome.look, outcome.drafts, self._sampling(cue))
        return replace(outcome, facts=facts) if facts else Outcome()

    def _mover(self, cue: Cue, changes: tuple[Change, ...]) -> Subject | None:
        """Who made the changes. None if the line needs drafts too, as it does to say what someone stopped for."""
        figure = cue.events[0].figure
        time_ms = cue.span[0]
        known = self.story.cast.following(figure)
        if known and known.called:
            if all(own.happening in _RAISES_A_QUESTION for own in changes):
                return None
            people = headcount(self.gatherer.timeline.figures_at(time_ms), time_ms)
            p_female = next(filter(None, (own.p_female for own in changes)), None)
            return replace(known.subject, p_female=p_female, has_company=people > 1)
        has_body = figure.kind == "person" and any(own.body for own in figure.sightings)
        look = self._look(cue) if has_body and any(own.weight >= MAJOR for own in cue.events) else None
        is_arriving = cue.events[0].move in ("enters", "appears")
        return self.gatherer.newcomer(look, look.views[-1 if is_arriving else 0]) if look else None

    def _drafted(self, cue: Cue, must_speak: bool) -> Outcome:
        time_ms = cue.span[0]
        largest = next(iter(self.gatherer.timeline.figures_at(time_ms)), None)
        look = self._look(cue, is_close=self.story.cast.following(largest) is not None)
        if look is None:
            return Outcome()
        self._looks += 1
        drafts = self._with_earlier(self.gatherer.draft(look, self._sampling(cue)))
        account, drafts = self.gatherer.account(look, drafts, is_first=not (self.story.has_begun or must_speak))
        if account is None:
            return Outcome(None, look, drafts)
        # A check costs a frame, and what few of the drafts say hardly ever passes it.
        clauses = [own for own in account.clauses if drafts.support(_core_of(own)) >= _LEAST_SUPPORT]
        if must_speak:
            clauses = clauses or list(account.clauses)
        else:
            clauses = [own for own in clauses if not self.story.has_heard(look.figure, account.noun, own)]
            if look.is_frozen:
                clauses = [own for own in clauses if own.verb in _STATES]
        if not (clauses or cue.events):
            return Outcome(None, look, drafts)
        account = replace(account, clauses=tuple(clauses))
        return Outcome(self.gatherer.facts(look, account, drafts, LENIENT if must_speak else STRICT), look, drafts)

    def _sampling(self, cue: Cue) -> Sampling:
        return Sampling(_DRAFTS, seed_at(self.seed, cue.span[0]), self.gatherer.notes.avoid)

    def _with_earlier(self, drafts: Drafts) -> Drafts:
        earlier = self._latest
        self._latest = drafts
        if earlier is None:
            return drafts
        span = earlier.frames_ms[0], drafts.frames_ms[0]
        is_recent = 0 < span[1] - span[0] <= _RECENT_MS and not self.gatherer.timeline.scenes.has_moved_on(*span)
        return replace(drafts, earlier=earlier) if is_recent else drafts

    def _look(self, cue: Cue, *, is_close: bool = False) -> Look | None:
        gatherer = self.gatherer
        return look_at(cue, gatherer.timeline, gatherer.framer, FRAMES[self.preset], self.seed, is_close=is_close)


def _worth_telling(cue: Cue, changes: tuple[Change, ...]) -> tuple[Change, ...]:
    if changes and cue.events[0].move == "appears" and changes[0].happening == "stops":
        return ()  # They were there all along, and so had not been on their way.
    # The pose alone often mistakes where a hand is, and the hand is no news unless it is doing something.
    return tuple(own for own in changes if own.happening != "lifts hand")


def _core_of(clause: Clause) -> str:
    return replace(clause, phrases=clause.phrases[:1]).present()


def _is_real(subject: Subject) -> bool:
    """A shadow or an arm comes and goes too, and the model takes some for people."""
    if not subject.figure or (subject.is_person and not subject.figure.kind):
        return False
    return is_creature_or_vehicle(subject) and confidence_of(subject.findings) >= KEEP_FROM
