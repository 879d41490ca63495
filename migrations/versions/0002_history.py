"""Each Golem's last state, its logs, its figures over time, and its remains."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _create(table: str, key: list[str], *items: sa.schema.SchemaItem) -> None:
    op.create_table(
        table,
        sa.Column("golem_id", INT, nullable=False),
        *items,
        sa.PrimaryKeyConstraint(*key, name=f"pk_{table}"),
        sa.ForeignKeyConstraint(["golem_id"], ["golems.id"], f"fk_{table}_golem_id", ondelete="CASCADE"),
    )


def upgrade() -> None:
    _create(
        "golem_states",
        ["golem_id"],
        sa.Column("epoch", INT, nullable=False),
        sa.Column("sequence", INT),
        sa.Column("watched_until", sa.Double, nullable=False),
        sa.Column("standing", sa.Text, nullable=False),
    )
    _create("saved_states", ["golem_id"], sa.Column("state", sa.LargeBinary, nullable=False))
    _create(
        "records",
        ["serial"],
        sa.Column("serial", INT, nullable=False),
        sa.Column("log", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("tick", INT),
        sa.Column("category", sa.Text),
        sa.Column("label", sa.Text),
        sa.Column("amount", sa.Double),
        sa.Column("body", sa.Text, nullable=False),
        sa.UniqueConstraint("golem_id", "log", "id", name="uq_records_golem_id_log_id"),
        sa.Index("ix_records_golem_id_log_at", "golem_id", "log", "at"),
        sa.Index("ix_records_golem_id_log_tick", "golem_id", "log", "tick"),
    )
    _create(
        "buckets",
        ["golem_id", "step", "start"],
        sa.Column("step", INT, nullable=False),
        sa.Column("start", INT, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    _create(
        "remains",
        ["golem_id", "path"],
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
    )


def downgrade() -> None:
    for table in ("remains", "buckets", "records", "saved_states", "golem_states"):
        op.drop_table(table)
