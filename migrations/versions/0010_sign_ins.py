"""Sign-ins that renew themselves, and the simulated Golems that users try out."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "sign_ins",
        sa.Column("id", INT, nullable=False),
        sa.Column("owner_id", INT, nullable=False),
        sa.Column("token_digest", sa.Text, nullable=False),
        sa.Column("server", sa.Text, nullable=False),
        sa.Column("sealed_refresh", sa.LargeBinary),
        sa.Column("sealing_key_id", sa.Text),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Column("renew_at", sa.Double, nullable=False),
        sa.Column("claimed_until", sa.Double, nullable=False),
        sa.Column("lapsed", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_sign_ins"),
        sa.ForeignKeyConstraint(["owner_id"], ["users.id"], "fk_sign_ins_owner_id", ondelete="CASCADE"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "trials",
        sa.Column("golem_id", INT, nullable=False),
        sa.Column("scenario", sa.Text, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("golem_id", name="pk_trials"),
        sa.ForeignKeyConstraint(["golem_id"], ["golems.id"], "fk_trials_golem_id", ondelete="CASCADE"),
    )


def downgrade() -> None:
    op.drop_table("trials")
    op.drop_table("sign_ins")
