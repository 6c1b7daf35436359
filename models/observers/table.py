"""The observers whose facts a writer is given. To add one, add a row."""

from collections.abc import Callable

from commentary_studio.models.observers.activity import Activities
from commentary_studio.models.observers.base import Context, Observer
from commentary_studio.models.observers.captions.observer import Captions
from commentary_studio.models.observers.cuts import Cuts
from commentary_studio.models.observers.movements import Movements
from commentary_studio.models.observers.replays import Replays
from commentary_studio.models.observers.steps import Steps
from commentary_studio.models.observers.synopsis import Synopsis
from commentary_studio.models.observers.titles import Titles

OBSERVERS: tuple[Callable[[Context], Observer], ...] = (
    Synopsis,
    Cuts,
    Activities,
    Steps,
    Movements,
    Titles,
    Replays,
    Captions,
)
