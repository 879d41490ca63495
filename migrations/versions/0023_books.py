"""The books: NAVs and costs that are kept for good, payments, and closed days.

NAVs and costs begin with what the charts hold, at the finest grain that is left of each time.
"""

import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

import sqlalchemy as sa
from alembic import op

revision = "0023"
down_revision = "0022"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
SLOT = 900
STEPS = (21600, 3600, 600, 60, 5)
NEW_LIFE = "another Golem answers at this address"
TABLES = ("book_revisions", "book_pages", "book_payments", "book_costs", "book_marks", "book_accounts")


class Reading(NamedTuple):
    at: float
    samples: int
    total: float
    low: float
    high: float


def _table(
    name: str, key: list[str], *items: sa.schema.SchemaItem, of: str = "golems", **options: Any
) -> sa.Table:
    owner = "golem_id" if of == "golems" else "account_id"
    return op.create_table(
        name,
        sa.Column(owner, INT, nullable=False, autoincrement=False),
        *items,
        sa.PrimaryKeyConstraint(*key, name=f"pk_{name}"),
        sa.ForeignKeyConstraint([owner], [f"{of}.id"], f"fk_{name}_{owner}", ondelete="CASCADE"),
        **options,
    )


def _columns(kind: Any, *names: str) -> Iterator[sa.Column[Any]]:
    return (sa.Column(name, kind, nullable=False) for name in names)


def _mark() -> tuple[sa.Column[Any], ...]:
    required = (*_columns(sa.Double, "at"), *_columns(sa.Text, "nav"), *_columns(sa.Boolean, "rough"))
    return *required, sa.Column("unrealised", sa.Text)


def upgrade() -> None:
    accounts = _table(
        "book_accounts",
        ["id"],
        *_columns(INT, "id"),
        *_columns(sa.Text, "life", "unit"),
        *_columns(sa.Boolean, "paper"),
        *_mark(),
        sa.Index("ix_book_accounts_golem_id", "golem_id"),
        sqlite_autoincrement=True,
    )
    marks = _table(
        "book_marks", ["account_id", "start"], *_columns(INT, "start"), *_mark(), of="book_accounts"
    )
    costs = _table("book_costs", ["golem_id", "start"], *_columns(INT, "start"), *_columns(sa.Text, "amount"))
    _table(
        "book_payments",
        ["golem_id", "life", "id"],
        *_columns(sa.Text, "life", "id", "body"),
        *_columns(sa.Double, "at"),
        sa.Index("ix_book_payments_golem_id_at", "golem_id", "at"),
    )
    _table(
        "book_pages",
        ["golem_id", "zone", "facet", "since"],
        *_columns(INT, "since", "until"),
        # `body` is last, so that SQLite reads the others without it.
        *_columns(sa.Text, "zone", "facet", "stamp", "whole", "body"),
    )
    _table("book_revisions", ["golem_id"], *_columns(INT, "revision"))
    for golem, standing in (
        op.get_bind().execute(sa.text("SELECT golem_id, standing FROM golem_states")).all()
    ):
        _open_books(golem, json.loads(standing), accounts, marks, costs)


def _open_books(
    golem: int, standing: dict[str, Any], accounts: sa.Table, marks: sa.Table, costs: sa.Table
) -> None:
    bind, figures = op.get_bind(), defaultdict[str, dict[tuple[int, int], list[Any]]](dict)
    charts = sa.text("SELECT step, start, body FROM buckets WHERE golem_id = :id")
    for step, start, body in bind.execute(charts, {"id": golem}):
        for name, tally in json.loads(body).get("numbers", {}).items():
            if name == "cost" or name.partition(":")[0] == "nav":
                figures[name][step, start] = tally
    heard_at = standing.get("heard_at") or float("inf")
    spent = defaultdict[int, Decimal](Decimal)
    for reading in _finest(figures.pop("cost", {}), heard_at):
        spent[int(reading.at // SLOT * SLOT)] += Decimal(str(reading.total))
    op.bulk_insert(costs, [{"golem_id": golem, "start": at, "amount": str(one)} for at, one in spent.items()])

    starts, lives = _lives(golem, standing.get("golem_id") or "")
    navs = [(one, name[4:] or "USDC") for name in figures for one in _finest(figures[name], heard_at)]
    rows, kind, account = {}, None, None
    for (at, samples, total, low, high), unit in sorted(navs):
        nav = low if low == high else round(total / samples, 8)
        cells = {"at": at, "nav": str(nav), "rough": low != high, "unrealised": None}
        if kind != (kind := (lives[bisect_right(starts, at)], unit)):
            new = {"golem_id": golem, "life": kind[0], "unit": unit, "paper": standing.get("paper", False)}
            account = bind.scalar(accounts.insert().values(new | cells).returning(accounts.c.id))
        slot = int(at // SLOT * SLOT)
        rows[account, slot] = {"account_id": account, "start": slot, **cells}
    op.bulk_insert(marks, list(rows.values()))


def _finest(buckets: dict[tuple[int, int], list[Any]], heard_at: float) -> Iterator[Reading]:
    """Each sample once: a bucket gives way to the finer ones within it, if they hold all its samples."""

    def within(step: int, start: int, finer: tuple[int, ...]) -> Iterator[Reading]:
        tally = buckets[step, start]
        parts = (
            [at for at in range(start, start + step, finer[0]) if (finer[0], at) in buckets] if finer else []
        )
        if parts and sum(buckets[finer[0], at][0] for at in parts) == tally[0]:
            for at in parts:
                yield from within(finer[0], at, finer[1:])
        else:
            yield Reading(max(min(start + step / 2, heard_at), start), *tally)

    for step, start in sorted(buckets):
        if step == STEPS[0]:
            yield from within(step, start, STEPS[1:])


def _lives(golem: int, last: str) -> tuple[list[float], list[str]]:
    """When each later life began, and a name for every life, as the trades have them."""
    stored = sa.text("SELECT body FROM records WHERE golem_id = :id AND log = 'gaps'")
    gaps = map(json.loads, op.get_bind().scalars(stored, {"id": golem}))
    starts = sorted(gap["at"] + 0.001 for gap in gaps if gap.get("reason") == NEW_LIFE)
    return starts, [*(f"earlier-{number}" for number in range(1, len(starts) + 1)), last]


def downgrade() -> None:
    for table in TABLES:
        op.drop_table(table)
