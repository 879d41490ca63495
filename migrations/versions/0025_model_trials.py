"""Whether a provider's model has passed the trial as a reader of questions."""

import sqlalchemy as sa
from alembic import op

revision = "0025"
down_revision = "0024"


def upgrade() -> None:
    op.add_column("providers", sa.Column("reads_questions", sa.Boolean, nullable=True))


def downgrade() -> None:
    op.drop_column("providers", "reads_questions")
