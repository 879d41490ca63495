"""The supervisor's `/metrics` and `/readyz`, gathered from its workers. Each series names its worker."""

import asyncio
import sys
from collections.abc import Iterator, Sequence
from typing import Final

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.registry import Collector

from service.net.delivery import Answered
from service.net.http import request_trusted
from service.server.monitoring.server import Monitor
from service.server.supervisor import Worker

ANSWER_SECONDS: Final = 3.0


class WorkersMonitor(Monitor):
    def __init__(self) -> None:
        super().__init__()
        self.workers: Sequence[Worker] = ()

    async def metrics(self, _request: web.Request) -> web.Response:
        pages = [answer and answer[1] for answer in await self._ask_all("/metrics")]
        body = await asyncio.to_thread(generate_latest, _Gathered(self.workers, pages))
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def readiness(self, _request: web.Request) -> web.Response:
        """Report ready if any one worker can take a login."""
        status, text = min(filter(None, await self._ask_all("/readyz")), default=(503, None))
        absent = "draining" if self.draining else "starting"
        return web.json_response(text=text or f'{{"status": "{absent}"}}', status=status)

    async def _ask_all(self, path: str) -> list[tuple[int, str] | None]:
        async def ask(worker: Worker) -> tuple[int, str] | None:
            if not worker.said:
                return None
            url = f"http://{worker.said['metrics']}{path}"
            answer = await request_trusted("GET", url, None, {"Accept": "*/*"}, ANSWER_SECONDS, sys.maxsize)
            return (answer.status, answer.body.decode()) if isinstance(answer, Answered) else None

        return await asyncio.gather(*map(ask, self.workers))


class _Gathered(Collector):
    def __init__(self, workers: Sequence[Worker], pages: Sequence[str | None]) -> None:
        self._pages = list(zip(workers, pages, strict=False))

    def collect(self) -> Iterator[Metric]:
        up = GaugeMetricFamily("bardo_worker_up", "Whether the worker answers.", labels=["worker"])
        restarts = CounterMetricFamily("bardo_worker_restarts", "Workers replaced.", labels=["worker"])
        families: dict[str, Metric] = {}
        for worker, page in self._pages:
            number = str(worker.slot.number)
            up.add_metric([number], page is not None)
            restarts.add_metric([number], worker.restarts)
            for one in text_string_to_metric_families(page or ""):
                family = families.setdefault(one.name, Metric(one.name, one.documentation, one.type))
                family.samples += (s._replace(labels=s.labels | {"worker": number}) for s in one.samples)
        yield from (up, restarts, *families.values())
