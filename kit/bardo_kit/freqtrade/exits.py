"""Closes a position at market, and sees it through: freqtrade answers when the order is made."""

import asyncio
import re
import time
from contextlib import suppress

from bardo_kit.freqtrade.api import Api
from bardo_kit.freqtrade.errors import BridgeError, Refused, Unreachable
from bardo_kit.freqtrade.fills import number, rounded
from bardo_kit.values import Json

LOOK_SECONDS = 1.0
EXIT_SECONDS = 900.0  # over freqtrade's usual 10 minutes for an unfilled order
LOOKS_WITHOUT_ORDER = 5  # it replaces an order by cancelling it first


async def close_position(api: Api, position_id: str, unit: str) -> str:
    """The line for the receipt, once the position is closed. Raises `BridgeError` if it is not."""
    if not re.fullmatch(r"[0-9]{1,18}", position_id):  # to freqtrade, "all" is an id too
        raise BridgeError("freqtrade has no such position. Its ids are numbers.")
    before = await _trade(api, position_id)
    if before is None or not before["is_open"]:
        raise BridgeError(f"freqtrade has no open position {position_id}.")
    with suppress(Unreachable):  # it may have made the order even so
        await api.ask("forceexit", "POST", {"tradeid": position_id, "ordertype": "market"})
    deadline, without_order = time.monotonic() + EXIT_SECONDS, 0
    while time.monotonic() < deadline:
        with suppress(Unreachable):
            trade = await _trade(api, position_id)
            if trade is None:
                raise BridgeError(f"Position {position_id} was deleted in freqtrade. Check the exchange.")
            if not trade["is_open"]:
                profit = rounded(number(trade["close_profit_abs"]))
                price = number(trade["close_rate"])
                return f"Closed {trade['pair']} at {price:f}, realising {profit} {unit} over all its exits."
            without_order = 0 if trade["has_open_orders"] else without_order + 1
            if without_order >= LOOKS_WITHOUT_ORDER:
                raise BridgeError(
                    f"{trade['pair']} is still open, and no exit order is. See freqtrade's log."
                )
        await asyncio.sleep(LOOK_SECONDS)
    raise BridgeError(
        f"{before['pair']} has not closed in {EXIT_SECONDS / 60:g} minutes. Its order may yet fill."
    )


async def _trade(api: Api, position_id: str) -> Json | None:
    try:
        return dict(await api.ask(f"trade/{position_id}"))
    except Refused as refusal:
        if refusal.status == 404:
            return None
        raise
