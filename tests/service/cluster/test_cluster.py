"""Whole servers in processes of their own: workers under a supervisor, and two hosts behind HAProxy."""

import asyncio
import json
import shutil
import signal
from contextlib import AsyncExitStack, contextmanager, suppress
from itertools import pairwise
from subprocess import DEVNULL, Popen

import aiohttp
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import func, select

from service.alerts.delivery import PING_SECONDS
from service.store.tables.alerts import AlertRow, ChannelRow, NotificationRow
from service.store.tables.history import RecordRow
from service.store.tables.trades import TradeRow
from tests.support.accounts import scratch_core
from tests.support.alerts import SIGNING_SECRET, receiving
from tests.support.loopback import free_port
from tests.support.service import ServiceProcess
from tests.support.simulator import running
from tests.support.waiting import until
from tests.support.web import hear, spend

DOORS = {"BARDO_WEB": "127.0.0.1:0", "BARDO_METRICS": "127.0.0.1:0", "BARDO_ALLOW_GOLEM_NET": "127.0.0.1"}


async def metric(server, name):
    """Its sum for each worker."""
    async with (
        aiohttp.ClientSession() as client,
        client.get(f"http://{server.said['metrics']}/metrics") as page,
    ):
        families = text_string_to_metric_families(await page.text())
    sums = {}
    for sample in (sample for family in families for sample in family.samples if sample.name == name):
        sums[sample.labels.get("worker")] = sums.get(sample.labels.get("worker"), 0) + sample.value
    return sums


async def becomes(server, name, wanted):
    async def is_so():
        return wanted(await metric(server, name))

    await until(is_so, 90)


async def keeper(server):
    """The process of the worker that keeps the one Golem."""
    kept = await metric(server, "bardo_golems")
    started = [line for line in server.log.splitlines() if "worker started" in line]
    [line] = [line for line in started if f"worker={max(kept, key=kept.get)}" in line]
    return psutil.Process(int(line.rpartition("pid=")[2]))


@pytest.mark.slow
async def test_workers_share_a_port_and_a_dead_one_is_replaced(tmp_path):
    server = ServiceProcess(tmp_path, env={"BARDO_WORKERS": "2", **DOORS})
    async with running(past_ticks=2) as sim, server:
        ops = await server.add_user("ops")
        await server.add_golem(ops, "quill", sim.url)
        await becomes(server, "bardo_golems", lambda kept: sorted(kept.values()) == [0, 1])
        for _ in range(40):
            await server.connect(ops)
            if all((await metric(server, "bardo_sessions")).values()):
                break
        else:
            pytest.fail("one worker took every login")

        (await keeper(server)).kill()
        assert "accepted" in (await server.run(ops, "halt quill --wait 0")).out
        assert len(sim.effects) == 1
        await becomes(server, "bardo_worker_up", lambda up: all(up.values()))
        await becomes(server, "bardo_golems", lambda kept: sorted(kept.values()) == [0, 1])
        assert sum((await metric(server, "bardo_worker_restarts_total")).values()) == 1

        workers = psutil.Process(server.process.pid).children()
        server.process.kill()
        await until(lambda: not any(map(is_alive, workers)))
    assert "Traceback" not in server.log


@pytest.mark.slow
async def test_a_worker_that_hung_and_goes_on_doubles_no_record_alert_or_ping(tmp_path):
    server = ServiceProcess(tmp_path, env={"BARDO_WORKERS": "2", **DOORS})
    async with running(past_ticks=2) as sim, receiving() as hook, server, scratch_core(server.home) as core:

        async def count(table, *where):
            async with core.database.read() as session:
                return await session.scalar(select(func.count()).select_from(table).where(*where))

        async def is_settled():
            trades = await count(TradeRow)
            return trades >= len(sim.events("trading.")) and not await count(NotificationRow)

        ops = await server.add_user("ops")
        await server.add_golem(ops, "quill", sim.url)
        await until(lambda: count(RecordRow))
        await server.run(ops, "alert connect hook webhook --events all", f"{hook.url}/hook\n{SIGNING_SECRET}")
        await server.run(ops, "alert connect switch heartbeat", f"{hook.url}/ping")
        await until(lambda: hook.notifications(path="/ping"))

        async def has_noted_the_ping():
            return await count(ChannelRow, ChannelRow.not_before > hook.requests[0].at)

        await until(has_noted_the_ping)
        hung = await keeper(server)
        async with core.database.write():  # one that hangs inside a write holds SQLite up until it is killed
            hung.suspend()
            await until(lambda: hung.status() == psutil.STATUS_STOPPED)
        try:
            sim.force_trade()  # these wait in its socket, and its successor has them replayed
            sim.force_death()
            await until(lambda: hook.notifications("opened"))
        finally:
            hung.resume()
        await becomes(server, "bardo_workers", lambda seen: list(seen.values()) == [2, 2])
        await becomes(server, "bardo_golems", lambda kept: sorted(kept.values()) == [0, 1])
        assert await keeper(server) != hung
        await until(is_settled)
        await server.stop()  # which writes whatever either still holds

        assert await count(TradeRow) == len(sim.events("trading."))
        for topic in ("death", "trade"):
            assert await count(AlertRow, AlertRow.topic == topic) == 1
            assert [notification["topic"] for notification in hook.notifications()].count(topic) == 1
        pings = [one.at for one in hook.requests if one.path == "/ping"]
        assert all(later - earlier >= PING_SECONDS for earlier, later in pairwise(pings))
    assert "Traceback" not in server.log and "replaced" not in server.log


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@contextmanager
def haproxy(folder, doors):
    """`doors` maps each port in front to those behind it. It leaves from an address that the nodes name."""
    program = (
        shutil.which("haproxy")
        or shutil.which("/usr/sbin/haproxy")
        or pytest.skip("HAProxy is not installed")
    )
    config = "defaults\n mode tcp\n timeout connect 3s\n timeout client 2m\n timeout server 2m\n"
    config += " option redispatch 1\n retries 3\n balance roundrobin\n"
    for (front, backs), version in zip(doors.items(), ("send-proxy-v2", "send-proxy"), strict=True):
        config += f"listen door-{front}\n bind 127.0.0.1:{front}\n"
        config += "".join(f" server n{port} 127.0.0.1:{port} source 127.0.0.2 {version}\n" for port in backs)
    (folder / "haproxy.cfg").write_text(config)
    with Popen([program, "-db", "-f", folder / "haproxy.cfg"], stdout=DEVNULL) as proxy:
        try:
            yield
        finally:
            proxy.kill()


