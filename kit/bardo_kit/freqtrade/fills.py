"""Turns one of freqtrade's trades, which is a whole position, into the fills of its orders."""

from collections.abc import Callable
from decimal import Decimal

from bardo_kit.values import Json

PLACES = Decimal("1e-8")  # to which freqtrade rounds a profit
FEE_PLACES = Decimal("1e-12")


def number(value: Decimal | int | None) -> Decimal:
    return Decimal(value or 0)


def rounded(value: Decimal, places: Decimal = PLACES) -> str:
    """Decimal text, without the noise of the floats that it came from."""
    return f"{value.quantize(places).normalize() + 0:f}"


def seconds(milliseconds: Decimal | int | None) -> float | None:
    return float(milliseconds) / 1000 if milliseconds else None


def direction(trade: Json) -> int:
    return -1 if trade["is_short"] else 1


def opened_at(trade: Json) -> float | None:
    return seconds(trade.get("open_fill_timestamp") or trade["open_timestamp"])


def is_entry(trade: Json, order: Json) -> bool:
    """An exit's side is the opposite one, or "stoploss"."""
    return bool(order["ft_order_side"] == ("sell" if trade["is_short"] else "buy"))


def is_booked(trade: Json) -> bool:
    """Whether its totals hold all its filled orders. freqtrade stores an order a moment before those."""
    if not trade["is_open"] or not (orders := _filled_orders(trade)):
        return True
    held = sum(_net_amount(order) * (1 if is_entry(trade, order) else -1) for order in orders)
    has_fee = trade.get("fee_open_currency") is not None or len(orders) > 1
    return has_fee and abs(held - number(trade["amount"])) <= number(trade["amount"]) / 1000


def fills_of(trade: Json, recorded: Callable[[str], Json | None]) -> list[Json]:
    """Its fills that are not yet `recorded`, oldest first, as the kit's `trade` takes them.

    freqtrade gives profit only for a whole trade. Each earlier exit gets its share at average cost, and the
    last gets the rest, so that they add up to freqtrade's figure, funding included.
    """
    orders = _filled_orders(trade)
    last_exit = next((order for order in reversed(orders) if not is_entry(trade, order)), None)
    held = cost = realised = Decimal(0)
    fills = []
    for order in orders:
        fill = _fill(trade, order)
        before = recorded(fill["id"])
        amount, price = _net_amount(order), number(order["safe_price"])
        if is_entry(trade, order):
            held, cost = held + amount, cost + amount * price
        else:
            paid = cost * amount / held if held > 0 else amount * number(trade["open_rate"])
            held, cost = held - amount, cost - paid
            if before:
                pnl = Decimal(before["pnl"])
            elif order is last_exit:
                pnl = number(trade["realized_profit" if trade["is_open"] else "close_profit_abs"]) - realised
            else:
                fees = paid * number(trade["fee_open"]) + amount * price * number(trade["fee_close"])
                pnl = direction(trade) * (amount * price - paid) - fees
            realised += pnl.quantize(PLACES)
            fill |= {"pnl": rounded(pnl), "closes": order is last_exit and not trade["is_open"]}
            if fill["closes"]:
                fill["reason"] = trade.get("exit_reason") or fill["reason"]
                fill["liquidated"] = trade.get("exit_reason") == "liquidation" or None
        if not before:
            fills.append(fill)
    return fills


def _fill(trade: Json, order: Json) -> Json:
    opens = is_entry(trade, order)
    amount, price = number(order["filled"]), number(order["safe_price"])
    fee_rate = trade["fee_open" if opens else "fee_close"]
    filled_at = order.get("order_filled_timestamp") or order.get("order_timestamp")
    return {
        "id": f"{trade['trade_id']}-{order['order_id']}"[:200],
        "at": seconds(filled_at or trade.get("close_timestamp") or trade["open_timestamp"]),
        "asset": trade["pair"],
        "side": "buy" if opens != trade["is_short"] else "sell",
        "amount": rounded(amount, FEE_PLACES),
        "price": f"{price:f}",
        "fee": None if fee_rate is None else rounded(amount * price * number(fee_rate), FEE_PLACES),
        "effect": "opens" if opens else "reduces",
        "reason": order.get("ft_order_tag") or (trade.get("enter_tag") if opens else None) or None,
        "venue": trade["exchange"],
        "leverage": trade.get("leverage"),
        "position_id": trade["trade_id"],
        "position_side": "short" if trade["is_short"] else "long",
        "position_tag": trade.get("enter_tag") or None,
        "opened_at": opened_at(trade),
    }


def _net_amount(order: Json) -> Decimal:
    return number(order["filled"]) - number(order.get("ft_fee_base"))


def _filled_orders(trade: Json) -> list[Json]:
    """Those that are over, even if cancelled part way. A trade kept without orders gives its own figures."""
    orders = [order for order in trade["orders"] if not order["is_open"] and order.get("filled")]
    if trade["is_open"] or not trade["amount"]:
        return orders

    def stand_in(name: str, side: str) -> Json:
        at, price = trade[f"{name}_timestamp"], trade[f"{name}_rate"] or trade["open_rate"]
        order = {"order_id": name, "ft_order_side": side, "filled": trade["amount"]}
        return order | {"safe_price": price, "order_filled_timestamp": at}

    if not any(is_entry(trade, order) for order in orders):
        orders.insert(0, stand_in("open", "sell" if trade["is_short"] else "buy"))
    if all(is_entry(trade, order) for order in orders):
        orders.append(stand_in("close", "stoploss"))
    return orders
