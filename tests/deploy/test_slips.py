"""The slips of a new operator: each is named with its fix, and changes nothing."""

import asyncio
import socket

import pytest
from sqlalchemy import make_url
from structlog.testing import capture_logs

from service.base.errors import BardoError
from service.base.settings import load_settings
from service.server import serve
from service.server.doctor.machine import check_home, check_ports
from service.verbs.call import Console
from tests.support.postgres import shared_postgres
from tests.support.service import Service
from tests.support.verbs import VerbResult, bardo
from tests.support.waiting import until


async def test_a_mistyped_home_is_pointed_out_as_it_is_made(tmp_path):
    first, second = [await bardo(tmp_path / "hoem", "user list") for _ in range(2)]

    assert f"Made a new home in {tmp_path / 'hoem'}" in first.stderr and second.stderr == ""


def test_a_server_whose_port_is_taken_does_not_touch_its_database(tmp_path, monkeypatch):
    monkeypatch.setattr(serve, "configure_logging", lambda *_: None)
    with socket.create_server(("127.0.0.1", 0)) as holder, pytest.raises(BardoError, match="port is in use"):
        serve.serve(
            Console(streams=VerbResult(), home=tmp_path), listen=f"127.0.0.1:{holder.getsockname()[1]}"
        )

    assert list(tmp_path.iterdir()) == []


async def test_a_postgresql_with_the_wrong_password_owner_or_encoding(tmp_path, postgres_url):
    server, url = shared_postgres(), make_url(postgres_url)
    guest, locked, narrow = (f"{url.database}_{name}" for name in ("guest", "locked", "narrow"))
    server.sql(f"CREATE ROLE {guest} LOGIN; CREATE ROLE {locked} LOGIN PASSWORD 'right'")
    server.sql("REVOKE CREATE ON SCHEMA public FROM PUBLIC", url.database)  # as from PostgreSQL 15 on
    server.sql(f"CREATE DATABASE {narrow} ENCODING 'LATIN1' TEMPLATE template0")
    rules = server.folder / "data/pg_hba.conf"
    rules.write_text(f"host all {locked} 127.0.0.1/32 scram-sha-256\n{rules.read_text()}")
    server.sql("SELECT pg_reload_conf()")

    for wrong, fix in (
        (url.set(username=guest), "ALTER DATABASE"),
        (url.set(database=narrow), "is in LATIN1, which cannot hold all text. Make another: createdb"),
        (url.set(username=locked, password="wrong"), "PGPASSWORD or ~/.pgpass"),
    ):
        ran = await bardo(tmp_path, f"user list --database {wrong.render_as_string(hide_password=False)}")
        assert ran.code == 1 and fix in ran.stderr

    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("setting", "verdict"),
    [
        ('database = "postgresql://bardo@127.0.0.1:5432/bardo"', "ok"),
        ('database = "postgresql://bardo:hunter2@127.0.0.1/bardo"', "fail"),
        ('privy_app_secret = "hunter2"', "fail"),
    ],
)
def test_a_readable_settings_file_is_a_fault_only_if_it_holds_a_secret(tmp_path, setting, verdict):
    (tmp_path / "bardo.toml").write_text(f"\ufeff{setting}\r\n", "utf-8")
    (tmp_path / "bardo.toml").chmod(0o644)

    assert list(check_home(load_settings(tmp_path, {}), None))[-1].verdict == verdict


async def test_a_proxy_that_was_not_named_is_logged_and_the_doctor_knows_a_server_behind_one(tmp_path):
    async with Service(tmp_path, proxy_from="127.0.0.1") as service:
        with capture_logs() as logged:
            _, writer = await asyncio.open_connection("127.0.0.1", service.port, local_addr=("127.0.0.2", 0))
            writer.write(b"PROXY TCP4 203.0.113.9 192.0.2.1 4711 22\r\n")
            [line] = await until(lambda: [one for one in logged if one["event"] == "connection refused"])
            writer.close()
        settings = load_settings(service.home, {}, listen=f"127.0.0.1:{service.port}", proxy_from="127.0.0.1")
        [port] = await check_ports(settings)

    assert line["address"] == "127.0.0.2" and "name it in proxy_from" in line["reason"]
    assert "This home's Bardo is listening" in port.detail
