"""Fetching a user's own model."""

from typing import Any

from commentary_studio.core.base.errors import StudioError, users_code
from commentary_studio.core.catalogue.models import ModelRow


def own_object(row: ModelRow, *methods: str) -> Any:
    """A class is made with no arguments."""
    assert row.own
    with users_code(row.title):
        found = row.own()
        model = found() if isinstance(found, type) else found
    if lacking := [name for name in methods if not callable(getattr(model, name, None))]:
        problem = "cannot be called" if lacking == ["__call__"] else f"has no method {lacking[0]}"
        raise StudioError(f"The model {row.title} {problem}.")
    return model


def wrong_result(title: str, result: object, wanted: str) -> StudioError:
    return StudioError(f"The model {title} returned {repr(result)[:80]}, and not {wanted}.")
