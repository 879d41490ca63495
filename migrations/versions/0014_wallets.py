"""Verified addresses, each Golem's custody, and signing links."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "wallets",
        sa.Column("user_id", INT, nullable=False),
        sa.Column("address", sa.Text, nullable=False),
        sa.Column("verified_at", sa.Double, nullable=False),
        sa.Column("receives_from", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("user_id", name="pk_wallets"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], "fk_wallets_user_id", ondelete="CASCADE"),
    )
    op.create_table(
        "custody",
        sa.Column("golem_id", INT, nullable=False),
        sa.Column("book", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("golem_id", name="pk_custody"),
        sa.ForeignKeyConstraint(["golem_id"], ["golems.id"], "fk_custody_golem_id", ondelete="CASCADE"),
    )
    op.create_table(
        "signings",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("secret_hash", sa.Text, nullable=False),
        sa.Column("user_id", INT, nullable=False),
        sa.Column("golem_id", INT),
        sa.Column("stage", sa.Text, nullable=False),
        sa.Column("version", INT, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_signings"),
        sa.UniqueConstraint("secret_hash", name="uq_signings_secret_hash"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], "fk_signings_user_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["golem_id"], ["golems.id"], "fk_signings_golem_id", ondelete="CASCADE"),
    )
    op.create_index("ix_signings_golem_id", "signings", ["golem_id"])
    op.create_index("ix_signings_stage", "signings", ["stage"])


def downgrade() -> None:
    for table in ("signings", "custody", "wallets"):
        op.drop_table(table)
