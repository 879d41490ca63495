"""The ways to a Golem beside its own address."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "routes",
        sa.Column("golem_id", INT, nullable=False),
        sa.Column("number", INT, nullable=False, autoincrement=False),
        sa.Column("address", sa.Text, nullable=False),
        sa.Column("guarded", sa.Boolean, nullable=False),
        sa.Column("sealed_token", sa.LargeBinary),
        sa.Column("host_key", sa.Text),
        sa.Column("sealed_key", sa.LargeBinary),
        sa.Column("sealing_key_id", sa.Text),
        sa.PrimaryKeyConstraint("golem_id", "number", name="pk_routes"),
        sa.ForeignKeyConstraint(["golem_id"], ["golems.id"], "fk_routes_golem_id", ondelete="CASCADE"),
    )


def downgrade() -> None:
    op.drop_table("routes")
