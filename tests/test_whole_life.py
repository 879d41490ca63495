"""A Golem's life from birth to its successor's, as its owner lives it over SSH."""

import json

from golem.extension.fate import LifeById
from scripts.harness import BRISK
from tests.support.service import Service
from tests.support.simulator import running
from tests.support.waiting import until


async def test_a_whole_life(tmp_path):
    async with (
        running(golems=2, scenario="newborn,stable", past_ticks=4) as sim,
        Service(tmp_path, timing=BRISK) as service,
    ):
        ops = await service.add_user("ops")
        key = await service.add_golem(ops, "quill", sim.url)
        viewer = await service.view(ops, "open quill")

        async def palette(line, *then):
            viewer.type(f":{line}\r")
            for seen, keys in then:
                await viewer.wait_for(seen)
                viewer.type(keys)

        async def home():
            viewer.press("escape")
            await viewer.wait_until(lambda: "LOCKED" not in viewer.text and "MODAL" not in viewer.text)

        async def status():
            return json.loads((await service.run(ops, "status quill --json")).out)["golems"][0]

        await viewer.wait_for("Something gathers")
        viewer.type(" ")
        await viewer.wait_until_gone("Space skips")

        viewer.type(":set reduced-motion on\r")  # a still screen costs the test far less
        await viewer.wait_for("is now on")
        sim.force_trade()
        viewer.type("s")
        await viewer.wait_for("committed")

        # Pasted lines are never sent, and a paste that never ends gives the keys back.
        viewer.paste("buy ETH\rsell all\r")
        await viewer.wait_for("buy ETH↵sell all")
        viewer.send(b"\x1b[200~halt\rhalt\r")
        await viewer.wait_for("halt↵halt")
        viewer.type("\x15How are you doing?\r")
        await viewer.wait_for("accepted")
        await until(lambda: not sim.golem.replies)
        assert [command.body["message"] for command in sim.commands] == ["How are you doing?"]

        permit = sim.force_permit()
        await viewer.wait_for("expires in")
        await home()
        await palette("cancel", ("will drop", "y"))
        await until(lambda: sim.golem.permits[permit].state == "cancelled")

        await palette("sleep", ("will sleep now", "y"))
        await until(lambda: sim.golem.dream_wanted)
        sim.force_dream()
        await viewer.wait_for("DREAMING")
        assert "held" in (await service.run(ops, "steer quill buy ETH")).out
        await palette("wake", ("finish this phase", "y"))
        await until(lambda: sim.golem.wake_wanted)
        sim.finish_dream()
        await viewer.wait_until_gone("DREAMING")

        sim.golem.vitals.fading = 0.05
        sim.step()
        await viewer.wait_for("DECLINING")
        assert (await status())["phase"] == "declining"

        sim.force_death()
        await viewer.wait_for("CRITICAL")
        await viewer.wait_for("Dying:")  # an earlier alert may be critical too, and Esc must meet both
        viewer.press("escape")
        await viewer.wait_for("T H A N A T O P S I S")
        sim.force_death("Legacy")
        await service.runtime.pool.save_resources(key)  # a test's Golem dies faster than a real one could
        sim.finish_dying()
        await viewer.wait_for("n creates a successor")
        await sim.gone.wait()

        dialled = sim.connections_made
        await service.stop()
        await service.start()
        assert (await status())["mode"] == "dead"
        viewer = await service.view(ops, "open quill fate.graveyard")
        await viewer.wait_for("QUILL")
        viewer.type("\rt")
        await viewer.wait_for("TO WHOEVER COMES NEXT")
        assert (await service.runtime.pool.fetch(key, LifeById())).value.testament
        assert sim.connections_made == dialled

        viewer.type("n")
        await viewer.wait_for("quill-2 will be born")
        viewer.type("\ry")
        await viewer.wait_for("heir of quill")
        fleet = json.loads((await service.run(ops, "status --json")).out)["golems"]
        assert [(golem["name"], golem["mode"]) for golem in fleet] == [
            ("quill", "dead"),
            ("quill-2", "waking"),
        ]
        audit = (await service.run(ops, "audit")).out
        assert all(kind in audit for kind in ("steer", "cancel", "dream.force", "wake", "life.spawn"))
