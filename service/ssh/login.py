"""Who is at the door: one connection's attempt to sign in."""

import asyncio

from service.accounts.caller import Caller
from service.core import Core

LOGGED_KEYS = 5

STRANGER = (
    "Bardo does not know the key {fingerprint}.\n"
    "If no other key of yours gets in, send your public key to this server's admin, "
    "who runs: bardo user add NAME --key FILE\n"
)


class Login:
    """asyncssh asks about a key before it checks the signature, and also when a client merely offers one.

    So each question replaces the candidate, and only the candidate at the moment of success has signed.
    """

    def __init__(self, core: Core, address: str, delay: float) -> None:
        self._core = core
        self._address = address
        self._delay = delay
        self._caught_up = False
        self.begun = False
        self.candidate: Caller | None = None
        self.offered: list[str] = []
        self.refusals = 0
        self.failure = "no key was offered"

    async def consider(self, fingerprint: str) -> bool:
        self._offer(fingerprint, "unknown key")
        if self._delay:
            await asyncio.sleep(self._delay)
            self._delay = 0.0
        if not self._caught_up and self._core.access.identify(fingerprint) is None:
            # It may have been added a moment ago, by another process.
            self._caught_up = True
            await asyncio.shield(self._core.changes.catch_up())
        self.candidate = self._core.access.identify(fingerprint, self._address)
        if self.candidate is None:
            self.refusals += 1
            return False
        self.failure = "a known key was offered but did not sign"
        return True

    def refuse_certificate(self, authority: str) -> None:
        self._offer(authority, "certificate from an authority that is not trusted")
        self.refusals += 1

    @property
    def fingerprints(self) -> str | None:
        """For the log."""
        more = len(self.offered) - LOGGED_KEYS
        return ",".join(self.offered[:LOGGED_KEYS] + ([f"+{more}"] if more > 0 else [])) or None

    def _offer(self, fingerprint: str, failure: str) -> None:
        self.candidate = None
        self.failure = failure
        if fingerprint not in self.offered:
            self.offered.append(fingerprint)
