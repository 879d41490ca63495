"""Running verbs as either door would, with their streams in memory."""

import json
import shlex
from dataclasses import dataclass, field
from types import SimpleNamespace
from unittest.mock import patch

from service.alerts.cache import AlertCache
from service.base.errors import BardoError
from service.cli import run_local
from service.verbs.call import Console
from service.verbs.invocation import parse_invocation, report, wants_json
from service.verbs.remote import run_remote
from service.verbs.words import CommandLine


@dataclass
class VerbResult:
    stdin: bytes = b""
    width: int | None = None
    stdout: str = ""
    stderr: str = ""
    code: int | None = None
    environment: dict[str, str] = field(default_factory=dict)

    @property
    def json(self):
        return json.loads(self.stdout)

    async def read(self, limit):
        return self.stdin[:limit]

    def end_with_reader(self):
        pass

    async def out(self, text):
        self.stdout += text

    async def err(self, text):
        self.stderr += text


async def ssh(runtime, caller, line, stdin=b"", width=None):
    """`runtime` may be a bare core, for the verbs that need no more."""
    ran = VerbResult(stdin.encode() if isinstance(stdin, str) else stdin, width)
    runtime = runtime if hasattr(runtime, "core") else SimpleNamespace(core=runtime)
    if not hasattr(runtime, "alert_service"):
        runtime.alert_service = SimpleNamespace(alert_cache=AlertCache(runtime.core))
    ran.code = await run_remote(line, caller, ran, runtime)
    return ran


async def bardo(home, line, stdin=""):
    """A local verb, in the test's own process."""
    ran, words = VerbResult(stdin.encode()), CommandLine.from_argv([*shlex.split(line), "--home", str(home)])
    console = Console(streams=ran, json=wants_json(words), home=home)
    try:
        asked = parse_invocation(words, remote=False)
        if not asked.grammar.verb.standalone:
            ran.code = await run_local(asked, ran)
            return ran
        with patch(f"{asked.grammar.function.__module__}.configure_logging", create=True):
            ran.code = await asked.run(console) or 0
    except BardoError as error:
        ran.code = await report(console, error)
    return ran
