"""A halt stands until its resume, a Golem can be stopped, and a receipt can lapse."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"

# Orders of the past have had their effect, but for a halt that no resume has followed and that either
# holds or still awaits its evidence. Those now stand.
MARK_APPLIED = """
UPDATE commands SET applied = true
WHERE kind IN ('halt', 'resume') AND NOT (
    kind = 'halt'
    AND (awaited OR confirmed IS TRUE AND golem_id IN (SELECT golem_id FROM trading WHERE halted))
    AND NOT EXISTS (
        SELECT 1 FROM commands AS later
        WHERE later.golem_id = commands.golem_id AND later.id > commands.id
            AND later.kind = 'resume' AND (later.awaited OR later.confirmed IS TRUE)
    )
)
"""


def upgrade() -> None:
    for table, flag in (
        *(("commands", "applied"), ("commands", "lapsed")),
        *(("trading", "stopped"), ("trading", "belied")),
    ):
        op.add_column(table, sa.Column(flag, sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("trading", sa.Column("weighed_at", sa.Double, nullable=False, server_default="0"))
    op.add_column("trading", sa.Column("halt", sa.Text, nullable=False, server_default="{}"))
    op.create_index("ix_commands_wire_id", "commands", ["wire_id"])
    op.execute(MARK_APPLIED)


def downgrade() -> None:
    op.drop_index("ix_commands_wire_id", "commands")
    for column in ("halt", "weighed_at", "belied", "stopped"):
        op.drop_column("trading", column)
    for column in ("lapsed", "applied"):
        op.drop_column("commands", column)
