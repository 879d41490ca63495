"""Who holds a Golem's funds, as its owner chose and as the chain says. Amounts are integer units."""

import re
from enum import StrEnum
from typing import ClassVar, Final

from msgspec import Struct

DAY: Final = 86_400
MAX_DAYS: Final = 366
MAX_DAILY_TOKENS: Final = 10**9
NOT_DAILY: Final = "in all. The chain does not enforce the daily part."

_AMOUNT: Final = re.compile(r"(\d{1,30}|[1-9]\d{0,2}(?:,\d{3}){1,9})(?:\.(\d{1,36}))?", re.ASCII)


class CustodyMode(StrEnum):
    DELEGATION = "delegation"
    EMBEDDED = "embedded"
    LOCAL_KEY = "local_key"

    @property
    def label(self) -> str:
        return self.title().replace("_", "")


class Method(StrEnum):
    ERC7715 = "erc7715"
    PERMIT2 = "permit2"

    @property
    def label(self) -> str:
        return "ERC-7715 permission" if self is Method.ERC7715 else "Permit2 allowance"


class Token(Struct, frozen=True):
    address: str  # empty for the chain's own coin
    symbol: str
    decimals: int


class Amount(Struct, frozen=True):
    units: int
    token: Token

    def __str__(self) -> str:
        """Write every digit but trailing zeros: what someone signs for is never rounded."""
        whole, part = divmod(self.units, 10**self.token.decimals)
        fraction = f"{part:0{self.token.decimals}d}".rstrip("0")
        return f"{whole:,}{'.' * bool(fraction)}{fraction} {self.token.symbol}"

    @property
    def brief(self) -> str:
        """The amount to six decimals, with a mark where there are more, for a narrow pane."""
        rest = self.units % 10 ** max(self.token.decimals - 6, 0)
        return str(Amount(self.units - rest, self.token)).replace(" ", "… " if rest else " ", 1)


def parse_limit(text: str, decimals: int = 36) -> int:
    """The units in a daily limit as typed. Raises `ValueError` with the fix."""
    if not (match := _AMOUNT.fullmatch(text.strip().removeprefix("$"))):
        raise ValueError("Write the daily limit as a number such as 250 or 12.50, with a point for decimals.")
    fraction = (match[2] or "").rstrip("0")
    if len(fraction) > decimals:
        raise ValueError(f"This token has {decimals} decimals. Write the daily limit with no more.")
    units = int(match[1].replace(",", "") + fraction.ljust(decimals, "0"))
    if not 0 < units <= MAX_DAILY_TOKENS * 10**decimals:
        raise ValueError(f"A daily limit is above 0 and at most {MAX_DAILY_TOKENS:,}.")
    return units


class SecretPasted(ValueError):
    """What was given as an address looks like a key or a seed phrase."""


def parse_address(text: str) -> str:
    """Read an address, or raise `ValueError`, which never quotes the text: it may be a pasted key."""
    text = text.strip()
    if re.search(r"[0-9a-fA-F]{64}", text) or len(text.split()) >= 12:
        raise SecretPasted(
            "That looks like a private key or a seed phrase. It was not kept. Give the address."
        )
    if not re.fullmatch(r"0[xX][0-9a-fA-F]{40}", text) or not int(text, 16):
        raise ValueError("An address is 0x and 40 hexadecimal digits, not all zero.")
    return f"0x{text[2:]}"


class GrantState(StrEnum):
    ACTIVE = "active"
    BLOCKED = "blocked"  # not revoked, but every spend reverts until the owner's account allows it again
    SPENT = "used up"
    EXPIRED = "expired"
    REVOKED = "revoked"
    UNKNOWN = "unknown"  # the chain has not been read

    @property
    def stands(self) -> bool:
        """Whether it can be spent, now or as soon as the owner's account allows."""
        return self in (GrantState.ACTIVE, GrantState.BLOCKED)


BLOCKED_BECAUSE = {
    Method.ERC7715: "Every spend reverts: the owner's account is no longer a MetaMask smart account.",
    Method.PERMIT2: "Every spend reverts: the owner's account no longer lets Permit2 move the token.",
}


class Granted(Struct, frozen=True, kw_only=True):
    id: str
    method: Method
    state: GrantState
    spender: str
    daily: Amount
    ends_at: int
    left: Amount | None = None  # today for ERC-7715, in all for Permit2


class Locked(Struct, frozen=True, kw_only=True):
    """What one vesting contract holds of one token."""

    contract: str
    held: Amount  # still locked
    free: Amount  # unlocked, and not yet taken out
    until: int


class WalletBalance(Struct, frozen=True, kw_only=True):
    address: str
    hosted: bool  # by Privy, so that a sweep can empty it
    balances: tuple[Amount, ...] = ()
    locks: tuple[Locked, ...] = ()


class Swept(Struct, frozen=True, kw_only=True):
    at: float
    amounts: tuple[Amount, ...]
    to: str


class SigningStage(StrEnum):
    WAITING = "waiting"  # for a press on the page
    SIGNING = "signing"  # the browser's wallet has been asked
    SENT = "sent"  # for the chain's word
    DONE = "done"
    REVERTED = "reverted"
    FAILED = "failed"
    UNKNOWN = "unknown"  # something may have been sent, and the chain has not shown it
    EXPIRED = "expired"
    REPLACED = "replaced"

    @property
    def is_open(self) -> bool:
        return self in (SigningStage.WAITING, SigningStage.SIGNING, SigningStage.SENT)


class SigningProgress(Struct, frozen=True, kw_only=True):
    """How a signing link stands. It never holds the link."""

    id: str
    title: str
    stage: SigningStage
    note: str
    troubled: bool
    facts: tuple[tuple[str, str], ...]
    warning: str
    expires_at: float
    unused: bool  # any browser that has it may still open it
    origin: str | None = None  # the first link, where the page has gone on to others


class WalletHoldings(Struct, frozen=True, kw_only=True):
    mode: CustodyMode | None = None
    address: str | None = None  # the Golem's, under that mode
    owner_address: str | None = None  # verified by a signature
    chain: str | None = None
    symbol: str | None = None  # of the token that a grant is in, where it is known
    grants: tuple[Granted, ...] = ()
    purses: tuple[WalletBalance, ...] = ()
    swept: Swept | None = None
    block: int | None = None
    read_at: float | None = None
    problem: str | None = None  # why the chain's part is missing or old
    signings: tuple[SigningProgress, ...] = ()  # the latest, newest first


class WalletRequest(Struct, frozen=True):
    """Something that an owner asks of the wallet service. Nothing is sent to the Golem."""

    kind: ClassVar[str]  # its name in the audit log


class ChooseCustody(WalletRequest, frozen=True):
    kind = "custody"

    mode: CustodyMode
    address: str = ""  # if not the one that the Golem reports


class WatchLock(WalletRequest, frozen=True):
    kind = "timelock"

    address: str
    forget: bool = False


class ConnectWallet(WalletRequest, frozen=True):
    kind = "connect"


class GrantSpending(WalletRequest, frozen=True):
    kind = "grant"

    method: Method
    daily: str  # as typed, since only the chain knows the token's decimals
    ends_at: int


class RevokeSpending(WalletRequest, frozen=True):
    kind = "revoke"


class Sweep(WalletRequest, frozen=True):
    kind = "sweep"
