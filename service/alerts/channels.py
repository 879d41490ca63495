"""Adds, tests and removes a user's channels, and chooses their events."""

import time
from collections.abc import Collection
from contextlib import suppress
from typing import Final

from msgspec.structs import replace
from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.ext.asyncio import AsyncSession
from yarl import URL

from golem.alerts import NEWS, Channel, ChannelKind, Topic
from service.accounts import audit
from service.accounts.caller import Caller
from service.accounts.names import check_name
from service.accounts.sessions import tell_apps
from service.alerts import senders
from service.alerts.cache import SETUP, AlertCache
from service.alerts.channel_cache import CachedChannel
from service.alerts.notifications import sample_notification
from service.alerts.pagers import keeps_incidents
from service.alerts.saving import save_for_caller
from service.alerts.target_parsing import parse_target
from service.alerts.targets import new_signing_secret, sealed_fields
from service.base.errors import BardoError, NotFound, StoreError, UsageError, did_you_mean
from service.net.address_guard import AddressGuard
from service.net.http import HttpClient
from service.store.tables.alerts import ChannelRow

MAX_CHANNELS: Final = 10
TEST_SPACING_SECONDS: Final = 3.0


def channel_named(cache: AlertCache, caller: Caller, name: str) -> Channel:
    channels = cache.channels_of(caller.user_id)
    if name not in channels:
        hint = did_you_mean(name, channels) or " `alert channels` shows yours."
        raise NotFound(f"You have no channel of that name.{hint}")
    return channels[name]


async def add_channel(
    cache: AlertCache,
    caller: Caller,
    name: str,
    kind: ChannelKind,
    pasted: str,
    topics: Collection[Topic] | None = None,
) -> str | None:
    """Add a channel. One of the same name and kind gets the new secret and keeps its notifications.

    Returns a secret we made.
    """
    core, channels = cache.core, cache.channels_of(caller.user_id)
    core.access.require_full_key(caller)
    old = channels.get(check_name(name, "channel"))
    if old and (old.kind is not kind or kind.is_door):
        raise BardoError(f"You already have a {old.kind} channel called {name}. Choose another name.")
    if not old and sum(not one.kind.is_door for one in channels.values()) >= MAX_CHANNELS:
        raise BardoError(f"You have {MAX_CHANNELS} channels, which is the most. Remove one first.")
    if kind is ChannelKind.APPRISE and not caller.local:
        raise BardoError(
            "Apprise dials past the address guard, so only the server's own command line may add such a "
            "channel. Ask an admin, or choose another kind: `help alert connect` lists them."
        )
    target, place = parse_target(kind, pasted)
    guarded = not caller.local and "://" in target.address  # the other kinds name no host
    if guarded and (why := await AddressGuard(core.settings.allow_golem_net).refusal(URL(target.address))):
        raise BardoError(f"The channel was not added: {why}.")
    made = new_signing_secret() if kind is ChannelKind.WEBHOOK and not target.secret else None
    if topics is None or kind is ChannelKind.HEARTBEAT:
        topics = old.topics if old else kind.usual_topics
    if keeps_incidents(kind, target.address):
        topics = set(topics) - NEWS
    async with core.changes.writing(SETUP) as session:
        row = await _row_for(session, caller, name, kind)
        row.topics, row.place, row.guarded = " ".join(sorted(topics)), place, not caller.local
        row.tested_at, row.error, row.not_before = None, None, 0
        await session.flush()
        sealed = sealed_fields(
            core.keyring.sealer, row.user_id, row.id, replace(target, secret=made or target.secret)
        )
        await session.execute(update(ChannelRow).where(ChannelRow.id == row.id).values(sealed))
        audit.record(session, caller, "channel.add", name, f"{kind}, {place}", user_id=caller.user_id)
    return made


