"""SOMA Custody."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.layout import Breakpoint, Columns, Rows
from app.panes.lists import ListPane
from app.panes.pane import KeyBinding, Modal, Scene, Slot, Unavailable
from app.panes.sheets import Block, Fact, Heading, Prose, SheetPicture, sheet
from app.panes.specs import ScreenSpec, Window
from app.screens.soma.columns import AXIS_WIDTH, ColumnChart
from app.screens.soma.delegation import DelegationTree
from app.screens.soma.formatting import dollars
from app.screens.soma.keyring import keyring
from app.screens.soma.ledger import listed
from app.screens.soma.trade import trade_modal
from app.screens.wallet import signing
from app.screens.wallet.forms import MODES, offer, offer_grant
from app.screens.wallet.holdings import draw_share, expiry, fund_blocks, grant_blocks
from golem import history
from golem.extension.soma import Keyring, SessionKey
from golem.extension.values import Moment, Ref
from golem.roles import Role
from golem.wallet import CustodyMode

MAX_EVENTS: Final = 20
SPENDS_WIDTH: Final = 48


def _limit(ring: Keyring, canvas: Canvas, scene: Scene) -> None:
    spent, limit = ring.spent_today_usd, ring.daily_limit_usd or 0
    share = spent / limit if spent is not None and limit else None
    canvas.line(0, Span(words.money(spent), inks.BRIGHT), Span(f" of {dollars(limit)} a day", inks.LABEL))
    used = words.percent(share)
    canvas.line(1, Span(used), align="right")
    draw_share(share, canvas.part(0, 1, canvas.width - len(used) - 1), scene)


def _mode(scene: Scene) -> Iterator[Block]:
    """The custody mode: what its owner chose and the chain says, then what the Golem says."""
    held = scene.wallet()
    if held is None or held.mode is None:
        yield from _reported(scene)
        if held and scene.golem.role is Role.OWNER:
            yield Prose(
                "That is its own word. Press m to choose its custody, and read the chain.", inks.LABEL
            )
        return
    yield Prose(held.mode.label.upper(), inks.BONE, BOLD)
    for grant in held.grants:
        yield from grant_blocks(scene, grant)
    if not held.grants and held.mode is CustodyMode.DELEGATION:
        yield Prose("Nothing is granted from here yet.", inks.WARNING)
    if held.signings and held.signings[0].stage.is_open:
        yield Prose(f"{held.signings[0].title}: {held.signings[0].note or 'not yet signed.'}", inks.GOLD)
    yield from fund_blocks(scene, held)
    yield Fact("Owner", held.owner_address or "no wallet connected", inks.TEXT, copy=bool(held.owner_address))
    yield Prose(MODES[held.mode], inks.LABEL)
    with suppress(Unavailable):
        yield from (Heading(f"As {scene.golem.name} reports it"), *_reported(scene))


def _reported(scene: Scene) -> Iterator[Block]:
    ring = keyring(scene)
    if ring.mode == "revoked":
        yield Prose("DELEGATION ENDED, BY ITS OWN WORD", inks.BONE, BOLD)
    elif ring.mode:
        yield Prose(words.word(ring.mode).upper(), inks.BONE, BOLD)
    else:
        yield Prose(f"{scene.golem.name} doesn't report its custody mode.", inks.LABEL)
    if ring.daily_limit_usd is not None:
        yield SheetPicture(2, partial(_limit, ring))
    if ring.expires_at is not None:
        yield expiry(scene, ring.expires_at)
    for name, text in (
        ("Owner", ring.owner_address),
        ("Wallet", ring.wallet_address),
        ("Grant", ring.delegation_hash),
    ):
        if text:
            yield Fact(name, text, inks.TEXT, copy=True)
    if ring.caveats:
        yield Fact("Caveats", "; ".join(ring.caveats), inks.TEXT)
    yield from (Prose(text, inks.LABEL) for mode, text in MODES.items() if mode == ring.mode)
    if not scene.extended and (events := scene.state.custody):
        yield Heading("Heard")
        for event in events[: -MAX_EVENTS - 1 : -1]:
            # As a fact's name, a date would widen the column and break the addresses above.
            yield from (Prose(scene.time(event.at), inks.LABEL), Prose(event.text, inks.TEXT))


class SessionKeys(ListPane[SessionKey]):
    noun = "key"
    item_height = 3

    def items(self, scene: Scene) -> Sequence[SessionKey]:
        if not (keys := keyring(scene).keys):
            raise scene.unreported("its session keys until one is rotated")
        return keys

    def height_of(self, item: SessionKey, scene: Scene) -> int:
        return 3 if item.state == "active" else 1

    def draw_item(self, canvas: Canvas, item: SessionKey, scene: Scene) -> None:
        signed = "" if item.operations is None else f"{item.operations} signed"
        address = words.short_hash(item.address, 6 if canvas.width > 44 else 4)
        if item.state != "active":
            canvas.line(0, Span(f"◇ {address}  {item.state}", inks.LABEL))
            canvas.line(0, Span(signed * (canvas.width > 34), inks.LABEL), align="right")
            return
        canvas.line(
            0,
            Span(f"◆ {address}", inks.ROSE_BRIGHT, BOLD),
            Span("  active" * (canvas.width > 44), inks.SUCCESS),
        )
        if item.expires_at is not None:
            left = f"{scene.until(item.expires_at)} left" if item.expires_at > scene.now else "EXPIRED"
            canvas.line(0, Span(left, inks.BONE), align="right")
        if not (item.scope or item.last_used_at):
            canvas.line(1, Span("  Its scope and expiry are not reported.", inks.LABEL))
            return
        canvas.line(1, label("  may "), Span(", ".join(item.scope) or words.UNKNOWN))
        spent = "" if item.spent_usd is None or canvas.width <= 44 else dollars(item.spent_usd)
        sums = "".join(f" · {text}" for text in (signed, spent) if text)
        canvas.line(2, label("  used "), Span(scene.ago(item.last_used_at)), Span(sums))

    def name_of(self, item: SessionKey) -> str:
        return f"key {words.short_hash(item.address)}"

    def copy_of(self, item: SessionKey) -> str:
        return item.address

    def filters(self, scene: Scene) -> Mapping[str, Callable[[SessionKey], object]]:
        return {"active": lambda key: key.state == "active"}


class Spends(ListPane[Moment]):
    """The list, and beside it the same spends as columns over time."""

    noun = "spend"
    empty = "It has put no funds to work yet."

    def items(self, scene: Scene) -> Sequence[Moment]:
        return keyring(scene).spends or [
            Moment(
                at=t.at,
                text=f"{t.side or t.kind} {t.asset or ''}",
                value=float(t.amount_in),
                ref=Ref(kind="trade", id=t.id),
            )
            for t in listed(scene, history.Trades(limit=min(self.limit, history.MAX_PAGE_ROWS)))
            if t.asset_in == "USDC" and t.amount_in
        ]

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        spends = self.shown(scene)
        chart = canvas.part(0, 0, canvas.width - SPENDS_WIDTH - 2)
        if spends and chart.width > 2 * AXIS_WIDTH + 18:
            self._draw_chart(chart, spends, scene)
            canvas = canvas.part(chart.width + 2)
        super().draw(canvas, scene)

    @staticmethod
    def _draw_chart(canvas: Canvas, spends: Sequence[Moment], scene: Scene) -> None:
        start, end = min(spend.at for spend in spends), max(spend.at for spend in spends)
        count = canvas.width - AXIS_WIDTH
        step = max(end - start, count) / count
        sums: list[float | None] = [0.0] * count
        recorded = None if scene.extended else scene.read(history.Gaps()).value
        for gap in recorded.items if recorded else ():
            for index in range(count):
                if gap.at <= start + (index + 0.5) * step <= (gap.until or end):
                    sums[index] = None
        for spend in spends:
            index = min(int((spend.at - start) / step), count - 1)
            sums[index] = (sums[index] or 0) + (spend.value or 0)
        ColumnChart(sums, start, start + count * step, dollars, inks.ROSE).draw(canvas, scene)
        scene.footnote += (Span(f"a column is {words.duration(step)}", inks.LABEL),)

    def draw_item(self, canvas: Canvas, item: Moment, scene: Scene) -> None:
        end = canvas.line(0, Span(f"{scene.time(item.at)}  ", inks.LABEL))
        canvas.part(end, 0, canvas.width - end - 11).text(0, 0, item.text)
        canvas.line(0, Span(words.money(item.value), inks.BRIGHT), align="right")

    def id_of(self, item: Moment) -> Hashable:
        return item.ref.id if item.ref else item.at

    def opens(self, item: Moment, scene: Scene) -> Modal | None:
        return trade_modal(item.ref.id) if item.ref and item.ref.kind == "trade" else None

    def name_of(self, item: Moment) -> str:
        return item.text

    def sorts(self) -> Mapping[str, Callable[[Moment], Any]]:
        return {"size": lambda spend: -(spend.value or 0)}


_MODE: Final = Slot("Mode", sheet(_mode), share=60, least=(37, 8), help="How it holds funds, and its limits.")
_KEYS: Final = Slot("Session Keys", SessionKeys, share=40, least=(37, 5), help="The keys that sign for it.")
_TREE: Final = Slot(
    "Delegation Tree", DelegationTree, share=45, help="Who signed what. It lights on signing."
)
_SPENDS: Final = Slot(
    "Spend History", Spends, share=32, least=(34, 5), help="Cash that it put into positions."
)
_BROAD: Final = Rows(Columns(Rows(_MODE, _KEYS, share=55), _TREE, share=26), _SPENDS)

SCREEN: Final = ScreenSpec(
    Window.SOMA,
    3,
    "Custody",
    Rows(Columns(Rows(_MODE, _KEYS, share=55), _TREE, share=68), _SPENDS),
    layouts={Breakpoint.ULTRA: _BROAD},
    help="Who may move the Golem's funds, within which limits, and what they have signed.",
    jump="k",
    keys=(
        KeyBinding("m", "custody", offer),
        KeyBinding("a", "grant", offer_grant),
        KeyBinding("r", "revoke", signing.revoke),
    ),
    has_data=lambda scene: scene.extended or scene.state.identity.wallet_address or scene.state.custody,
    hint="Lights up once the Golem names its wallet.",
)
