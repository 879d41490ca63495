"""Checks the keys and certificates that one connection offers."""

import asyncio
import time

from asyncssh import SSHKey
from asyncssh.public_key import SSHOpenSSHCertificate

from golem.text import inert
from service.accounts.access import LAPSED
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.accounts.invitations import JOIN
from service.accounts.keyfiles import BadKey, PublicKey, public_key_of
from service.base.ssh_address import ssh_host
from service.doors.ssh.certificates import BadCertificate, holder_of

LOGGED_KEYS = 5
_NO_DATABASE = "the database has been away for longer than outage_access_seconds"

STRANGER = (
    "Bardo does not know the key {fingerprint}.\n"
    "If no other key of yours gets in, ask this server's admin for an invitation, "
    "and redeem it with: ssh {join} CODE\n"
    "Or send them your public key; they run: bardo user add NAME --key FILE\n"
)


class SshLogin:
    """Tracks who is logging in. asyncssh asks about each offered key before it checks a signature.

    So each question replaces the candidate, and only the candidate at the moment of success has signed.
    """

    def __init__(self, core: Core, address: str, delay: float) -> None:
        self._core = core
        self._address = address
        self._delay = delay
        self._caught_up = False
        self._reasons: dict[str, None] = {}
        self._offered: dict[str, None] = {}
        self.name: str | None = None  # the login name, once the client has begun
        self.candidate: Caller | PublicKey | None = None  # a bare key is a newcomer's
        self.advice = ""  # on the latest refusal, for whoever knocks

    async def consider_key(self, key: SSHKey) -> bool:
        fingerprint = key.get_fingerprint()
        await self._receive(fingerprint, known=fingerprint in self._core.access.directory.keys)
        if self._core.access.lapsed():
            return self._refuse(_NO_DATABASE, f"{LAPSED}\n")
        self.candidate = self._core.access.identify(fingerprint, self._address)
        if self.candidate is None and self.name == JOIN:
            newcomer = public_key_of(key)
            if isinstance(newcomer, BadKey):
                return self._refuse("unknown key, too weak to join", f"{newcomer.reason}.\n")
            self.candidate = newcomer
        if self.candidate is None:
            join = ssh_host(self._core.settings, JOIN)
            return self._refuse("unknown key", STRANGER.format(fingerprint=fingerprint, join=join))
        return True

    async def consider_certificate(self, certificate: SSHOpenSSHCertificate, login_name: str) -> bool:
        await self._receive(certificate.key.get_fingerprint(), known=False)
        if self._core.access.lapsed():
            return self._refuse(_NO_DATABASE, f"{LAPSED}\n")
        try:
            directory = self._core.access.directory
            self.candidate = holder_of(certificate, directory, login_name, self._address, time.time())
        except BadCertificate as bad:
            return self._refuse(str(bad), f"Bardo refused a {bad}.\n")
        return True

    def refuse_option(self, option: str) -> None:
        self.candidate = None
        bad = f"certificate with the critical option {inert(option, 40)}, which it cannot enforce"
        self._refuse(bad, f"Bardo refused a {bad}. Ask for one without it.\n")

    def give_up(self, reason: str) -> None:
        self.candidate = None
        self._reasons = {reason: None}

    @property
    def failure(self) -> str:
        """Why the login failed, for the log. It has every reason, since the last alone may mislead."""
        unsigned = ["a key that would do was offered but did not sign"] if self.candidate else []
        return "; ".join([*unsigned, *self._reasons][:LOGGED_KEYS]) or "no key that can be read was offered"

    @property
    def fingerprints(self) -> str | None:
        """The keys that were offered, for the log."""
        more = len(self._offered) - LOGGED_KEYS
        return ",".join([*self._offered][:LOGGED_KEYS] + ([f"+{more}"] if more > 0 else [])) or None

    async def _receive(self, fingerprint: str, *, known: bool) -> None:
        if self.candidate and fingerprint not in self._offered:
            self._reasons["a key that would do was offered but did not sign"] = None
        self.candidate = None
        self._offered[fingerprint] = None
        if self._delay:
            await asyncio.sleep(self._delay)
            self._delay = 0.0
        if not known and not self._caught_up:
            # It may have been added a moment ago, by another process.
            self._caught_up = True
            await self._core.changes.catch_up_briefly()

    def _refuse(self, reason: str, advice: str) -> bool:
        self._reasons[reason] = None
        self.advice = advice
        return False
