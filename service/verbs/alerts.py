"""alert list, ack, snooze, set, unset, thresholds"""

import re
import time
from typing import Any, Literal

import msgspec

from app import words
from golem.alerts import Alert, Metric, Rule, Threshold, positions_of
from golem.extension.soma import Portfolio
from golem.state import GolemState
from golem.state.kinds import is_agent
from golem.view import GolemKey
from service.alerts import acknowledging, threshold_setting
from service.alerts.cache import AlertCache
from service.base.errors import BardoError, NotFound, UsageError
from service.base.timestamps import stamp
from service.history.recorder import stored_state
from service.store.faults import StoreFault
from service.verbs.call import Call
from service.verbs.times import duration

MetricName = Literal["nav", "cash", "pnl", "balance", "runway", "vitality", "value", "profit", "health"]

PROBE_SECONDS = 3.0  # how long a local verb waits for the database's lock before it calls it locked
MAX_NAMED_POSITIONS = 20


async def alert_cache_of(call: Call) -> AlertCache:
    return call.runtime.alert_service.alert_cache if call.runtime else await AlertCache.load(call.core)


async def store_fault(call: Call) -> StoreFault | None:
    """Why the database takes no writes. A server knows; a local verb tries one."""
    database = call.core.database
    return database.health.fault if call.runtime else await database.probe(PROBE_SECONDS)


def fault_words(call: Call, fault: StoreFault) -> str:
    """Describe a database fault, and that a server's newest alerts are then only in its memory."""
    if call.runtime is None:
        return f"the database {fault}, so the newest alerts are missing here; ask the server over ssh"
    unseen = "" if call.runtime.pool.leases.alone else ", and other workers' newest alerts are missing here"
    return f"the database {fault}, so nothing is recorded{unseen}"


async def show(call: Call, golem: str | None = None, /, *, all: bool = False) -> None:
    """List the open alerts on your Golems, the worst first.

    Parameters
    ----------
    golem
        Only this one's.
    all
        Also the latest closed alerts and news.
    """
    alerts, now = (await alert_cache_of(call)).alerts_of(call.caller), time.time()
    key = call.core.access.resolve(call.caller, golem).key if golem else None
    found = [one for one in alerts.open + alerts.recent * all if key is None or key in one.golems]
    rows = [
        [
            one.id,
            one.severity.label,
            words.duration(now - one.opened_at),
            standing_of(one, now),
            sentence(one),
        ]
        for one in found
    ]
    text = (
        call.table(["id", "severity", "age", "state", "what"], rows, ["age"]) if rows else "No open alerts."
    )
    data: dict[str, Any] = {"alerts": [as_json(one) for one in found]}
    if fault := await store_fault(call):
        data["store"] = fault_words(call, fault)
        text = f"{text if rows else 'No open alerts are known.'}\nWarning: {data['store']}."
    await call.answer(data, text)


async def acknowledge(call: Call, /, *alert: str, all: bool = False) -> None:
    """Say that you have alerts in hand. They stop repeating, and everybody sees who answered.

    Parameters
    ----------
    all
        Every open alert that you may answer.
    """
    if bool(alert) == all:
        raise UsageError("Name the alerts to acknowledge, or give --all.")
    alert_cache = await alert_cache_of(call)
    if all:
        ids = [
            one.id
            for one in alert_cache.alerts_of(call.caller).open
            if one.may_answer and not one.acknowledged_by
        ]
    else:
        ids = list(dict.fromkeys(each for name in alert for each in _ids(call, alert_cache, name)))
    stored = await acknowledging.acknowledge(alert_cache, call.caller, ids)
    said = f"Acknowledged {', '.join(ids)}." if ids else "There is nothing to acknowledge."
    if ids and not stored:
        said += " Until the database is back, that holds only on this worker, and a restart forgets it."
    await call.answer({"acknowledged": ids}, said)


async def snooze(call: Call, alert: str, span: str = "1h", /) -> None:
    """Quiet an alert for everybody. It is sent again if it is still open afterwards, or gets worse.

    Parameters
    ----------
    span
        How long: 90s, 30m, 8h, 2d or 1w.
    """
    seconds = duration(span, "SPAN")
    alert_cache = await alert_cache_of(call)
    ids = _ids(call, alert_cache, alert)
    until = await acknowledging.snooze(alert_cache, call.caller, ids, seconds)
    await call.answer({"snoozed": ids, "until": until}, f"Snoozed {', '.join(ids)} until {stamp(until)}.")


