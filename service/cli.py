"""The `bardo` command. What a verb needs is imported when it runs, so that the rest start quickly."""

import asyncio
import atexit
import gc
import inspect
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from service.base.errors import BardoError, Exit
from service.doors.local.streams import ProcessStreams
from service.verbs.call import Call, Console, Streams
from service.verbs.help import Help
from service.verbs.invocation import Invocation, parse_invocation, report, wants_json
from service.verbs.words import CommandLine

_INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # a server sets its own, once it has loaded


def main(argv: Sequence[str] | None = None) -> int:
    # asyncssh names a cipher that cryptography has deprecated, and nobody here can act on that.
    warnings.filterwarnings("ignore", module=r"asyncssh\.")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # spares the collection on the way out
    line = CommandLine.from_argv(sys.argv[1:] if argv is None else argv)
    try:
        return _run(line, ProcessStreams())
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Python would otherwise complain again as it flushes on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.FAILED


async def run_local(asked: Invocation, streams: Streams) -> int:
    from service.accounts.core import open_core
    from service.base.settings import load_settings

    settings = load_settings(_home(asked), database=asked.shared.get("--database"))
    is_new = not settings.home.exists()
    async with open_core(settings) as core:
        if is_new:
            await streams.err(f"Made a new home in {settings.home}. If you meant another, give --home.\n")
        if core.upgrade_backup:  # a server says so in its log
            await streams.err(f"Upgraded the database. Its backup, without keys: {core.upgrade_backup}\n")
        user = asked.shared.get("--user")
        call = Call(streams=streams, json=asked.json, home=settings.home, core=core, user=user)
        return int(await asked.run(call) or Exit.DONE)


def _run(line: CommandLine, streams: Streams) -> int:
    console = Console(streams=streams, json=wants_json(line))
    try:
        asked = _version() if line.raw == "--version" else _load_verb(line)
        if isinstance(asked, Help):
            asyncio.run(console.answer(asked.data, asked.text))
            return Exit.DONE
        if asked.grammar.verb.standalone:
            result = asked.run(Console(streams=streams, json=asked.json, home=_home(asked)))
            return int((asyncio.run(result) if inspect.iscoroutine(result) else result) or Exit.DONE)
        from service.base.logs import configure_logging

        configure_logging("error")
        return asyncio.run(run_local(asked, streams))
    except BardoError as error:
        return asyncio.run(report(console, error))


def _load_verb(line: CommandLine) -> Invocation | Help:
    """Parse the line, which imports its verb. Modules are no garbage, so the collector leaves them out."""
    gc.disable()
    try:
        _import_structlog_alone()
        return parse_invocation(line, remote=False)
    finally:
        gc.freeze()
        gc.enable()


def _import_structlog_alone() -> None:
    """Hide Rich meanwhile: structlog would load it and Pygments, for tracebacks that we never draw."""
    if "rich" not in sys.modules:
        sys.modules["rich"] = None  # type: ignore[assignment]
        try:
            import structlog  # noqa: F401
        finally:
            del sys.modules["rich"]


def _home(asked: Invocation) -> Path | None:
    home = asked.shared.get("--home")
    return Path(home) if home else None


def _version() -> Help:
    from importlib.metadata import version

    return Help({"version": version("bardo")}, f"bardo {version('bardo')}")


if __name__ == "__main__":
    sys.exit(main())
