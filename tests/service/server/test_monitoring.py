"""What Prometheus and a load balancer are told."""

import aiohttp
import asyncssh
import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import text

from service.base.errors import BardoError
from service.base.settings import Address
from service.server.monitoring.server import open_monitor
from tests.support.clients import Person
from tests.support.simulator import running
from tests.support.waiting import until


async def test_health_readiness_and_metrics_follow_the_server(service, tmp_path):
    async with (
        open_monitor(Address("127.0.0.1", 0)) as monitor,
        aiohttp.ClientSession() as http,
        running(past_ticks=3) as sim,
    ):

        async def get(path):
            async with http.get(f"http://{monitor.address}/{path}") as response:
                return response.status, await response.text()

        async def rename(old, new):
            async with service.runtime.core.database.write() as session:
                await session.execute(text(f"ALTER TABLE {old} RENAME TO {new}"))

        assert ((await get("healthz"))[0], await get("readyz")) == (200, (503, '{"status": "starting"}'))
        with monitor.ready(service.runtime, service.door):
            ops = await service.add_user("secret-user")
            key = await service.add_golem(ops, "secret-golem", sim.url)
            await until(lambda: service.runtime.pool.view(key).link.status == "live")
            await (await service.connect(ops)).run("steer secret-golem hello", check=True)
            with pytest.raises(asyncssh.PermissionDenied):
                await service.connect(Person.make("stranger", tmp_path))
            await until(lambda: len(service.door.connections) == 1)

            _, page = await get("metrics")
            figures = {
                (sample.name, *sample.labels.values()): sample.value
                for family in text_string_to_metric_families(page)
                for sample in family.samples
            }
            assert "secret" not in page
            assert figures["bardo_golems", "live", "true"] == figures["bardo_sessions", "ssh"] == 1
            assert (
                figures["bardo_ssh_logins_total", "failed"]
                == figures["bardo_commands_total", "accepted"]
                == 1
            )
            assert figures["bardo_store_longest_write_seconds",] > 0
            assert (await get("readyz"))[0] == 200

            await rename("changes", "away")
            assert ((await get("healthz"))[0], (await get("readyz"))[0]) == (200, 503)
            assert "bardo_store_up 0" in (await get("metrics"))[1]
            await rename("away", "changes")
            assert (await get("readyz"))[0] == 200
        assert await get("readyz") == (503, '{"status": "stopping"}')

        with pytest.raises(BardoError, match=r"in use.*--metrics"):
            async with open_monitor(monitor.address):
                pass
