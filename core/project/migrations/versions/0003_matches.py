"""The match that a video is a half of."""

import sqlalchemy as sql
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("videos", sql.Column("match", sql.JSON))
