"""What is stored: each Golem's wallet record, and each signing link with its plan."""

from enum import StrEnum
from typing import Final

from msgspec import Struct

from golem.view import GolemKey
from golem.wallet import Amount, CustodyMode, GrantSpending, Method, SigningProgress, SigningStage, Swept
from service.accounts.caller import Caller

LINK_SECONDS: Final = 600.0
CHAIN_SECONDS: Final = 1800.0  # from an approval to the chain's last word
STUCK_SECONDS: Final = 120.0

EXPIRED: Final = "This link has expired. Ask Bardo for a new one."


class SpendingGrant(Struct, frozen=True, kw_only=True):
    """The terms of a grant. Only the chain can say whether it stands."""

    id: str
    method: Method
    chain_id: int
    owner: str
    spender: str
    daily: Amount
    ends_at: int
    total: int = 0  # what a Permit2 allowance starts with
    context: str = ""  # an ERC-7715 permission's signed delegation, which only the spender can use
    seen: bool = False  # the chain has shown it


class HostedWallet(Struct, frozen=True, kw_only=True):
    id: str  # Privy's
    address: str


class WalletRecord(Struct, frozen=True, kw_only=True):
    mode: CustodyMode | None = None
    address: str | None = None  # the Golem's own, for Delegation and LocalKey
    hosted: HostedWallet | None = None  # it outlasts a change of mode, as its funds do
    grants: tuple[SpendingGrant, ...] = ()
    locks: tuple[str, ...] = ()
    swept: Swept | None = None


class PlanKind(StrEnum):
    # In the browser's wallet
    PROVE = "prove"
    APPROVE_SWEEP = "approve_sweep"
    PERMIT = "permit"
    OPEN_TOKEN = "open_token"
    ALLOW = "allow"
    REVOKE = "revoke"
    # From the hosted wallet
    TRANSFER = "transfer"
    RELEASE = "release"

    @property
    def is_hosted(self) -> bool:
        return self in (PlanKind.TRANSFER, PlanKind.RELEASE)

    @property
    def is_signature(self) -> bool:
        """Whether it only signs. That sends nothing, so asking twice does no harm."""
        return self in (PlanKind.PROVE, PlanKind.APPROVE_SWEEP, PlanKind.PERMIT)


class PlanStep(Struct, frozen=True, kw_only=True):
    act: PlanKind
    label: str
    to: str = ""
    data: str = "0x"
    amount: Amount | None = None
    grant: SpendingGrant | None = None
    gas: int = 0
    nonce: int = 0  # fixed before the approval, so that no step can be mined twice
    message: str = ""
    raw: str = ""  # the signed transaction, stored before it is broadcast
    tx: str = ""


class Plan(Struct, frozen=True, kw_only=True):
    """All that a link may do, fixed when it is made."""

    kind: str
    title: str
    facts: tuple[tuple[str, str], ...]
    warning: str = ""
    done: str
    chain_id: int
    chain: str
    signer: str | None  # None until a wallet is connected
    steps: tuple[PlanStep, ...]
    hosted: HostedWallet | None = None
    max_fee: int = 0
    tip: int = 0
    then: GrantSpending | None = None  # offered after a connection, or to a wallet without ERC-7715


class RetryableError(StrEnum):
    """What went wrong that another press can mend."""

    WRONG_CHAIN = "wrong_chain"
    WRONG_ACCOUNT = "wrong_account"
    DECLINED = "declined"
    UNSUPPORTED = "unsupported"
    REFUSED = "refused"


class Signing(Struct, frozen=True, kw_only=True):
    id: str
    caller: Caller
    golem: GolemKey | None
    subject: str
    owner_id: int  # whose wallet signs
    site: str
    plan: Plan
    created_at: float
    expires_at: float
    origin: str | None = None
    stage: SigningStage = SigningStage.WAITING
    version: int = 0
    at: int = 0  # the step in hand
    account: str = ""  # the one that the browser's wallet last offered
    tab_hash: str | None = None  # of the one tab that may use the link, once it has been pressed
    note: str = ""
    trouble: RetryableError | None = None
    carried_on: bool = False  # `plan.then` was taken up

    @property
    def step(self) -> PlanStep:
        return self.plan.steps[self.at]

    @property
    def holds_others_until(self) -> float:
        """Until when it blocks other links. A sweep keeps its nonces; nothing else may block for long."""
        if self.stage is not SigningStage.SENT:
            return 0.0
        return self.expires_at if self.step.act.is_hosted else self.expires_at - CHAIN_SECONDS + STUCK_SECONDS

    @property
    def offer(self) -> GrantSpending | None:
        due = (
            self.stage is SigningStage.DONE
            if self.plan.kind == "connect"
            else self.trouble is RetryableError.UNSUPPORTED
        )
        return self.plan.then if due and not self.carried_on else None

    @property
    def progress(self) -> SigningProgress:
        ended_badly = not self.stage.is_open and self.stage is not SigningStage.DONE
        return SigningProgress(
            id=self.id,
            title=self.plan.title,
            stage=self.stage,
            note=self.note,
            troubled=ended_badly or self.trouble is not None,
            facts=self.plan.facts,
            warning=self.plan.warning,
            expires_at=self.expires_at,
            unused=self.stage is SigningStage.WAITING and self.tab_hash is None,
            origin=self.origin,
        )
