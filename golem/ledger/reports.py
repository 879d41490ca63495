"""What a Golem says of a trade or a permit, in any of its forms, as our one record of it."""

from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from golem.amounts import EXACT, USD, unit_name
from golem.events.money import Fill
from golem.extension.agent import PastFill
from golem.extension.soma import PermitReport, TradeReport
from golem.state import Permit, Trade
from golem.state.records import PermitCheck

_FILL_FIELDS = (
    *("fill_id", "tx_hash", "effect", "asset", "side", "amount", "price", "fee", "pnl", "reason", "venue"),
    *("leverage", "position_id", "position_side", "position_tag", "opened_at", "closes"),
)
_REPORT_FIELDS = (
    *("tick", "kind", "side", "amount_in", "asset_in", "amount_out", "asset_out", "price", "expected_price"),
    *("slippage_bps", "venue", "chain", "tx_hash", "permit_id", "position_id", "outcome"),
)
_PERMIT_STATUS = {"rejected": "blocked"}


def fill_fields(fill: Fill | PastFill, nav_unit: str) -> dict[str, Any]:
    """The fields of a `Trade`, but for its id and its time."""
    known = fill.amount is not None and fill.price is not None
    return _stated(fill, _FILL_FIELDS) | {
        "kind": "liquidation" if fill.liquidated else "fill",
        "unit": unit_name(fill.unit or nav_unit),
        "value": EXACT.multiply(fill.amount or Decimal(), fill.price or Decimal()) if known else None,
    }


def listed_trade(item: PastFill | TradeReport, life: str, nav_unit: str) -> Trade:
    """A trade from an item of the `fills` or the `trades` resource."""
    if isinstance(item, PastFill):
        fields = fill_fields(item, nav_unit)
        return Trade(item.fill_id, item.filled_at, life=life, report_id=item.fill_id, **fields)
    return Trade(
        item.id,
        item.at,
        life=life,
        report_id=item.id,
        unit=USD,
        asset=item.assets or None,
        value=item.value_usd,
        gas=item.gas_usd,
        pnl=item.pnl_usd,
        reason=item.reasoning or None,
        emotion=item.feeling.emotion if item.feeling else None,
        **_stated(item, _REPORT_FIELDS),
    )


def merged_permit(heard: Permit | None, report: PermitReport) -> Permit:
    """Merge a permit's report with our record, in which an event may have told of its end sooner."""
    reported = {
        "status": _PERMIT_STATUS.get(report.state, report.state),
        "at": report.created_at,
        "action_kind": report.kind,
        "risk_tier": report.risk,
        "params": {param.name: param.value for param in report.params} or None,
        "checks": tuple(PermitCheck(check.name, check.passed, check.note) for check in report.checks),
        **_stated(
            report, ("tick", "summary", "expires_at", "closed_at", "reason", "key_id", "trade_id", "tx_hash")
        ),
    }
    if heard and report.state == "open":
        reported["status"] = heard.status
    known = {name: value for name, value in reported.items() if value not in (None, "")}
    return replace(heard or Permit(report.id, 0.0), **known)


def _stated(source: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(source, name)) is not None and value != ""}
