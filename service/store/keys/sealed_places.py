"""Names the place in which each secret is stored. A sealed value opens only under that name."""

from typing import TYPE_CHECKING

from service.net.route_address import origin, parse_address

if TYPE_CHECKING:  # each table takes a millisecond to load, and a verb needs few
    from service.store.tables.accounts import GolemRow
    from service.store.tables.alerts import ChannelRow
    from service.store.tables.models import ProviderRow
    from service.store.tables.routes import RouteRow
    from service.store.tables.signin import SignInRow


def token_place(row: "GolemRow") -> str:
    """Name a token's place, so that it opens only in its own row, and for its own origin."""
    return f"golems/{row.id}/token/{origin(row.url)}"


def secret_place(row: "RouteRow", secret: str) -> str:
    """Name a secret's place, so that it opens only in its own row, for its own origin and host key."""
    return f"routes/{row.golem_id}/{row.number}/{secret}/{parse_address(row.address).origin}/{row.host_key}"


def key_place(row: "ProviderRow") -> str:
    return f"providers/{row.id}/{row.user_id}/{row.url}"


def refresh_place(row: "SignInRow") -> str:
    return f"sign_ins/{row.id}/refresh/{row.owner_id}/{row.server}"


def target_place(row: "ChannelRow") -> str:
    return f"users/{row.user_id}/channels/{row.id}"
