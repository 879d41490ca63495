"""A real ntfy server on loopback. It has no upstream, Firebase, web push or mail unless told to."""

import json
import shutil
import socket
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path

import aiohttp
import pytest

from tests.support.loopback import free_port
from tests.support.waiting import until

TOKEN = "tk_" + "a1" * 14 + "z"
PASSWORD = "open sesame"


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Ntfy:
    def __init__(self, url):
        self.url = url

    async def messages(self, topic):
        async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {TOKEN}"}) as session:
            answer = await session.get(f"{self.url}/{topic}/json?poll=1")
            return [json.loads(line) for line in (await answer.text()).splitlines()]


@asynccontextmanager
async def ntfy_server(folder):
    """Anybody may write to the topic `open`, and only ops to the others."""
    program = shutil.which("ntfy") or shutil.which("ntfy", path=Path.home() / ".cache/bardo-ci/ntfy/bin")
    if not program:
        pytest.skip("ntfy is not installed")
    port, config = free_port(), folder / "ntfy.yml"
    typed = f"{PASSWORD}\n{PASSWORD}\n"
    hashed = subprocess.run(
        [program, "user", "hash"], input=typed, capture_output=True, text=True, check=True
    )
    settings = {
        "listen-http": f"127.0.0.1:{port}",
        "auth-file": str(folder / "ntfy-users.db"),
        "auth-default-access": "deny-all",
        "auth-users": [f"ops:{hashed.stdout.split()[-1]}:admin"],
        "auth-tokens": [f"ops:{TOKEN}"],
        "auth-access": ["everyone:open:rw"],
    }
    config.write_text(json.dumps(settings))
    with subprocess.Popen(
        [program, "serve", "--config", config], env={}, stdout=subprocess.DEVNULL
    ) as server:
        try:
            await until(lambda: _listens(port))
            yield Ntfy(f"http://127.0.0.1:{port}")
        finally:
            server.kill()
