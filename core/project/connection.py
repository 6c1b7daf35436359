"""Opening a project file: whose it is, which revision, and bringing it up to date."""

import re
import sqlite3
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec
import sqlalchemy as sql

from commentary_studio.core.base.errors import StudioError, naming_file
from commentary_studio.core.base.guard import PROJECT_SUFFIX, Guard, OutputKind, free_name
from commentary_studio.core.project.schema import APPLICATION_ID, REVISION

SUFFIX = PROJECT_SUFFIX
_PROJECT = OutputKind("a project", (SUFFIX,), "project")
_APPLICATION_ID_OFFSET = 68  # In SQLite's header, where the id takes four bytes.
_PRIMARY_CODE_MASK = 0xFF  # The higher bits of an SQLite error code only refine it.
_ADVICE = {
    sqlite3.SQLITE_FULL: ". Make room on its disk, and try again",
    sqlite3.SQLITE_IOERR: ". Its disk may be full or disconnected",
    sqlite3.SQLITE_READONLY: ". Continue in a copy, with File ▸ Save Project As",
    sqlite3.SQLITE_CORRUPT: ". The file is damaged; use a backup of it",
}


def is_project(path: Path) -> bool:
    if not path.is_file():
        return False
    with naming_file(path), path.open("rb") as file:
        header = file.read(_APPLICATION_ID_OFFSET + 4)
    return header.startswith(b"SQLite format 3\0") and header[_APPLICATION_ID_OFFSET:] == APPLICATION_ID.to_bytes(4)


@contextmanager
def database_errors(path: Path, doing: str) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:  # SQLite's own message quoted the damage.
        raise StudioError(f"{path}: is damaged; use a backup of it") from error
    except (sql.exc.DBAPIError, sqlite3.Error) as error:
        cause = getattr(error, "orig", error)
        advice = _ADVICE.get(getattr(cause, "sqlite_errorcode", 0) & _PRIMARY_CODE_MASK, "")
        raise StudioError(f"{path}: cannot be {doing}: {cause}{advice}") from error


def create_file(path: Path) -> None:
    with Guard().replacing(path, _PROJECT) as temporary, database_errors(path, "created"):
        _migrate(temporary)


def connect(path: Path, *, upgrade: bool = False) -> sql.Connection:
    """Without `upgrade`, an older project is left as it is, and the connection is to a temporary copy."""
    if not is_project(path):
        raise StudioError(f"{path}: is not a Commentary Studio project")
    with database_errors(path, "opened"):
        if _read_revision(path) != REVISION:
            if not upgrade:
                return _connect_to_upgraded_copy(path)
            copy_file(path, free_name(path.with_name(f"{path.stem}.before-{REVISION}{SUFFIX}")))
            _migrate(path)
        return _connection(path, foreign_keys=True)


def _read_revision(path: Path) -> str:
    """Refuses a revision that this program cannot bring up to date."""
    with _connection(path, foreign_keys=False) as connection:
        revision = connection.scalar(sql.text("SELECT version_num FROM alembic_version"))
    if not isinstance(revision, str) or not re.fullmatch(r"\d{4}", revision) or revision == "0000":
        raise StudioError(f"{path}: is damaged: it does not say which version it is")
    if revision > REVISION:
        raise StudioError(f"{path}: comes from a newer Commentary Studio; update this one to open it")
    return revision


def _connect_to_upgraded_copy(path: Path) -> sql.Connection:
    """The copy is deleted when the connection is garbage-collected."""
    folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    copy = Path(folder.name, path.name)
    copy_file(path, copy)
    _migrate(copy)
    connection = _connection(copy, foreign_keys=True)
    weakref.finalize(connection, folder.cleanup)
    return connection


def copy_file(path: Path, copy: Path) -> None:
    """SQLite makes the copy, since no other way is safe for a project that is open."""
    with (
        Guard().replacing(copy, _PROJECT) as temporary,
        database_errors(copy, "written"),
        closing(sqlite3.connect(path)) as source,
        closing(sqlite3.connect(temporary)) as target,
    ):
        source.backup(target)


def _connection(path: Path, *, foreign_keys: bool) -> sql.Connection:
    def open_file() -> sqlite3.Connection:
        # The default journal stays, because WAL fails on network folders and leaves the project in three files.
        connection = sqlite3.connect(path, isolation_level=None)
        connection.execute(f"PRAGMA foreign_keys = {'ON' if foreign_keys else 'OFF'}")
        connection.execute("PRAGMA synchronous = FULL")
        return connection

    engine = sql.create_engine(
        "sqlite://", creator=open_file, poolclass=sql.NullPool, json_deserializer=msgspec.json.decode
    )
    # Python's driver would leave changes to the tables themselves outside the transaction.
    sql.event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
    return engine.connect()


def _migrate(path: Path) -> None:
    from alembic import command, config, util  # It is slow to import, and seldom needed.

    settings = config.Config()
    settings.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    # With foreign keys on, a batch migration's copy-and-drop of a table would take its children's rows with it.
    with _connection(path, foreign_keys=False) as connection, connection.begin():
        connection.exec_driver_sql(f"PRAGMA application_id = {APPLICATION_ID}")
        settings.attributes["connection"] = connection
        try:
            command.upgrade(settings, "head")
        except util.CommandError as error:  # It found the file not as its revision says.
            raise sqlite3.DatabaseError("it is damaged, so it cannot be upgraded") from error
