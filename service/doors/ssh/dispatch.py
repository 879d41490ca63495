"""What a signed-in user's channel runs."""

from service.accounts.caller import Caller
from service.accounts.invitations import read_code
from service.base.errors import BardoError
from service.base.ssh_address import ssh_host
from service.runtime import Runtime
from service.verbs.call import Console, Streams
from service.verbs.invocation import report
from service.verbs.remote import run_remote

# No limit stands in the way of a halt, nor of ending one's own forgotten sessions.
_ALWAYS = ("halt", "receipt", "session")


async def run_for_user(
    runtime: Runtime, caller: Caller, no_room: str | None, command: str, streams: Streams
) -> int:
    words = command.split()
    verb = next((word for word in words if not word.startswith("-")), "")
    if no_room and verb not in _ALWAYS:
        problem = f"Bardo is full: {no_room}. `halt` and `session` still work; for the rest, try again soon."
    elif verb.count("-") == 3 and read_code(verb):
        problem = (
            f"This key already belongs to {caller.name}, so the invitation was not used. "
            "To redeem it with another key: "
            f"ssh -o IdentitiesOnly=yes -i KEY {ssh_host(runtime.core.settings, 'join')} CODE"
        )
    else:
        return await run_remote(command or ("open" if streams.width else "help"), caller, streams, runtime)
    return await report(Console(streams=streams, json="--json" in words), BardoError(problem))
