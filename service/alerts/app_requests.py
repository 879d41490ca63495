"""The app's requests to the alert service."""

from collections.abc import Iterable

from app import words
from golem import alerts, oncall
from golem.state import GolemState
from golem.view import GolemKey
from service.accounts.caller import Caller
from service.accounts.names import listed
from service.alerts import acknowledging, channels, escalation, maintenance, threshold_setting
from service.alerts.cache import AlertCache
from service.base.errors import BardoError
from service.pool.pool import Pool


async def handle_request(
    cache: AlertCache, caller: Caller, key: GolemKey, request: alerts.AlertRequest, pool: Pool
) -> str:
    """Does it, and returns what to tell the user."""

    def named(keys: Iterable[GolemKey]) -> str:
        return listed([cache.core.access.name_for(caller, one) for one in dict.fromkeys(keys)])

    match request:
        case alerts.Acknowledge(alert_id, note):
            await acknowledging.acknowledge(cache, caller, [alert_id], note)
            return f"{alert_id} is acknowledged."
        case alerts.Snooze(alert_id, seconds):
            await acknowledging.snooze(cache, caller, [alert_id], seconds)
            return f"{alert_id} is snoozed for {words.duration(seconds)}."
        case alerts.SetThreshold(rule, private, golems):
            keys = [cache.core.access.check(caller, one).key for one in golems or [key]]
            states = {one: view.state if (view := pool.view(one)) else GolemState() for one in keys}
            rules = {one: rule.in_unit_of(s) for one, s in states.items() if not rule.is_never_reported(s)}
            if not rules:
                raise BardoError(
                    f"No {rule.metric.label} is reported by {named(keys)}. Choose another figure."
                )
            made = await threshold_setting.set_thresholds(cache, caller, rules, private=private)
            who = "You" if any(one.user_id for one in made) else "You and the team"
            what = f"any of {named(rules)} has {rule}" if made[1:] else f"{named(rules)} has {made[0].rule}"
            return f"{who} will be told when {what}."
        case oncall.StartMaintenance(golems, seconds, starts_at):
            await maintenance.start_maintenance(cache, caller, request)
            when = "is planned" if starts_at else "has begun"
            return f"Maintenance of {named(golems)} {when}, for {words.duration(seconds)}."
        case oncall.EndMaintenance():
            if not (ended := await maintenance.end_maintenance(cache, caller, request)):
                return "There is no maintenance to end."
            over = "is called off" if ended[0].ends_at < ended[0].starts_at else "has ended"
            return f"Maintenance of {named(one.golem for one in ended)} {over}."
        case oncall.SetEscalation(golems, to, seconds):
            await escalation.set_escalation(cache, caller, request)
            if to is None:
                return f"The alerts of {named(golems)} no longer escalate."
            warning = escalation.unreachable(cache, cache.core.access.user(to))
            said = f"Critical alerts of {named(golems)} escalate to {to} after {words.duration(seconds)}."
            return f"{said} {warning}." if warning else said
        case alerts.RemoveThreshold(threshold_id):
            gone = await threshold_setting.remove_threshold(cache, caller, threshold_id)
            return f"No longer watching for {gone.rule}."
        case alerts.AddChannel(name, kind, secret) if not kind.is_door:
            await channels.add_channel(cache, caller, name, kind, secret)
            return f"{name} is added. Press t to test it."
        case alerts.ChooseTopic(name, topic, wanted):
            await channels.choose_topics(cache, caller, name, {topic: wanted})
            return ""
        case alerts.TryChannel(name):
            return await channels.try_channel(cache, caller, name)
        case alerts.RemoveChannel(name):
            await channels.remove_channel(cache, caller, name)
            return f"{name} is removed."
    raise BardoError("The alert service has no such request.")
