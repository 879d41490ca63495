import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import aiohttp
import pytest

from simulator.cli import main
from simulator.server.access import read_tokens


@contextmanager
def started(*flags, **environment):
    command = [sys.executable, "-m", "simulator", "--listen", "127.0.0.1:0", *flags]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, env=os.environ | environment, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT])
async def test_it_deals_out_the_scenarios_and_ends_cleanly(ending):
    with started("--golems", "3", "--scenario", "newborn,dying") as process:
        urls, names, scenarios = zip(*(process.stdout.readline().split() for _ in range(3)), strict=True)
        assert scenarios == ("newborn", "dying", "newborn")
        assert len(set(names)) == 3
        async with aiohttp.ClientSession() as session:
            state = await (await session.get(f"{urls[1]}/api/v1/state")).json()
            assert state["vitality"]["phase"] == "Terminal"
            await session.ws_connect(f"{urls[2]}/ws")

            process.send_signal(ending)

            assert process.wait(60) == 0
        assert process.stderr.read() == ""


def test_tethered_it_ends_with_its_parent():
    with started("--json", "--scenario", "newborn", BARDO_SIM_TETHERED="1") as process:
        (golem,) = json.loads(process.stdout.readline())["golems"]
        assert golem["url"].count("/") == 2

        process.stdin.close()

        assert process.wait(60) == 0


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--scenario", "stable,haunted"], "no scenario 'haunted'; choose from stable, newborn"),
        (["--listen", "8080"], "HOST:PORT"),
        (["--golems", "0"], "from 1 to 200"),
        (["--speed", "nan"], "from 0.1 to 1000"),
        (["--token-file", "no-such-file"], "cannot read the token file"),
    ],
)
def test_wrong_usage_is_explained(flags, complaint, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["--listen", "127.0.0.1:0", *flags])

    assert complaint in capsys.readouterr().err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_token_file_is_read_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "tokens").write_bytes("one\r\n\r\ntwo ".encode(encoding))

    assert read_tokens(tmp_path / "tokens") == ["one", "two"]
