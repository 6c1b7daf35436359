"""What a menu item is. The items themselves are the rows of `menu_rows.py`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Generic, TypeVar

from PySide6.QtGui import QKeySequence

App = TypeVar("App")


@dataclass(frozen=True)
class MenuItem(Generic[App]):
    name: str  # Users' own keys are stored by it, so it never changes.
    text: str
    keys: str  # The default ones, parted by a semicolon and a space.
    run: Callable[[App], object]
    _: KW_ONLY
    needs: Callable[[App], object] = lambda app: True  # It is enabled while this is true.
    while_recording: Callable[[App], object] = lambda app: False  # Stands in for `needs` during a take.
    checked: Callable[[App], object] | None = None
    icon: str | Callable[[App], str] = ""  # The name of a Material Design icon.
    button: str = ""  # Its label on a toolbar, where its text is too long.
    words: str = ""  # Others by which the command palette finds it.
    detail: Callable[[App], str | None] | None = None  # Follows the text, as in "Undo Split".

    @property
    def title(self) -> str:
        return self.text.removesuffix("…")

    def keys_with(self, overrides: Mapping[str, str]) -> list[QKeySequence]:
        """A key that the user gave to something else stays there, though a later release makes it a default."""
        if self.name in overrides:
            return _parse_keys(overrides[self.name])
        taken = [keys for text in overrides.values() for keys in _parse_keys(text)]
        return [keys for keys in _parse_keys(self.keys) if keys not in taken]


MenuRows = Mapping[str, Sequence[MenuItem[App]]]  # By the title of their group.


def items_of(menus: MenuRows[App]) -> list[MenuItem[App]]:
    return [item for rows in menus.values() for item in rows]


def _parse_keys(text: str) -> list[QKeySequence]:
    return [keys for keys in QKeySequence.listFromString(text) if not keys.isEmpty()]
