"""The app's requests to the alert service."""

from app import words
from golem import alerts
from golem.view import GolemKey
from service.accounts.caller import Caller
from service.alerts import acknowledging, channels
from service.alerts.cache import AlertCache
from service.base.errors import BardoError


async def handle_request(
    cache: AlertCache, caller: Caller, key: GolemKey, request: alerts.AlertRequest
) -> str:
    """Does it, and returns what to tell the user."""
    match request:
        case alerts.Acknowledge(alert_id):
            await acknowledging.acknowledge(cache, caller, [alert_id])
            return f"{alert_id} is acknowledged."
        case alerts.Snooze(alert_id, seconds):
            await acknowledging.snooze(cache, caller, [alert_id], seconds)
            return f"{alert_id} is snoozed for {words.duration(seconds)}."
        case alerts.SetThreshold(rule):
            await acknowledging.set_threshold(cache, caller, key, rule)
            return f"You will be told when {cache.core.access.name_for(caller, key)} has {rule}."
        case alerts.RemoveThreshold(threshold_id):
            gone = await acknowledging.remove_threshold(cache, caller, threshold_id)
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
