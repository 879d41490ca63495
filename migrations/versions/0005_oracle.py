"""Predictions, their sums, and the Oracle levels that users have reached."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
FIGURES = ("made_at", "confidence", "low", "high", "predicted", "actual", "residual")


def _owner(table: str, column: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        [f"{column}_id"], [f"{column}s.id"], f"fk_{table}_{column}_id", ondelete="CASCADE"
    )


def _create(table: str, key: list[str], *items: sa.schema.SchemaItem) -> None:
    primary = sa.PrimaryKeyConstraint("golem_id", *key, name=f"pk_{table}")
    op.create_table(
        table, sa.Column("golem_id", INT, nullable=False), *items, primary, _owner(table, "golem")
    )


def upgrade() -> None:
    _create(
        "predictions",
        ["id"],
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("category", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("tick", INT),
        *(sa.Column(name, sa.Double) for name in FIGURES),
        sa.Column("hit", sa.Boolean),
        sa.Column("pulse", INT),
        sa.Column("regime", sa.Text),
        sa.Index("ix_predictions_golem_id_at", "golem_id", "at"),
    )
    _create(
        "prediction_sums",
        ["step", "start", "category"],
        sa.Column("step", INT, nullable=False),
        sa.Column("start", INT, nullable=False),
        sa.Column("category", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    _create("prediction_ledgers", [], sa.Column("body", sa.Text, nullable=False))
    _create(
        "oracle_levels",
        ["user_id", "level"],
        sa.Column("user_id", INT, nullable=False),
        sa.Column("level", INT, nullable=False),
        _owner("oracle_levels", "user"),
    )


def downgrade() -> None:
    for table in ("oracle_levels", "prediction_ledgers", "prediction_sums", "predictions"):
        op.drop_table(table)
