"""Finds a bot's API in its own config files, read by freqtrade's rules. Nothing else in them is kept."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bardo_kit.freqtrade.errors import SetupError
from bardo_kit.freqtrade.redaction import Redactor

MAX_BOTS = 100
MAX_FILE_BYTES = 10 * 1024 * 1024
MAX_FILES = 100  # of one bot
MAX_INCLUDE_DEPTH = 5  # freqtrade's own
USUAL_PASS_SECONDS = 5.0
VARIABLES = "FREQTRADE__"

Settings = dict[tuple[str, ...], Any]  # by their path: ("api_server", "listen_port")

_STRING = r'"(?:[^"\\]|\\.)*"?'
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?(?:\*/|\Z))", re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[}}\]])", re.DOTALL)
_SECRET_NAME = re.compile(r"key|secret|passw|passphrase|token|webhook_url", re.IGNORECASE)
_LOGIN = ("api_server", "password")


@dataclass(frozen=True)
class BotConfig:
    name: str
    host: str
    port: int
    username: str
    password: str = field(repr=False)
    every: float = USUAL_PASS_SECONDS  # seconds between passes of its loop
    redact: Redactor = field(default_factory=Redactor, repr=False, compare=False)

    @property
    def address(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def read_bots(arguments: Sequence[str], environ: Mapping[str, str]) -> list[BotConfig]:
    """One bot for each argument, which is a file, or files joined by commas as for `-c A -c B`."""
    if not 0 < len(arguments) <= MAX_BOTS:
        raise SetupError(f"Give the config files of 1 to {MAX_BOTS} bots.")
    bots = [_read_bot(argument, environ) for argument in arguments]
    first_at: dict[str, str] = {}
    for argument, bot in zip(arguments, bots, strict=True):
        if bot.address in first_at:
            raise SetupError(
                f"{first_at[bot.address]} and {argument} both name the API at {bot.address}. "
                "If they are one bot's files, join them with a comma."
            )
        first_at[bot.address] = argument
    names = Counter(bot.name for bot in bots)
    return [replace(bot, name=f"{bot.name}-{bot.port}") if names[bot.name] > 1 else bot for bot in bots]


def _read_bot(argument: str, environ: Mapping[str, str]) -> BotConfig:
    settings: Settings = {}
    opened: list[Path] = []
    for name in [argument] if Path(argument).is_file() else filter(None, argument.split(",")):
        settings |= _read_with_includes(Path(name).expanduser(), 0, opened)
    for name, value in environ.items():
        if name.startswith(VARIABLES):
            settings[tuple(name.removeprefix(VARIABLES).lower().split("__"))] = value

    def api(key: str) -> str:
        if (value := settings.get(("api_server", key))) is None:
            raise SetupError(
                f"{argument} has no api_server.{key}. Turn freqtrade's REST API on there, or name the file "
                "that does after a comma (config.json,private.json), "
                f"or set {VARIABLES}API_SERVER__{key.upper()}."
            )
        return str(value)

    if api("enabled").lower() not in ("true", "t"):
        raise SetupError(
            f'{argument} turns the API off. Set "enabled": true in api_server, and restart the bot.'
        )
    host, port = api("listen_ip_address").strip(), api("listen_port").strip()
    if not re.fullmatch(r"[\w.:-]{1,253}", host, re.ASCII):
        raise SetupError(f"api_server.listen_ip_address in {argument} must be an address, such as 127.0.0.1.")
    if not (re.fullmatch(r"[0-9]{1,5}", port) and 0 < int(port) < 65536):
        raise SetupError(f"api_server.listen_port in {argument} must be a number from 1 to 65535.")
    every = str(settings.get(("internals", "process_throttle_secs"), USUAL_PASS_SECONDS))
    if not re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?", every):
        raise SetupError(f"internals.process_throttle_secs in {argument} must be a number of seconds.")
    letters = unicodedata.normalize("NFKD", str(settings.get(("bot_name",)) or "")).lower()
    name = re.sub(r"[^a-z0-9]+", "-", re.sub("[\u0300-\u036f]", "", letters))[:26].strip("-")
    return BotConfig(
        name=name or "freqtrade",
        host={"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host),
        port=int(port),
        username=api("username"),
        password=api("password"),
        every=max(float(every), 1.0),
        # freqtrade never logs its API's password, and hiding a common word would give it away.
        redact=Redactor(
            str(v) for path, v in settings.items() if path != _LOGIN and _SECRET_NAME.search(path[-1])
        ),
    )


def _read_with_includes(path: Path, depth: int, opened: list[Path]) -> Settings:
    """A file wins over those that it includes, and a later one of those over an earlier."""
    opened.append(path)
    if depth > MAX_INCLUDE_DEPTH or len(opened) > MAX_FILES:
        raise SetupError(
            f"add_config_files goes over {MAX_INCLUDE_DEPTH} levels or {MAX_FILES} files at {path}. "
            "Check that no file includes itself."
        )
    own = _read_file(path)
    included = own.get(("add_config_files",), [])
    if not isinstance(included, list) or not all(isinstance(name, str) for name in included):
        raise SetupError(f"add_config_files in {path} must be a list of file names.")
    settings: Settings = {}
    for name in included:
        settings |= _read_with_includes(path.resolve().parent / name, depth + 1, opened)
    return settings | own


def _read_file(path: Path) -> Settings:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        why = getattr(error, "strerror", error)
        raise SetupError(f"Cannot read {path}: {why}. Check the path and its permissions.") from None
    if len(data) > MAX_FILE_BYTES:
        raise SetupError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB. Check that it is the right file.")
    text = data.decode(json.detect_encoding(data), "replace")
    for extra in (_STRING_OR_COMMENT, _STRING_OR_LAST_COMMA):
        # Blanked, not removed, so that an error's line and column stay true.
        text = extra.sub(lambda found: re.sub(r"[^\n]", " ", found[1]) if found[1] else found[0], text)
    try:
        parsed = json.loads(text)
        if isinstance(parsed, dict):
            return dict(_flatten(parsed, ()))
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise SetupError(f"{path} is not JSON at {where}: {error.msg}. Mend it there.") from None
    except (RecursionError, ValueError):
        pass
    raise SetupError(
        f"{path} is not a freqtrade config, which is one JSON object. Check that it is the right file."
    )


def _flatten(section: Mapping[str, Any], path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in section.items():
        if isinstance(value, dict):
            yield from _flatten(value, (*path, key))
        else:
            yield (*path, key), value
