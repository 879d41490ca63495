"""One worker's process. Its supervisor speaks on standard input and listens on standard output."""

import asyncio
import json
import os
import pickle
import signal
import socket
import sys
from contextlib import suppress

from service.base import process
from service.base.errors import BardoError
from service.base.logs import configure_logging
from service.base.settings import Settings
from service.cluster.leases import WorkerSlot
from service.doors.local.streams import ProcessStreams
from service.server.serve import run_server
from service.server.supervisor import HEARTBEAT_SECONDS
from service.verbs.call import Console


def main() -> int:
    settings, slot, descriptors = pickle.load(sys.stdin.buffer)
    configure_logging(settings.log_level, settings.log_format, worker=slot.number)
    listeners = [socket.socket(fileno=descriptor) for descriptor in descriptors]
    try:
        process.run(_work(settings, slot, listeners))
    except BardoError as error:
        print(json.dumps({"error": str(error)}), flush=True)
        return error.exit_code
    return 0


async def _work(settings: Settings, slot: WorkerSlot, listeners: list[socket.socket]) -> None:
    heartbeat = asyncio.create_task(_send_heartbeats())
    try:
        await run_server(Console(streams=ProcessStreams(), json=True), settings, slot, *listeners)
    finally:
        heartbeat.cancel()


async def _send_heartbeats() -> None:
    """Show the supervisor that the loop turns. If the supervisor is gone, stop and free the port."""
    with suppress(BrokenPipeError):
        while True:
            os.write(sys.stdout.fileno(), b"\n")
            await asyncio.sleep(HEARTBEAT_SECONDS)
    signal.raise_signal(signal.SIGTERM)


if __name__ == "__main__":
    sys.exit(main())
