"""Breakers, their states, and their topic."""

import sqlalchemy as sa
from alembic import op

revision = "0024"
down_revision = "0023"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
CHANNELS = sa.table("channels", sa.column("id"), sa.column("topics"))
TOPIC = "breaker"


def upgrade() -> None:
    op.create_table(
        "breakers",
        sa.Column("id", INT, nullable=False),
        sa.Column("user_id", INT),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("request", sa.Text, nullable=False),
        sa.Column("money", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_breakers"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], "fk_breakers_user_id", ondelete="SET NULL"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "breaker_states",
        sa.Column("breaker_id", INT, nullable=False),
        sa.Column("place", INT, nullable=False),
        sa.Column("golem_id", INT),
        sa.Column("body", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("breaker_id", "place", name="pk_breaker_states"),
        sa.ForeignKeyConstraint(
            ["breaker_id"], ["breakers.id"], "fk_breaker_states_breaker_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["golem_id"], ["golems.id"], "fk_breaker_states_golem_id", ondelete="CASCADE"
        ),
    )
    op.create_index("ix_breaker_states_golem_id", "breaker_states", ["golem_id"])
    # A channel that hears of limits or halts hears of breakers too.
    for channel_id, topics in _topics():
        if {"threshold", "halt"} & set(topics):
            _set_topics(channel_id, [*topics, TOPIC])


def downgrade() -> None:
    for channel_id, topics in _topics():
        _set_topics(channel_id, [topic for topic in topics if topic != TOPIC])
    alerts = sa.table("alerts", sa.column("topic"))
    op.execute(alerts.delete().where(alerts.c.topic == TOPIC))
    op.drop_table("breaker_states")
    op.drop_table("breakers")


def _topics() -> list[tuple[int, list[str]]]:
    return [(row.id, row.topics.split()) for row in op.get_bind().execute(CHANNELS.select())]


def _set_topics(channel_id: int, topics: list[str]) -> None:
    op.execute(CHANNELS.update().where(CHANNELS.c.id == channel_id).values(topics=" ".join(topics)))
