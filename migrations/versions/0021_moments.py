"""Each Golem's view through time, for rewinding."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "moments",
        sa.Column("golem_id", INT, nullable=False),
        sa.Column("kind", INT, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("base_at", sa.Double, nullable=True),
        sa.Column("body", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("golem_id", "kind", "at", name="pk_moments"),
        sa.ForeignKeyConstraint(["golem_id"], ["golems.id"], name="fk_moments_golem_id", ondelete="CASCADE"),
    )


def downgrade() -> None:
    op.drop_table("moments")
