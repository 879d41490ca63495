"""alert list, ack, snooze"""

import re
import time
from typing import Any

import msgspec

from app import words
from golem.alerts import Alert
from service.accounts.names import listed
from service.alerts import acknowledging
from service.alerts.cache import AlertCache
from service.base.errors import BardoError, NotFound, UsageError
from service.base.timestamps import stamp
from service.store.faults import StoreFault
from service.verbs.call import Call
from service.verbs.times import duration

PROBE_SECONDS = 3.0  # how long a local verb waits for the database's lock before it calls it locked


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
    cache = await alert_cache_of(call)
    alerts, now = cache.alerts_of(call.caller), time.time()
    key = call.core.access.resolve(call.caller, golem).key if golem else None
    found = [one for one in alerts.open + alerts.recent * all if key is None or key in one.golems]
    rows = [
        [
            one.id,
            one.severity.label,
            words.duration(now - one.opened_at),
            standing_of(one, now),
            sentence(one) + (f" ({one.acknowledged_by}: {one.note})" if one.note else ""),
        ]
        for one in found
    ]
    text = (
        call.table(["id", "severity", "age", "state", "what"], rows, ["age"]) if rows else "No open alerts."
    )
    data: dict[str, Any] = {"alerts": [as_json(one) for one in found]}
    windows = (one for one in cache.on_call_of(call.caller).windows if key in (None, one.golem))
    if resting := {call.core.access.name_for(call.caller, one.golem) for one in windows if one.covers(now)}:
        text += f"\nIn maintenance, so that their silence raises none: {listed(sorted(resting))}."
    if fault := await store_fault(call):
        data["store"] = fault_words(call, fault)
        text = f"{text if rows else 'No open alerts are known.'}\nWarning: {data['store']}."
    await call.answer(data, text)


async def acknowledge(call: Call, /, *alert: str, all: bool = False, note: str = "") -> None:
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
    stored = await acknowledging.acknowledge(alert_cache, call.caller, ids, note)
    said = f"Acknowledged {', '.join(ids)}." if ids else "There is nothing to acknowledge."
    if ids and not stored:
        said += " Until the database is back, that holds only on this worker, and a restart forgets it."
    await call.answer({"acknowledged": ids}, said)


async def snooze(call: Call, alert: str, span: str = "1h", /) -> None:
    """Quiet an alert for everybody, even if its cause goes and comes back.

    It is sent again if it is open when the snooze ends, or gets worse.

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


def sentence(alert: Alert) -> str:
    return f"{alert.title}; {alert.detail}" if alert.detail else alert.title


def standing_of(alert: Alert, now: float) -> str:
    if alert.closed_at is not None:
        return "recovered" if alert.ending else "closed" if alert.severity else "news"
    if alert.acknowledged_by:
        return f"ack {alert.acknowledged_by}"
    if alert.escalated_to and alert.is_pressing(now):
        return f"escalated to {alert.escalated_to}"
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
        if re.fullmatch(r"(a-)?\d+", name):
            return [name]  # for the alert service to say that it is not open
        raise
    if not (ids := [one.id for one in found if key in one.golems]):
        raise BardoError(f"{name} has no open alert.")
    return ids
