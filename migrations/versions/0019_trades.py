"""Trades move to a table of their own, with exact amounts and running sums.

Each amount keeps the digits that it was stored with. The shapes written here are those of this revision.
"""

import json
from bisect import bisect_right
from collections.abc import Iterator
from decimal import Context, Decimal, localcontext
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"

INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
BATCH_ROWS = 2000
NEW_LIFE = "another Golem answers at this address"
REPEATED = "repeated_trades"  # the log for second records of one fill: they are kept, and not counted
RENAMED = {"gas_usd": "gas", "pnl_usd": "pnl", "fees_collected_usd": "fees_collected", "cause": "reason"}
AMOUNTS = ("amount_in", "amount_out", "price", "gas", "pnl", "fees_collected")

Json = dict[str, Any]

records = sa.table(
    "records",
    *map(sa.column, ("serial", "golem_id", "log", "id", "at", "tick", "category", "label", "amount", "body")),
)


def _create(table: str, key: list[str], *items: sa.schema.SchemaItem) -> sa.Table:
    return op.create_table(
        table,
        sa.Column("golem_id", INT, nullable=False, autoincrement=False),
        *items,
        sa.Column("body", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint(*key, name=f"pk_{table}"),
        sa.ForeignKeyConstraint(["golem_id"], ["golems.id"], f"fk_{table}_golem_id", ondelete="CASCADE"),
    )


def _texts(*names: str, nullable: bool) -> Iterator[sa.Column[str]]:
    return (sa.Column(name, sa.Text, nullable=nullable) for name in names)


def upgrade() -> None:
    trades = _create(
        "trades",
        ["serial"],
        sa.Column("serial", INT, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        *(sa.Column(name, INT) for name in ("tick", "epoch")),
        *_texts("life", "id", "kind", "unit", "asset", "tag", "venue", nullable=False),
        *_texts("report_id", "tx_hash", "permit_id", "position_id", "side", "reason", nullable=True),
        *(sa.Column(name, sa.Double) for name in ("pnl", "value", "cost")),
        sa.UniqueConstraint("golem_id", "id", "life", name="uq_trades_golem_id_id_life"),
        *(
            sa.Index(f"ix_trades_golem_id_{name}", "golem_id", name)
            for name in ("at", "tx_hash", "report_id")
        ),
    )
    tallies = _create(
        "trade_tallies",
        ["golem_id", "facet", "start", "name", "unit", "life"],
        *_texts("facet", "name", "unit", "life", nullable=False),
        *(sa.Column(name, INT, nullable=False) for name in ("start", "trades")),
    )
    _create("trade_list_copies", ["golem_id"])
    traders = sa.select(records.c.golem_id).where(records.c.log == "trades").distinct()
    with localcontext(Context(prec=200)):
        for golem in op.get_bind().scalars(traders).all():
            _move(golem, trades, tallies)
    op.execute(records.delete().where(records.c.log == "trades"))


def _move(golem: int, trades: sa.Table, tallies: sa.Table) -> None:
    bind, sums, seen, after = op.get_bind(), dict[tuple[str, int, str, str], list[Any]](), set(), -1
    starts, lives = _lives(golem)
    stored = sa.select(records.c.serial, records.c.body).where(
        records.c.golem_id == golem, records.c.log == "trades"
    )
    while batch := bind.execute(
        stored.where(records.c.serial > after).order_by("serial").limit(BATCH_ROWS)
    ).all():
        rows, after = [], batch[-1].serial
        for serial, body in batch:
            trade = _converted(json.loads(body, parse_float=str))
            trade["life"] = lives[bisect_right(starts, trade["at"])]
            names = ("life", "tx_hash", "kind", "asset", "side", "new_range", *AMOUNTS)
            if trade.get("tx_hash") and (said := repr([trade.get(name) for name in names])) in seen:
                bind.execute(records.update().where(records.c.serial == serial).values(log=REPEATED))
                continue
            seen.update([said] if trade.get("tx_hash") else [])
            rows.append(row := _row(golem, trade))
            places = [
                (by, 0, row[by]) for by in ("kind", "asset", "tag", "venue", "reason") if row[by] is not None
            ]
            places += [
                (by, int(row["at"] // size * size), "") for by, size in (("day", 86400), ("hour", 3600))
            ]
            tally = _tally(trade)
            for place in ((*one, trade["life"]) for one in places):
                sums[place] = list(map(sum, zip(sums[place], tally, strict=True))) if place in sums else tally
        op.bulk_insert(trades, rows)
    op.bulk_insert(
        tallies,
        [
            dict(zip(("facet", "start", "name", "life"), place, strict=True))
            | {"golem_id": golem, "unit": "USD", "trades": tally[0], "body": _encode(tally)}
            for place, tally in sums.items()
        ],
    )


def _lives(golem: int) -> tuple[list[float], list[str]]:
    """When each later life began, and a name for every life. Only the last one's id is known."""
    bind = op.get_bind()
    gaps = bind.scalars(sa.select(records.c.body).where(records.c.golem_id == golem, records.c.log == "gaps"))
    starts = sorted(gap["at"] + 0.001 for gap in map(json.loads, gaps) if gap.get("reason") == NEW_LIFE)
    standing = bind.scalar(sa.text("SELECT standing FROM golem_states WHERE golem_id = :id"), {"id": golem})
    last = json.loads(standing or "{}").get("golem_id") or ""
    return starts, [*(f"earlier-{number}" for number in range(1, len(starts) + 1)), last]


def _converted(old: Json) -> Json:
    """`old` has its decimal numbers as text."""
    trade = {"kind": "swap", "unit": "USD"} | {RENAMED.get(name, name): value for name, value in old.items()}
    trade |= {name: str(trade[name]) for name in AMOUNTS if name in trade}
    trade |= {name: float(trade[name]) for name in ("at", "slippage_bps") if name in trade}
    epoch = trade["id"].partition("-")[0]
    trade["epoch"] = int(epoch) if epoch.isdigit() else 0
    base, _, quote = trade.get("asset", "").partition("/")
    if trade["kind"] == "swap" and quote and trade.get("side") in ("buy", "sell"):
        paid, got = (quote, base) if trade["side"] == "buy" else (base, quote)
        value = {paid: trade.get("amount_in"), got: trade.get("amount_out")}.get("USDC")
        trade |= {"asset_in": paid, "asset_out": got, "value": value}
    trade |= {"deposit": {"asset_out": "shares"}, "withdraw": {"asset_in": "shares"}}.get(trade["kind"], {})
    trade.setdefault("pnl", trade.get("fees_collected"))
    return {name: value for name, value in trade.items() if value is not None}


def _row(golem: int, trade: Json) -> Json:
    rounded = {"pnl": "pnl", "value": "value", "cost": "gas"}
    return {
        "golem_id": golem,
        **{
            name: trade.get(name)
            for name in ("life", "id", "at", "tick", "epoch", "tx_hash", "permit_id", "side")
        },
        **{name: trade.get(name, "")[:200] for name in ("kind", "unit", "asset", "tag", "venue")},
        **{column: float(trade[name]) if name in trade else None for column, name in rounded.items()},
        "reason": trade.get("reason", "")[:200] if "pnl" in trade else None,
        "body": _encode(trade),
    }


def _tally(trade: Json) -> list[Any]:
    zero, pnl, stated = Decimal(0), Decimal(trade.get("pnl", 0)), "pnl" in trade
    results = [int(stated), int(pnl > 0), int(pnl < 0), max(zero, pnl), max(zero, -pnl)]
    costs = [zero, 0, Decimal(trade.get("gas", 0)), int("gas" in trade)]
    return [1, *results, *costs, 0, 0, int(trade["kind"] == "liquidation" and not stated)]


def _encode(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False, default=str)


def downgrade() -> None:
    """Trades in dollars go back as they were. The older shape has no unit, so others can't."""
    bind, former = op.get_bind(), {new: old for old, new in RENAMED.items()}
    kept: tuple[str, ...] = (
        *AMOUNTS,
        "id",
        "at",
        "tick",
        "kind",
        "asset",
        "side",
        "slippage_bps",
        "old_range",
        "new_range",
    )
    kept += ("venue", "reason", "tx_hash", "permit_id", "emotion")
    rows = {}
    for golem, body in bind.execute(sa.text("SELECT golem_id, body FROM trades ORDER BY serial")).all():
        trade = json.loads(body)
        if trade.get("unit") != "USD":
            continue
        if trade.get("pnl") == trade.get("fees_collected"):
            trade.pop("pnl", None)
        old = {former.get(k, k): float(v) if k in AMOUNTS else v for k, v in trade.items() if k in kept}
        facets = {
            "category": old.get("kind", "swap"),
            "label": old.get("permit_id"),
            "amount": old.get("pnl_usd"),
        }
        place = {
            "golem_id": golem,
            "log": "trades",
            "id": old["id"],
            "at": old["at"],
            "tick": old.get("tick"),
        }
        rows[golem, old["id"]] = place | facets | {"body": _encode(old)}
    if rows:
        bind.execute(records.insert(), list(rows.values()))
    op.execute(records.update().where(records.c.log == REPEATED).values(log="trades"))
    for table in ("trade_list_copies", "trade_tallies", "trades"):
        op.drop_table(table)
