"""The app's orders to the alert service."""

from app import words
from golem import alerts
from golem.receipts import Outcome, Receipt
from golem.view import GolemKey
from service.accounts.caller import Caller
from service.alerts import acknowledging, channels
from service.alerts.cache import AlertCache
from service.base.errors import BardoError


async def handle_request(
    alert_cache: AlertCache, caller: Caller, key: GolemKey, order: alerts.AlertOrder
) -> Receipt:
    try:
        outcome, said = Outcome.ACCEPTED, await _do(alert_cache, caller, key, order)
    except BardoError as error:
        outcome, said = Outcome.REFUSED, str(error)
    return Receipt(id="", golem="", kind=order.kind, outcome=outcome, reason=said)


async def _do(alert_cache: AlertCache, caller: Caller, key: GolemKey, order: alerts.AlertOrder) -> str:
    match order:
        case alerts.Acknowledge(alert_id):
            await acknowledging.acknowledge(alert_cache, caller, [alert_id])
            return f"{alert_id} is acknowledged."
        case alerts.Snooze(alert_id, seconds):
            await acknowledging.snooze(alert_cache, caller, [alert_id], seconds)
            return f"{alert_id} is snoozed for {words.duration(seconds)}."
        case alerts.SetThreshold(rule):
            await acknowledging.set_threshold(alert_cache, caller, key, rule)
            return f"You will be told when {alert_cache.core.access.name_for(caller, key)} has {rule}."
        case alerts.RemoveThreshold(threshold_id):
            gone = await acknowledging.remove_threshold(alert_cache, caller, threshold_id)
            return f"No longer watching for {gone.rule}."
        case alerts.AddChannel(name, kind, secret) if not kind.is_door:
            await channels.add_channel(alert_cache, caller, name, kind, secret)
            return f"{name} is added. Press t to test it."
        case alerts.ChooseTopic(name, topic, wanted):
            await channels.choose_topics(alert_cache, caller, name, {topic: wanted})
            return ""
        case alerts.TryChannel(name):
            return await channels.try_channel(alert_cache, caller, name)
        case alerts.RemoveChannel(name):
            await channels.remove_channel(alert_cache, caller, name)
            return f"{name} is removed."
    raise BardoError("The watchdog has no such order.")
