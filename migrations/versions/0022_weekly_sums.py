"""The sums of trades by name are also kept for each seven days, so that a past moment need not walk them."""

import json
from decimal import Context, Decimal, localcontext
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"

WEEK = 7 * 86_400
BATCH_ROWS = 2000
NAMES = ("kind", "asset", "tag", "reason", "venue")
PLACE = ("facet", "start", "name", "unit", "life")
TRADES = sa.table("trades", *map(sa.column, ("serial", "golem_id", "at", "unit", "life", "body", *NAMES)))
TALLIES = sa.table("trade_tallies", *map(sa.column, ("golem_id", *PLACE, "trades", "body")))


def upgrade() -> None:
    with localcontext(Context(prec=200)):
        for golem in op.get_bind().scalars(sa.select(TRADES.c.golem_id).distinct()).all():
            rows = [
                dict(zip(PLACE, place, strict=True))
                | {"golem_id": golem, "trades": tally[0], "body": json.dumps(tally, default=str)}
                for place, tally in _sums(golem).items()
            ]
            op.bulk_insert(TALLIES, rows)


def downgrade() -> None:
    op.execute(TALLIES.delete().where(TALLIES.c.facet.in_([f"{by}/week" for by in NAMES])))


def _sums(golem: int) -> dict[tuple[Any, ...], list[Any]]:
    sums: dict[tuple[Any, ...], list[Any]] = {}
    stored, after = TRADES.select().where(TRADES.c.golem_id == golem).order_by("serial").limit(BATCH_ROWS), -1
    while batch := op.get_bind().execute(stored.where(TRADES.c.serial > after)).all():
        after = batch[-1].serial
        for row in batch:
            tally, start = _tally(json.loads(row.body)), int(row.at // WEEK * WEEK)
            for by in NAMES:
                if (name := getattr(row, by)) is not None:
                    place = (f"{by}/week", start, name, row.unit, row.life)
                    sums[place] = (
                        list(map(sum, zip(sums[place], tally, strict=True))) if place in sums else tally
                    )
    return sums


def _tally(trade: dict[str, Any]) -> list[Any]:
    """One trade's sums, in the shape of this revision."""
    zero, stated = Decimal(0), "pnl" in trade
    pnl, fee, gas = (Decimal(trade.get(name, 0)) for name in ("pnl", "fee", "gas"))
    held = max(trade["at"] - trade["opened_at"], 0) if stated and "opened_at" in trade else None
    reduces = trade.get("effect") == "reduces" or trade.get("kind") == "liquidation"
    results = [int(stated), int(pnl > 0), int(pnl < 0), max(zero, pnl), max(zero, -pnl)]
    costs = [fee, int("fee" in trade), gas, int("gas" in trade)]
    return [1, *results, *costs, round(held or 0), int(held is not None), int(reduces and not stated)]
