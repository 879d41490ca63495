"""maintenance, alert escalate"""

from collections.abc import Sequence
from typing import Any

from golem.oncall import EndMaintenance, Escalation, SetEscalation, StartMaintenance, Window
from golem.roles import Role
from golem.times import format_duration
from service.accounts.names import listed
from service.alerts import escalation
from service.alerts.maintenance import end_maintenance, start_maintenance
from service.base.errors import UsageError
from service.verbs.alerts import alert_cache_of
from service.verbs.call import Call
from service.verbs.selection import chosen_many, chosen_to_change
from service.verbs.times import CallerTime, caller_time
from service.verbs.times import duration as seconds_in

USUAL_WAIT = "10m"


async def maintenance(
    call: Call,
    golem: tuple[str, ...],
    duration: str | None = None,
    /,
    *,
    all: bool = False,
    tag: str | None = None,
    at: str | None = None,
    note: str = "",
    end: bool = False,
) -> None:
    """Keep silence and lost links from paging anybody for a while. Without a duration, list the windows.

    Liquidations, thresholds, breakers and broken halts still page, and so does whatever is still wrong at
    the end. It needs the responder role.

    Parameters
    ----------
    duration
        How long: 90s, 30m, 8h, or up to 7d.
    all
        Every Golem on which you are a responder or more.
    at
        When it starts, in your zone: 8h, 22:00 or 2030-01-31T18:00. Default: now.
    end
        End their windows now. If none is running, call off those that are planned.
    """
    cache, times = await alert_cache_of(call), await caller_time(call)
    if (at is not None or note) and (end or duration is None):
        raise UsageError("--at and --note go with a duration, as in `maintenance quill 2h --at 22:00`.")
    if end:
        names = golem if duration is None else (*golem, duration)
        keys = tuple(one.key for one in chosen_to_change(call, names, tag, all, Role.RESPONDER))
        windows = await end_maintenance(cache, call.caller, EndMaintenance(keys))
        text = _ended(call, windows)
        left = [one for one in cache.on_call_of(call.caller).windows if one.golem in keys]
        if planned := [one for one in left if one.starts_at > times.now]:
            text += f" Still planned: {_names(call, planned)}. The same line again calls that off."
    elif duration is not None:
        keys = tuple(one.key for one in chosen_to_change(call, golem, tag, all, Role.RESPONDER))
        starts_at = None if at in (None, "now") else times.start(at or "")
        request = StartMaintenance(keys, seconds_in(duration, "DURATION"), starts_at, note)
        windows = await start_maintenance(cache, call.caller, request)
        start = f" from {times.stamp(starts_at)}" if starts_at else ""
        text = (
            f"Maintenance of {_names(call, windows)}{start} until {times.stamp(windows[0].ends_at)}. "
            "Silence and lost links don't page in it; money events still do."
        )
    else:
        keys = tuple(one.key for one in chosen_many(call, golem, tag, all))
        known = cache.on_call_of(call.caller).windows
        windows = [one for one in known if one.golem in keys and one.ends_at > times.now]
        text = _table(call, windows, times)
    await call.answer({"windows": [window_json(call, one) for one in windows]}, text)


def window_json(call: Call, window: Window) -> dict[str, Any]:
    return {
        "golem": call.core.access.name_for(call.caller, window.golem),
        "starts_at": window.starts_at,
        "ends_at": window.ends_at,
        "by": window.by,
        "note": window.note,
    }


def _ended(call: Call, windows: Sequence[Window]) -> str:
    if not windows:
        return "There is no maintenance to end."
    if windows[0].ends_at < windows[0].starts_at:
        return f"The planned maintenance of {_names(call, windows)} is called off."
    return f"Maintenance of {_names(call, windows)} has ended. Whatever is still wrong now pages."


def _table(call: Call, windows: Sequence[Window], times: CallerTime) -> str:
    rows = [
        [
            _names(call, [one]),
            "now" if one.covers(times.now) else times.stamp(one.starts_at),
            times.stamp(one.ends_at),
            one.by,
            one.note,
        ]
        for one in windows
    ]
    none = "No maintenance is running or planned. Start some with `maintenance GOLEM 2h`."
    return call.table(["golem", "from", "until", "by", "note"], rows) if rows else none


async def escalate(
    call: Call,
    *golem: str,
    all: bool = False,
    tag: str | None = None,
    to: str | None = None,
    after: str | None = None,
    off: bool = False,
) -> None:
    """Page a named person when a critical alert goes unacknowledged. Without --to, list who is named.

    It reaches each of their channels, whichever events those take. A Golem has one such person, who must
    be a responder on it.

    Parameters
    ----------
    all
        Every Golem on which you are a responder or more.
    to
        Who is paged.
    after
        How long an alert waits first, from 1m to 24h. Default: 10m.
    off
        Escalate to nobody.
    """
    if (off and to is not None) or (after is not None and to is None):
        raise UsageError("Give --to USER, with --after if you like, or else --off.")
    cache = await alert_cache_of(call)
    if off or to is not None:
        keys = tuple(one.key for one in chosen_to_change(call, golem, tag, all, Role.RESPONDER))
        request = SetEscalation(keys, to, seconds_in(after or USUAL_WAIT, "--after", bare_unit=60))
        await escalation.set_escalation(cache, call.caller, request)
    else:
        keys = tuple(one.key for one in chosen_many(call, golem, tag, all))
    found = [one for one in cache.on_call_of(call.caller).escalations if one.golem in keys]
    faults = dict(escalation.faults(cache, found))
    data = [
        {"golem": _names(call, [one]), "to": one.to, "after_seconds": one.seconds, "warning": faults.get(one)}
        for one in found
    ]
    if to is not None:
        after = format_duration(request.seconds)
        text = f"Critical alerts of {_names(call, found)} escalate to {to} after {after} unacknowledged."
    elif found:
        rows = [
            [_names(call, [one]), one.to, format_duration(one.seconds), faults.get(one, "")] for one in found
        ]
        text = call.table(["golem", "to", "after", "warning"], rows)
    else:
        text = "Their alerts escalate to nobody. Name somebody with `alert escalate GOLEM --to USER`."
    await call.answer({"escalations": data}, text)
    if to is not None and not call.json and (why := escalation.unreachable(cache, call.core.access.user(to))):
        await call.warn(f"Warning: {why}.")


def _names(call: Call, items: Sequence[Window | Escalation]) -> str:
    keys = dict.fromkeys(one.golem for one in items)
    return listed([call.core.access.name_for(call.caller, key) for key in keys])
