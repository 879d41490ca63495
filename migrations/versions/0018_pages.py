"""Pages leave from a worker's memory, say when money is paper, and have more topics."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

# A channel that took one of the old topics takes the new one, so that nobody misses it for having come early.
HEIRS = {
    **dict.fromkeys(("identity", "blind", "store", "stopped"), ("silence", "link")),
    "halt": ("halted-trade", "silence"),
}
CHANNELS = sa.table("channels", sa.column("id"), sa.column("topics"))


def upgrade() -> None:
    op.add_column("alerts", sa.Column("paper", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("outbox", sa.Column("sender", sa.Text, nullable=True))
    op.drop_column("channels", "tried_at")
    op.drop_column("channels", "failures")
    for channel_id, topics in _topics():
        _set_topics(channel_id, [*topics, *(new for new, old in HEIRS.items() if set(old) & set(topics))])


def downgrade() -> None:
    for channel_id, topics in _topics():
        _set_topics(channel_id, [topic for topic in topics if topic not in HEIRS])
    alerts = sa.table("alerts", sa.column("topic"))
    op.execute(alerts.delete().where(alerts.c.topic.in_(list(HEIRS))))
    op.add_column("channels", sa.Column("failures", INT, nullable=False, server_default="0"))
    op.add_column("channels", sa.Column("tried_at", sa.Double, nullable=True))
    op.drop_column("outbox", "sender")
    op.drop_column("alerts", "paper")


def _topics() -> list[tuple[int, list[str]]]:
    return [(row.id, row.topics.split()) for row in op.get_bind().execute(CHANNELS.select())]


def _set_topics(channel_id: int, topics: list[str]) -> None:
    op.execute(CHANNELS.update().where(CHANNELS.c.id == channel_id).values(topics=" ".join(topics)))
