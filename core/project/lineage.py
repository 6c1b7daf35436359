"""Which versions of its rows a project has replaced. With them, a merge tells an old copy from a rival edit."""

import hashlib
from dataclasses import replace
from typing import Any

import msgspec
import sqlalchemy as sql
from sqlalchemy.dialects.sqlite import insert

from commentary_studio.core.domain.commentary import Utterance, Video
from commentary_studio.core.domain.doubts import without_evidence
from commentary_studio.core.domain.edits import Edit, Item
from commentary_studio.core.project.schema import superseded

_LATER_FIELDS = {
    "notes": ("quiet_ms", "sound_stream"),
    "voice": ("speakers",),
    "match": ("opening_score", "home_sheet", "away_sheet"),
}


def digest_of(item: Item) -> bytes:
    """A digest must be the same on any machine, so the path of a video's file has no part in it."""
    portable = replace(item, path=None) if isinstance(item, Video) else item
    if isinstance(portable, Utterance):  # A check is nobody's edit, and must not become the rival of one.
        portable = without_evidence(portable)
    record = portable if isinstance(portable, Utterance) else _without_unused_fields(msgspec.to_builtins(portable))
    return hashlib.blake2b(msgspec.json.encode(record, order="sorted"), digest_size=10).digest()


def _without_unused_fields(record: dict[str, Any]) -> dict[str, Any]:
    """Projects hold digests that were made before these fields existed, and those must still match."""
    for part, names in _LATER_FIELDS.items():
        if record.get(part):
            record[part] = {name: value for name, value in record[part].items() if value or name not in names}
    return record


def note_edit(connection: sql.Connection, edit: Edit, *, undoing: bool) -> None:
    """Records the rows that an edit replaces, and forgets those that it makes current again."""
    before = {digest_of(row.item) for row in edit.before}
    after = {digest_of(row.item) for row in edit.after}
    if undoing:  # What an undo removes was never replaced, and may come again from a merge.
        _unmark(connection, after | edit.inherited)
    else:
        _mark(connection, (before | edit.inherited) - after)
        _unmark(connection, after)


def _mark(connection: sql.Connection, digests: set[bytes]) -> None:
    if digests:
        connection.execute(insert(superseded).on_conflict_do_nothing(), [{"digest": digest} for digest in digests])


def _unmark(connection: sql.Connection, digests: set[bytes]) -> None:
    if digests:
        statement = superseded.delete().where(superseded.c.digest == sql.bindparam("current"))
        connection.execute(statement, [{"current": digest} for digest in digests])


def read_superseded(connection: sql.Connection) -> frozenset[bytes]:
    return frozenset(connection.scalars(superseded.select()))
