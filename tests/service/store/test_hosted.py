"""The URLs that hosted PostgreSQL services print, and a real PgBouncer."""

import asyncio
import os
import subprocess
from pathlib import Path

import pytest
from sqlalchemy import text

from service.base.errors import BardoError, StoreError
from service.store.database import Database
from service.store.engines import parse_url
from service.store.exclusive_access import InUse
from service.store.maintenance import maintenance_transaction
from tests.support.clients import need
from tests.support.loopback import free_port
from tests.support.postgres import Postgres
from tests.support.service import Service

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server():
    """With a certificate for 127.0.0.1."""
    need("openssl")
    with Postgres() as running:
        running.stop()
        key, running.certificate = (running.folder / f"data/server.{end}" for end in ("key", "crt"))
        making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=db"
        names = ("-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", running.certificate)
        subprocess.run([*making.split(), *names], check=True, capture_output=True)
        os.chown(key, running.folder.stat().st_uid, -1)
        (running.folder / "data/postgresql.auto.conf").write_text("ssl = on\n")
        running.start()
        yield running


@pytest.fixture(scope="module")
def url(server):
    return server.new_database()


async def ask(url, query):
    database = await Database.open(url)
    try:
        async with database.write() as session:
            return await session.scalar(text(query))
    finally:
        await database.close()


@pytest.mark.parametrize(
    "options",
    [
        "sslmode=require&channel_binding=require",
        "sslmode=verify-full&sslrootcert=system",
        "ssl=true&connect_timeout=10&keepalives=1&keepalives_idle=30&gssencmode=disable",
        "sslmode=require&pgbouncer=true&connection_limit=1&options=-c%20work_mem%3D8MB",
    ],
)
async def test_a_hosted_services_options_work_as_they_are(server, url, options, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(server.certificate))
    assert await ask(f"{url}?{options}", "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")


async def test_the_second_host_serves_when_the_first_is_down(server, url):
    both = url.replace("@", f"@127.0.0.1:{free_port()},")
    assert await ask(both, "SELECT inet_server_port()") == server.port


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (
            "sslmode=require&channel_binding=require",
            "channel_binding=require each have the certificate checked",
        ),
        ("sslmode=disable&sslrootcert=system", "sslrootcert=system needs TLS"),
        ("sslmode=sure", "sslmode=sure"),
        ("connect_timeout=soon", "connect_timeout=soon"),
        ("require_auth=scram-sha-256", "require_auth"),
        ("colour=rose", '"colour". Take that option out'),
    ],
)
async def test_an_option_at_fault_is_named(url, options, named):
    with pytest.raises(BardoError, match=named):
        await ask(f"{url}?{options}", "SELECT 1")


@pytest.mark.parametrize("mode", ["session", "transaction"])
async def test_a_server_runs_through_pgbouncer_and_upkeep_waits_until_it_stops(server, tmp_path, mode):
    with server.pgbouncer(mode) as port:
        url = server.new_database().replace(f":{server.port}/", f":{port}/")

        async def be_alone():
            async with maintenance_transaction(parse_url(url, Path()), "alone"):
                pass

        async with Service(tmp_path, database=url) as service:
            people = await asyncio.gather(*(service.add_user(f"user{n}") for n in range(4)))
            ran = await asyncio.gather(*(service.run(person, "key list") for person in people))
            assert [one.status for one in ran] == [0] * 4
            assert (await service.bardo("backup", str(tmp_path / "copy"), "--database", url)).status == 0
            with pytest.raises(InUse):
                await be_alone()
        await be_alone()
        assert await ask(url, "SHOW lock_timeout") == "15s"


async def test_pgbouncers_statement_mode_is_named(server, url):
    with server.pgbouncer("statement") as port, pytest.raises(StoreError, match="pool_mode to transaction"):
        await ask(url.replace(f":{server.port}/", f":{port}/"), "SELECT 1")
