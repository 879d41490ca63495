"""How many alerts are raised, kept and sent, and how long a channel is waited for."""

import time
from types import SimpleNamespace

import pytest
from aiohttp import web
from msgspec.structs import replace

from golem.alerts import ChannelKind, Severity, Topic
from golem.state import GolemState, Notice, Stream
from golem.view import GolemView, Link
from service.accounts.golems import add_golem
from service.alerts import acknowledging, channels, senders
from service.alerts.cache import AlertCache
from service.alerts.daily_summary import DAY
from service.alerts.notifications import Notification, StoredNotification
from service.alerts.outbox import QueuedNotification
from service.alerts.saving import save
from service.alerts.service import AlertService
from service.base.errors import BardoError
from service.net.address_guard import AddressGuard
from service.pool.rest import RestClient
from service.store.tables.alerts import AlertRow, NotificationRow
from tests.support.accounts import at_console, new_user, scratch_core
from tests.support.alerts import Receiver
from tests.support.limits import FAR, MIB, memory_capped
from tests.support.loopback import closed_port, http_server
from tests.support.pool import new_pool
from tests.support.rows import extent, fill, named
from tests.support.slow_peer import OVER, UNDER, Slow

pytestmark = pytest.mark.timeout(120)

PATH = "/api/webhooks/1/secret"
LETTER = Notification(id="msg", event="news", at=0, title="quill traded")


class Post:
    """A watchdog and a courier that move only when the test says so, and one channel: hook."""

    def __init__(self, core, ops, key, alert_cache, pool, rest):
        self.db, self.ops, self.key, self.alert_cache, self.pool = core.database, ops, key, alert_cache, pool
        self.hook, self.slow, self.now = Receiver(), Slow(), time.time() // 60 * 60
        self.rest = rest
        self.alert_service = AlertService(alert_cache, pool, rest, lambda: self.now)
        self.outbox = alert_cache.outbox

    async def receive(self, request):
        await self.slow.think()
        return await self.hook.handle(request)

    def queue(self, count, *, urgent=False, age=0):
        notification = replace(LETTER, severity="critical") if urgent else LETTER
        for _ in range(count):
            self.outbox.add(QueuedNotification(1, StoredNotification(notification, ()), time.time() - age))

    async def deliver(self):
        """One try, with no backoff before it. Gives how many letters still wait, in memory and stored."""
        await self.alert_service.sender._deliver(self.alert_cache.cached_channels[1])
        await save(self.alert_cache)
        assert (await extent(self.db, NotificationRow.id))[0] == len(self.outbox)
        return len(self.outbox)

    async def alerts(self, count, closed_at, first=0):
        row = {"golem_id": self.key, "topic": Topic.LINK.value, "severity": Severity.CRITICAL.value}
        row |= {"stage": 0, "text": "is away", "detail": "", "opened_at": 1, "told_at": self.now}
        await fill(
            self.db,
            AlertRow,
            count,
            lambda n: row | {"key": named("k", n), "revision": n + first + 1, "closed_at": closed_at(n)},
        )

    def hear(self, kind, numbers):
        notices = tuple(Notice(str(n), self.now, kind=kind, text=str(n)) for n in numbers)
        self.alert_service._see(
            self.key, GolemView(state=GolemState(stream=Stream(heard_at=1), notices=notices), link=Link())
        )

    def unwritten(self):
        return [int(raised.finding.detail) for raised in self.alert_service._events.pending]


@pytest.fixture
async def post(tmp_path):
    async with scratch_core(tmp_path) as core, closed_port() as nowhere:
        ops, rest = at_console(await new_user(core, "ops")), RestClient(AddressGuard())
        pool = new_pool(core, rest)
        key = (await add_golem(core, ops, "quill", nowhere)).key
        pool.keeps = lambda _: True  # it is never started, so that only the test is heard
        post = Post(core, ops, key, await AlertCache.load(core), pool, rest)
        async with http_server(post.receive) as post.url, rest:
            await channels.add_channel(post.alert_cache, ops, "hook", ChannelKind.DISCORD, post.url + PATH)
            yield post


@pytest.mark.limit("Alerts", "A channel's address")
async def test_a_snooze_and_tests_of_a_channel(post, monkeypatch):
    await post.alerts(1, lambda _: None)
    await post.alert_cache.load_cases()
    assert await acknowledging.snooze(post.alert_cache, post.ops, ["a-1"], 7 * DAY) >= post.now + 7 * DAY
    for seconds in (7 * DAY + 1, float("inf")):
        with pytest.raises(BardoError, match="up to 7 days"):
            await acknowledging.snooze(post.alert_cache, post.ops, ["a-1"], seconds)

    monkeypatch.setattr(channels, "time", SimpleNamespace(time=lambda: post.now))
    for _ in range(2):
        await channels.try_channel(post.alert_cache, post.ops, "hook")
        for _ in range(FAR):
            with pytest.raises(BardoError, match="Wait 3 s"):
                await channels.try_channel(post.alert_cache, post.ops, "hook")
            post.now += 3 / FAR
    assert len(post.hook.requests) == 2


