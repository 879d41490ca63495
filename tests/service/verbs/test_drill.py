"""The fleet-wide halt, through SSH and with the server's real patience. `bench/drill.py` times it."""

from tests.support.loopback import closed_port
from tests.support.pool import QUICK
from tests.support.service import Service
from tests.support.simulator import running
from tests.support.waiting import until

SOUND = [f"fine-{n}" for n in range(9)]


async def test_twelve_golems_get_twelve_true_receipts_and_a_retry_reaches_only_the_failures(tmp_path):
    async with (
        running(golems=11, past_ticks=1) as sim,
        closed_port() as nowhere,
        Service(tmp_path, timing=QUICK) as service,
    ):
        ops, pool = await service.add_user("ops"), service.runtime.pool
        controlled_golems = dict(zip(["mute", "dozy", *SOUND], sim.server.stations, strict=True))
        await service.add_golem(ops, "gone", nowhere)
        keys = {
            name: await service.add_golem(ops, name, controlled.url)
            for name, controlled in controlled_golems.items()
        }
        await until(lambda: all(pool.view(key).link.extended for key in keys.values()))
        controlled_golems["mute"].never_answer(effect=False)
        controlled_golems["dozy"].force_dream()
        await until(lambda: pool.view(keys["dozy"]).state.mode == "dreaming")

        drill = await service.run(ops, "halt --all")
        *lines, tally = drill.out.splitlines()
        said = {line.split()[1]: line.split(maxsplit=2)[2] for line in lines}

        assert (drill.status, len(lines), len(said)) == (3, 12, 12)
        assert all(said[name].startswith("halt accepted and confirmed") for name in SOUND), drill.out
        assert [said[name].split(":")[0] for name in ("gone", "dozy", "mute")] == [
            "halt refused",
            "halt held",
            "halt unknown",
        ]
        assert [name for name, controlled in controlled_golems.items() if controlled.golem.halted] == SOUND
        assert list(said)[-1] == "mute", "no receipt waits for the one that never answers"
        assert tally == "9 of 12 confirmed. To try only the others again: halt gone mute dozy --wake"

        retry = await service.run(ops, "halt gone mute")

        assert (retry.status, controlled_golems["mute"].golem.halted) == (1, True)
        assert all(len(controlled_golems[name].commands) == 1 for name in SOUND), drill.out
