"""Takes and their sound, and the marks of replaced rows that merging goes by."""

import sqlalchemy as sql
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "takes",
        sql.Column("id", sql.Text, primary_key=True),
        sql.Column("track_id", sql.Text, sql.ForeignKey("tracks.id"), nullable=False, index=True),
        *(sql.Column(name, sql.Text, nullable=False) for name in ("sound_id", "recorded_at")),
        *(sql.Column(name, sql.Integer, nullable=False) for name in ("position", "start_ms", "length_ms", "dropouts")),
        *(sql.Column(name, sql.Float, nullable=False) for name in ("rate", "peak")),
        sql.Column("wander_ms", sql.JSON, nullable=False),
    )
    op.create_table(
        "sounds",
        sql.Column("id", sql.Text, primary_key=True),
        sql.Column("part", sql.Integer, primary_key=True),
        *(sql.Column(name, sql.LargeBinary, nullable=False) for name in ("peaks", "flac")),
    )
    op.create_table("superseded", sql.Column("digest", sql.LargeBinary, primary_key=True), sqlite_with_rowid=False)
