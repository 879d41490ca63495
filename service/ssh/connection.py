"""One SSH connection, from its first byte to its last. What is not allowed here, asyncssh refuses."""

import asyncio
import time
from contextlib import suppress

import asyncssh
import structlog

from service.accounts.caller import Caller
from service.runtime import Runtime
from service.ssh.admission import Admission
from service.ssh.login import STRANGER, Login
from service.ssh.session import Session
from service.ssh.uplink import Uplink

log = structlog.get_logger()


class Connection(asyncssh.SSHServer):
    def __init__(self, runtime: Runtime, admission: Admission, everyone: set["Connection"]) -> None:
        self._runtime = runtime
        self._admission = admission
        self._limits = admission.limits
        self._everyone = everyone
        self._attempts = 0
        self._leaving: asyncio.Task[None] | None = None
        self.caller: Caller | None = None
        self.sessions: set[Session] = set()

    def connection_made(self, conn: asyncssh.SSHServerConnection) -> None:
        self._ssh = conn
        self.address: str = (conn.get_extra_info("peername") or ("unknown",))[0]
        self._uplink = Uplink(conn)
        delay = self._admission.delay(self.address, time.monotonic())
        self._login = Login(self._runtime.core, self.address, delay)
        if no_room := self._admission.arrive(self.address):
            log.warning("connection refused", address=self.address, reason=no_room)
            # After the greeting, which asyncssh sends next, so that the client can show the reason.
            asyncio.get_running_loop().call_soon(
                conn.disconnect,
                asyncssh.DISC_TOO_MANY_CONNECTIONS,
                f"Bardo is busy: {no_room}. Try again soon.",
            )
        else:
            self._everyone.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        if self not in self._everyone:
            return
        self._everyone.remove(self)
        self._admission.leave(self.address, signed_in=self.caller is not None)
        if self.caller:
            log.info("logout", user=self.caller.name, address=self.address, reason=str(exc or "closed"))
        elif self._login.begun:
            self._admission.fail(self.address, time.monotonic())
            login = self._login
            log.warning(
                "login failed", fingerprint=login.fingerprints, address=self.address, reason=login.failure
            )
        else:
            # A load balancer's health check looks like this, every few seconds.
            log.debug("left before logging in", address=self.address, reason=str(exc or "closed"))

    def begin_auth(self, username: str) -> bool:
        self._login.begun = True
        return True

    def public_key_auth_supported(self) -> bool:
        return True

    async def validate_public_key(self, username: str, key: asyncssh.SSHKey) -> bool:
        if not self._may_try_again():
            return False
        fingerprint = key.get_fingerprint()
        known = await self._login.consider(fingerprint)
        if not known and self._login.refusals == 1:
            self._ssh.send_auth_banner(STRANGER.format(fingerprint=fingerprint))
        return known

    def validate_ca_key(self, username: str, key: asyncssh.SSHKey) -> bool:
        if self._may_try_again():
            self._login.refuse_certificate(key.get_fingerprint())
        return False

    def _may_try_again(self) -> bool:
        self._attempts += 1
        # The key that gets in is asked about twice: once offered, once signed.
        if self._attempts <= self._limits.keys_per_login + 1:
            return True
        self._login.failure = f"more than {self._limits.keys_per_login} keys were offered"
        self._ssh.disconnect(
            asyncssh.DISC_NO_MORE_AUTH_METHODS_AVAILABLE,
            "Too many keys. Name yours with: ssh -o IdentitiesOnly=yes -i KEY",
        )
        return False

    def auth_completed(self) -> None:
        if self._login.candidate is None or self not in self._everyone:
            self._ssh.abort()
            return
        self.caller = self._login.candidate
        self._admission.sign_in(self.address)
        log.info("login", user=self.caller.name, fingerprint=self.caller.fingerprint, address=self.address)

    def session_requested(self) -> Session:
        if self.caller is None or self._leaving or not self._runtime.core.access.admitted(self.caller):
            raise asyncssh.ChannelOpenError(
                asyncssh.OPEN_ADMINISTRATIVELY_PROHIBITED, "This connection has ended. Log in again."
            )
        if len(self.sessions) >= (limit := self._limits.channels_per_connection):
            raise asyncssh.ChannelOpenError(
                asyncssh.OPEN_RESOURCE_SHORTAGE, f"A connection has at most {limit} sessions. Close one."
            )
        session = Session(self._runtime, self.caller, self._uplink, self._admission, self.sessions.discard)
        self.sessions.add(session)
        return session

    def sweep(self, now: float) -> None:
        """End what has lost its right to be here, or has stopped taking its output."""
        if self.caller and not self._runtime.core.access.admitted(self.caller):
            self.dismiss("Your key or your account was removed from this server.")
        elif self._uplink.buffered() > self._limits.unsent_bytes or any(
            session.stalled_for(now) > self._limits.stall_seconds for session in self.sessions
        ):
            log.warning("stalled peer dropped", user=self.caller and self.caller.name, address=self.address)
            self._ssh.abort()

    def dismiss(self, notice: str, *, patience: float = 0.0) -> asyncio.Task[None]:
        """Send the peer away with a notice. A verb that is running has `patience` seconds to finish."""
        if self._leaving is None:
            self._leaving = asyncio.create_task(self._see_off(notice, patience))
        return self._leaving

    async def _see_off(self, notice: str, patience: float) -> None:
        if self.sessions:
            await asyncio.gather(*(session.end(notice, patience) for session in self.sessions))
            # A client hangs up once it has shown everything; cut off sooner, it drops the last words.
            with suppress(TimeoutError):
                await asyncio.wait_for(self._ssh.wait_closed(), self._limits.farewell_seconds)
        self._ssh.disconnect(asyncssh.DISC_BY_APPLICATION, notice)
        await self._ssh.wait_closed()
