"""Tokens, and what each kind of key may do."""

import codecs
from collections.abc import Iterable
from enum import IntEnum
from pathlib import Path

from aiohttp import web

from bardo_kit.server import holds_token, offered_token
from simulator.errors import Refusal
from simulator.server.issuer import Issuer

TOKEN_FILE_BYTES = 64 * 1024


class Tier(IntEnum):
    READ = 1
    FEEDBACK = 2  # may steer
    WRITE = 3


def read_tokens(path: Path) -> list[str]:
    """One token on each line."""
    try:
        with path.open("rb") as file:
            raw = file.read(TOKEN_FILE_BYTES + 1)
        wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        tokens = raw.decode("utf-16" if wide else "utf-8-sig").split()
    except OSError as error:
        raise ValueError(f"cannot read the token file {path}: {error.strerror}") from None
    except UnicodeError:
        raise ValueError(f"the token file {path} is not text; put one token on each line") from None
    if not tokens or len(raw) > TOKEN_FILE_BYTES:
        raise ValueError(f"the token file {path} must hold one token on each line, and at most 64 KB")
    return tokens


class Gate:
    """With no tokens and no issuer it is open to all."""

    def __init__(self, tokens: Iterable[str] = (), issuer: Issuer | None = None) -> None:
        self.tokens = list(tokens)
        self.issuer = issuer

    def tier_of(self, request: web.Request) -> Tier:
        if not self.tokens and not self.issuer:
            return Tier.WRITE
        token = offered_token(request)
        issued = self.issuer and self.issuer.accepts(token)
        if not issued and not any(holds_token(request, known) for known in self.tokens):
            raise Refusal("UNAUTHORIZED", "The token is missing or not recognised.")
        if token.startswith("bardo_read_"):
            return Tier.READ
        return Tier.FEEDBACK if token.startswith("bardo_feedback_") else Tier.WRITE


def require(tier: Tier, needed: Tier) -> None:
    if tier < needed:
        raise Refusal("FORBIDDEN", f"This needs a bardo_{needed.name.lower()}_ key or better.")
