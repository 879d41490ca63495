"""Every user, key, Golem and grant as one value, so that a check never waits for the database."""

import hashlib
import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

from golem.roles import Role
from golem.view import GolemKey, Transport
from service.accounts.caller import User, UserKey
from service.accounts.route import MAIN, Route, TunnelKeys
from service.net.route_address import parse_address

# The topics, in the table of changes, of what is here. All but the first name their subject.
ACCOUNTS = "accounts"  # anything
ONE_USER = "accounts.user"  # a user's row, keys, short names and the grants that they hold
ONE_GOLEM = "accounts.golem"  # a Golem's row, routes and sign-in
IDENTITY = "accounts.identity"  # the id that a Golem reports
MAX_NAMED_SUBJECTS = 3  # in one change: each costs a reading, and a call of all who follow the directory


def topic_and_subjects(topic: str, subjects: Collection[int]) -> tuple[str, Collection[int | None]]:
    """Return what to publish for a change of these subjects: each of a few, or else that anything changed."""
    return (topic, subjects) if len(subjects) <= MAX_NAMED_SUBJECTS else (ACCOUNTS, [None])


@dataclass(frozen=True, kw_only=True)
class SignedIn:
    """The state of renewal of a token that came from the auth server."""

    id: int
    expires_at: float
    renew_at: float
    lapsed: str | None  # why the Golem reads `refused`
    ended: bool  # for good: only its owner can help


@dataclass(frozen=True, kw_only=True)
class RegisteredGolem:
    """A Golem as its owner registered it."""

    key: GolemKey
    name: str
    owner: str
    owner_id: int
    url: str  # its own address, which is its first route; see `net/route_address.py`
    token: str | None = field(default=None, repr=False)
    sign_in: SignedIn | None = None
    simulated: bool = False
    guarded: bool = False  # a remote user supplied the address, so the address guard applies
    golem_id: str | None = None
    changed_id: str | None = None  # while it is set, commands wait for the owner to confirm it
    parent: GolemKey | None = None  # the Golem that it succeeds
    tags: tuple[str, ...] = ()
    keys: TunnelKeys | None = None  # when its own address is a tunnel
    others: tuple[Route, ...] = ()  # its routes beside that address, each with only its own token

    @property
    def full_name(self) -> str:
        return f"{self.owner}/{self.name}"

    @cached_property
    def place(self) -> int:
        """A key that stands for the Golem's own address, within this process."""
        return hash(parse_address(self.url).place)

    @cached_property
    def routes(self) -> tuple[Route, ...]:
        """Its routes, best first. Its token goes on those that have none and lead to the same origin."""
        own = Route(number=MAIN, address=parse_address(self.url), guarded=self.guarded, keys=self.keys)
        routes = [
            replace(route, token=self.token, borrows_token=True)
            if not route.token and route.address.origin == own.address.origin and route.keys == own.keys
            else route
            for route in (own, *self.others)
        ]
        ranks = list(Transport)
        return tuple(sorted(routes, key=lambda route: (ranks.index(route.address.transport), route.number)))

    @cached_property
    def places(self) -> frozenset[tuple[str, str, str]]:
        """Where its routes lead."""
        return frozenset(route.address.place for route in self.routes)

    def route(self, number: int) -> Route:
        """The route with this number, or the Golem's own address if that route is gone."""
        return next((route for route in self.routes if route.number == number), None) or self.route(MAIN)


@dataclass(frozen=True)
class Grant:
    role: Role
    expires_at: float | None = None
    is_handover: bool = False
    prior: "Grant | None" = None  # what a handover stands on

    def at(self, now: float) -> "Grant | None":
        """The strongest part of the grant that has not ended at this time."""
        live = [one for one in (self, self.prior) if one and one.end > now]
        return max(live, key=lambda one: (one.role, one.end), default=None)

    @property
    def end(self) -> float:
        return self.expires_at or math.inf

    @property
    def standing(self) -> "Grant | None":
        """The grant without any handover."""
        return self.prior if self.is_handover else self


@dataclass(frozen=True)
class Directory:
    users: dict[int, User] = field(default_factory=dict)
    keys: dict[str, UserKey] = field(default_factory=dict)
    golems: dict[GolemKey, RegisteredGolem] = field(default_factory=dict)
    grants: dict[int, dict[GolemKey, Grant]] = field(default_factory=dict)  # by user, owners included
    authorities: dict[str, Role] = field(default_factory=dict)  # by fingerprint: the most that each gives
    revoked: frozenset[str] = frozenset()  # keys that no certificate lets in
    short_names: dict[tuple[int, str], str] = field(default_factory=dict)  # by user and bare name: its owner


def token_digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
