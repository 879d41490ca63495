"""SOMA: the credit and where it goes, and the keys that spend the capital."""

from collections import defaultdict

from simulator.extension.part import Part, facts, history, ms, ref
from simulator.extension.trades import moment
from simulator.model.custody import SessionKey
from simulator.model.golem import Golem
from simulator.model.records import Json, Trade
from simulator.model.scenarios import DAY, HOUR


def _budget(golem: Golem, since: float) -> Json:
    budget = golem.budget
    return {
        "balance_usd": max(0.0, budget.balance),
        "burn_per_hour_usd": budget.burn_per_hour(golem.now),
        "income_per_hour_usd": budget.topped_up
        * HOUR
        / max(golem.now - since, budget.burn_seconds(golem.now)),
        "hours_to_empty": golem.credit_hours,
        "allocation": facts(budget.burn_by_category(golem.now)),
        "cap_state": budget.cap_state(golem.cap)[0],
        "daily_cap_usd": golem.cap,
        "spent_today_usd": budget.spent_today,
        "cap_resets_at": ms((golem.now // DAY + 1) * DAY),
        "burn_history": history((tick.at, tick.burn) for tick in golem.ticks),
        "balance_history": history((tick.at, tick.balance) for tick in golem.ticks),
    }


def _spent(trade: Trade) -> float:
    return trade.usd if trade.action in ("buy", "deposit") else 0.0


def _key(golem: Golem, key: SessionKey) -> Json:
    signed = [
        (t.permit, t) for t in reversed(golem.trades) if t.permit and t.permit.key_address == key.address
    ]
    return {
        "id": key.address,
        "address": key.address,
        "scope": ("swap", "deposit", "withdraw", "lp"),
        "state": "active" if key is golem.custody.key else "expired",
        "expires_at": ms(key.expires_at),
        "last_used_at": ms(key.used_at),
        "operations": key.operations,
        "spent_usd": sum(_spent(trade) for _, trade in signed),
        "permits": [
            ref("permit", permit.id, f"{trade.action} {trade.asset}") for permit, trade in signed[:8]
        ],
    }


def _custody(golem: Golem) -> Json:
    custody = golem.custody
    spends = [trade for trade in golem.trades if _spent(trade)]
    by_day: defaultdict[float, float] = defaultdict(float)
    for trade in spends:
        by_day[trade.at // DAY * DAY] += trade.usd
    return {
        "mode": "delegation",
        "owner_address": golem.identity.owner_address,
        "wallet_address": golem.identity.wallet_address,
        "delegation_hash": custody.delegation_hash,
        "caveats": custody.caveats,
        "expires_at": ms(custody.expires_at),
        "daily_limit_usd": golem.spending_limit,
        "spent_today_usd": custody.spent_on(golem.now),
        "keys": [_key(golem, key) for key in reversed(custody.keys)],
        "spend_by_day": history(by_day.items()),
        "spends": [moment(trade) for trade in reversed(spends[-100:])],
    }


def build(golem: Golem) -> Part:
    since = golem.now
    return Part(resources={"budget": lambda _: _budget(golem, since), "custody": lambda _: _custody(golem)})
