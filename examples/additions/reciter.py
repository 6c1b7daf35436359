"""A writer that reads out the observers' facts as they stand.

Copy this file to models/writers/, and add this row to `WRITERS` in core/generation/writers.py:

    "reciter": WriterRow("Reciter", "reciter:Reciter"),

The writer is then offered in the Generate dialog, and as `--writer reciter`.

With `places_lines`, it is given windows of about 7 s, in which the voice is free during `request.cue.slots`. It says at
which moment each line belongs, and a line that has no room within 2 s of that is left out. There are no slots without
`places_lines`, nor when the times are given or the source is live. The first candidate is then the line, and should
have at most `request.words` words. A fact may come in several requests, so see from `request.said` what has been told.

models/requests.py describes the request, and the three kinds of `checking`. "filter" needs a capable model, since the
small one doubts much that is true.
"""

from dataclasses import dataclass

from commentary_studio.models.observers.base import Context
from commentary_studio.models.requests import Candidate, Checking, LineRequest


@dataclass
class Reciter:
    context: Context
    checking: Checking = "trust"
    places_lines: bool = True

    def write(self, request: LineRequest) -> list[Candidate]:
        said = {line.text for line in request.said}
        news = [fact for fact in request.facts if fact.kind != "hint" and fact.text not in said]
        return [Candidate((fact.text,), max(fact.span[0], request.cue.span[0])) for fact in news]
