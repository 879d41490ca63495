"""A real server for a bad day: ops owns quill, and is alerted through a webhook."""

import json
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from tests.support.alerts import receiving
from tests.support.field import SIZE, Field, opening
from tests.support.service import ServiceProcess
from tests.support.simulator import running
from tests.support.waiting import until


@dataclass
class Drill(Field):
    hook: Any = None

    async def run(self, command, stdin=""):
        return await self.service.run(self.ops, command, stdin)

    async def ask(self, command):
        return json.loads((await self.run(f"{command} --json")).out)

    async def outcome(self, command):
        return (await self.ask(command))["receipts"][0]["outcome"]

    async def audit(self, action):
        return (await self.ask(f"audit --action {action} --limit 1000"))["audit"]

    async def watch(self, screen="command.steer"):
        viewer = await self.service.view(self.ops, opening(screen), size=SIZE)
        await viewer.wait_for("F1")
        return viewer

    async def sees_it_live(self, viewer, words):
        self.sim.say(words)
        await viewer.wait_for(words)

    def liquidate(self):
        self.sim.emit("trading.position_liquidated", position_id="p-1", loss_usd=50.0)

    async def is_alerted(self, topic):
        return await until(lambda: [one for one in self.hook.notifications() if one.get("topic") == topic])


@asynccontextmanager
async def drilling(service, **simulator):
    async with running(**{"past_ticks": 3, **simulator}) as sim, receiving() as hook, service:
        drill = Drill(service, sim, await service.add_user("ops"), hook=hook)
        drill.key = await service.add_golem(drill.ops, "quill", sim.url, next(iter(sim._tokens), None))
        assert (await drill.run("alert connect hook webhook", f"{hook.url}/hook")).status == 0
        await drill.status_when(link="live")
        yield drill


def server(folder, **settings):
    """The settings go into its file, so that its local verbs have them too."""
    service = ServiceProcess(folder)
    service.home.mkdir(mode=0o700)
    settings = {"allow_golem_net": "127.0.0.1/32", "max_commands_per_minute": 10_000, **settings}
    (service.home / "bardo.toml").write_text("".join(f"{k} = {json.dumps(v)}\n" for k, v in settings.items()))
    return service
