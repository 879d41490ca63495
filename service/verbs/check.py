"""`check`: one line and an exit code, as Nagios, Icinga and their kin expect of a plugin."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from typing import Any

from golem.alerts import Alert, ChannelKind, Topic
from golem.roles import Role
from golem.values import Mode
from golem.view import GolemKey, LinkStatus
from service.accounts.caller import Caller
from service.alerts.cache import AlertCache
from service.alerts.escalation import faults
from service.base.errors import BardoError
from service.history.status_summary import StatusSummary
from service.history.stored import UNHEARD, UNWATCHED
from service.store.faults import StoreFault
from service.verbs.alerts import alert_cache_of, as_json, fault_words, sentence, standing_of, store_fault
from service.verbs.call import Call
from service.verbs.selection import chosen
from service.verbs.status import summaries_of

MAX_LINES = 30
MAX_NAMED = 6


class PluginState(IntEnum):
    OK = 0
    WARNING = 1
    CRITICAL = 2
    UNKNOWN = 3


Problem = tuple[PluginState, str]


async def check(call: Call, golem: str | None = None, /) -> int:
    """Say how your Golems stand, as a monitoring plugin: exit 0 is OK, 1 warning, 2 critical, 3 unknown.

    Every open alert counts, acknowledged or not. A real Golem with no tested channel is a warning, and so is
    having no dead man's switch. A database that takes no writes is critical.

    Parameters
    ----------
    golem
        Only this one.
    """
    alerts: list[Alert] = []
    status_summaries: Mapping[GolemKey, StatusSummary] = {}
    try:
        status_summaries = await summaries_of(call, [one.key for one in chosen(call, golem)])
        alert_cache = await alert_cache_of(call)
        still_open = alert_cache.alerts_of(call.caller).open
        alerts = [one for one in still_open if not one.golems or status_summaries.keys() & set(one.golems)]
        found = _problems(call, alert_cache, status_summaries, alerts, await store_fault(call))
        problems = sorted(found, key=lambda problem: -problem[0])
    except BardoError as error:
        problems = [(PluginState.UNKNOWN, str(error))]
    state = problems[0][0] if problems else PluginState.OK
    living = [one for one in status_summaries.values() if one.mode is not Mode.DEAD]
    figures = {
        "reporting": sum(one.link is LinkStatus.LIVE for one in living),
        "total": len(status_summaries),
        "critical": sum(level is PluginState.CRITICAL for level, _ in problems),
        "warning": sum(level is PluginState.WARNING for level, _ in problems),
    }
    data: dict[str, Any] = {
        "state": state.name.lower(),
        **figures,
        "problems": [{"state": level.name.lower(), "text": text} for level, text in problems],
        "alerts": [as_json(one) for one in alerts],
    }
    await call.answer(data, _text(state, problems, figures, len(living)))
    return state


def _problems(
    call: Call,
    alert_cache: AlertCache,
    status_summaries: Mapping[GolemKey, StatusSummary],
    alerts: Sequence[Alert],
    fault: StoreFault | None,
) -> Iterator[Problem]:
    def named(keys: Sequence[GolemKey]) -> str:
        more = f" and {len(keys) - MAX_NAMED} more" if len(keys) > MAX_NAMED else ""
        return ", ".join(call.core.access.name_for(call.caller, key) for key in keys[:MAX_NAMED]) + more

    living = {key: one for key, one in status_summaries.items() if one.mode is not Mode.DEAD}
    if not status_summaries:
        yield PluginState.UNKNOWN, "you have no Golems"
    if call.runtime and not call.runtime.alert_service.all_watch():
        yield PluginState.UNKNOWN, "alerts have stopped; see the server's log"
    if fault and not any(alert.topic is Topic.STORE for alert in alerts):
        yield PluginState.CRITICAL, fault_words(call, fault)
    # A server that can't write can't tell a local verb that it runs, either.
    if not fault and any(one.reason in (UNHEARD, UNWATCHED) for one in living.values()):
        yield PluginState.UNKNOWN, "no server is watching; `bardo serve` starts one"
    now = time.time()
    for alert in alerts:
        yield PluginState(alert.severity), f"{sentence(alert)} ({alert.id}, {standing_of(alert, now)})"
    told = {
        key for one in alerts if one.topic in (Topic.SILENCE, Topic.LINK, Topic.TOKEN) for key in one.golems
    }
    told |= alert_cache.in_maintenance(now)
    if away := [key for key, one in living.items() if key not in told and one.link is not LinkStatus.LIVE]:
        yield PluginState.WARNING, f"not reporting just now: {named(away)}"
    covered = _covered(alert_cache, call.caller)
    real = [key for key in living if not call.core.access.golems[key].simulated]
    if bare := [key for key in real if key not in covered]:
        yield (
            PluginState.WARNING,
            f"no tested channel carries the alerts of {named(bare)}; see `help alert connect`",
        )
    if real and not _has_a_switch(alert_cache, call.caller, real):
        yield (
            PluginState.WARNING,
            "nothing would notice Bardo's own death; add a switch with `alert connect NAME heartbeat`",
        )
    escalations = (one for one in alert_cache.on_call_of(call.caller).escalations if one.golem in living)
    broken: defaultdict[str, list[GolemKey]] = defaultdict(list)
    for escalation, why in faults(alert_cache, escalations):
        broken[why].append(escalation.golem)
    for why, keys in broken.items():
        yield PluginState.WARNING, f"the alerts of {named(keys)} would escalate to nobody: {why}"
    for channel in alert_cache.channels_of(call.caller.user_id).values():
        if channel.error:
            yield PluginState.WARNING, f"channel {channel.name} is {channel.standing}"


def _has_a_switch(alert_cache: AlertCache, asker: Caller, keys: Sequence[GolemKey]) -> bool:
    """Whether a dead man's switch works for the asker, an admin, or somebody who could halt these."""
    access = alert_cache.core.access
    for user_id, channels in alert_cache.channels.items():
        switches = (one for one in channels.values() if one.kind is ChannelKind.HEARTBEAT)
        if any(one.tested_at and not one.error for one in switches):
            user = Caller(user_id=user_id, name="")
            responds = any((access.role(user, key) or Role.VIEWER) >= Role.RESPONDER for key in keys)
            if user_id == asker.user_id or access.is_admin(user) or responds:
                return True
    return False


def _covered(alert_cache: AlertCache, asker: Caller) -> set[GolemKey]:
    """The Golems whose silence would reach the asker, or somebody who could halt them."""
    keys: set[GolemKey] = set()
    for user_id, channels in alert_cache.channels.items():
        if any(one.tested_at and not one.error and Topic.SILENCE in one.topics for one in channels.values()):
            roster = alert_cache.core.access.roster(Caller(user_id=user_id, name=""))
            keys.update(one.key for one in roster if one.role >= Role.RESPONDER or user_id == asker.user_id)
    return keys


def _text(state: PluginState, problems: Sequence[Problem], figures: Mapping[str, int], living: int) -> str:
    reporting = f"{figures['reporting']} of {living} reporting"
    more = f" (+{len(problems) - 1} more)" if len(problems) > 1 else ""
    summary = f"{problems[0][1].rstrip('.')}{more}; {reporting}" if problems else reporting
    rest = [f"{level.name}: {text}" for level, text in problems[1:MAX_LINES]]
    # A bar starts the performance data, so none may come from a Golem's words.
    first, *rest = (line.replace("|", "¦") for line in (f"BARDO {state.name} - {summary}", *rest))
    return "\n".join([f"{first} | {' '.join(f'{name}={count}' for name, count in figures.items())}", *rest])
