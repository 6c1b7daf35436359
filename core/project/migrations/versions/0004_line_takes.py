"""Lines may name sounds of their own. No table changes, but an earlier release would wipe those sounds as unused."""

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    pass
