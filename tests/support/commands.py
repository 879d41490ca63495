"""The command layer over a real pool, watching one simulator."""

from contextlib import asynccontextmanager

from service.commands.sender import Timeouts
from service.commands.service import CommandService
from tests.support.pool import serving
from tests.support.simulator import running
from tests.support.verbs import ssh
from tests.support.waiting import until

PATIENT = Timeouts(answer=30, store=30, poll=0.02)


class CommandHarness:
    """Stands where a verb expects the runtime. `key` is the first Golem, `quill`."""

    def __init__(self, service, sim, patience):
        self.service, self.sim, self.patience = service, sim, patience
        self.core, self.ops = service.core, service.ops
        self.commands = CommandService(self.core, service.rest, service.pool, patience)
        self.key = None

    @property
    def pool(self):
        return self.service.pool

    @property
    def view(self):
        return self.pool.view(self.key)

    async def restart(self):
        await self.commands.stop()
        await self.service.restart()
        self.commands = CommandService(self.core, self.service.rest, self.pool, self.patience)
        await self.commands.start()

    async def watch(self, golem, name):
        key = await self.service.watch(golem, name)
        await self.service.reaches(key)
        await until(lambda: self.pool.view(key).link.extended is not None)
        return key

    async def caught_up(self):
        await self.service.caught_up(self.key, self.sim)

    def send(self, order, caller=None, request_id=None):
        return self.commands.send(caller or self.ops, self.key, order, request_id)

    def confirmation(self, receipt):
        return self.commands.confirmation(self.ops, receipt, 40)

    def ssh(self, line, stdin=b"", caller=None):
        return ssh(self, caller or self.ops, line, stdin)


@asynccontextmanager
async def command_harness(home, patience=PATIENT, **simulator):
    async with running(**{"past_ticks": 3, **simulator}) as sim, serving(home) as service:
        harness = CommandHarness(service, sim, patience)
        await harness.commands.start()
        try:
            harness.key = await harness.watch(sim, "quill")
            yield harness
        finally:
            await harness.commands.stop()
