"""Maintenance windows, escalations, notes, and thresholds that belong to a Golem."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
ALERT_COLUMNS: dict[str, Any] = {"snoozed_stage": INT, "unanswered_since": sa.Double, "escalated_to": sa.Text}


def _refers(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], f"fk_{table}_{column}", ondelete="CASCADE")


def upgrade() -> None:
    op.create_table(
        "maintenance_windows",
        sa.Column("id", INT, nullable=False),
        sa.Column("golem_id", INT, nullable=False),
        sa.Column("starts_at", sa.Double, nullable=False),
        sa.Column("ends_at", sa.Double, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("note", sa.Text, nullable=False),
        sa.Column("ended_by", sa.Text, nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_maintenance_windows"),
        _refers("maintenance_windows", "golem_id", "golems"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_maintenance_windows_ends_at", "maintenance_windows", ["ends_at"])
    op.create_table(
        "escalations",
        sa.Column("golem_id", INT, nullable=False, autoincrement=False),
        sa.Column("user_id", INT, nullable=False),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("golem_id", name="pk_escalations"),
        _refers("escalations", "golem_id", "golems"),
        _refers("escalations", "user_id", "users"),
    )
    for table in ("alerts", "commands"):
        op.add_column(table, sa.Column("note", sa.Text, nullable=False, server_default=""))
    for name, kind in ALERT_COLUMNS.items():
        op.add_column("alerts", sa.Column(name, kind, nullable=True))
    op.execute(
        "UPDATE alerts SET snoozed_stage = stage WHERE snoozed_until IS NOT NULL AND closed_at IS NULL"
    )
    op.add_column("thresholds", sa.Column("author", sa.Text, nullable=False, server_default=""))
    _let_thresholds_lack_a_user(True)


def downgrade() -> None:
    op.execute(
        "UPDATE thresholds SET user_id = (SELECT owner_id FROM golems WHERE golems.id = thresholds.golem_id) "
        "WHERE user_id IS NULL"
    )
    _let_thresholds_lack_a_user(False)
    op.drop_column("thresholds", "author")
    for name in ("note", *ALERT_COLUMNS):
        op.drop_column("alerts", name)
    op.drop_column("commands", "note")
    op.drop_table("escalations")
    op.drop_table("maintenance_windows")


def _let_thresholds_lack_a_user(nullable: bool) -> None:
    """SQLite copies the table to do so, and would forget the ids of removed thresholds."""
    bind, counter = op.get_bind(), sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))
    ours = counter.c.name == "thresholds"
    last = bind.scalar(sa.select(counter.c.seq).where(ours)) if bind.dialect.name == "sqlite" else None
    with op.batch_alter_table("thresholds", table_kwargs={"sqlite_autoincrement": True}) as batch:
        batch.alter_column("user_id", existing_type=INT, nullable=nullable)
    if last:
        op.execute(counter.delete().where(ours))
        op.execute(counter.insert().values(name="thresholds", seq=last))
