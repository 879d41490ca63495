"""Golems that trade as a test says, and the total of their trades as each interface gives it."""

import csv
import io
import json
import re
import time
from contextlib import asynccontextmanager
from decimal import Decimal

from aiohttp import web

from bardo_kit import Golem
from golem.amounts import exact_sum
from golem.view import LinkStatus
from scripts.harness import open_harness
from service.accounts.golems import add_golem
from tests.support.scripted import scripted, snapshot
from tests.support.verbs import ssh
from tests.support.waiting import until


class LedgerHarness:
    """One Golem, quill, in a real service."""

    def __init__(self, harness, key):
        self.harness, self.key, self.pool = harness, key, harness.runtime.pool

    @classmethod
    async def of(cls, harness, url):
        added = await add_golem(harness.runtime.core, harness.caller(), "quill", url)
        harness.keys["quill"] = added.key
        await until(lambda: harness.view().link.status is LinkStatus.LIVE)
        return cls(harness, added.key)

    async def heard(self, sequence):
        await until(lambda: self.harness.view().state.stream.sequence == sequence)
        await self.settle()

    async def settle(self):
        await until(self._is_copied)
        self.pool.refresh(self.key)

    async def _is_copied(self):
        gaps = (await self.verb("trades --last 1 --json")).json["gaps"]
        return not any("still being read" in gap["reason"] for gap in gaps)

    async def verb(self, line):
        ran = await ssh(self.harness.runtime, self.harness.caller(), line)
        assert ran.code == 0, ran
        return ran

    async def csv(self, flags=""):
        return rows_of((await self.verb(f"trades --csv {flags}")).stdout)

    async def visit(self, size=(200, 60), **options):
        visit = await self.harness.visit("soma.trades", size, **options)
        visit.saved = []
        visit.save = lambda _, text: visit.saved.append(text) or True  # as a browser does
        return visit


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def realised(rows, unit):
    return exact_sum(Decimal(row["pnl"]) for row in rows if row["pnl"] and row["unit"] == unit)


def pane_text(visit, title):
    x, y, width, height = visit.shell.workspace.navigator.top.regions[title]
    return re.sub(" +", " ", "\n".join(line[x : x + width] for line in visit.lines[y : y + height]))


def listing(items, route="trades"):
    """The routes of a Golem that lists `items`, which are oldest first and may grow."""

    async def discovery(_):
        return web.json_response({"version": 1, "resources": [route]})

    async def page(request):
        end = int(request.query.get("cursor", len(items)))
        start = max(end - int(request.query["limit"]), 0)
        return web.json_response({"items": items[start:end][::-1], "cursor": str(start) if start else None})

    return {"/api/v1/x/1": discovery, f"/api/v1/x/1/{route}": page}


def event(tag, sequence, at=None, **fields):
    stamp = round((time.time() if at is None else at) * 1000)
    return {"type": f"trading.{tag}", "sequence": sequence, "timestamp": stamp, **fields}


async def restart(golem, golem_id="g-1"):
    """Its numbering begins again."""
    await golem.send(
        json.dumps(snapshot() | {"identity": {"golem_id": golem_id}, "boot_id": str(time.time())})
    )


@asynccontextmanager
async def scripted_ledger(routes=None):
    async with scripted(routes=routes) as golem, open_harness() as harness:
        yield await LedgerHarness.of(harness, golem.url), golem


@asynccontextmanager
async def kit_ledger(past=(), **options):
    golem = Golem("walker", every=600, folder=None, **options)
    try:
        golem.add_past(past)
        golem.tick(nav=1000, cash=1000, positions=[])
        url = golem.serve("127.0.0.1:0").url
        async with open_harness() as harness:
            books = await LedgerHarness.of(harness, url)
            await books.settle()
            yield books, golem
    finally:
        golem.close()
