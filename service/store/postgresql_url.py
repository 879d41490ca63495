"""Turns the URL that libpq takes, and that hosted services print, into asyncpg's arguments.

asyncpg sends an option that it doesn't know to the server as a setting, which fails for libpq's own.
"""

import re
import ssl
from typing import Any, Final

from sqlalchemy import URL, make_url

from service.base.errors import UsageError

CONNECT_SECONDS: Final = 5
MAX_CONNECT_SECONDS: Final = 60

_SEVERAL_HOSTS: Final = re.compile(r"(\w[\w+]*://(?:[^/?]*@)?)([^/?@]*,[^/?@]*)((?:[/?].*)?)", re.DOTALL)
# These protect nothing. Our own time limits find a dead peer, and a pooler is recognised without a hint.
_IGNORED: Final = frozenset(
    (
        *("keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout"),
        *("fallback_application_name", "load_balance_hosts", "sslcompression", "sslsni", "client_encoding"),
        *("pgbouncer", "connection_limit", "pool_timeout", "supa", "uselibpqcompat"),
    )
)
# What asyncpg cannot do, with the values that don't ask for it.
_UNSUPPORTED: Final[dict[str, tuple[str, ...]]] = {
    "gssencmode": ("disable", "prefer"),
    "sslcertmode": ("allow",),
    "schema": ("public",),
    **dict.fromkeys(("hostaddr", "require_auth", "requirepeer", "sslcrldir", "replication"), ()),
}
_SSL_MODES: Final = ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")
_CHOICES: Final = {
    "sslmode": _SSL_MODES,
    "channel_binding": ("disable", "prefer", "require"),
    "sslnegotiation": ("postgres", "direct"),
    "target_session_attrs": ("any", "read-write", "primary"),
}


def read_url(text: str) -> URL:
    """Parse a URL. A list of hosts, which SQLAlchemy cannot read, moves to the `host` option."""
    if several := _SEVERAL_HOSTS.fullmatch(text):
        return make_url(several[1] + several[3]).update_query_dict({"host": several[2]})
    return make_url(text)


def connect_arguments(url: URL) -> dict[str, Any]:
    """The arguments that stand for the URL's options. Raises `UsageError` for one that cannot be met."""
    options = {name: values[-1] for name, values in url.normalized_query.items() if name not in _IGNORED}
    if (switch := options.pop("ssl", None)) is not None:
        mode = {"true": "require", "1": "require", "false": "disable", "0": "disable"}.get(switch, switch)
        options.setdefault("sslmode", mode)
    for name, harmless in _UNSUPPORTED.items():
        if name in options and (value := options.pop(name)) not in harmless:
            raise _refused(f"has {name}={value}, which Bardo's driver cannot honour. Take it out")
    for name, choices in _CHOICES.items():
        if name in options and options[name] not in choices:
            raise _refused(f"has {name}={options[name]}. Write one of: {', '.join(choices)}")
    seconds = options.pop("connect_timeout", str(CONNECT_SECONDS))
    if not re.fullmatch("[0-9]{1,9}", seconds):
        raise _refused(f"has connect_timeout={seconds}. Write a whole number of seconds")
    if "," in options.get("host", ""):
        options.setdefault("target_session_attrs", "read-write")
    tls = _verified_tls(options)
    return {
        "dsn": URL.create("postgresql", query=options).render_as_string(),
        "timeout": min(int(seconds) or MAX_CONNECT_SECONDS, MAX_CONNECT_SECONDS),
        **({"ssl": tls} if tls else {}),
    }


def _verified_tls(options: dict[str, str]) -> ssl.SSLContext | None:
    """Take out the options that need the server's certificate and name checked, and return that check.

    asyncpg has no channel binding. It exists to expose a server in the middle, and so does this check.
    """
    binds = options.pop("channel_binding", None) == "require"
    if not binds and options.get("sslrootcert") != "system":
        return None
    if options.pop("sslmode", None) == "disable":
        asked = "channel_binding=require" if binds else "sslrootcert=system"
        raise _refused(f"has sslmode=disable, and {asked} needs TLS. Take one of them out")
    authority = options.pop("sslrootcert", "system")
    try:
        context = ssl.create_default_context(cafile=None if authority == "system" else authority)
        if revoked := options.get("sslcrl"):
            context.load_verify_locations(revoked)
            context.verify_flags |= ssl.VERIFY_CRL_CHECK_CHAIN
        if own := options.get("sslcert"):
            context.load_cert_chain(own, options.get("sslkey"), options.get("sslpassword", ""))
    except OSError as error:
        files = "sslrootcert, sslcrl, sslcert or sslkey"
        raise _refused(f"names a file in {files} that cannot be read: {error.strerror}") from None
    return context


def _refused(fault: str) -> UsageError:
    return UsageError(f"The database's URL {fault}.")
