"""Who a person is, from closed questions about one frame. A line about what they have just done needs no more."""

from commentary_studio.core.domain.evidence import Finding
from commentary_studio.models.language.grammar import Noun
from commentary_studio.models.observers.captions.confidence import EXTRA_FROM, KEEP_FROM
from commentary_studio.models.observers.captions.details import (
    A_PERSON,
    TOP_COLOURS,
    child_detail,
    gender_detail,
    top_detail,
)
from commentary_studio.models.observers.captions.examiner import Examiner
from commentary_studio.models.observers.captions.findings import Label, Subject
from commentary_studio.models.observers.framing import View


def newcomer(examiner: Examiner, view: View, detected: Finding) -> Subject:
    tops = [top_detail(colour) for colour in TOP_COLOURS]
    found = examiner.examine([child_detail(), gender_detail("she"), *tops], [view])
    top = max((found[detail] for detail in tops), key=lambda finding: finding.confidence)
    child = found[child_detail()]
    is_child = child.confidence >= KEEP_FROM
    return Subject(
        Noun("a", "child") if is_child else A_PERSON,
        (detected, child) if is_child else (detected,),
        p_female=found[gender_detail("she")],
        clothes=Label(top.claim, (top,)) if top.confidence >= EXTRA_FROM else None,
    )