@pytest.mark.limit("Alerts", "Messages waiting")
async def test_a_backlog_loses_what_is_old_and_then_its_oldest_news(post):
    post.hook.down = True
    post.queue(1000, urgent=True, age=3 * DAY - 600)
    post.queue(1000)
    assert (await post.deliver(), post.outbox.dropped) == (2000, 0)

    with memory_capped(0):
        post.queue(2000 * FAR)
        assert (await post.deliver(), post.outbox.dropped) == (2000, 2000 * FAR)
    assert await extent(post.db, NotificationRow.id, NotificationRow.urgent) == (1000, 1)

    for waiting in post.outbox.queues[1]:
        waiting.created_at -= 601
    assert await post.deliver() == 1000


@pytest.mark.limit("Alerts", "Messages waiting")
@pytest.mark.parametrize("outage", [0, 5])
async def test_a_message_is_dropped_at_its_third_refusal_and_an_outage_is_none(post, outage):
    post.queue(1)
    post.hook.refusals.extend(web.Response(status=status) for status in [503] * outage + [400, 413, 422])
    assert [await post.deliver() for _ in range(outage + 3)] == [1] * (outage + 2) + [0]
    assert post.outbox.dropped == 1


@pytest.mark.limit("Alerts", "A chat message")
async def test_a_chat_message_is_cut_and_a_slow_receiver_is_tried_again(post):
    async def told(length):
        notification = replace(LETTER, detail="x" * length, open="ssh")
        with memory_capped(length):
            await senders.send(
                post.alert_cache.core.settings,
                post.rest,
                post.alert_cache.cached_channels[1],
                [notification],
            )
        return post.hook.notifications(path=PATH)[-1]["content"]

    room = 1900 - len(await told(1)) + 1
    whole, cut = await told(room), await told(room * FAR)
    assert (len(whole), len(cut)) == (1900, 1900) and whole.endswith("`ssh`")

    post.queue(1)
    assert await post.slow.taking(10 + OVER, post.deliver()) == 1
    assert await post.slow.taking(10 + UNDER, post.deliver()) == 0


@pytest.mark.limit("Alerts", "News from one Golem")
async def test_thirty_pieces_of_news_a_minute_but_every_alarm(post):
    post.hear("clade", ())
    post.hear("clade", range(30 * FAR))
    post.now += 59
    post.hear("clade", [1000])
    post.hear("liquidation", [1001])
    post.now += 1
    post.hear("clade", [1002])
    assert post.unwritten() == [*range(30), 1001, 1002]


@pytest.mark.limit("Alerts", "News from one Golem")
async def test_of_happenings_that_wait_for_the_store_the_oldest_go(post):
    post.hear("liquidation", ())
    post.hear("liquidation", range(10_000))
    assert post.unwritten() == list(range(10_000))
    with memory_capped(2 * MIB):
        post.hear("liquidation", range(10_000, 30_000))
    assert post.unwritten() == list(range(20_000, 30_000))

    await post.alert_service.round()
    post.hear("clade", [1])
    await post.alert_service.round()
    assert [fields["topic"] for fields in post.alert_cache.unsaved_cases.values()] == ["liquidation"] * 10_000


@pytest.mark.limit("Alerts", "Closed alerts")
@pytest.mark.parametrize("closed", [100, 2000, 2000 * FAR])
async def test_the_latest_closed_alerts_are_listed(post, closed):
    await post.alerts(closed, lambda n: n + 1)
    with memory_capped(0):
        alert_cache = await AlertCache.load(post.alert_cache.core)
        recent = alert_cache.alerts_of(post.ops).recent
    assert len(alert_cache.cases) == min(closed, 2000)
    assert [alert.closed_at for alert in recent] == list(range(closed, closed - 100, -1))


@pytest.mark.limit("Alerts", "Closed alerts")
async def test_closed_alerts_are_stored_for_thirty_days(post):
    # Near its hour the summary would add a row.
    post.now = (post.now // DAY + 1) * DAY + (post.alert_cache.core.settings.summary_hour + 12) * 3600
    await post.alerts(30 * FAR, lambda n: post.now - n * DAY)
    await post.alert_service._daily_jobs.run_if_due(post.now)
    assert await extent(post.db, AlertRow.closed_at) == (31, post.now - 30 * DAY)
