"""What the chain says of a Golem's funds, as blocks for Custody and for a grave."""

from collections.abc import Iterator
from functools import partial
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import BOLD
from app.panes.pane import Scene
from app.panes.sheets import Block, Fact, Prose, SheetPicture
from app.widgets.bars import bar
from golem.wallet import (
    BLOCKED_BECAUSE,
    NOT_DAILY,
    Granted,
    GrantState,
    Method,
    WalletBalance,
    WalletHoldings,
)

NEAR_LIMIT: Final = 0.9
SOON_SECONDS: Final = words.DAY
_STATE_INKS: Final = {GrantState.ACTIVE: inks.SUCCESS, GrantState.UNKNOWN: inks.WARNING}


def expiry(scene: Scene, end: float) -> Fact:
    left = f"in {scene.until(end)}" if end > scene.now else "EXPIRED"
    day = words.moment(end, scene.zone, "%b %d %H:%M")
    return Fact("Expires", f"{left}, {day}", inks.WARNING if end - scene.now < SOON_SECONDS else inks.BRIGHT)


def draw_share(share: float | None, canvas: Canvas, _: Scene) -> None:
    bar(canvas, share, inks.ALARM if (share or 0) >= NEAR_LIMIT else inks.ROSE)


def grant_blocks(scene: Scene, grant: Granted) -> Iterator[Block]:
    state = "not read from the chain" if grant.state is GrantState.UNKNOWN else grant.state.upper()
    yield Prose(f"{grant.method.label}: {state}", _STATE_INKS.get(grant.state, inks.ASH), BOLD)
    if grant.state is GrantState.BLOCKED:
        yield Prose(BLOCKED_BECAUSE[grant.method], inks.WARNING)
    if grant.state not in _STATE_INKS:
        return
    yield Fact("Limit", f"{grant.daily} a day", inks.BONE)
    yield expiry(scene, grant.ends_at)
    if grant.left and grant.method is Method.ERC7715:
        yield Fact("Left", f"{grant.left} today")
        yield SheetPicture(1, partial(draw_share, 1 - grant.left.units / max(grant.daily.units, 1)))
    elif grant.left:
        yield Fact("Left", f"{grant.left} {NOT_DAILY}", inks.WARNING)


def fund_blocks(scene: Scene, held: WalletHoldings, *, addresses: bool = True) -> Iterator[Block]:
    for purse in held.purses:
        if addresses or len(held.purses) > 1:
            yield Fact("At Privy" if purse.hosted else "Wallet", purse.address, inks.TEXT, copy=True)
        yield from _purse(scene, purse)
    if addresses and held.address and not held.purses:
        yield Fact("Wallet", held.address, inks.TEXT, copy=True)
    if swept := held.swept:
        for amount in swept.amounts:
            yield Fact("Swept" * (amount is swept.amounts[0]), amount.brief, inks.SUCCESS)
        yield Fact("", f"to {words.short_hash(swept.to)} at {scene.time(swept.at)}", inks.TEXT)
    if held.read_at is not None:
        yield Fact("Chain", f"{held.chain}, read {scene.ago(held.read_at)}", inks.LABEL)
    if held.problem:
        yield Prose(held.problem, inks.WARNING)


def _purse(scene: Scene, purse: WalletBalance) -> Iterator[Block]:
    shown = [amount for amount in purse.balances if amount.units] or purse.balances[:1]
    yield from (Fact("Free" * (amount is shown[0]), amount.brief, inks.BONE) for amount in shown)
    for lock in purse.locks:
        if lock.held.units:
            day = words.moment(lock.until, scene.zone, "%d %b %Y %H:%M")
            yield Fact("Locked", f"{lock.held.brief} until {day}", inks.WARNING)
        if lock.free.units:
            yield Fact("Unlocked", f"{lock.free.brief}, still in its lock")
