"""`ssh join@HOST CODE`: all that an unknown key can do."""

import time

import structlog

from service.accounts.caller import Caller
from service.accounts.core import Core
from service.accounts.invitations import NoSuchInvitation, read_code, redeem
from service.accounts.keyfiles import PublicKey
from service.base.errors import BardoError, Exit, UsageError
from service.base.ssh_address import ssh_host
from service.doors.ssh.admission import Admission
from service.net.rate_limiter import address_block
from service.verbs.call import Console, Streams
from service.verbs.invocation import report

log = structlog.get_logger()


async def join(
    core: Core, admission: Admission, key: PublicKey, address: str, command: str, streams: Streams
) -> int:
    words = command.split()
    console = Console(streams=streams, json="--json" in words)
    try:
        code = read_code("".join(word for word in words if word != "--json"))
        if code is None:
            raise UsageError(
                "Give the code of your invitation, as in: "
                f"ssh {ssh_host(core.settings, 'join')} 7K2M-9QXD-4TWB-H3RZ. "
                "This server's admin makes one for you."
            )
        caller = await _guess(core, admission, key, address, code)
    except BardoError as error:
        admission.logins["failed"] += 1
        reason = "no invitation code was given" if isinstance(error, UsageError) else str(error)
        log.warning("login failed", fingerprint=key.fingerprint, address=address, reason=reason)
        return await report(console, error)
    log.info("invitation redeemed", user=caller.name, fingerprint=key.fingerprint, address=address)
    await console.answer(
        {"user": caller.name, "fingerprint": key.fingerprint},
        f"Welcome, {caller.name}. Your key {key.fingerprint} ({key.algorithm}) now gets you in.\n"
        f"Open the app with: ssh {ssh_host(core.settings)}",
    )
    return Exit.DONE


async def _guess(core: Core, admission: Admission, key: PublicKey, address: str, code: str) -> Caller:
    block, failures, limits = address_block(address), admission.wrong_codes, admission.limits
    # Counted before the answer is known, or guesses sent together would all pass.
    if not failures.allow(block, time.monotonic()):
        minutes = limits.guess_window_seconds / 60
        raise BardoError(f"Too many wrong codes came from this address. Try again in {minutes:.0f} minutes.")
    wrong = False
    try:
        return await redeem(core, code, key, address)
    except NoSuchInvitation:
        wrong = True
        raise
    finally:
        if not wrong:
            failures.add(block, time.monotonic(), -1)
