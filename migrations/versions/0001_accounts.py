"""Users, keys, Golems, grants, notes, the audit log and the table of changes."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "users",
        sa.Column("id", INT, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("admin", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_users"),
        sa.UniqueConstraint("name", name="uq_users_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "user_keys",
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("user_id", INT, nullable=False, index=True),
        sa.Column("public_key", sa.Text, nullable=False),
        sa.Column("comment", sa.Text, nullable=False),
        sa.Column("ceiling", INT, nullable=False),
        sa.Column("added_by", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("fingerprint", name="pk_user_keys"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], "fk_user_keys_user_id", ondelete="CASCADE"),
    )
    op.create_table(
        "golems",
        sa.Column("id", INT, nullable=False),
        sa.Column("owner_id", INT, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("simulated", sa.Boolean, nullable=False),
        sa.Column("guarded", sa.Boolean, nullable=False),
        sa.Column("sealed_token", sa.LargeBinary),
        sa.Column("sealing_key_id", sa.Text),
        sa.Column("golem_id", sa.Text),
        sa.Column("changed_id", sa.Text),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_golems"),
        sa.ForeignKeyConstraint(["owner_id"], ["users.id"], "fk_golems_owner_id"),
        sa.UniqueConstraint("owner_id", "name", name="uq_golems_owner_id_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "grants",
        sa.Column("golem_id", INT, nullable=False),
        sa.Column("user_id", INT, nullable=False, index=True),
        sa.Column("role", INT, nullable=False),
        sa.Column("expires_at", sa.Double),
        sa.PrimaryKeyConstraint("golem_id", "user_id", name="pk_grants"),
        sa.ForeignKeyConstraint(["golem_id"], ["golems.id"], "fk_grants_golem_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], "fk_grants_user_id", ondelete="CASCADE"),
    )
    op.create_table(
        "notes",
        sa.Column("user_id", INT, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("value", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("user_id", "name", name="pk_notes"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], "fk_notes_user_id", ondelete="CASCADE"),
    )
    op.create_table(
        "server_keys",
        sa.Column("purpose", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("purpose", name="pk_server_keys"),
    )
    op.create_table(
        "changes",
        sa.Column("id", INT, nullable=False, autoincrement=False),
        sa.Column("topic", sa.Text, nullable=False),
        sa.Column("subject", INT),
        sa.PrimaryKeyConstraint("id", name="pk_changes"),
    )
    op.create_table(
        "audit",
        sa.Column("id", INT, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("actor_id", INT, index=True),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text),
        sa.Column("address", sa.Text),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("detail", sa.Text, nullable=False),
        sa.Column("user_id", INT, index=True),
        sa.Column("golem_id", INT, index=True),
        sa.Column("outcome", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_audit"),
        sqlite_autoincrement=True,
    )


def downgrade() -> None:
    for table in ("audit", "changes", "server_keys", "notes", "grants", "golems", "user_keys", "users"):
        op.drop_table(table)
