"""The one place that says what a caller may reach. It answers from memory, at once."""

import math
import time
from collections.abc import Callable, Mapping

from golem.roles import Role
from golem.view import GolemKey, Listing
from service.accounts.caller import Caller, User
from service.accounts.directory import Directory, Grant, RegisteredGolem
from service.base.errors import Forbidden, NotFound, did_you_mean

LAPSED = (
    "Bardo has been without its database for too long to know who may come in. "
    "Tell its admin, and connect again once the database is back."
)


class Access:
    def __init__(
        self, now: Callable[[], float] = lambda: time.time(), lapsed: Callable[[], bool] = bool
    ) -> None:
        # Whether the directory is too old to let anyone in. Only the doors ask: alerts must outlast that.
        self.lapsed = lapsed
        self.directory = Directory()
        self._now = now
        self._listeners: list[Callable[[], None]] = []
        self._identity_listeners: list[Callable[[RegisteredGolem], None]] = []
        # By user and ceiling: the roster, and the time until which it holds.
        self._rosters: dict[tuple[int, Role], tuple[tuple[Listing, ...], float]] = {}

    def update(self, directory: Directory) -> None:
        self.directory = directory
        self._rosters = {who: (roster, -math.inf) for who, (roster, _) in self._rosters.items()}
        for listener in self._listeners:
            listener()

    def update_identity(self, golem: RegisteredGolem) -> None:
        """Take in the id that a Golem reports. It bears on no right, so nothing else is reloaded."""
        self.directory.golems[golem.key] = golem
        for listener in self._identity_listeners:
            listener(golem)

    def on_identity(self, listener: Callable[[RegisteredGolem], None]) -> None:
        """Called in place of `on_change` when all that changed is the id that a Golem reports."""
        self._identity_listeners.append(listener)

    def on_change(self, listener: Callable[[], None]) -> None:
        """Called whenever a user, key, Golem or grant has changed, in this process or another."""
        self._listeners.append(listener)

    @property
    def golems(self) -> Mapping[GolemKey, RegisteredGolem]:
        """Every registered Golem, whoever owns it: for the pool, never for a caller."""
        return self.directory.golems

    def identify(self, fingerprint: str, address: str | None = None) -> Caller | None:
        key = self.directory.keys.get(fingerprint)
        if key is None:
            return None
        name = self.directory.users[key.user_id].name
        return Caller(user_id=key.user_id, name=name, fingerprint=fingerprint, address=address)

    def user(self, name: str) -> User:
        for user in self.directory.users.values():
            if user.name == name:
                return user
        raise NotFound(f"There is no user called {name}. An admin can see them all with `user list`.")

    def ceiling(self, caller: Caller) -> Role | None:
        """The highest role that the caller's key allows; None once the key or the user is gone."""
        if caller.fingerprint is None:
            return Role.OWNER if caller.user_id in self.directory.users else None
        if certificate := caller.certificate:
            stands = caller.user_id in self.directory.users and self._now() < certificate.expires_at
            stands = stands and caller.fingerprint not in self.directory.revoked
            return self.directory.authorities.get(certificate.authority) if stands else None
        key = self.directory.keys.get(caller.fingerprint)
        return key.ceiling if key and key.user_id == caller.user_id else None

    def admitted(self, caller: Caller) -> bool:
        return self.ceiling(caller) is not None

    def is_admin(self, caller: Caller) -> bool:
        """Whether the caller is an admin. The server's own command line is: it has the files too."""
        full = self.ceiling(caller) is Role.OWNER
        return full and (caller.local or self.directory.users[caller.user_id].admin)

    def require_full_key(self, caller: Caller) -> None:
        if self.ceiling(caller) is not Role.OWNER:
            raise Forbidden("This key is limited, and cannot change an account. Use a key without a limit.")

    def role(self, caller: Caller, key: GolemKey) -> Role | None:
        ceiling, grant = self.ceiling(caller), self.grant(caller.user_id, key)
        return None if ceiling is None or grant is None else min(grant.role, ceiling)

    def grant(self, user_id: int, key: GolemKey) -> Grant | None:
        """The user's grant on the Golem that is in force now, if any."""
        grant = self.directory.grants.get(user_id, {}).get(key)
        return grant if grant is None or (not grant.expires_at and not grant.prior) else grant.at(self._now())

    def roster(self, caller: Caller) -> tuple[Listing, ...]:
        """The caller's own Golems, then shared ones, each by age. The same object until it changes."""
        ceiling = self.ceiling(caller)
        if ceiling is None:
            return ()
        roster, holds_until = self._rosters.get((caller.user_id, ceiling), ((), -math.inf))
        now = self._now()
        if now >= holds_until:
            grants = self.directory.grants.get(caller.user_id, {})
            keys = sorted(grants, key=lambda key: (self.golems[key].owner_id != caller.user_id, key))
            fresh = tuple(self._listing(key, role) for key in keys if (role := self.role(caller, key)))
            roster = roster if fresh == roster else fresh
            ends = (one.end for grant in grants.values() if (one := grant.at(now)))
            self._rosters[caller.user_id, ceiling] = (roster, min(ends, default=math.inf))
        return roster

    def seconds_until_change(self, caller: Caller) -> float:
        """How long until time alone changes the caller's roster, as when a grant ends. It may be infinite."""
        self.roster(caller)
        _, until = self._rosters.get((caller.user_id, self.ceiling(caller) or Role.VIEWER), ((), math.inf))
        return min(until, caller.certificate.expires_at if caller.certificate else math.inf) - self._now()

    def resolve(self, caller: Caller, name: str, least: Role = Role.VIEWER) -> RegisteredGolem:
        """Find the caller's Golem by its exact `name` or `owner/name`. See `short_names.py`."""
        roster = self.roster(caller)
        owner, _, bare = name.rpartition("/")
        fits = [one for one in roster if one.name == bare and owner in ("", one.owner)]
        fits = [one for one in fits if one.owner == caller.name] or fits
        meant = None if owner else self.directory.short_names.get((caller.user_id, name))
        if meant and fits and fits[0].owner != caller.name:
            others = " or ".join(f"{one.owner}/{name}" for one in fits)
            if not (fits := [one for one in fits if one.owner == meant]):
                raise NotFound(f"To you {name} means {meant}/{name}, which is gone. Write {others}.")
        if not fits:
            hint = did_you_mean(name, (self.name_for(caller, one.key) for one in roster))
            raise NotFound(f"Golem {name} was not found.{hint or ' `golem list` shows yours.'}")
        if len(fits) > 1:
            choices = " or ".join(f"{one.owner}/{one.name}" for one in fits)
            raise NotFound(f"Several Golems are called {name}. Write {choices}.")
        return self.check(caller, fits[0].key, least)

    def check(self, caller: Caller, key: GolemKey, least: Role = Role.VIEWER) -> RegisteredGolem:
        role = self.role(caller, key)
        if role is None:
            raise NotFound("That Golem was not found.")
        golem = self.golems[key]
        if role < least:
            limited = (grant := self.grant(caller.user_id, key)) and grant.role >= least
            fix = "Use a key without that limit." if limited else f"Ask {golem.owner} for a grant."
            raise Forbidden(
                f"That needs the {least.label} role on {self.name_for(caller, key)}, and "
                f"{'this key is limited to' if limited else 'yours is'} {role.label}. {fix}"
            )
        return golem

    def name_for(self, caller: Caller, key: GolemKey) -> str:
        golem = self.golems[key]
        return golem.name if golem.owner_id == caller.user_id else golem.full_name

    def _listing(self, key: GolemKey, role: Role) -> Listing:
        golem = self.golems[key]
        return Listing(
            key=key,
            name=golem.name,
            owner=golem.owner,
            role=role,
            simulated=golem.simulated,
            parent=golem.parent,
            tags=golem.tags,
            place=golem.place,
        )
