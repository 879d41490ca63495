import base64
import hashlib
import hmac
from contextlib import asynccontextmanager
from unittest.mock import AsyncMock

import pytest
from aiohttp import web
from sqlalchemy import func, select

from golem.alerts import ChannelKind
from service.alerts import delivery, senders
from service.alerts.saving import save
from service.alerts.service import HEALTHY_SECONDS
from service.alerts.target_parsing import parse_target
from service.alerts.targets import Target
from service.base.errors import BardoError, StoreError
from service.base.settings import load_settings
from service.runtime import open_runtime
from service.store.tables.alerts import NotificationRow
from tests.support.accounts import at_console, new_user
from tests.support.alerts import SIGNING_SECRET, pass_time, receiving
from tests.support.pool import QUICK
from tests.support.scripted import scripted, snapshot
from tests.support.verbs import ssh
from tests.support.waiting import until

BOT = "123456:AAF-secret_x9"


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(delivery, "FIRST_RETRY_SECONDS", 0.05)
    monkeypatch.setattr(senders, "SPACING_SECONDS", {ChannelKind.DISCORD: 0.8})


def serving(home, hook, allow="127.0.0.1/32"):
    return open_runtime(load_settings(home, environ={}, allow_golem_net=allow, telegram_api=hook.url), QUICK)


@asynccontextmanager
async def poor_golem():
    poor = snapshot() | {"economic": {"projected_ttl_hours": 20}}
    async with scripted(lambda frame: [poor] if "subscribe" in frame else []) as golem:
        yield golem


async def waiting(runtime):
    await save(runtime.alert_service.alert_cache)
    async with runtime.core.database.read() as session:
        return await session.scalar(select(func.count(NotificationRow.id)))


async def test_alerts_in_the_outbox_survive_a_restart_and_are_not_raised_again(tmp_path):
    async with receiving() as hook, poor_golem() as golem:
        hook.down = True
        async with serving(tmp_path, hook) as runtime:
            ops = await new_user(runtime.core, "ops")
            await hook.connect(runtime, ops)
            await ssh(runtime, ops, f"golem add quill {golem.url}")
            await until(lambda: runtime.alert_service.alert_cache.channels_of(ops.user_id)["hook"].error)
            assert await waiting(runtime) == 1
            assert "channel hook is failing" in (await ssh(runtime, ops, "check")).stdout
        hook.down = False

        async with serving(tmp_path, hook) as runtime:
            await until(lambda: not runtime.alert_service.alert_cache.channels_of(ops.user_id)["hook"].error)
            await until(lambda: runtime.pool.view(1).link.status == "live")
            await runtime.alert_service.round()
            assert await waiting(runtime) == 0
            assert len(runtime.alert_service.alert_cache.alerts_of(ops).open) == 1

        [notification], sent = hook.notifications(), hook.requests[-1]
        assert (notification["title"], notification["id"]) == (
            "quill is low on credit",
            hook.requests[0].json["id"],
        )
        signed = f"{sent.headers['webhook-id']}.{sent.headers['webhook-timestamp']}.".encode() + sent.body
        digest = hmac.new(base64.b64decode(SIGNING_SECRET[6:]), signed, hashlib.sha256).digest()
        assert sent.headers["webhook-signature"] == "v1," + base64.b64encode(digest).decode()


async def test_chats_get_plain_words_at_the_pace_that_they_ask_for_and_secrets_stay_sealed(tmp_path):
    async with (
        receiving() as hook,
        receiving() as discord,
        poor_golem() as golem,
        serving(tmp_path, hook) as runtime,
    ):
        ops = await new_user(runtime.core, "ops")
        await ssh(runtime, ops, "alert connect phone telegram --events all", f"{BOT}\r\n-1001\r\n")
        await ssh(
            runtime,
            ops,
            "alert connect room discord --events all",
            f"{discord.url}/api/webhooks/1/discord-secret",
        )
        await ssh(runtime, ops, "alert connect switch heartbeat", f"{discord.url}/ping")
        hook.refusals.append(web.json_response({"ok": False, "parameters": {"retry_after": 1.2}}, status=429))
        await ssh(runtime, ops, f"golem add quill {golem.url}")
        await until(lambda: hook.requests)
        await golem.send({"type": "clade.alert", "sequence": 1, "alert_kind": "@everyone **run**"})

        path = f"/bot{BOT}/sendMessage"
        [message] = await until(lambda: hook.notifications(path=path))
        assert hook.requests[1].at - hook.requests[0].at >= 1.2
        assert (message["chat_id"], "parse_mode" in message) == ("-1001", False)
        assert message["text"].startswith("WARNING: quill is low on credit\nit runs out in 20h\n")
        assert " open quill\n" in message["text"]
        assert "its Clade" in message["text"]  # the backlog went as one message
        posts = await until(
            lambda: (found := discord.notifications(path="/api/webhooks/1/discord-secret"))[1:] and found
        )
        assert r"\@everyone" in posts[1]["content"]
        assert posts[1]["allowed_mentions"] == {"parse": []}
        first, second = (one.at for one in discord.requests if one.json)
        assert second - first >= 0.8
        assert len(discord.notifications(path="/ping")) == 1
        shown = [(await ssh(runtime, ops, line)).stdout for line in ("alert channels --json", "audit")]
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("bardo.db*"))
    for secret in (BOT, "discord-secret"):
        assert secret not in str(shown)
        assert secret.encode() not in stored


