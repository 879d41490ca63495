"""NAV, cash and positions, from `/status` and the stake currency's row of `/balance`.

The totals of `/balance` are not used: they value coins at prices that may be minutes old.
"""

from decimal import Decimal

from bardo_kit.freqtrade.fills import direction, number, opened_at, rounded
from bardo_kit.values import Json


def figures_of(settings: Json, balance: Json, trades: list[Json]) -> Json:
    """The arguments of the kit's `tick`. NAV is cash plus what closing each position would bring."""
    coin = settings.get("proxy_coin") or settings["stake_currency"]
    wallet: Json = next((row for row in balance["currencies"] if row["currency"] == coin), {})
    held = [trade for trade in trades if trade["amount"]]
    reserved = sum(number(trade["stake_amount"]) for trade in trades if not trade["amount"])
    has_own_share = settings.get("available_capital") is not None
    if has_own_share:
        cash = number(wallet.get("bot_owned")) + reserved + sum(number(t["realized_profit"]) for t in held)
    elif settings["dry_run"]:
        cash = number(wallet.get("free")) + reserved
    else:
        margin = sum(number(trade["stake_amount"]) for trade in held)
        cash = number(wallet.get("balance")) - (margin if settings["trading_mode"] == "futures" else 0)
    # freqtrade's own books take the entry fee and funding at the exit. An exchange has taken them already.
    values = [_value(trade, by_its_books=has_own_share or settings["dry_run"]) for trade in held]
    return {
        "nav": rounded(cash + sum(values)),
        "cash": rounded(cash),
        "positions": [_position(trade, value) for trade, value in zip(held, values, strict=True)],
    }


def _value(trade: Json, *, by_its_books: bool) -> Decimal:
    """Without a price, it is valued at its stake, and prices are reported as frozen."""
    stake, amount, price = (number(trade[key]) for key in ("stake_amount", "amount", "current_rate"))
    if by_its_books or not price:
        return stake + number(trade["profit_abs"])
    gain = direction(trade) * amount * (price - number(trade["open_rate"]))
    return stake + gain - amount * price * number(trade["fee_close"])


def _position(trade: Json, value: Decimal) -> Json:
    is_priced = bool(trade["current_rate"])
    return {
        "id": trade["trade_id"],
        "asset": trade["pair"],
        "side": "short" if trade["is_short"] else "long",
        "size": trade["amount"],
        "entry_price": trade["open_rate"],
        "price": trade["current_rate"] if is_priced else None,
        "value": rounded(value) if is_priced else None,
        "pnl": trade["profit_abs"] if is_priced else None,
        "pnl_ratio": trade["profit_ratio"] if is_priced else None,
        "leverage": trade.get("leverage"),
        "stop_price": trade.get("stop_loss_abs") or None,
        "liquidation_price": trade.get("liquidation_price") or None,
        "opened_at": opened_at(trade),
        "tag": trade.get("enter_tag") or None,
        "venue": trade["exchange"],
    }
