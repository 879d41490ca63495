"""Settings: flags first, then `BARDO_*` variables, then `bardo.toml` in the home."""

import os
import re
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, ValidationError
from yarl import URL

from service.base.errors import UsageError, did_you_mean
from service.base.home import find_home
from service.base.textfiles import read_text

MAX_SETTINGS_BYTES = 64 * 1024
MAX_CHAIN_TOKENS = 8


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse_address(value: object) -> Address:
    """Parse `HOST:PORT`, `[::1]:PORT`, or `:PORT` for every interface."""
    host, colon, port = str(value).strip().rpartition(":")
    if not (colon and port.isdecimal() and len(port) <= 5 and int(port) <= 65535):
        raise ValueError("write HOST:PORT, as in 0.0.0.0:2222")
    return Address(host.strip("[]") or "0.0.0.0", int(port))


def _parse_networks(value: Any) -> list[IPv4Network | IPv6Network]:
    parts = value if isinstance(value, list | tuple) else [value]
    try:
        return [ip_network(n, strict=False) for part in parts for n in str(part).replace(",", " ").split()]
    except ValueError:
        raise ValueError("write ranges in CIDR form, as in 10.0.0.0/8") from None


_ANY_CASE = BeforeValidator(lambda word: str(word).strip().lower())


def _parse_auth_server(value: object) -> str:
    text = str(value).strip().rstrip("/")
    if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./~-]*)?", text, re.ASCII):
        raise ValueError("write its base address, as in https://auth.example")
    return text


def _parse_site(value: object) -> str:
    url = URL(str(value).strip())
    if url.scheme not in ("http", "https") or not url.host or url.user or url.query_string or url.fragment:
        raise ValueError("write a plain address, as in https://example.com/bardo")
    return str(url).rstrip("/")


def _parse_issuer(value: object) -> str:
    issuer = _parse_site(value)
    if issuer.startswith("http:") and URL(issuer).host not in ("localhost", "127.0.0.1", "::1"):
        raise ValueError("a provider on another machine needs https")
    return issuer


def _parse_node(value: object) -> str:
    """Parse a chain node's URL, which may hold a key in its path or its query."""
    if not re.fullmatch(r"https?://[^\s/?#]+\S*", text := str(value).strip()):
        raise ValueError("write a node's JSON-RPC address, as in https://rpc.example")
    return text


def _parse_tokens(value: Any) -> list[str]:
    parts = value if isinstance(value, list | tuple) else [value]
    tokens = [token.lower() for part in parts for token in str(part).replace(",", " ").split()]
    if len(tokens) > MAX_CHAIN_TOKENS or not all(re.fullmatch(r"0x[0-9a-f]{40}", token) for token in tokens):
        raise ValueError(f'write up to {MAX_CHAIN_TOKENS} token addresses in quotes, as in ["0x8335…2913"]')
    return list(dict.fromkeys(tokens))


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    home: Path
    listen: Annotated[Address, BeforeValidator(parse_address)] = Address("0.0.0.0", 2222)
    workers: Annotated[int, Field(ge=1, le=64)] = 1
    proxy_from: Annotated[tuple[IPv4Network | IPv6Network, ...], BeforeValidator(_parse_networks)] = ()
    metrics: Annotated[Address | None, BeforeValidator(parse_address)] = None
    metrics_golems: bool = False
    database: str | None = Field(default=None, repr=False)  # a URL may hold a password
    allow_golem_net: Annotated[tuple[IPv4Network | IPv6Network, ...], BeforeValidator(_parse_networks)] = ()
    # Where users reach the SSH door, for the command in an alert.
    public_address: Annotated[Address, BeforeValidator(parse_address)] | None = None
    telegram_api: Annotated[str, Field(pattern=r"^https?://[^\s/]+")] = "https://api.telegram.org"
    summary_hour: Annotated[int, Field(ge=0, le=23)] = 8  # UTC
    keys: Path | None = None
    auth_server: Annotated[str, BeforeValidator(_parse_auth_server)] | None = None  # signs users in to Golems
    dream_model: Path | None = None  # a folder, in place of the download
    web: Annotated[Address | None, BeforeValidator(parse_address)] = None
    web_url: Annotated[str | None, BeforeValidator(_parse_site)] = None  # as browsers know it
    web_proxy: Annotated[tuple[IPv4Network | IPv6Network, ...], BeforeValidator(_parse_networks)] = ()
    web_cert: Path | None = None
    web_key: Path | None = None
    web_session_hours: float = Field(default=24.0, gt=0, le=24 * 365)
    oidc_issuer: Annotated[str | None, BeforeValidator(_parse_issuer)] = None
    oidc_client_id: str | None = None
    oidc_client_secret: str | None = Field(default=None, repr=False)
    oidc_name: str = "single sign-on"
    model_budget_usd: Annotated[float, Field(ge=0, le=100_000)] = 1.0  # for each user and UTC day
    model_budget_tokens: PositiveInt = 2_000_000
    model_timeout: Annotated[float, Field(gt=0, le=3600)] = 60.0  # seconds of silence
    drain_seconds: Annotated[float, Field(ge=0, le=3600)] = 0.0  # of warning, before a stop
    outage_access_seconds: Annotated[float, Field(ge=1, le=7 * 86_400)] = 4 * 3600.0  # with no database
    chain_rpc: Annotated[str | None, BeforeValidator(_parse_node)] = Field(default=None, repr=False)
    chain_id: PositiveInt = 8453  # Base
    chain_tokens: Annotated[tuple[str, ...], BeforeValidator(_parse_tokens)] = ()  # grants are in the first
    chain_confirmations: Annotated[int, Field(ge=1, le=64)] = 1
    privy_api: Annotated[str, BeforeValidator(_parse_issuer)] = "https://api.privy.io"
    privy_app_id: Annotated[str, Field(pattern=r"^[\w-]+$")] | None = None
    privy_app_secret: str | None = Field(default=None, repr=False)
    log_level: Annotated[Literal["debug", "info", "warning", "error"], _ANY_CASE] = "info"
    log_format: Annotated[Literal["text", "json"], _ANY_CASE] = "text"
    max_connections: PositiveInt = 1000
    max_connections_per_user: PositiveInt = 256
    max_failed_logins_per_minute: PositiveInt = 20
    max_sessions_per_user: PositiveInt = 32
    max_golems_per_user: PositiveInt = 1000
    max_trial_golems: Annotated[int, Field(ge=0)] = 10  # each is a process
    max_keys_per_user: PositiveInt = 50
    max_commands_per_minute: PositiveInt = 60

    @property
    def database_url(self) -> str:
        return self.database or f"sqlite:///{self.home / 'bardo.db'}"

    @property
    def dream_model_folder(self) -> Path | None:
        return self.dream_model and self.home / self.dream_model.expanduser()

    @property
    def keys_folder(self) -> Path:
        """The folder of the keys. A relative path starts at the home, never at the working directory."""
        return self.home / (self.keys or Path("keys")).expanduser()


