"""A service, its user ops, and the simulated Golem quill, as the field tests meet them."""

import json
from dataclasses import dataclass
from typing import Any

from tests.support.waiting import until

SIZE = (100, 30)
STILL = ("--set", "reduced-motion=on")  # the emulator is the dearest part of a test
STEER_BOX = "Say something to"


def opening(screen="command.steer", golem="quill", *, still=True):
    return " ".join(("open", golem, screen, *(STILL if still else ())))


@dataclass
class Field:
    service: Any
    sim: Any
    ops: Any
    key: int = 0

    async def open(self, screen="command.steer", *, still=True, size=SIZE, **options):
        """Through OpenSSH, once the first frame has come."""
        viewer = await self.service.ssh_view(self.ops, opening(screen, still=still), size=size, **options)
        await viewer.wait_for("F1")
        return viewer

    async def status_when(self, golem="quill", **wanted):
        async def matching_status():
            golems = json.loads((await connection.run(f"status {golem} --json")).stdout).get("golems", ())
            return any(wanted.items() <= one.items() for one in golems) and golems[0]

        async with await self.service.connect(self.ops) as connection:
            return await until(matching_status, every=0.1)

    async def events(self, count=200):
        done = await self.service.ssh(self.ops, f"events quill --last {count} --json")
        return [json.loads(line) for line in done.out.splitlines()]

    @property
    def steers(self):
        """What reached the Golem as a steer, carried out or not."""
        return [command.body["message"] for command in self.sim.commands if command.name == "steer"]

    @property
    def apps(self):
        """In the order of their logins."""
        return list(self.service.runtime.clock._outputs)


async def echoes(viewer, word):
    """Shows that this viewer's keys reach the Steer box, and its frames the terminal."""
    viewer.type(word)
    await viewer.wait_for(word)
