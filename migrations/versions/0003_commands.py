"""Commands with their receipts, the Golems' replies, and whether each trades."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "commands",
        sa.Column("id", INT, nullable=False),
        sa.Column("golem_id", INT, nullable=False),
        sa.Column("user_id", INT, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("audit_id", INT, nullable=False),
        sa.Column("request_id", sa.Text),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("wire_id", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("permit_id", sa.Text),
        sa.Column("urgent", sa.Boolean, nullable=False),
        sa.Column("shown", sa.Boolean, nullable=False),
        sa.Column("sending_until", sa.Double),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("confirmed", sa.Boolean),
        sa.Column("evidence", sa.Text),
        sa.Column("awaited", sa.Boolean, nullable=False),
        sa.Column("reply_id", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_commands"),
        sa.ForeignKeyConstraint(["golem_id"], ["golems.id"], "fk_commands_golem_id", ondelete="CASCADE"),
        sa.UniqueConstraint(
            "golem_id", "user_id", "request_id", name="uq_commands_golem_id_user_id_request_id"
        ),
        sa.Index("ix_commands_golem_id_id", "golem_id", "id"),
        sa.Index("ix_commands_user_id_at", "user_id", "at"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "replies",
        sa.Column("golem_id", INT, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("pleasure", sa.Double),
        sa.Column("arousal", sa.Double),
        sa.Column("dominance", sa.Double),
        sa.PrimaryKeyConstraint("golem_id", "id", name="pk_replies"),
        sa.ForeignKeyConstraint(["golem_id"], ["golems.id"], "fk_replies_golem_id", ondelete="CASCADE"),
        sa.Index("ix_replies_golem_id_at", "golem_id", "at"),
    )
    op.create_table(
        "trading",
        sa.Column("golem_id", INT, nullable=False),
        sa.Column("halted", sa.Boolean, nullable=False),
        sa.Column("since", sa.Double, nullable=False),
        sa.Column("evidence", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("golem_id", name="pk_trading"),
        sa.ForeignKeyConstraint(["golem_id"], ["golems.id"], "fk_trading_golem_id", ondelete="CASCADE"),
    )


def downgrade() -> None:
    for table in ("trading", "replies", "commands"):
        op.drop_table(table)