async def choose_topics(cache: AlertCache, caller: Caller, name: str, changes: dict[Topic, bool]) -> None:
    cache.core.access.require_full_key(caller)
    kind = channel_named(cache, caller, name).kind
    if kind is ChannelKind.HEARTBEAT:
        raise UsageError(f"{name} is a dead man's switch. It is pinged, and takes no events.")
    channel = _cached(cache, caller, name)
    if channel and not channel.takes_news:
        asked = [topic for topic, wanted in changes.items() if wanted]
        if asked and NEWS.issuperset(asked):
            raise UsageError(
                f"{name} is a pager, where {asked[0]} would open an incident that nothing closes."
            )
        changes = changes | dict.fromkeys(NEWS, False)
    async with cache.core.changes.writing(SETUP) as session:
        row = await _row_for(session, caller, name, kind)
        row.topics = " ".join(topic for topic in Topic if changes.get(topic, topic in row.topics.split()))


async def remove_channel(cache: AlertCache, caller: Caller, name: str) -> None:
    cache.core.access.require_full_key(caller)
    if channel_named(cache, caller, name).kind.is_door:
        raise BardoError(f"Everybody has {name}. To quiet it, choose none of its events.")
    async with cache.core.changes.writing(SETUP) as session:
        await session.execute(delete(ChannelRow).where(_is(caller, name)))
        audit.record(session, caller, "channel.remove", name, user_id=caller.user_id)


async def try_channel(cache: AlertCache, caller: Caller, name: str) -> str:
    """Send at once what a critical alert would, and return what to tell the caller.

    A failure is raised, and kept as the channel's standing. It needs no store, as a page needs none.
    """
    core, now = cache.core, time.time()
    core.access.require_full_key(caller)
    if (kind := channel_named(cache, caller, name).kind).is_door:
        door, place = ("web", "a browser") if kind is ChannelKind.WEB else ("ssh", "a terminal")
        if not await tell_apps(core, caller.user_id, door, f"Test: Bardo's alerts reach the channel {name}"):
            raise BardoError(f"The test did not reach {name}: you have no app open in {place}.")
        return f"The test reached {name}."
    channel = _cached(cache, caller, name)
    assert channel is not None
    if now - cache.tried_at.get(channel.id, 0.0) < TEST_SPACING_SECONDS:
        raise BardoError(f"{name} was tested a moment ago. Wait {TEST_SPACING_SECONDS:.0f} s.")
    cache.tried_at[channel.id] = now
    async with HttpClient(AddressGuard(core.settings.allow_golem_net)) as http:
        attempt = await senders.send(
            core.settings, http, channel, [sample_notification(name, now, core.settings)]
        )
    cache.note_attempt(channel, attempt, not_before=None if attempt.error else 0.0, proves=True)
    with suppress(StoreError):
        await save_for_caller(cache)
    if attempt.error:
        raise BardoError(f"The test did not reach {name}: {attempt.error}.")
    if kind is ChannelKind.PUSHOVER:
        return f"The test is ringing through {name}. See that it wakes you, and acknowledge it there."
    if channel.is_pager:
        return (
            f"The test opened a critical incident through {name}. See that it wakes you, and close it there."
        )
    return f"The test reached {name}."


def _cached(cache: AlertCache, caller: Caller, name: str) -> CachedChannel | None:
    """Return what it takes to send to a channel. A door has that only once its events were chosen."""
    found = (
        one for one in cache.cached_channels.values() if (one.user_id, one.name) == (caller.user_id, name)
    )
    return next(found, None)


def _is(caller: Caller, name: str) -> ColumnElement[bool]:
    return (ChannelRow.user_id == caller.user_id) & (ChannelRow.name == name)


async def _row_for(session: AsyncSession, caller: Caller, name: str, kind: ChannelKind) -> ChannelRow:
    """Return a channel's row, added to the session if there is none."""
    if row := await session.scalar(select(ChannelRow).where(_is(caller, name))):
        return row
    topics = " ".join(kind.usual_topics)
    row = ChannelRow(
        user_id=caller.user_id, name=name, kind=kind, topics=topics, place="", guarded=True, not_before=0
    )
    session.add(row)
    return row
