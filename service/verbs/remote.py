"""`ssh HOST VERB`. It touches nothing process-wide: not standard output, and not the exit code."""

from contextlib import suppress
from typing import TYPE_CHECKING

import structlog

from service.accounts.access import LAPSED
from service.accounts.caller import Caller
from service.accounts.users import take_notices
from service.base.errors import BardoError, Exit, Forbidden, StoreError
from service.base.ssh_address import ssh_host
from service.verbs.call import Call, Console, Streams
from service.verbs.help import Help
from service.verbs.invocation import parse_invocation, report, wants_json
from service.verbs.words import CommandLine

if TYPE_CHECKING:
    from service.runtime import Runtime

log = structlog.get_logger()


async def run_remote(command: str, caller: Caller, streams: Streams, runtime: "Runtime") -> int:
    try:
        return await _run(command, caller, streams, runtime)
    except BrokenPipeError:
        return Exit.FAILED


async def _run(command: str, caller: Caller, streams: Streams, runtime: "Runtime") -> int:
    core = runtime.core
    console = Console(streams=streams)
    try:
        line = CommandLine.from_ssh(command)
        console = Console(streams=streams, json=wants_json(line))
        reached = await core.changes.catch_up_briefly()
        if core.access.lapsed():
            raise StoreError(LAPSED)
        if not core.access.admitted(caller):
            raise Forbidden("This key has been removed. Connect with another.")
        asked = parse_invocation(line, remote=True, ssh_host=ssh_host(core.settings))
        if isinstance(asked, Help):
            await console.answer(asked.data, asked.text)
            return Exit.DONE
        user = asked.shared.get("--user")
        call = Call(streams=streams, json=asked.json, core=core, remote=caller, user=user, runtime=runtime)
        code = int(await asked.run(call) or Exit.DONE)
        with suppress(StoreError):
            for notice in await take_notices(core, caller) if reached else ():
                await console.warn(f"Notice: {notice}")
        return code
    except BardoError as error:
        return await report(console, error)
    except BrokenPipeError:
        raise
    except Exception:
        log.exception("verb failed", user=caller.name)
        return await report(
            console, BardoError("The server met an error of its own. Its log has the details.")
        )
