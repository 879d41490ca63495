"""Certificate authorities, invitations and live sessions."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "authorities",
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("public_key", sa.Text, nullable=False),
        sa.Column("comment", sa.Text, nullable=False),
        sa.Column("ceiling", INT, nullable=False),
        sa.Column("added_by", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("fingerprint", name="pk_authorities"),
    )
    op.create_table(
        "revoked_keys",
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("fingerprint", name="pk_revoked_keys"),
    )
    op.create_table(
        "invitations",
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("code_hash", sa.Text, nullable=False),
        sa.Column("admin", sa.Boolean, nullable=False),
        sa.Column("user_id", INT),
        sa.Column("inviter_id", INT),
        sa.Column("inviter", sa.Text, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_invitations"),
        sa.UniqueConstraint("code_hash", name="uq_invitations_code_hash"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], "fk_invitations_user_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["inviter_id"], ["users.id"], "fk_invitations_inviter_id", ondelete="CASCADE"
        ),
    )
    op.create_table(
        "live_sessions",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("process", sa.Text, nullable=False),
        sa.Column("user_id", INT, nullable=False),
        sa.Column("door", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text),
        sa.Column("address", sa.Text),
        sa.Column("doing", sa.Text, nullable=False),
        sa.Column("since", sa.Double, nullable=False),
        sa.Column("seen_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_live_sessions"),
    )
    op.create_index("ix_live_sessions_process", "live_sessions", ["process"])
    op.create_table(
        "session_orders",
        sa.Column("id", INT, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("session_id", sa.Text),
        sa.Column("user_id", INT),
        sa.Column("text", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_session_orders"),
        sqlite_autoincrement=True,
    )


def downgrade() -> None:
    for table in ("session_orders", "live_sessions", "invitations", "revoked_keys", "authorities"):
        op.drop_table(table)
