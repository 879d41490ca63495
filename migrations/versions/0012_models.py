"""Providers of language models, users' choices, and spending."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _users(table: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(["user_id"], ["users.id"], f"fk_{table}_user_id", ondelete="CASCADE")


def upgrade() -> None:
    op.create_table(
        "providers",
        sa.Column("id", INT, nullable=False),
        sa.Column("user_id", INT),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("position", INT, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("guarded", sa.Boolean, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("sealed_key", sa.LargeBinary),
        sa.Column("sealing_key_id", sa.Text),
        sa.Column("input_price", sa.Double),
        sa.Column("output_price", sa.Double),
        sa.Column("price_is_listed", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_providers"),
        sa.UniqueConstraint("user_id", "name", name="uq_providers_user_id_name"),
        _users("providers"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "model_choices",
        sa.Column("user_id", INT, nullable=False),
        sa.Column("first", sa.Text, nullable=False),
        sa.Column("no_others", sa.Boolean, nullable=False),
        sa.Column("own_budget", sa.Double),
        sa.Column("shared_budget", sa.Double),
        sa.PrimaryKeyConstraint("user_id", name="pk_model_choices"),
        _users("model_choices"),
    )
    sums = ("calls", "unpriced", "input_tokens", "cached_tokens", "output_tokens", "nano_usd")
    op.create_table(
        "model_spending",
        sa.Column("user_id", INT, nullable=False),
        sa.Column("day", sa.Text, nullable=False),
        sa.Column("shared", sa.Boolean, nullable=False),
        sa.Column("provider", sa.Text, nullable=False),
        *(sa.Column(name, INT, nullable=False) for name in sums),
        sa.PrimaryKeyConstraint("user_id", "day", "shared", "provider", name="pk_model_spending"),
        _users("model_spending"),
    )


def downgrade() -> None:
    for table in ("model_spending", "model_choices", "providers"):
        op.drop_table(table)
