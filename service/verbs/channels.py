"""alert channels, connect, events, test, disconnect"""

from typing import Any, Literal

from golem.alerts import TOPIC_HELP, Channel, ChannelKind, Topic
from service.alerts import channels
from service.alerts.target_parsing import MAX_TARGET_BYTES, WANTED
from service.base.errors import BardoError, Exit, UsageError, did_you_mean
from service.verbs.alerts import alert_cache_of
from service.verbs.call import STANDARD_INPUT, Call

KindName = Literal[
    "ntfy",
    "slack",
    "email",
    "pagerduty",
    "opsgenie",
    "pushover",
    "telegram",
    "discord",
    "webhook",
    "apprise",
    "heartbeat",
]


async def show(call: Call) -> None:
    """List your channels. A secret is never shown."""
    found = (await alert_cache_of(call)).setup_of(call.caller).channels
    rows = [[one.name, one.kind, one.place or None, _count(one), one.standing] for one in found]
    text = call.table(["name", "kind", "leads to", "events", "state"], rows)
    if not any(one.kind.takes_notifications for one in found):
        text += "\nNo alert reaches you while you are away. See `help alert connect`."
    await call.answer({"channels": [_json(one) for one in found]}, text)


async def connect(call: Call, name: str, kind: KindName, /, *, events: str | None = None) -> None:
    """Add a channel, or give one a new secret. Its address comes on standard input, and is sealed.

    For ntfy give the topic's address, and its token if it has one; for slack and discord, the webhook's
    address; for email, the lines server: HOST:PORT, user: NAME, password: SECRET and to: ADDRESS; for
    pagerduty and opsgenie, the integration's key, then eu if your account is there; for pushover, your user
    key, then an application's token; for telegram, the bot's token and the chat's id; for webhook, an address
    and, if you have one, a signing secret; for heartbeat, the address of a dead man's switch.

    Parameters
    ----------
    name
        Lower-case letters, digits and hyphens.
    kind
        ntfy, slack, email, pagerduty, opsgenie, pushover, telegram, discord, webhook or heartbeat; on the
        server's own command line, also apprise.
    events
        Only these, set apart by commas. Without it, trouble and no news. `alert events terminal` lists them.
    """
    topics = None if events is None else _topics(events)
    call.core.access.require_full_key(call.caller)
    if call.streams.width is not None:
        await call.warn(f"Paste {WANTED[ChannelKind(kind)]}. End with Enter and Ctrl+D.")
    alert_cache, pasted = await alert_cache_of(call), await call.read(STANDARD_INPUT, MAX_TARGET_BYTES)
    made = await channels.add_channel(alert_cache, call.caller, name, ChannelKind(kind), pasted, topics)
    said = f"Added {name}, sealed. Test it with `alert test {name}`."
    said += f"\nIts messages are signed with this secret, which is shown only now:\n{made}" if made else ""
    added = _json(channels.channel_named(alert_cache, call.caller, name))
    await call.answer({"channel": added, "signing_secret": made}, said)


async def events(call: Call, channel: str, /, *, on: str = "", off: str = "") -> None:
    """Show or choose the events that a channel takes.

    Parameters
    ----------
    channel
        Its name. Everybody has terminal and web.
    on
        Events to add, set apart by commas, or all.
    off
        Events to leave out, or all. With both flags, --on wins.
    """
    alert_cache = await alert_cache_of(call)
    if changes := dict.fromkeys(_topics(off), False) | dict.fromkeys(_topics(on), True):
        await channels.choose_topics(alert_cache, call.caller, channel, changes)
    found = channels.channel_named(alert_cache, call.caller, channel)
    rows = [[topic, "on" if topic in found.topics else "off", text] for topic, text in TOPIC_HELP.items()]
    await call.answer({"channel": _json(found)}, call.table(["event", "sent", "when"], rows))


async def test(call: Call, channel: str | None = None, /) -> Exit:
    """Send a test message now, as a critical alert would go, and say whether it arrived.

    Parameters
    ----------
    channel
        Its name. Without one, all that you added.
    """
    alert_cache = await alert_cache_of(call)
    own = alert_cache.setup_of(call.caller).channels
    names = [channel] if channel else [one.name for one in own if not one.kind.is_door]
    if not names:
        raise BardoError("You have no channel to test. Add one with `alert connect`.")
    errors: dict[str, str | None] = {}
    said: dict[str, str] = {}
    for name in names:
        channels.channel_named(alert_cache, call.caller, name)
        try:
            said[name] = await channels.try_channel(alert_cache, call.caller, name)
            errors[name] = None
        except BardoError as error:
            errors[name] = str(error)
    await call.answer(
        {"tests": [{"channel": name, "arrived": not why, "error": why} for name, why in errors.items()]},
        "\n".join(why or said[name] for name, why in errors.items()),
    )
    return Exit.FAILED if any(errors.values()) else Exit.DONE


async def disconnect(call: Call, channel: str, /) -> None:
    """Remove a channel, with its secret and the messages that wait for it.

    Parameters
    ----------
    channel
        Its name.
    """
    await channels.remove_channel(await alert_cache_of(call), call.caller, channel)
    await call.answer({"removed": channel}, f"Removed {channel}.")


def _topics(text: str) -> list[Topic]:
    names, known = text.lower().replace("_", "-").replace(",", " ").split(), [topic.value for topic in Topic]
    for name in names:
        if name not in (*known, "all"):
            hint = did_you_mean(name, known) or f" The events are {', '.join(known)}."
            raise UsageError(f"There is no event {name[:40]}.{hint}")
    return [topic for topic in Topic if topic in names or "all" in names]


def _count(channel: Channel) -> str | None:
    return None if channel.kind is ChannelKind.HEARTBEAT else f"{len(channel.topics)} of {len(Topic)}"


def _json(channel: Channel) -> dict[str, Any]:
    return {
        "name": channel.name,
        "kind": channel.kind,
        "leads_to": channel.place or None,
        "events": [topic for topic in Topic if topic in channel.topics],
        "tested_at": channel.tested_at,
        "error": channel.error,
    }
