"""The observers whose facts a writer is given. To add one, add a row."""

from collections.abc import Callable

from commentary_studio.models.observers.base import Context, Observer
from commentary_studio.models.observers.cuts import Cuts
from commentary_studio.models.observers.postures import Postures
from commentary_studio.models.observers.synopsis import Synopsis

OBSERVERS: tuple[Callable[[Context], Observer], ...] = (
    Synopsis,
    Cuts,
    Postures,
)