_NAMES = [name for name in Settings.model_fields if name != "home"]


def load_settings(
    home: Path | None = None, environ: Mapping[str, str] = os.environ, **flags: Any
) -> Settings:
    """Merge the flags, the environment and the file. A flag that is None or an empty list was not given."""
    home = find_home(home, environ)
    found = _from_file(home / "bardo.toml") | _from_environment(environ)
    for name, value in flags.items():
        if value not in (None, [], ()):
            found[name] = (value, "--" + name.replace("_", "-"))
    try:
        return Settings(home=home, **{name: value for name, (value, _) in found.items()})
    except ValidationError as error:
        problem = error.errors()[0]
        _, source = found[str(problem["loc"][0])]
        why = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        raise UsageError(f"{source} is not valid: {why}.") from None


def setting_sources(home: Path, environ: Mapping[str, str] = os.environ) -> dict[str, list[str]]:
    """The places that set each setting. The first one wins."""
    sources = {name: [variable] for name, (_, variable) in _from_environment(environ).items()}
    for name in _from_file(home / "bardo.toml"):
        sources.setdefault(name, []).append("bardo.toml")
    return sources


def settings_in_file(path: Path) -> dict[str, Any]:
    """The settings that a file sets, as they are written."""
    return {name: value for name, (value, _) in _from_file(path).items()}


def _from_file(path: Path) -> dict[str, tuple[Any, str]]:
    if not os.path.lexists(path):
        return {}
    try:
        table = tomllib.loads(read_text(path, MAX_SETTINGS_BYTES).replace("\u00a0", " "))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(
            f"{path} is not valid TOML: {error}. Write one setting a line, with straight quotes, "
            'as in listen = "0.0.0.0:2222".'
        ) from None
    found = {}
    for written, value in table.items():
        name = written.lower().replace("-", "_")
        if name not in _NAMES:
            hint = " Settings stand at the top, under no [heading]." if isinstance(value, dict) else ""
            hint = hint or did_you_mean(name, _NAMES) or f" The settings are {', '.join(_NAMES)}."
            raise UsageError(f"{path} has no setting called {written}.{hint}")
        if name in found:
            raise UsageError(f"{path} sets {name} twice. Remove one.")
        if isinstance(value, bool) and Settings.model_fields[name].annotation is int:  # it would count as 1
            raise UsageError(f"{written} in {path} is not valid: it should be a number.")
        found[name] = (value, f"{written} in {path}")
    return found


def _from_environment(environ: Mapping[str, str]) -> dict[str, tuple[Any, str]]:
    found = {}
    for variable, value in environ.items():
        name = variable.removeprefix("BARDO_").lower()
        if not variable.startswith("BARDO_") or name == "home" or not value:
            continue
        if name in _NAMES:
            found[name] = (value, variable)
        # Only a near miss is an error: Kubernetes and the Golem's own tools set BARDO_ variables too.
        elif near := get_close_matches(name, [*_NAMES, "home"], n=1, cutoff=0.75):
            raise UsageError(f"{variable} is not a setting. Did you mean BARDO_{near[0].upper()}?")
    return found
