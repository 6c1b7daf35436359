"""Which versions of its rows a project has replaced. With them, a merge tells an old copy from a rival edit."""

import hashlib
from dataclasses import replace

import msgspec
import sqlalchemy as sql
from sqlalchemy.dialects.sqlite import insert

from commentary_studio.core.domain.commentary import Utterance, Video
from commentary_studio.core.domain.doubts import without_evidence
from commentary_studio.core.domain.edits import Edit, Item
from commentary_studio.core.project.schema import superseded


def digest_of(item: Item) -> bytes:
    """The same on any machine, so where a video's file lies has no part in it."""
    portable = replace(item, path=None) if isinstance(item, Video) else item
    if isinstance(portable, Utterance):  # A check is nobody's edit, and must not become the rival of one.
        portable = without_evidence(portable)
    return hashlib.blake2b(msgspec.json.encode(portable, order="sorted"), digest_size=10).digest()


def note_edit(connection: sql.Connection, edit: Edit, *, undoing: bool) -> None:
    """What an undo removes was never replaced: it may come again, from a merge."""
    before, after = ({digest_of(row.item) for row in rows} for rows in (edit.before, edit.after))
    if undoing:
        current = after | edit.inherited
    else:
        current = after
        if replaced := (before | edit.inherited) - after:
            connection.execute(insert(superseded).on_conflict_do_nothing(), [{"digest": mark} for mark in replaced])
    if current:
        statement = superseded.delete().where(superseded.c.digest == sql.bindparam("current"))
        connection.execute(statement, [{"current": mark} for mark in current])


def read_superseded(connection: sql.Connection) -> frozenset[bytes]:
    return frozenset(connection.scalars(superseded.select()))
