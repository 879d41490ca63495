"""The yardstick of `bench.web`: textual-serve as it comes, which starts a process for each tab.

With a port it is that server. Without, it is one tab's process: the same app, on textual-serve's pipe.
"""

import asyncio
import json
import os
import shlex
import sys
from pathlib import Path

USER = "ops"


def serve(home: str, port: int) -> None:
    from textual_serve.server import Server

    Server(shlex.join([sys.executable, "-m", "bench.web_stock", home]), "127.0.0.1", port).serve()


class Pipe:
    """A packet is its kind, a four-byte length and its bytes."""

    def write(self, data: bytes) -> None:
        sys.stdout.buffer.write(b"D" + len(data).to_bytes(4, "big") + data)
        sys.stdout.buffer.flush()

    def backlog(self) -> int:
        return 0


async def show(home: str) -> None:
    from app.terminal.terminal import Terminal
    from service.accounts.caller import Caller
    from service.base.logs import configure_logging
    from service.base.settings import load_settings
    from service.doors.viewer.session import run_app
    from service.runtime import open_runtime

    configure_logging("error")
    print("__GANGLION__", flush=True)
    terminal, packets = Terminal(Pipe(), "xterm-256color", os.environ), asyncio.StreamReader()
    terminal.resize(int(os.environ["COLUMNS"]), int(os.environ["ROWS"]))
    await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(packets), sys.stdin
    )
    async with open_runtime(load_settings(Path(home), environ={})) as runtime:
        caller = Caller(user_id=runtime.core.access.user(USER).id, name=USER)
        app = asyncio.create_task(run_app(runtime, caller, terminal, None, None, {}))
        try:
            while True:
                head = await packets.readexactly(5)
                body = await packets.readexactly(int.from_bytes(head[1:], "big"))
                if head.startswith(b"D"):
                    terminal.feed(body)
                elif json.loads(body)["type"] == "quit":
                    break
        finally:
            app.cancel()
            await asyncio.wait([app])


if __name__ == "__main__":
    if len(sys.argv) > 2:
        serve(sys.argv[1], int(sys.argv[2]))
    else:
        from service.base import process

        process.run(show(sys.argv[1]))
