"""Names the place in which each secret is stored. A sealed value opens only under that name."""

from service.net.route_address import origin, parse_address
from service.store.tables.accounts import GolemRow
from service.store.tables.alerts import ChannelRow
from service.store.tables.models import ProviderRow
from service.store.tables.routes import RouteRow
from service.store.tables.signin import SignInRow


def token_place(row: GolemRow) -> str:
    """A sealed token opens only in its own row, and only for the origin that it was given for."""
    return f"golems/{row.id}/token/{origin(row.url)}"


def secret_place(row: RouteRow, secret: str) -> str:
    """A sealed secret opens only in its own row, for the origin and host key that it was given for."""
    return f"routes/{row.golem_id}/{row.number}/{secret}/{parse_address(row.address).origin}/{row.host_key}"


def key_place(row: ProviderRow) -> str:
    return f"providers/{row.id}/{row.user_id}/{row.url}"


def refresh_place(row: SignInRow) -> str:
    return f"sign_ins/{row.id}/refresh/{row.owner_id}/{row.server}"


def target_place(row: ChannelRow) -> str:
    return f"users/{row.user_id}/channels/{row.id}"
