"""Runs `--workers N`: holds the ports, starts each worker, and replaces one that dies or hangs."""

import asyncio
import json
import pickle
import socket
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Final

import structlog

from service.base.errors import BardoError
from service.base.settings import Address, Settings
from service.base.waiting import within
from service.cluster.leases import WorkerSlot
from service.net.backoff import backoff

# -P: a folder called `service` in the working directory must not stand in for ours.
WORKER: Final = (sys.executable, "-P", "-m", "service.server.worker")
HEARTBEAT_SECONDS: Final = 1.0
HUNG_SECONDS: Final = 30.0
START_SECONDS: Final = 300.0
STOP_SECONDS: Final = 20.0  # beyond the drain
STEADY_SECONDS: Final = 60.0  # a worker that ends sooner waits ever longer for its replacement
MAX_BACKOFF_SECONDS: Final = 30.0

log = structlog.get_logger()


class Worker:
    """One slot, and whichever process has it now."""

    def __init__(self, settings: Settings, slot: WorkerSlot, listeners: Sequence[socket.socket]) -> None:
        self.slot = slot
        self.restarts = 0
        self.said: dict[str, Any] | None = None  # what `serve --json` says; None while it takes no logins
        self._settings, self._listeners = settings, listeners
        self._process: asyncio.subprocess.Process | None = None

    async def start(self) -> None:
        descriptors = [listener.fileno() for listener in self._listeners]
        pipe = asyncio.subprocess.PIPE
        # In a session of its own: Ctrl+C is for the supervisor, which then stops each in order.
        child = self._process = await asyncio.create_subprocess_exec(
            *WORKER, stdin=pipe, stdout=pipe, pass_fds=descriptors, start_new_session=True
        )
        assert child.stdin and child.stdout
        # Not as arguments, which anyone could read: the settings may hold passwords.
        child.stdin.write(pickle.dumps((self._settings, self.slot, descriptors)))
        child.stdin.close()
        said = {"error": f"Worker {self.slot.number} did not start. The log above says why."}
        with suppress(TimeoutError, ValueError):
            async with asyncio.timeout(START_SECONDS):
                while (line := await child.stdout.readline()) == b"\n":
                    pass
                said = json.loads(line)
        if "error" in said:
            await self._reap()
            raise BardoError(said["error"])
        self.said = said
        log.info("worker started", worker=self.slot.number, pid=child.pid)

    async def keep_running(self) -> None:
        failures = 0
        while True:
            began = time.monotonic()
            status = await self._wait_for_exit_or_hang()
            log.error("a worker has ended, and is replaced", worker=self.slot.number, status=status)
            failures = failures + 1 if time.monotonic() - began < STEADY_SECONDS else 1
            await asyncio.sleep(
                backoff(failures, 1.0, MAX_BACKOFF_SECONDS + 1) - 1
            )  # the first time, at once
            self.restarts += 1
            try:
                await self.start()
            except (BardoError, OSError) as error:
                log.error("a worker did not start", worker=self.slot.number, reason=str(error))

    def ask_to_stop(self) -> None:
        if self._process and self._process.returncode is None:
            with suppress(ProcessLookupError):
                self._process.terminate()

    async def end_within(self, seconds: float) -> None:
        if self._process:
            await within(seconds, self._process.wait())
            await self._reap()

    async def _wait_for_exit_or_hang(self) -> int:
        assert self._process and self._process.stdout
        silent = 0.0
        # Counted in short waits, so that a host which was suspended does not take its workers for hung.
        while silent < HUNG_SECONDS:
            try:
                # Not `wait_for`, which loses a cancellation that comes with a pulse: no stop would end.
                async with asyncio.timeout(2 * HEARTBEAT_SECONDS):
                    if not await self._process.stdout.read(4096):
                        break
                silent = 0.0
            except TimeoutError:
                silent += 2 * HEARTBEAT_SECONDS
        else:
            log.error("a worker hangs", worker=self.slot.number, seconds=silent)
        return await self._reap()

    async def _reap(self) -> int:
        assert self._process
        self.said = None
        await within(HEARTBEAT_SECONDS, self._process.wait())
        if self._process.returncode is None:
            with suppress(ProcessLookupError):
                self._process.kill()
        return await self._process.wait()


class Supervisor:
    def __init__(self, settings: Settings, listeners: Sequence[socket.socket]) -> None:
        own_metrics = Address("127.0.0.1", 0) if settings.metrics else None
        theirs, first = settings.model_copy(update={"metrics": own_metrics}), WorkerSlot(of=settings.workers)
        self.workers = [
            Worker(theirs, replace(first, number=number + 1), listeners) for number in range(settings.workers)
        ]
        self._settings, self._listeners = settings, listeners
        self._tasks: list[asyncio.Task[None]] = []

    async def start(self) -> dict[str, Any]:
        """Start every worker. Once all take logins, return what the first announced."""
        self._tasks = [asyncio.create_task(worker.start()) for worker in self.workers]
        await asyncio.gather(*self._tasks)
        self._tasks = [asyncio.create_task(worker.keep_running()) for worker in self.workers]
        return self.workers[0].said or {}

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for listener in self._listeners:
            listener.close()
        for worker in self.workers:
            worker.ask_to_stop()
        patience = self._settings.drain_seconds + STOP_SECONDS
        await asyncio.gather(*(worker.end_within(patience) for worker in self.workers))
