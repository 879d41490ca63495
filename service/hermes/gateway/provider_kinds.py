"""The kinds of provider. All speak OpenAI's chat completions; this is where they differ."""

from enum import StrEnum
from typing import Final, NamedTuple

from msgspec import Struct
from yarl import URL

from service.base.errors import UsageError

MAX_URL_CHARS: Final = 500
MAX_PRICE: Final = 10_000.0


class ProviderKind(StrEnum):
    OLLAMA = "ollama"
    LLAMA_CPP = "llama.cpp"
    VENICE = "venice"
    BANKR = "bankr"
    OPENROUTER = "openrouter"
    OPENAI = "openai"  # any compatible address

    @property
    def is_local(self) -> bool:
        """Whether it is self-hosted: it is free, and keeps to a JSON Schema by a grammar."""
        return self in (ProviderKind.OLLAMA, ProviderKind.LLAMA_CPP)

    @property
    def needs_key(self) -> bool:
        return self in (ProviderKind.VENICE, ProviderKind.BANKR, ProviderKind.OPENROUTER)


ADDRESSES: Final = {
    ProviderKind.OLLAMA: "http://127.0.0.1:11434/v1",
    ProviderKind.LLAMA_CPP: "http://127.0.0.1:8080/v1",
    ProviderKind.VENICE: "https://api.venice.ai/api/v1",
    ProviderKind.BANKR: "https://llm.bankr.bot/v1",
    ProviderKind.OPENROUTER: "https://openrouter.ai/api/v1",
}


class Price(NamedTuple):
    """Dollars for a million tokens."""

    input: float
    output: float

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return (self.input * input_tokens + self.output * output_tokens) / 1e6


FREE: Final = Price(0.0, 0.0)


class Provider(Struct, frozen=True, kw_only=True):
    id: int
    name: str
    shared: bool
    kind: ProviderKind
    url: str
    guarded: bool
    model: str  # empty for llama.cpp, which serves one
    price: Price | None
    reads: bool = False  # it has passed the trial, so it may read questions
    key: str | None = None
    key_is_lost: bool = False  # one is stored, and does not open

    def __repr__(self) -> str:
        return f"Provider({self.name})"


def base_address(kind: ProviderKind, typed: str | None) -> str:
    """What comes before /chat/completions, from any of the forms in which people copy it."""
    if not (typed := (typed or ADDRESSES.get(kind, "")).strip()):
        raise UsageError("Give its address with --url, as in https://HOST/v1.")
    try:
        url = URL(typed)
        sound = url.scheme in ("http", "https") and url.host and url.port and len(typed) <= MAX_URL_CHARS
    except ValueError:
        sound = False
    if not sound or any(letter.isspace() for letter in typed):
        raise UsageError(
            f"The address must look like https://HOST[:PORT]/v1, within {MAX_URL_CHARS} characters."
        )
    if url.user or url.password or url.query:
        raise UsageError("The address may hold no password and no query. A key goes in with --key-file -.")
    path = url.path.rstrip("/").removesuffix("/chat/completions")
    if kind is ProviderKind.OLLAMA:
        path = path.removesuffix("/api/chat").removesuffix("/api")
    if kind.is_local and not path.endswith("/v1"):
        path += "/v1"
    return str(url.with_path(path or URL(ADDRESSES.get(kind, "/v1")).path))


def parse_price(typed: str) -> Price:
    try:
        price = Price(*(float(part.strip(" $")) for part in typed.split("/")))
        if all(0 <= part <= MAX_PRICE for part in price):
            return price
    except (ValueError, TypeError):
        pass
    raise UsageError("Write the price as IN/OUT, in dollars for a million tokens, as in 0.25/1.25.")
