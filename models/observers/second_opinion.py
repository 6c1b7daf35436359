"""The small model's opinion on an activity or a step that the recognisers leave in doubt."""

from commentary_studio.core.domain.commentary import Span
from commentary_studio.core.generation.playbooks import BLANK, SUBJECT_BLANKS, Playbook
from commentary_studio.models.backends.base import Claim, Verdict
from commentary_studio.models.language import words
from commentary_studio.models.language.blanks import fill
from commentary_studio.models.observers.base import Context
from commentary_studio.models.observers.claims.confidence import chance, odds_of
from commentary_studio.models.observers.step_following import Occurrence

# From logistic fits on the tuning videos and training clips: a bias, and the weights of the recognisers' log-odds and
# of the small model's for a yes.
_FAMILY = 0.0, 0.56, 0.58
_MEMBER = -0.5, 0.8, 1.05
_STEP = -1.4, 0.35, 0.7
_GENERAL = -0.45  # For a step that no activity leads one to expect.
_MOST_LEAD = 5
_USUAL_YES = 0.6  # For a step that cannot wait for the small model.
_VERB_WEIGHT = 0.24
_VERB_LOGPROBS = -8, -5  # The least that counts, and the usual.

_AGAIN_MS = 6000  # A verdict holds for so long.
_REMEMBERED = 6  # Frames.


class SecondOpinion:
    """Looks win wherever their things are in view, even if they only lie about. The small model can tell that.

    Its yes is taken as it is: correcting that by its answer for a blank picture ranks steps and activities no better.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        self._verdicts: dict[Claim, tuple[int, Verdict]] = {}  # With the time of the frame.
        self._seen_ms: list[int] = []

    def on_activity(self, playbook: Playbook, likelihood: float, span: Span, clearest_ms: int) -> float:
        """The chance that it is so, given the recognisers' `likelihood`. It is 0 if the model cannot be asked."""
        claim = Claim(fill(playbook.plain, playbook.who, is_plural=playbook.several))
        verdicts = self._ask([claim], span, clearest_ms) if playbook.plain else []
        bias, weight, yes_weight = _MEMBER if playbook.family else _FAMILY
        return chance(bias + weight * odds_of(likelihood) + yes_weight * verdicts[0].yes_logit) if verdicts else 0

    def on_step(self, proposal: Occurrence, playbook: Playbook) -> float:
        """The chance that it is true. `playbook` is the step's own."""
        plain = proposal.step.plain
        verbs = (words.verb_of(own) for own in BLANK.findall(plain) if own.lower() not in SUBJECT_BLANKS)
        doings = [words.inflect(verb, "VBG") for verb in verbs if verb and verb not in ("be", "have")][:1]
        claims = [Claim(fill(plain, playbook.who, is_plural=playbook.several))]
        claims += [Claim(f"A person is {doing}.", doing) for doing in doings]
        span = proposal.start_ms, proposal.end_ms
        whole, *by_verb = self._ask(claims, span, proposal.clearest_ms) or [Verdict(_USUAL_YES)]
        least, usual = _VERB_LOGPROBS
        readiness = sum(max(least, own.keyword_logprob) - usual for own in by_verb if own.keyword_logprob is not None)
        bias, lead_weight, yes_weight = _STEP
        odds = bias + _GENERAL * bool(playbook.during) + lead_weight * min(_MOST_LEAD, odds_of(proposal.confidence))
        return chance(odds + yes_weight * whole.yes_logit + _VERB_WEIGHT * readiness)

    def _ask(self, claims: list[Claim], span: Span, clearest_ms: int) -> list[Verdict]:
        """There are no verdicts when live, since nothing may wait for them."""
        context = self._context
        if context.timeline.is_live or context.judge is None:
            return []
        if not all(own in self._verdicts and self._still_holds(self._verdicts[own][0], clearest_ms) for own in claims):
            # Seeing a frame costs far more than being asked about it.
            near = (own for own in self._seen_ms if span[0] <= own <= span[1] and abs(own - clearest_ms) < _AGAIN_MS)
            time_ms = next(near, clearest_ms)
            if (crop := context.framer.crop(time_ms)) is None:
                return []
            self._seen_ms = list(dict.fromkeys([time_ms, *self._seen_ms]))[:_REMEMBERED]
            verdicts = context.judge.judge(crop.picture, claims, context.on_step)
            self._verdicts |= {claim: (time_ms, verdict) for claim, verdict in zip(claims, verdicts, strict=True)}
        return [self._verdicts[claim][1] for claim in claims]

    def _still_holds(self, judged_ms: int, now_ms: int) -> bool:
        first_ms, last_ms = sorted((judged_ms, now_ms))
        return last_ms < first_ms + _AGAIN_MS and not self._context.timeline.scenes.has_moved_on(
            first_ms + 1, last_ms + 1
        )
