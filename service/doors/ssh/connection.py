"""One SSH connection, from its first byte to its last. What is not allowed here, asyncssh refuses."""

import asyncio
import time
from contextlib import nullcontext
from functools import partial

import asyncssh
import structlog
from asyncssh.public_key import SSHOpenSSHCertificate

from service.accounts.caller import Caller
from service.accounts.keyfiles import PublicKey
from service.accounts.presence import LiveSession
from service.base.waiting import within
from service.doors.ssh.admission import Admission
from service.doors.ssh.asyncssh_hooks import break_cycles, check_certificates, report_unknown_options
from service.doors.ssh.backpressure import Uplink
from service.doors.ssh.dispatch import run_for_user
from service.doors.ssh.joining import join
from service.doors.ssh.login import SshLogin
from service.doors.ssh.session import SshSession
from service.net.rate_limiter import address_block
from service.runtime import Runtime
from service.verbs.output import plain

log = structlog.get_logger()


class SshConnection(asyncssh.SSHServer):
    def __init__(self, runtime: Runtime, admission: Admission, connections: set["SshConnection"]) -> None:
        self._runtime = runtime
        self._admission = admission
        self._limits = admission.limits
        self._connections = connections
        self._attempts = 0
        self._banners: set[str] = set()
        self._leaving: asyncio.Task[None] | None = None
        self._live_session: LiveSession | None = None
        self._newcomer: PublicKey | None = None
        self._has_guessed = False
        self._no_room: str | None = None
        self._arrived_at = time.monotonic()
        self.caller: Caller | None = None
        self.sessions: set[SshSession] = set()

    @property
    def is_admitted(self) -> bool:
        return self.caller is not None and self._no_room is None

    def connection_made(self, conn: asyncssh.SSHServerConnection) -> None:
        self._ssh = conn
        self.address: str = (conn.get_extra_info("peername") or ("unknown",))[0]
        self._block = address_block(self.address)
        self._uplink = Uplink(conn)
        self._login = SshLogin(
            self._runtime.core, self.address, self._admission.delay(self._block, self._arrived_at)
        )
        check_certificates(conn, self._judge_certificate)
        report_unknown_options(conn, self._refuse_option)
        if no_room := self._admission.arrive(self._block):
            self._refuse(no_room)
            return
        self._connections.add(self)
        if block := self._admission.address_to_evict():
            waiting = (one for one in self._connections if one._block == block and not one.is_admitted)
            oldest = min(waiting, key=lambda one: one._arrived_at)
            self._admission.logins["refused"] += 1
            oldest._forget()
            oldest._refuse("too many logins are under way")

    def _refuse(self, reason: str) -> None:
        log.warning("connection refused", address=self.address, reason=reason)
        # After the greeting, which asyncssh sends next, so that the client can show the reason.
        asyncio.get_running_loop().call_soon(
            self._ssh.disconnect,
            asyncssh.DISC_TOO_MANY_CONNECTIONS,
            f"Bardo is busy: {reason}. Try again soon.",
        )

    def _forget(self) -> None:
        self._connections.remove(self)
        self._admission.leave(self._block, self.caller.user_id if self.caller and self.is_admitted else None)
        if self._live_session:
            self._runtime.presence.leave(self._live_session)
            self._live_session = None

    def connection_lost(self, exc: Exception | None) -> None:
        break_cycles(self._ssh)
        if self not in self._connections:
            return
        self._forget()
        login = self._login
        if self.caller:
            log.info("logout", user=self.caller.name, address=self.address, reason=str(exc or "closed"))
        elif isinstance(exc, asyncssh.ProtocolNotSupported):
            self._log_not_ssh()
        elif login.name is None:
            # A load balancer's health check looks like this, every few seconds.
            log.debug("left before logging in", address=self.address, reason=str(exc or "closed"))
        elif not self._has_guessed:
            self._admission.fail(self._block, time.monotonic())
            reason = "no invitation code was given" if self._newcomer else login.failure
            log.warning("login failed", fingerprint=login.fingerprints, address=self.address, reason=reason)

    def _log_not_ssh(self) -> None:
        self._admission.not_ssh += 1
        if (count := self._admission.not_ssh).bit_count() == 1:  # ever more rarely
            reason = (
                "it did not begin with SSH. If it is your proxy and sends a header, name it in proxy_from"
            )
            log.warning("connection refused", address=self.address, reason=reason, count=count)

    def begin_auth(self, username: str) -> bool:
        self._login.name = username
        return True

    def public_key_auth_supported(self) -> bool:
        return True

    async def validate_public_key(self, username: str, key: asyncssh.SSHKey) -> bool:
        if not self._may_try_again():
            return False
        accepted = await self._login.consider_key(key)
        if not accepted and key.get_fingerprint() not in self._admission.certified:
            self._advise("key")
        return accepted

    async def _judge_certificate(self, certificate: SSHOpenSSHCertificate, username: str) -> str | None:
        login = self._login
        if self._may_try_again() and not await login.consider_certificate(certificate, username):
            self._advise("certificate")
        return login.candidate.name if isinstance(login.candidate, Caller) else None

    def _refuse_option(self, option: str) -> None:
        if self._may_try_again():
            self._login.refuse_option(option)
            self._advise("certificate")

    def validate_ca_key(self, username: str, key: asyncssh.SSHKey) -> bool:
        holder = self._login.candidate
        vouched = holder.certificate if isinstance(holder, Caller) else None
        return vouched is not None and vouched.authority == key.get_fingerprint()

    def _advise(self, kind: str) -> None:
        """Send the advice banner, once for keys and once for certificates, however many are offered."""
        if kind not in self._banners:
            self._banners.add(kind)
            self._ssh.send_auth_banner(plain(self._login.advice))

    def _may_try_again(self) -> bool:
        self._attempts += 1
        # The key that gets in is asked about twice: once offered, once signed.
        if self._attempts <= self._limits.keys_per_login + 1:
            return True
        self._login.give_up(f"more than {self._limits.keys_per_login} keys were offered")
        self._ssh.disconnect(
            asyncssh.DISC_NO_MORE_AUTH_METHODS_AVAILABLE,
            "Too many keys. Name yours with: ssh -o IdentitiesOnly=yes -i KEY",
        )
        return False

    def auth_completed(self) -> None:
        signer = self._login.candidate
        if signer is None or self not in self._connections:
            self._ssh.abort()
        elif isinstance(signer, PublicKey):
            self._newcomer = signer
        else:
            self._start_session(signer)

    def _start_session(self, caller: Caller) -> None:
        admin = self._runtime.core.access.is_admin(caller)
        self.caller, self._no_room = caller, self._admission.sign_in(self._block, caller.user_id, admin=admin)
        self._live_session = LiveSession(
            caller=caller, door="ssh", end=self.dismiss, tell=self._tell, doing=self._doing
        )
        self._runtime.presence.enter(self._live_session)
        if caller.certificate and caller.fingerprint and caller.fingerprint not in self._admission.certified:
            self._admission.certified.append(caller.fingerprint)
        more = {"authority": caller.certificate.authority} if caller.certificate else {}
        log.info(
            "login",
            user=caller.name,
            fingerprint=caller.fingerprint,
            address=self.address,
            session=self._live_session.id,
            **more,
        )
        if self._no_room:
            log.warning("server full", user=caller.name, address=self.address, reason=self._no_room)

    def session_requested(self) -> SshSession:
        runtime, caller = self._runtime, self.caller
        if self._newcomer and not (self._has_guessed or self._leaving):
            self._has_guessed = True
            handler = partial(join, runtime.core, self._admission, self._newcomer, self.address)
            return self._open(SshSession(handler, self._uplink, nullcontext(), self.sessions.discard))
        if caller is None or self._leaving or not runtime.core.access.admitted(caller):
            raise asyncssh.ChannelOpenError(
                asyncssh.OPEN_ADMINISTRATIVELY_PROHIBITED, "This connection has ended. Log in again."
            )
        if len(self.sessions) >= (limit := self._limits.channels_per_connection):
            raise asyncssh.ChannelOpenError(
                asyncssh.OPEN_RESOURCE_SHORTAGE, f"A connection has at most {limit} sessions. Close one."
            )
        handler = partial(run_for_user, runtime, caller, self._no_room)
        return self._open(
            SshSession(
                handler, self._uplink, runtime.presence.app_slot(caller.user_id), self.sessions.discard
            )
        )

    def _open(self, session: SshSession) -> SshSession:
        self.sessions.add(session)
        return session

    def _doing(self) -> str:
        return ", ".join(sorted(session.doing for session in self.sessions)) or "idle"

    def _tell(self, text: str) -> None:
        for session in self.sessions:
            session.tell(text)

    def enforce_timeouts(self, now: float) -> None:
        """End a connection that has stayed too long unadmitted, or has stopped taking its output."""
        limits = self._limits
        if (self._newcomer or self._no_room) and now - self._arrived_at > limits.unadmitted_seconds:
            self.dismiss(
                f"Bardo is full: {self._no_room}." if self._no_room else "Time is up. Connect again."
            )
        elif self._uplink.buffered() > limits.unsent_bytes or any(
            session.stalled_for(now) > limits.stall_seconds for session in self.sessions
        ):
            log.warning("stalled peer dropped", user=self.caller and self.caller.name, address=self.address)
            self._ssh.abort()

    def dismiss(self, notice: str, *, grace: float = 0.0) -> asyncio.Task[None]:
        """Disconnect the peer with a notice. A verb that is running has `grace` seconds to finish."""
        if self._leaving is None:
            self._leaving = asyncio.create_task(self._disconnect(notice, grace))
        return self._leaving

    async def _disconnect(self, notice: str, grace: float) -> None:
        if self.sessions:
            await asyncio.gather(*(session.end(notice, grace) for session in self.sessions))
            # A client hangs up once it has shown everything; cut off sooner, it drops the last words.
            await within(self._limits.hang_up_seconds, self._ssh.wait_closed())
        self._ssh.disconnect(asyncssh.DISC_BY_APPLICATION, notice)
        await self._ssh.wait_closed()
