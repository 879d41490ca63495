"""alert set, unset, thresholds"""

from typing import Any, Literal

import msgspec

from golem.alerts import Metric, Rule, Threshold, positions_of
from golem.extension.soma import Portfolio
from golem.state import GolemState
from golem.view import GolemKey
from service.accounts.names import listed
from service.alerts.threshold_setting import remove_threshold, set_thresholds
from service.base.errors import NotFound, UsageError
from service.history.stored import stored_state
from service.verbs.alerts import alert_cache_of
from service.verbs.call import Call
from service.verbs.selection import chosen_to_change

MetricName = Literal["nav", "cash", "pnl", "balance", "runway", "vitality", "value", "profit", "health"]

MAX_NAMED_POSITIONS = 20


async def add(
    call: Call,
    golem: tuple[str, ...],
    figure: MetricName,
    side: Literal["below", "above"],
    limit: float,
    /,
    *,
    all: bool = False,
    tag: str | None = None,
    position: str | None = None,
    critical: bool = False,
    private: bool = False,
) -> None:
    """Have an alert when a figure crosses a limit. It belongs to the Golem, so its whole team gets it.

    Parameters
    ----------
    figure
        nav, cash or pnl (over 24 hours) in the Golem's own unit; balance in USDC; runway in hours; vitality
        in percent. With --position: value or profit in its unit, or a loan's health.
    side
        below or above.
    limit
        A number.
    all
        Each Golem that you have now, less those that never report the figure.
    position
        The position's id, as SOMA shows it.
    critical
        Repeat it until it is acknowledged.
    private
        Keep it to yourself. A viewer's always is.
    """
    keys = [one.key for one in chosen_to_change(call, golem, tag, all)]
    names = {key: call.core.access.name_for(call.caller, key) for key in keys}
    if position and len(keys) > 1:
        raise UsageError("A position is one Golem's. Name only that Golem.")
    rule = Rule(metric=Metric(figure), side=side, limit=limit, position=position, critical=critical)
    states = await _states_of(call, keys)
    if position and rule.metric.of_position:
        await _require_position(call, keys[0], states[keys[0]], position)
    lacking = [names[key] for key in keys if rule.is_never_reported(states[key])]
    lack = f"{listed(lacking)} {'report' if lacking[1:] else 'reports'} no {rule.metric.label}"
    if lacking and (golem or len(lacking) == len(keys)):
        raise UsageError(f"{lack}. Choose nav or cash, or a position's value or profit.")
    rules = {key: rule.in_unit_of(states[key]) for key in keys if names[key] not in lacking}
    made = await set_thresholds(await alert_cache_of(call), call.caller, rules, private=private)
    lines = [
        f"{one.id}: {'you' if one.user_id else 'you and its team'} will be told when "
        f"{names[one.golem]} has {rules[one.golem]}."
        for one in made
    ]
    if lacking:
        lines.append(f"Left out: {lack}.")
    described = [_as_json(call, one) for one in made]
    await call.answer(
        {"threshold": described[0], "thresholds": described, "left_out": lacking}, "\n".join(lines)
    )


async def _states_of(call: Call, keys: list[GolemKey]) -> dict[GolemKey, GolemState]:
    if call.runtime is None:
        return {key: await stored_state(call.core.database, key) for key in keys}
    await call.runtime.pool.wait_until_known(keys)
    return {key: view.state if (view := call.runtime.pool.view(key)) else GolemState() for key in keys}


async def _require_position(call: Call, key: GolemKey, state: GolemState, position: str) -> None:
    """Refuse a position that the Golem is known not to hold. Only a server can tell."""
    if call.runtime is None:
        return
    await call.runtime.pool.fetch(key, Portfolio())
    portfolio = call.runtime.alert_service.portfolio(key)
    held = portfolio.value if portfolio else None
    known = held if portfolio else state.performance.positions
    if known is not None and position not in (ids := list(positions_of(state, held))):
        named = ", ".join(ids[:MAX_NAMED_POSITIONS]) + (", …" if ids[MAX_NAMED_POSITIONS:] else "")
        name = call.core.access.name_for(call.caller, key)
        raise NotFound(f"{name} holds no such position. It holds: {named or 'nothing'}.")


async def remove(call: Call, threshold: str, /) -> None:
    """Remove a threshold, and close its alert. A Golem's needs the responder role.

    Parameters
    ----------
    threshold
        Its id, from `alert thresholds`.
    """
    gone = await remove_threshold(await alert_cache_of(call), call.caller, threshold)
    await call.answer({"removed": _as_json(call, gone)}, f"No longer watching for {gone.rule}.")


async def show(call: Call) -> None:
    """List your Golems' thresholds, and your private ones."""
    found, name_for = (await alert_cache_of(call)).setup_of(call.caller).thresholds, call.core.access.name_for
    states = await _states_of(call, list({one.golem for one in found if not one.rule.unit}))
    rows = [
        [
            one.id,
            name_for(call.caller, one.golem),
            "critical" if one.rule.critical else "warning",
            one.rule.in_unit_of(states.get(one.golem, GolemState())),
            one.audience,
        ]
        for one in found
    ]
    text = call.table(["id", "golem", "severity", "when", "for"], rows)
    none = "You have no thresholds. Set one with `alert set GOLEM nav below 950`."
    await call.answer({"thresholds": [_as_json(call, one) for one in found]}, text if rows else none)


def _as_json(call: Call, threshold: Threshold) -> dict[str, Any]:
    return {
        "id": threshold.id,
        "golem": call.core.access.name_for(call.caller, threshold.golem),
        **msgspec.structs.asdict(threshold.rule),
        "private": threshold.user_id is not None,
        "by": threshold.by or call.caller.name,
    }
