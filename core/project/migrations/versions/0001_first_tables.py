"""Videos, tracks, utterances and settings."""

import sqlalchemy as sql
from alembic import op

revision = "0001"
down_revision = None


def _required(**kinds: type[sql.types.TypeEngine]) -> list[sql.Column]:  # type: ignore[type-arg]
    return [sql.Column(name, kind, nullable=False) for name, kind in kinds.items()]


def upgrade() -> None:
    op.create_table(
        "videos",
        sql.Column("id", sql.Text, primary_key=True),
        *_required(position=sql.Integer, name=sql.Text, offset_ms=sql.Integer, notes=sql.JSON),
        *(sql.Column(name, sql.Text) for name in ("path", "relative_path", "fingerprint", "key", "split")),
        sql.Column("duration_ms", sql.Integer),
    )
    op.create_table(
        "tracks",
        sql.Column("id", sql.Text, primary_key=True),
        sql.Column("video_id", sql.Text, sql.ForeignKey("videos.id"), nullable=False, index=True),
        *_required(position=sql.Integer, name=sql.Text, kind=sql.Text, origin=sql.JSON),
        *_required(hidden=sql.Boolean, locked=sql.Boolean, voice=sql.JSON),
    )
    op.create_table(
        "utterances",
        sql.Column("id", sql.Text, primary_key=True),
        sql.Column("track_id", sql.Text, sql.ForeignKey("tracks.id"), nullable=False, index=True),
        *_required(start_ms=sql.Integer, end_ms=sql.Integer, text=sql.Text, speaker=sql.Text),
        *_required(review=sql.Text, details=sql.JSON),
        sql.Column("machine_text", sql.Text),
    )
    op.create_table("settings", sql.Column("name", sql.Text, primary_key=True), *_required(value=sql.JSON))
