"""What a bare name means to each user, and the grant that a handover stands on."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("grants", sa.Column("prior_role", INT))
    op.add_column("grants", sa.Column("prior_expires_at", sa.Double))
    op.create_table(
        "short_names",
        sa.Column("user_id", INT, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("owner", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("user_id", "name", name="pk_short_names"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], "fk_short_names_user_id", ondelete="CASCADE"),
    )
    op.execute(
        """
        INSERT INTO short_names (user_id, name, owner)
        SELECT grants.user_id, golems.name, MIN(users.name)
        FROM grants JOIN golems ON golems.id = grants.golem_id JOIN users ON users.id = golems.owner_id
        WHERE NOT EXISTS (
            SELECT 1 FROM golems own WHERE own.owner_id = grants.user_id AND own.name = golems.name
        )
        GROUP BY grants.user_id, golems.name HAVING COUNT(*) = 1
        """
    )


def downgrade() -> None:
    op.drop_table("short_names")
    op.drop_column("grants", "prior_expires_at")
    op.drop_column("grants", "prior_role")