async def set_threshold(
    call: Call,
    golem: str,
    figure: MetricName,
    side: Literal["below", "above"],
    limit: float,
    /,
    *,
    position: str | None = None,
    critical: bool = False,
) -> None:
    """Have an alert, for you alone, when a figure crosses a limit.

    Parameters
    ----------
    figure
        nav, cash or pnl (over 24 hours) in the Golem's own unit; balance in USDC; runway in hours; vitality
        in percent. With --position: value or profit in its unit, or a loan's health.
    side
        below or above.
    limit
        A number.
    position
        The position's id, as SOMA shows it.
    critical
        Repeat it until it is acknowledged.
    """
    key = call.core.access.resolve(call.caller, golem).key
    rule = Rule(metric=Metric(figure), side=side, limit=limit, position=position, critical=critical)
    state = await _state_of(call, key)
    rule = rule.in_unit_of(state)
    if position and rule.metric.of_position and call.runtime:
        await call.runtime.pool.fetch(key, Portfolio())
        portfolio = call.runtime.alert_service.portfolio(key)
        held = portfolio.value if portfolio else None
        known = held if portfolio else state.performance.positions
        if known is not None and position not in (ids := list(positions_of(state, held))):
            named = ", ".join(ids[:MAX_NAMED_POSITIONS]) + (", …" if ids[MAX_NAMED_POSITIONS:] else "")
            raise NotFound(f"{golem} holds no such position. It holds: {named or 'nothing'}.")
    _refuse_what_it_never_reports(golem, rule, state)
    [made] = await threshold_setting.set_thresholds(await alert_cache_of(call), call.caller, {key: rule})
    said = f"{made.id}: you will be told when {golem} has {rule}."
    await call.answer({"threshold": _threshold(call, made)}, said)


async def _state_of(call: Call, key: GolemKey) -> GolemState:
    if call.runtime is None:
        return await stored_state(call.core.database, key)
    await call.runtime.pool.wait_until_known([key])
    view = call.runtime.pool.view(key)
    return view.state if view else GolemState()


def _refuse_what_it_never_reports(golem: str, rule: Rule, state: GolemState) -> None:
    inner = rule.metric in (Metric.BALANCE, Metric.RUNWAY, Metric.VITALITY, Metric.HEALTH)
    lacking = inner or (rule.metric is Metric.PNL and rule.reading(state, None) is None)
    if lacking and is_agent(state) and state.control.trading is not None:
        raise UsageError(
            f"{golem} reports no {rule.metric.label}. Choose nav or cash, or a position's value or profit."
        )


async def unset_threshold(call: Call, threshold: str, /) -> None:
    """Remove one of your thresholds, and close its alert.

    Parameters
    ----------
    threshold
        Its id, from `alert thresholds`.
    """
    gone = await threshold_setting.remove_threshold(await alert_cache_of(call), call.caller, threshold)
    await call.answer({"removed": _threshold(call, gone)}, f"No longer watching for {gone.rule}.")


async def thresholds(call: Call) -> None:
    """List your thresholds."""
    found, name_for = (await alert_cache_of(call)).setup_of(call.caller).thresholds, call.core.access.name_for
    states = {key: await _state_of(call, key) for key in {one.golem for one in found if not one.rule.unit}}
    rows = [
        [
            one.id,
            name_for(call.caller, one.golem),
            "critical" if one.rule.critical else "warning",
            one.rule.in_unit_of(states.get(one.golem, GolemState())),
        ]
        for one in found
    ]
    text = call.table(["id", "golem", "severity", "when"], rows)
    none = "You have no thresholds. Set one with `alert set GOLEM nav below 950`."
    await call.answer({"thresholds": [_threshold(call, one) for one in found]}, text if rows else none)


def sentence(alert: Alert) -> str:
    return f"{alert.title}; {alert.detail}" if alert.detail else alert.title


def standing_of(alert: Alert, now: float) -> str:
    if alert.closed_at is not None:
        return "recovered" if alert.ending else "closed" if alert.severity else "news"
    if alert.acknowledged_by:
        return f"ack {alert.acknowledged_by}"
    return (
        "open" if alert.is_pressing(now) else f"snoozed {words.duration((alert.snoozed_until or now) - now)}"
    )


def as_json(alert: Alert) -> dict[str, Any]:
    fields = msgspec.structs.asdict(alert) | {"severity": alert.severity.label, "golems": alert.names}
    return {name: value for name, value in fields.items() if name != "names"}


def _ids(call: Call, alert_cache: AlertCache, name: str) -> list[str]:
    found = alert_cache.alerts_of(call.caller).open
    if any(one.id == name for one in found):
        return [name]
    try:
        key = call.core.access.resolve(call.caller, name).key
    except NotFound:
        if re.fullmatch(r"a-\d+", name):
            return [name]  # for the alert service to say that it is not open
        raise
    if not (ids := [one.id for one in found if key in one.golems]):
        raise BardoError(f"{name} has no open alert.")
    return ids


def _threshold(call: Call, threshold: Threshold) -> dict[str, Any]:
    golem = call.core.access.name_for(call.caller, threshold.golem)
    return {"id": threshold.id, "golem": golem, **msgspec.structs.asdict(threshold.rule)}
