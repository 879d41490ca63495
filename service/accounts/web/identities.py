"""An account at an OpenID provider, held as one more of a user's keys.

So it is listed, limited to a role, audited and removed as any key is, and its sessions end with it.
"""

import json
from base64 import b64encode

from msgspec import Struct

from golem.roles import Role
from service.accounts import users
from service.accounts.access import Access
from service.accounts.caller import Caller, User
from service.accounts.core import Core
from service.accounts.keyfiles import PublicKey
from service.base.errors import BardoError


class OidcIdentity(Struct, frozen=True, kw_only=True):
    issuer: str
    subject: str | None = None
    email: str | None = None  # only one that the provider has verified
    unverified: str | None = None  # an address that it only repeats, which lets nobody in

    @property
    def label(self) -> str:
        return f"{self.email or self.subject} at {self.issuer}"

    @property
    def caveat(self) -> str | None:
        """Why `web allow` did not let this identity in, if its address is the reason."""
        return self.unverified and (
            f"The provider does not mark {self.unverified} as verified, so “web allow” cannot match it."
        )

    def keys(self) -> list[PublicKey]:
        """The keys that stand for this identity, surest first. None can be mistaken for an SSH key."""
        claims = (("sub", self.subject), ("email", self.email and self.email.lower()))
        texts = (json.dumps([self.issuer.rstrip("/"), name, value]) for name, value in claims if value)
        return [
            PublicKey(f"oidc {b64encode(text.encode()).decode()}", f"OpenID: {self.label}") for text in texts
        ]

    def caller(self, access: Access) -> Caller | None:
        return next(filter(None, (access.identify(key.fingerprint) for key in self.keys())), None)


async def allow(core: Core, actor: Caller | None, user: User, identity: OidcIdentity, role: Role) -> Caller:
    key = identity.keys()[0]
    (result,) = await users.add_keys(core, actor, user, [key], role)
    if result.outcome == "refused":
        raise BardoError(f"{identity.label} was not added: {result.reason}.")
    return Caller(user_id=user.id, name=user.name, fingerprint=key.fingerprint)
