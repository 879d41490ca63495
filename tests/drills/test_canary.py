"""A secret goes in by every way that takes one, and comes out by none."""

import asyncio
import base64
import sqlite3
import subprocess
import zipfile
from contextlib import closing

import aiohttp
import pytest
from aiohttp import web

from tests.support.databases import postgresql_of
from tests.support.drills import drilling, server
from tests.support.loopback import free_port, http_server
from tests.support.postgres import postgres_program, shared_postgres
from tests.support.waiting import until

CANARY = "canary7c1f0e5d9b3a48e2"  # of no shape that the log's filter knows
FORMS = (CANARY.encode(), CANARY.encode().hex().encode(), base64.b64encode(CANARY.encode())[:-4])


async def tattle(request):
    """As a careless server does: its error quotes the request."""
    said = f"refused {request.path} {request.headers.get('Authorization', '').removeprefix('Bearer ')}"
    return web.json_response({"error": said, "message": said}, status=400, reason=said)


def fault_in_sqlite(home):
    with closing(sqlite3.connect(home / "bardo.db", timeout=30)) as database:
        database.execute("CREATE TRIGGER fault BEFORE UPDATE ON golems BEGIN SELECT RAISE(ABORT, 'x'); END")


def dump_of_sqlite(home):
    with closing(sqlite3.connect(home / "bardo.db", timeout=30)) as database:
        return "\n".join(database.iterdump()).encode()


def fault_in_postgresql(home):
    """PostgreSQL's complaint quotes the whole row."""
    rule = "ALTER TABLE golems ADD CHECK (name <> 'quill') NOT VALID"
    shared_postgres().sql(rule, postgresql_of(home).rpartition("/")[2])


def dump_of_postgresql(home):
    return subprocess.run(
        [postgres_program("pg_dump"), postgresql_of(home)], check=True, capture_output=True
    ).stdout


@pytest.mark.both_databases
@pytest.mark.slow
async def test_a_canary_is_in_no_log_traceback_metric_export_or_dump(tmp_path, backend):
    fault, dump = {
        "sqlite": (fault_in_sqlite, dump_of_sqlite),
        "postgresql": (fault_in_postgresql, dump_of_postgresql),
    }[backend]
    metrics = f"127.0.0.1:{free_port()}"
    service = server(tmp_path, log_level="debug", metrics=metrics)
    async with drilling(service, tokens=[CANARY]) as drill, http_server(tattle) as careless:
        seen = {}

        async def run(line, stdin=""):
            done = await drill.run(line, stdin)
            seen[line] = (done.out + done.err).encode()
            return done.status

        assert await run("steer quill hello") == 0  # so the Golem did get the token
        for line, stdin in {
            f"golem add blab {careless} --token-file -": CANARY,
            f"route add quill {careless}/other --token-file -": CANARY,
            f"model add blab venice --url {careless} --model m --key-file -": CANARY,
            "alert connect blab webhook": f"{careless}/{CANARY}\n{CANARY}",
        }.items():
            assert await run(line, stdin) == 0, seen[line]
        await until(lambda: "HTTP 400" in service.log)
        for line in ("halt blab --wait 0", "model test", "alert test blab"):
            assert await run(line) != 0
        assert await run("golem token quill", f"{CANARY} and more") == 1

        await asyncio.to_thread(fault, service.home)
        assert await run("golem token quill", f"{CANARY}2") == 1
        seen["dump"] = await asyncio.to_thread(dump, service.home)

        for line in (
            "status",
            "golem list",
            "route list quill",
            "model list",
            "alert channels",
            "alert list",
        ):
            await run(f"{line} --json")
        for line in ("audit --csv", "trades --csv", "events --last 500 --json"):
            assert await run(line) == 0
        async with aiohttp.request("GET", f"http://{metrics}/metrics") as answer:
            seen["metrics"] = await answer.read()
        assert (await service.bardo("backup", tmp_path / "backup.zip")).status == 0

    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        seen["backup"] = b"".join(map(backup.read, backup.namelist()))
    seen |= {path.name: path.read_bytes() for path in service.home.rglob("*") if path.is_file()}
    seen["log"] = service.log.encode()
    assert b"Traceback" in seen["log"] and b"bardo_golems" in seen["metrics"]
    assert all(b"blab" in seen[place] for place in ("log", "dump", "backup", "audit --csv"))
    assert [place for place, data in seen.items() if any(form in data for form in FORMS)] == []