async def test_a_dead_mans_switch_is_not_pinged_while_the_watchdog_stands_still(tmp_path):
    async with receiving() as switch, serving(tmp_path, switch) as runtime:
        ops, alert_service = await new_user(runtime.core, "ops"), runtime.alert_service
        async with alert_service._lock:
            alert_service._finished_at -= HEALTHY_SECONDS
            await ssh(runtime, ops, "alert connect switch heartbeat", switch.url)
            alert_service.sender._dispatch()
            assert "alerts have stopped" in (await ssh(runtime, ops, "check")).stdout
            assert not (switch.requests or alert_service.sender._busy)

        await alert_service.round()
        await until(lambda: switch.requests)


async def test_a_letter_that_is_refused_is_dropped_and_one_whose_grant_is_gone_is_not_sent(tmp_path):
    async with (
        receiving() as hook,
        receiving() as late,
        poor_golem() as golem,
        serving(tmp_path, hook) as runtime,
    ):
        ops, guest = await new_user(runtime.core, "ops"), await new_user(runtime.core, "guest")
        await hook.connect(runtime, ops)
        await late.connect(runtime, guest)
        hook.refusals.extend(web.Response(status=400) for _ in range(delivery.MAX_REFUSALS))
        late.down = True
        async with runtime.alert_service._lock:
            await ssh(runtime, ops, f"golem add quill {golem.url}")
            await ssh(runtime, ops, "grant add quill guest viewer")
        await until(lambda: late.requests and runtime.alert_service.alert_cache.outbox.dropped == 1)
        assert (await ssh(runtime, ops, "grant remove quill guest")).code == 0

        async def is_empty():
            return not await waiting(runtime)

        await until(is_empty)
        assert (len(hook.requests), late.notifications()) == (delivery.MAX_REFUSALS, [])


async def test_an_address_is_guarded_when_it_is_added_and_when_it_is_dialled(tmp_path):
    async with receiving() as hook:
        async with serving(tmp_path, hook) as runtime:
            ops = await new_user(runtime.core, "ops")
            await hook.connect(runtime, ops)
        async with serving(tmp_path, hook, allow=None) as runtime:
            added = await ssh(runtime, ops, "alert connect other webhook", hook.url)
            tested = await ssh(runtime, ops, "alert test hook")
            apprise = hook.url.replace("http", "json")
            assert (added.code, tested.code) == (1, 1)
            assert "not a public address" in added.stderr
            assert "not a public address" in tested.stdout
            assert (
                "own command line" in (await ssh(runtime, ops, "alert connect any apprise", apprise)).stderr
            )
            assert hook.requests == []

            await ssh(runtime, at_console(ops), "alert connect any apprise", apprise)
            assert (await ssh(runtime, ops, "alert test any")).code == 0
            assert "reach the channel any" in hook.requests[0].json["title"]
            assert (
                (await ssh(runtime, ops, "check nobody")).code
                == (await ssh(runtime, ops, "check --x")).code
                == 3
            )


@pytest.mark.parametrize("text", [f"{BOT} -1001", f"-1001\nbot{BOT}\n", f'# mine\n"{BOT}"\n\n-1001'])
def test_a_telegram_target_reads_however_it_was_written(text):
    assert parse_target(ChannelKind.TELEGRAM, text) == (Target("-1001", BOT), "chat -1001")


@pytest.mark.parametrize(
    "text", ["", "hunter2", "ftp://hunter2", "http://h:hunter2", "https://h.example hunter2"]
)
def test_a_bad_target_is_refused_without_being_quoted(text):
    with pytest.raises(BardoError) as refusal:
        parse_target(ChannelKind.WEBHOOK, text)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(("stored_its_end", "told"), [(True, ["opened"]), (False, ["opened", "updated"])])
async def test_a_lost_golem_pages_again_if_the_last_server_may_have_said_that_it_was_back(
    tmp_path, stored_its_end, told
):
    async def lose(runtime):
        await until(lambda: runtime.pool.view(1).link.reason)
        await pass_time(runtime.alert_service, 40)
        await until(lambda: not any(runtime.alert_service.alert_cache.outbox.queues.values()))

    async with receiving() as hook:
        async with serving(tmp_path, hook) as runtime:
            ops = await new_user(runtime.core, "ops")
            await hook.connect(runtime, ops)
            async with scripted() as golem:
                await ssh(runtime, ops, f"golem add quill {golem.url}")
                await until(lambda: runtime.pool.view(1).link.status == "live")
            await lose(runtime)
            await ssh(runtime, ops, "alert ack quill")
            if not stored_its_end:
                runtime.pool._flusher._recorder.watching_until = AsyncMock(side_effect=StoreError("down"))

        async with serving(tmp_path, hook) as runtime:
            await lose(runtime)

    assert [one["event"] for one in hook.notifications() if one["event"] != "acknowledged"] == told
