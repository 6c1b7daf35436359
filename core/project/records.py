"""Rows to and from the project's tables."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import sqlalchemy as sql
from sqlalchemy.dialects.sqlite import insert

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import fingerprint, relative_to_file
from commentary_studio.core.domain.commentary import Track, Utterance, Video
from commentary_studio.core.domain.edits import Edit, Item, Row
from commentary_studio.core.domain.takes import Take
from commentary_studio.core.project import schema

# Parents first, each with the column that names its parent.
_TABLES: tuple[tuple[type[Item], sql.Table, str], ...] = (
    (Video, schema.videos, ""),
    (Track, schema.tracks, "video_id"),
    (Utterance, schema.utterances, "track_id"),
    (Take, schema.takes, "track_id"),
)


def read_rows(connection: sql.Connection, project: Path) -> Iterator[Row]:
    for kind, table, parent in _TABLES:
        names = [str(column.name) for column in table.columns]  # msgspec refuses SQLAlchemy's subclass of str.
        for values in connection.execute(table.select()):
            record = dict(zip(names, values, strict=True))
            if kind is Video:
                record["path"] = _locate(record, project)
            yield Row(msgspec.convert(record, kind), record.get(parent), record.get("position", 0))


def write_edit(connection: sql.Connection, edit: Edit, project: Path) -> None:
    for kind, table, parent in _TABLES:
        if records := [_record(row, table, parent, project) for row in edit.after if isinstance(row.item, kind)]:
            upsert(connection, table, records)
    removed = edit.removed()
    for kind, table, _ in reversed(_TABLES):
        if ids := [{"gone": row.item.id} for row in removed if isinstance(row.item, kind)]:
            connection.execute(table.delete().where(table.c.id == sql.bindparam("gone")), ids)


def upsert(connection: sql.Connection, table: sql.Table, records: list[dict[str, Any]]) -> None:
    statement = insert(table)
    changes = {column.name: statement.excluded[column.name] for column in table.columns if not column.primary_key}
    connection.execute(statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes), records)


def _record(row: Row, table: sql.Table, parent: str, project: Path) -> dict[str, Any]:
    record = msgspec.to_builtins(row.item) | {parent: row.parent_id, "position": row.position}
    if isinstance(row.item, Video):
        record["relative_path"] = row.item.path and relative_to_file(Path(row.item.path), project)
    return {column.name: record[column.name] for column in table.columns}


def _locate(record: dict[str, Any], project: Path) -> str | None:
    """Where the video is now: where it was, or where it would be had it moved with the project."""
    stored: str | None = record["path"]
    if stored is not None and stored == record["relative_path"]:
        return str((project.parent / stored).resolve())
    if stored is None or Path(stored).is_file():
        return stored
    for candidate in (project.parent / record["relative_path"], project.parent / Path(record["relative_path"]).name):
        try:
            if candidate.is_file() and record["fingerprint"] in (None, fingerprint(candidate)):
                return str(candidate.resolve())
        except StudioError:
            continue
    return stored
