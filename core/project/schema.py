"""The tables of a project file, at the newest revision."""

import sqlalchemy as sql

APPLICATION_ID = 0x436F6D6D  # "Comm", in the file's header.
REVISION = "0004"

metadata = sql.MetaData()

videos = sql.Table(
    "videos",
    metadata,
    sql.Column("id", sql.Text, primary_key=True),
    sql.Column("position", sql.Integer, nullable=False),
    sql.Column("name", sql.Text, nullable=False),
    sql.Column("path", sql.Text),
    sql.Column("relative_path", sql.Text),
    sql.Column("fingerprint", sql.Text),
    sql.Column("duration_ms", sql.Integer),
    sql.Column("offset_ms", sql.Integer, nullable=False),
    sql.Column("key", sql.Text),
    sql.Column("split", sql.Text),
    sql.Column("notes", sql.JSON, nullable=False),
    sql.Column("match", sql.JSON),
)

tracks = sql.Table(
    "tracks",
    metadata,
    sql.Column("id", sql.Text, primary_key=True),
    sql.Column("video_id", sql.Text, sql.ForeignKey("videos.id"), nullable=False, index=True),
    sql.Column("position", sql.Integer, nullable=False),
    sql.Column("name", sql.Text, nullable=False),
    sql.Column("kind", sql.Text, nullable=False),
    sql.Column("origin", sql.JSON, nullable=False),
    sql.Column("hidden", sql.Boolean, nullable=False),
    sql.Column("locked", sql.Boolean, nullable=False),
    sql.Column("voice", sql.JSON, nullable=False),
)

utterances = sql.Table(
    "utterances",
    metadata,
    sql.Column("id", sql.Text, primary_key=True),
    sql.Column("track_id", sql.Text, sql.ForeignKey("tracks.id"), nullable=False, index=True),
    sql.Column("start_ms", sql.Integer, nullable=False),
    sql.Column("end_ms", sql.Integer, nullable=False),
    sql.Column("text", sql.Text, nullable=False),
    sql.Column("speaker", sql.Text, nullable=False),
    sql.Column("review", sql.Text, nullable=False),
    sql.Column("machine_text", sql.Text),
    sql.Column("details", sql.JSON, nullable=False),
)

takes = sql.Table(
    "takes",
    metadata,
    sql.Column("id", sql.Text, primary_key=True),
    sql.Column("track_id", sql.Text, sql.ForeignKey("tracks.id"), nullable=False, index=True),
    sql.Column("position", sql.Integer, nullable=False),
    sql.Column("sound_id", sql.Text, nullable=False),
    sql.Column("start_ms", sql.Integer, nullable=False),
    sql.Column("length_ms", sql.Integer, nullable=False),
    sql.Column("rate", sql.Float, nullable=False),
    sql.Column("peak", sql.Float, nullable=False),
    sql.Column("recorded_at", sql.Text, nullable=False),
    sql.Column("dropouts", sql.Integer, nullable=False),
    sql.Column("wander_ms", sql.JSON, nullable=False),
)

sounds = sql.Table(
    "sounds",
    metadata,
    sql.Column("id", sql.Text, primary_key=True),
    sql.Column("part", sql.Integer, primary_key=True),
    sql.Column("peaks", sql.LargeBinary, nullable=False),
    sql.Column("flac", sql.LargeBinary, nullable=False),
)

superseded = sql.Table(
    "superseded", metadata, sql.Column("digest", sql.LargeBinary, primary_key=True), sqlite_with_rowid=False
)

settings = sql.Table(
    "settings",
    metadata,
    sql.Column("name", sql.Text, primary_key=True),
    sql.Column("value", sql.JSON, nullable=False),
)
