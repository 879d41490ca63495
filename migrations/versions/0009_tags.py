"""An owner's tags on a Golem."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("golems", sa.Column("tags", sa.Text()))


def downgrade() -> None:
    op.drop_column("golems", "tags")
