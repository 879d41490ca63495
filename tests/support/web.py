"""A service with its web door open, and a client that asks as our own page does."""

import asyncio
import json
import subprocess
from contextlib import asynccontextmanager

import aiohttp

from service.base.settings import Address
from service.doors.web.door import open_web_door
from tests.support.loopback import free_port
from tests.support.service import Service
from tests.support.waiting import PATIENCE_SECONDS


class WebService(Service):
    web_port = 0  # and after the first start, the same port at each restart

    @classmethod
    def public(cls, folder, **settings):
        """With `web_url` set, so that its notifications hold links."""
        port = free_port()
        service = cls(folder, web_url=f"http://127.0.0.1:{port}", **settings)
        service.web_port = port
        return service

    async def start(self):
        await super().start()
        address = Address("127.0.0.1", self.web_port)
        self.web = await self._parts.enter_async_context(open_web_door(self.runtime, address))
        self.web_port = self.web.address.port

    async def ask(self, person, command):
        done = await self.run(person, f"{command} --json")
        assert done.status == 0, done
        return json.loads(done.out)

    async def link(self, person):
        return (await self.ask(person, "web"))["url"]

    async def approve(self, person, code, flags=""):
        asking = await self.ask(person, f"web approve {code} {flags}")
        return await self.ask(person, f"web approve {code} --confirm {asking['confirm']} {flags}")

    @asynccontextmanager
    async def client(self, person=None, *, url=None, tls=True, **headers):
        """Signed in, if a person is given."""
        url = url or self.web.url
        async with aiohttp.ClientSession(
            f"{url}/",
            connector=aiohttp.TCPConnector(ssl=tls),
            cookie_jar=aiohttp.CookieJar(unsafe=True),
            headers={"Origin": url, **headers},
        ) as client:
            if person:
                assert (await spend(client, await self.link(person))).status == 200
            yield client


async def spend(client, link, **options):
    return await client.post("link", json={"secret": link.partition("#")[2]}, **options)


async def hear(socket, kind):
    """The next message of that kind; "frame" is any drawing."""
    async with asyncio.timeout(PATIENCE_SECONDS):
        async for message in socket:
            name, body = ("frame", message.data) if isinstance(message.data, bytes) else message.json()
            if name == "mark":
                await socket.send_json([name, body])
            if name == kind:
                return body
    raise AssertionError(f"closed before a {kind}")


def self_signed(folder):
    """A certificate for localhost, and its key."""
    cert, key = folder / "cert.pem", folder / "key.pem"
    subprocess.run(
        [
            *("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"),
            *("-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"),
            *("-out", cert, "-keyout", key),
        ],
        check=True,
        capture_output=True,
    )
    return cert, key
