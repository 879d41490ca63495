"""Alerts, thresholds, channels and the outbox."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _belongs(table: str, column: str, parent: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{parent}.id"], f"fk_{table}_{column}", ondelete="CASCADE")


def upgrade() -> None:
    op.create_table(
        "alerts",
        sa.Column("id", INT, nullable=False),
        sa.Column("incident", INT),
        sa.Column("revision", INT, nullable=False),
        sa.Column("golem_id", INT),
        sa.Column("user_id", INT),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("topic", sa.Text, nullable=False),
        sa.Column("severity", INT, nullable=False),
        sa.Column("stage", INT, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("detail", sa.Text, nullable=False),
        sa.Column("opened_at", sa.Double, nullable=False),
        sa.Column("told_at", sa.Double, nullable=False),
        sa.Column("closed_at", sa.Double),
        sa.Column("ending", sa.Text),
        sa.Column("acknowledged_by", sa.Text),
        sa.Column("acknowledged_at", sa.Double),
        sa.Column("snoozed_until", sa.Double),
        sa.PrimaryKeyConstraint("id", name="pk_alerts"),
        _belongs("alerts", "golem_id", "golems"),
        _belongs("alerts", "user_id", "users"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_alerts_revision", "alerts", ["revision"])
    op.create_index("ix_alerts_golem_id", "alerts", ["golem_id"])
    op.create_table(
        "thresholds",
        sa.Column("id", INT, nullable=False),
        sa.Column("user_id", INT, nullable=False),
        sa.Column("golem_id", INT, nullable=False),
        sa.Column("rule", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_thresholds"),
        _belongs("thresholds", "user_id", "users"),
        _belongs("thresholds", "golem_id", "golems"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "channels",
        sa.Column("id", INT, nullable=False),
        sa.Column("user_id", INT, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("topics", sa.Text, nullable=False),
        sa.Column("place", sa.Text, nullable=False),
        sa.Column("guarded", sa.Boolean, nullable=False),
        sa.Column("sealed_target", sa.LargeBinary),
        sa.Column("sealing_key_id", sa.Text),
        sa.Column("tried_at", sa.Double),
        sa.Column("tested_at", sa.Double),
        sa.Column("error", sa.Text),
        sa.Column("failures", INT, nullable=False),
        sa.Column("not_before", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_channels"),
        sa.UniqueConstraint("user_id", "name", name="uq_channels_user_id_name"),
        _belongs("channels", "user_id", "users"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "outbox",
        sa.Column("id", INT, nullable=False),
        sa.Column("channel_id", INT, nullable=False),
        sa.Column("alert", sa.Text, nullable=False),
        sa.Column("event", sa.Text, nullable=False),
        sa.Column("urgent", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("letter", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_outbox"),
        _belongs("outbox", "channel_id", "channels"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_outbox_channel_id", "outbox", ["channel_id"])


def downgrade() -> None:
    for table in ("outbox", "channels", "thresholds", "alerts"):
        op.drop_table(table)
