"""Signing in from a browser."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "web_passes",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("secret_hash", sa.Text, nullable=False),
        sa.Column("code", sa.Text),
        sa.Column("caller", sa.Text),
        sa.Column("user_id", INT),
        sa.Column("key", sa.Text),
        sa.Column("way", sa.Text, nullable=False),
        sa.Column("identity", sa.Text),
        sa.Column("address", sa.Text),
        sa.Column("browser", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_web_passes"),
        sa.UniqueConstraint("secret_hash", name="uq_web_passes_secret_hash"),
        sa.UniqueConstraint("code", name="uq_web_passes_code"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], "fk_web_passes_user_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["key"], ["user_keys.fingerprint"], "fk_web_passes_key", ondelete="CASCADE"),
    )
    op.create_index("ix_web_passes_user_id", "web_passes", ["user_id"])
    op.create_index("ix_web_passes_expires_at", "web_passes", ["expires_at"])
    op.create_table(
        "web_doors",
        sa.Column("process", sa.Text, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("seen_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("process", name="pk_web_doors"),
    )


def downgrade() -> None:
    op.drop_table("web_doors")
    op.drop_table("web_passes")