@pytest.mark.slow
async def test_a_host_dies_while_people_watch_and_an_alert_is_due(tmp_path, postgres_url):
    ssh_port, web_port = free_port(), free_port()
    site = f"http://127.0.0.1:{web_port}"
    settings = {
        "BARDO_DATABASE": postgres_url,
        "BARDO_PROXY_FROM": "127.0.0.2",
        "BARDO_WEB_URL": site,
        **DOORS,
    }
    nodes = []
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
        nodes.append(ServiceProcess(tmp_path / name, env={**settings, "BARDO_KEYS": str(tmp_path / "keys")}))
    async with running(past_ticks=2) as sim, receiving() as hook, AsyncExitStack() as stack:
        await asyncio.gather(*map(stack.enter_async_context, nodes))
        behind = (
            [node.port for node in nodes],
            [int(node.said["web_listen"].rpartition(":")[2]) for node in nodes],
        )
        stack.enter_context(haproxy(tmp_path, dict(zip((ssh_port, web_port), behind, strict=True))))
        ops, guest = await nodes[0].add_user("ops", admin=True), await nodes[0].add_user("guest")
        await nodes[0].add_golem(ops, "quill", sim.url)
        await until(lambda: sim.subscribed)
        doomed, survivor = nodes if (await metric(nodes[0], "bardo_golems"))[None] else nodes[::-1]

        async def ask(node, command, stdin=""):
            done = await node.run(ops, f"{command} --json", stdin)
            assert done.status == 0, done
            return json.loads(done.out)

        async def watch(person):
            viewer = await survivor.view(
                person, "open quill", connection=await survivor.connect(person, port=ssh_port)
            )
            await viewer.wait_for("quill")
            return viewer

        await ask(survivor, "grant add quill guest viewer")
        await ask(survivor, "alert connect hook webhook", f"{hook.url}/hook\n{SIGNING_SECRET}")
        viewers, guests = [await watch(ops), await watch(ops)], [await watch(guest), await watch(guest)]
        assert [(await metric(node, "bardo_viewers"))[None] for node in nodes] == [2, 2]

        # A link made on one node signs a browser in on either, and lists and orders reach across.
        jar = aiohttp.CookieJar(unsafe=True)
        browser = aiohttp.ClientSession(f"{site}/", cookie_jar=jar, headers={"Origin": site})
        await stack.enter_async_context(browser)
        assert (await spend(browser, (await ask(doomed, "web"))["url"])).status == 200
        tab = await browser.ws_connect("ws")
        assert (await hear(tab, "place"))["name"] == "quill"

        async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as other:

            async def post(node, path):
                door = f"http://{node.said['web_listen']}"
                return await (await other.post(f"{door}/{path}", json={}, headers={"Origin": door})).json()

            code = (await post(doomed, "code"))["code"]
            asking = await ask(survivor, f"web approve {code}")
            await ask(doomed, f"web approve {code} --confirm {asking['confirm']}")
            assert (await post(survivor, "code-answer"))["user"] == "ops"

        async def apps():
            sessions = [
                one for one in (await ask(survivor, "session list"))["sessions"] if "app" in one["doing"]
            ]
            return len(sessions) == 5 and sessions

        assert {one["address"] for one in await until(apps)} == {"127.0.0.1"}  # not the proxy's
        await ask(doomed, "session broadcast Hold tight")
        await asyncio.gather(*(viewer.wait_for("Hold tight") for viewer in viewers))
        await ask(survivor, "user remove guest")
        assert all([await viewer.exit_status() for viewer in guests])

        doomed.process.send_signal(signal.SIGKILL)
        await doomed.process.wait()
        sim.force_death()
        assert not hook.notifications("opened")

        again = await watch(ops)
        tab = await browser.ws_connect("ws")
        assert (await hear(tab, "place"))["name"] == "quill"
        await until(lambda: hook.notifications("opened"), 90)
        await again.wait_for("dying")
        await becomes(survivor, "bardo_outbox_waiting", lambda waiting: not waiting[None])
        [notification] = hook.notifications("opened")
        [alert] = (await ask(survivor, "alert list"))["alerts"]
        assert (notification["topic"], notification["golems"], notification["alert"]) == (
            "death",
            ["quill"],
            alert["id"],
        )
        assert "a worker has fallen silent" in survivor.log and "Traceback" not in survivor.log + doomed.log
