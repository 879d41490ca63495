"""The README's agent, from a clean install of the kit, against a real server."""

import asyncio
import os
import re
import sys
from contextlib import asynccontextmanager

import pytest

from golem.view import Trading
from tests.support.clients import run_program
from tests.support.loopback import free_port
from tests.support.manual import ROOT
from tests.support.waiting import until

# CI names the oldest Python that the kit supports.
PYTHON = os.environ.get("KIT_PYTHON", sys.executable)


async def succeed(*words):
    process = await asyncio.create_subprocess_exec(*words, stdout=asyncio.subprocess.PIPE)
    said, _ = await process.communicate()
    assert process.returncode == 0
    return said.decode()


@pytest.fixture
def program(tmp_path):
    """As it is printed, but on a free port, and fifty times as quick."""
    [lines] = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
    assert len(lines.splitlines()) == 10
    address = f"127.0.0.1:{free_port()}"
    (tmp_path / "agent.py").write_text(
        lines.replace("127.0.0.1:8080", address).replace("sleep(5)", "sleep(0.1)")
    )
    return f"http://{address}"


@asynccontextmanager
async def running(python, folder):
    agent = await asyncio.create_subprocess_exec(python, "agent.py", cwd=folder, env={})
    try:
        yield agent
    finally:
        agent.kill()
        await agent.wait()


@pytest.mark.slow
async def test_the_ten_lines_run_from_a_clean_install_through_a_halt_and_a_restart(
    service, program, tmp_path
):
    python = tmp_path / "env/bin/python"
    await succeed(PYTHON, "-m", "venv", tmp_path / "env")
    await succeed(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", ROOT / "kit")
    shown = await succeed(python, "-I", "-m", "pip", "show", "bardo-kit")
    assert "Requires: aiohttp\n" in shown
    assert (await run_program(python, "-I", "-c", "import golem")).status == 1

    ops = await service.add_user("ops")
    key = await service.add_golem(ops, "walker", program, simulated=False)

    def view():
        return service.runtime.pool.view(key)

    async with running(python, tmp_path):
        await until(lambda: view() and view().state.trades)
        halted = await service.run(ops, "halt walker --wait 30")
        assert halted.status == 0 and "confirmed" in halted.out
        before = view().state
    async with running(python, tmp_path):
        await until(lambda: view().state.tick > before.tick + 10)
        assert (view().trading, view().state.trades) == (Trading.HALTED, before.trades)
        assert (await service.run(ops, "resume walker --wait 30")).status == 0
        await until(lambda: view().state.trades != before.trades)
        assert (await service.run(ops, "halt walker --wait 30")).status == 0
        made = (tmp_path / "state/events.jsonl").read_text().count('"trading.fill"')
        while len((await service.run(ops, "trades walker --csv")).out.splitlines()) - 1 < made:
            pass
        assert len((await service.run(ops, "trades walker --csv")).out.splitlines()) - 1 == made
        assert view().state.gaps == ()


async def test_a_frozen_agent_never_confirms_a_halt(service, program, tmp_path):
    source = tmp_path / "agent.py"
    source.write_text(source.read_text().replace("sleep(0.1)", "sleep(3600)"))
    ops = await service.add_user("ops")
    key = await service.add_golem(ops, "walker", program, simulated=False)

    async with running(sys.executable, tmp_path):
        await until(lambda: (view := service.runtime.pool.view(key)) and view.state.tick)
        halted = await service.run(ops, "halt walker --wait 1")

        assert halted.status != 0 and service.runtime.pool.view(key).trading is Trading.HALT_SENT
