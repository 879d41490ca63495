"""The Grimoire entries that each user flagged."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "flags",
        sa.Column("user_id", INT, nullable=False),
        sa.Column("golem_id", INT, nullable=False),
        sa.Column("entry_id", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("flagged", sa.Boolean, nullable=False),
        sa.Column("request_id", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("user_id", "golem_id", "entry_id", name="pk_flags"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], "fk_flags_user_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["golem_id"], ["golems.id"], "fk_flags_golem_id", ondelete="CASCADE"),
    )


def downgrade() -> None:
    op.drop_table("flags")
