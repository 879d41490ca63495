"""Who asks."""

from msgspec import Struct

from golem.roles import Role


class Certificate(Struct, frozen=True, kw_only=True):
    authority: str  # the fingerprint of the key that issued it
    expires_at: float


class Caller(Struct, frozen=True, kw_only=True):
    """Who is asking. It holds no right: `Access` says on every action what it may do now."""

    user_id: int
    name: str
    fingerprint: str | None = None  # of the key that signed; None on the server's own command line
    address: str | None = None
    certificate: Certificate | None = None  # what vouched for the key, when it is not one of the user's own

    @property
    def local(self) -> bool:
        return self.fingerprint is None


class User(Struct, frozen=True, kw_only=True):
    id: int
    name: str
    admin: bool


class UserKey(Struct, frozen=True, kw_only=True):
    fingerprint: str
    user_id: int
    ceiling: Role  # the highest role that a session made with it has
