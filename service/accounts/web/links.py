"""The addresses that browsers are given."""

import socket

from service.accounts.caller import Caller
from service.accounts.core import Core
from service.accounts.web.passes import make_link
from service.accounts.web.url_registry import find_web_url
from service.base.settings import Address, Settings


def public_url(settings: Settings, bound: Address) -> str:
    host = socket.gethostname() if bound.host in ("0.0.0.0", "::") else bound.host
    return settings.web_url or f"{'https' if settings.web_cert else 'http'}://{Address(host, bound.port)}"


async def link_for(core: Core, caller: Caller) -> str:
    return f"{await find_web_url(core)}/link#{await make_link(core, caller)}"
