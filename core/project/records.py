"""Rows to and from the project's tables."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
import sqlalchemy as sql
from sqlalchemy.dialects.sqlite import insert

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import fingerprint, relative_to_file
from commentary_studio.core.domain.commentary import Track, Utterance, Video
from commentary_studio.core.domain.edits import Edit, Item, Row
from commentary_studio.core.domain.takes import Take
from commentary_studio.core.project import schema

_Item = TypeVar("_Item", bound=Item)


class _ItemTable(NamedTuple):
    kind: type[Item]
    table: sql.Table
    parent_column: str


# Parents come before their children, as the foreign keys require.
_ITEM_TABLES = (
    _ItemTable(Video, schema.videos, parent_column=""),
    _ItemTable(Track, schema.tracks, parent_column="video_id"),
    _ItemTable(Utterance, schema.utterances, parent_column="track_id"),
    _ItemTable(Take, schema.takes, parent_column="track_id"),
)


def read_rows(connection: sql.Connection, project: Path) -> Iterator[Row]:
    for kind, table, parent_column in _ITEM_TABLES:
        names = [str(column.name) for column in table.columns]  # msgspec refuses SQLAlchemy's subclass of str.
        for values in connection.execute(table.select()):
            record = dict(zip(names, values, strict=True))
            if kind is Video:
                record["path"] = _locate(record, project)
            yield Row(msgspec.convert(record, kind), record.get(parent_column), record.get("position", 0))


def write_edit(connection: sql.Connection, edit: Edit, project: Path) -> None:
    for kind, table, parent_column in _ITEM_TABLES:
        records = [_record(row, table, parent_column, project) for row in edit.after if isinstance(row.item, kind)]
        if records:
            upsert(connection, table, records)
    removed = edit.removed()
    for kind, table, _ in reversed(_ITEM_TABLES):
        ids = [{"gone": row.item.id} for row in removed if isinstance(row.item, kind)]
        if ids:
            connection.execute(table.delete().where(table.c.id == sql.bindparam("gone")), ids)


def upsert(connection: sql.Connection, table: sql.Table, records: list[dict[str, Any]]) -> None:
    statement = insert(table)
    changes = {column.name: statement.excluded[column.name] for column in table.columns if not column.primary_key}
    connection.execute(statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes), records)


def _record(row: Row, table: sql.Table, parent_column: str, project: Path) -> dict[str, Any]:
    record = msgspec.to_builtins(storable(row.item)) | {parent_column: row.parent_id, "position": row.position}
    if isinstance(row.item, Video):
        path = row.item.path
        record["relative_path"] = relative_to_file(Path(path), project) if path else path
    return {column.name: record[column.name] for column in table.columns}


def storable(item: _Item) -> _Item:
    """A program may put anything in a field, and one row that cannot be read back would close the whole project."""
    try:
        fields = msgspec.to_builtins(item, enc_hook=lambda number: number.item())  # The hook is for NumPy's numbers.
        return msgspec.convert(fields, type(item), strict=False)
    except (msgspec.ValidationError, TypeError, AttributeError) as error:
        raise StudioError(f"the commentary cannot be stored, so nothing was changed: {error}") from error


def _locate(record: dict[str, Any], project: Path) -> str | None:
    """Where the video is now: where it was, or where it would be had it moved with the project."""
    stored: str | None = record["path"]
    relative: str = record["relative_path"]
    if stored is None:
        return None
    if stored == relative:  # The project has forgotten its folders.
        return str((project.parent / stored).resolve())
    if Path(stored).is_file():
        return stored
    for candidate in (project.parent / relative, project.parent / Path(relative).name):
        with suppress(StudioError):
            if candidate.is_file() and record["fingerprint"] in (None, fingerprint(candidate)):
                return str(candidate.resolve())
    return stored
