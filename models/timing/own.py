"""A user's own timing function."""

from collections.abc import Iterable, Iterator
from functools import reduce

from commentary_studio.core.base.errors import users_code
from commentary_studio.core.catalogue.models import ModelRow
from commentary_studio.core.domain.commentary import Span
from commentary_studio.models.features.base import Features
from commentary_studio.models.runtime.own import own_object, wrong_result

_WANTED = "spans of a start and a later end, in milliseconds"


class OwnTiming:
    def __init__(self, row: ModelRow) -> None:
        self._title = row.title
        self._function = own_object(row, "__call__")

    def spans(self, chunks: Iterable[Features], talkativeness: float, scores: dict[int, float]) -> Iterator[Span]:
        features = reduce(Features.followed_by, chunks)
        with users_code(self._title):
            result = self._function(features.times_ms.copy(), features.vectors.astype("float32"))
            found = list(result) if isinstance(result, Iterable) else None
        try:
            spans = sorted((round(float(start)), round(float(end))) for start, end in found or ())
        except (TypeError, ValueError, OverflowError) as error:
            raise wrong_result(self._title, found, _WANTED) from error
        if found is None or not all(0 <= start < end for start, end in spans):
            raise wrong_result(self._title, found or result, _WANTED)
        return iter(spans)
