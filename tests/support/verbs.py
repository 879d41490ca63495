"""Running verbs as either door would, with their streams in memory."""

import json
from dataclasses import dataclass
from types import SimpleNamespace

from service.verbs.remote import run_remote


@dataclass
class Ran:
    stdin: bytes = b""
    width: int | None = None
    stdout: str = ""
    stderr: str = ""
    code: int | None = None

    @property
    def json(self):
        return json.loads(self.stdout)

    async def read(self, limit):
        return self.stdin[:limit]

    async def out(self, text):
        self.stdout += text

    async def err(self, text):
        self.stderr += text


async def ssh(runtime, caller, line, stdin=b"", width=None):
    """`runtime` may be a bare core, for the verbs that need no more."""
    ran = Ran(stdin.encode() if isinstance(stdin, str) else stdin, width)
    runtime = runtime if hasattr(runtime, "core") else SimpleNamespace(core=runtime)
    ran.code = await run_remote(line, caller, ran, runtime)
    return ran
