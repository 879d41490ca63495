"""Registers a Golem and gets it a working token, for both the app and the verb."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from golem.roles import Role
from golem.signin import AddressCheck, Admitted, NewGolem, SignInMethod, SignInRequest
from golem.view import GolemKey
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.accounts.golems import add_golem, change_golem
from service.accounts.names import check_name
from service.accounts.tokens import parse_token
from service.base.errors import BardoError
from service.history.duplicates import refuse_duplicate
from service.net.route_address import base_url, read_address
from service.pool.endpoint import Endpoint
from service.pool.rest import RestClient
from service.signin.issuer import Issuer, Tell
from service.signin.probe import NoGolem, probe_address
from service.signin.store import open_sign_in
from service.signin.waiting import WaitingSignIn

NO_AUTH_SERVER = "This server names no auth server. Use an API key, or ask an admin to set auth_server."


def endpoint_of(core: Core, caller: Caller, golem: NewGolem | GolemKey) -> Endpoint:
    """Return the Golem's endpoint, with no token. It raises at once whatever would refuse the caller."""
    if not isinstance(golem, NewGolem):
        return replace(Endpoint.of(core.access.check(caller, golem, Role.OWNER)), token=None)
    core.access.require_full_key(caller)
    url, name = base_url(golem.url), check_name(golem.name, "Golem")
    names = [one.name for one in core.access.golems.values() if one.owner_id == caller.user_id]
    if name in names:
        raise BardoError(f"You already have a Golem called {name}. Choose another name.")
    if len(names) >= (limit := core.settings.max_golems_per_user):
        raise BardoError(f"A user has at most {limit} Golems. Remove one, or raise max_golems_per_user.")
    return Endpoint(url, trusted=caller.local)


async def look(core: Core, rest: RestClient, caller: Caller, golem: NewGolem) -> AddressCheck:
    endpoint = endpoint_of(core, caller, golem)
    await refuse_duplicate(core, caller.user_id, read_address(endpoint.url), golem.name)
    return await probe_address(rest, endpoint)


async def enrol(
    core: Core,
    rest: RestClient,
    caller: Caller,
    application: SignInRequest,
    tell: Tell,
    keep: Callable[[WaitingSignIn], object] = lambda _: None,
    resumed: WaitingSignIn | None = None,
) -> Admitted:
    """Sign in. `keep` is given what a later call needs, as `resumed`, to go on waiting for the approval."""
    golem, way, server = application.golem, application.way, core.settings.auth_server
    endpoint = endpoint_of(core, caller, golem)
    if isinstance(golem, NewGolem):
        await refuse_duplicate(core, caller.user_id, read_address(endpoint.url), golem.name)
        owner = caller
    else:  # a sign-in is kept under the user who registered the Golem, whoever made it
        known = core.access.golems[golem]
        owner = Caller(user_id=known.owner_id, name=known.owner)
    token, beside = None, None
    if way is SignInMethod.KEY:
        token = parse_token(application.key, "What you gave")
    elif way is not SignInMethod.NONE:
        if server is None:
            raise BardoError(NO_AUTH_SERVER)
        waiting = partial(WaitingSignIn, application, endpoint.url, server)
        issuer = Issuer(rest, server, on_pending=lambda pending: keep(waiting(pending)))
        if resumed is None:
            tokens = await (issuer.hand_off if way is SignInMethod.BROWSER else issuer.authorize_device)(tell)
        elif resumed == waiting(resumed.approval):
            tokens = await issuer.wait_for(resumed.approval, tell)
        else:
            raise BardoError("Its address or the auth server changed meanwhile. Sign in again.")
        token, beside = tokens.access, partial(open_sign_in, core, owner, server, tokens)

    caveat = await _try_out(rest, replace(endpoint, token=token), way)
    # Minutes may have passed. The token is for the address that the user was shown.
    if endpoint_of(core, caller, golem) != endpoint:
        raise BardoError("Its address changed meanwhile, so nothing was stored. Sign in again.")
    if isinstance(golem, NewGolem):
        done = await add_golem(
            core, caller, golem.name, golem.url, token, simulated=golem.simulated, beside=beside
        )
    else:
        done = await change_golem(core, caller, golem, token=token, beside=beside)
    return Admitted(key=done.key, name=done.name, caveat=caveat)


async def _try_out(rest: RestClient, endpoint: Endpoint, way: SignInMethod) -> str | None:
    """Test a token before it replaces a stored one, and return what the user should know."""
    try:
        finding = await probe_address(rest, endpoint)
    except NoGolem as error:
        if way in (
            SignInMethod.KEY,
            SignInMethod.NONE,
        ):  # nothing else vouches for it, and it may be a slip of the hand
            raise BardoError(f"{error} Nothing was stored.") from None
        return f"The token is stored, but untried. {error}"
    if finding.locked:
        why = {
            SignInMethod.KEY: "rejected that key. Check that it is whole, and not revoked",
            SignInMethod.NONE: "wants a token. Choose a way to sign in",
        }.get(way, "rejected the token of that account. Sign in as its owner, or use an API key")
        raise BardoError(f"The Golem {why}. Nothing was stored.")
    if (endpoint.token or "").startswith("bardo_read_"):
        return "This key only reads: with it you can't steer or halt."
    return finding.caveat
