"""SOMA Sanctum: the owner's own operations, quoted first."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.fields import Fields, NumberField
from app.panes.layout import Breakpoint, Columns, Rows
from app.panes.lists import ListPane
from app.panes.pane import KeyBinding, Modal, Pane, Scene, Slot, Unavailable, drawing
from app.panes.sheets import BLANK, Block, Fact, Heading, Prose, Sheet, SheetPicture
from app.panes.specs import Command, CommandError, ScreenSpec, Window
from app.screens.soma.formatting import amount, exchange, risk_ink
from app.screens.soma.protocol import protocol_modal, readings, tvl, venues
from app.screens.soma.ticket import Ticket, execute, ticket_status
from app.widgets.traces import Sparkline
from golem.extension.sanctum import Venue

NAME: Final = "soma.sanctum"
ALL: Final = "all"


class Chains(Pane):
    chain = ALL

    @staticmethod
    def names(scene: Scene) -> list[str]:
        return [ALL, *(venues(scene).chains or scene.state.identity.chains or ())]

    def step(self, by: int, scene: Scene) -> None:
        names = self.names(scene)
        self.chain = names[(names.index(self.chain) + by) % len(names)] if self.chain in names else ALL

    def choose(self, name: str, _: Scene) -> None:
        self.chain = name

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        x, protocols = 0, venues(scene).protocols
        for name in self.names(scene):
            here = name == self.chain
            count = sum(name == ALL or venue.chain in (name, "") for venue in protocols)
            title = Span(
                f"{'◆' if here else '◇'} {name.upper()}", inks.BONE if here else inks.TEXT, BOLD * here
            )
            end = canvas.spans(x, 0, (title, Span(f" {count}", inks.LABEL)))
            scene.hotspot(canvas.part(x, 0, end - x), partial(self.choose, name))
            x = end + 3
        canvas.part(x).line(0, Span("Alt+C", inks.ROSE), label(" next"), align="right")

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return (
            KeyBinding("right l", "chain", partial(self.step, 1), "←→"),
            KeyBinding("left h", "previous chain", partial(self.step, -1), ""),
        )


class Protocols(ListPane[Venue]):
    noun = "protocol"
    empty = "It names no protocol on this chain."
    shows_selection = True
    item_height = 2

    def items(self, scene: Scene) -> Sequence[Venue]:
        chain = scene.pane("Chain", Chains).chain
        return [venue for venue in venues(scene).protocols if chain == ALL or venue.chain in (chain, "")]

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self.item_height = 3 if canvas.height >= 3 * len(self.shown(scene)) - 1 else 2
        super().draw(canvas, scene)

    def draw_item(self, canvas: Canvas, item: Venue, scene: Scene) -> None:
        held = Span(f"● {words.money(item.held_usd)}", inks.BONE) if item.held_usd else label("not held")
        about = " · ".join(filter(None, (item.category, item.chain)))
        canvas.part(0, 0, canvas.width - len(held.text) - 1).line(
            0, Span(item.name, inks.BRIGHT, BOLD), Span(f" {about}", inks.LABEL)
        )
        canvas.line(0, held, align="right")
        if item.tvl_usd is None and item.apy is None and not item.risk:
            canvas.line(1, Span(f"{words.count(len(item.history), 'trade')} heard", inks.LABEL))
            return
        apy = "" if item.apy is None else f"{words.percent(item.apy, 1)} APY"
        end = canvas.line(1, Span(f"{tvl(item.tvl_usd):<7}"), Span(f"{apy:<10}", inks.COOL))
        risk = f"{item.risk} risk" if item.risk else ""
        if (room := canvas.width - end - 13) > 5 and len(item.tvl_history) > 1:
            Sparkline(item.tvl_history, inks.ROSE_DIM).draw(canvas.part(end, 1, room, 1), scene)
        canvas.line(1, Span(risk, risk_ink(item.risk)), align="right")

    def name_of(self, item: Venue) -> str:
        return item.name

    def opens(self, item: Venue, scene: Scene) -> Modal:
        return protocol_modal(item.id)

    def item_keys(self, item: Venue, scene: Scene) -> Sequence[KeyBinding]:
        return [KeyBinding("right l", "use it", lambda s: s.actions.go(NAME, "Interaction"), "→")]

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Venue], object]]:
        kinds = sorted({venue.category for venue in self.items(scene) if venue.category})
        of_kind = {kind: partial(lambda kind, venue: venue.category == kind, kind) for kind in kinds}
        return {"held": lambda venue: venue.held_usd, **of_kind}

    def sorts(self) -> Mapping[str, Callable[[Venue], Any]]:
        return {
            "TVL": lambda venue: -(venue.tvl_usd or 0),
            "APY": lambda venue: -(venue.apy or 0),
            "holding": lambda venue: -(venue.held_usd or 0),
        }


_SHORTCUTS: Final = tuple("/?[]~\\")  # they can begin no amount


class Interaction(Pane):
    def __init__(self) -> None:
        self._ticket: Ticket | None = None
        self._fields = Fields()

    def _venue(self, scene: Scene) -> Venue:
        if (venue := scene.pane("Protocols", Protocols).selected(scene)) is None:
            raise Unavailable("Choose a protocol first.")
        return venue

    def ticket(self, scene: Scene) -> Ticket:
        venue = self._venue(scene)
        if self._ticket is None or self._ticket.venue_id != venue.id:
            self._ticket, self._fields = Ticket(venue), Fields(index=1)
        self._fields.entries = self._ticket.fields
        return self._ticket

    def _outlook(self, scene: Scene) -> Iterator[Block]:
        now, venue = ticket_status(scene, self.ticket(scene)), self._venue(scene)
        if (quote := now.quote) is not None:
            yield Heading("Simulated")
            paid, got = amount(quote.amount_in, quote.asset_in), amount(quote.amount_out, quote.asset_out)
            yield SheetPicture(
                3, lambda canvas, _: exchange(canvas, ("pays", paid), ("gets", got), inks.ROSE)
            )
            yield Fact("At least", amount(quote.minimum_out, quote.asset_out))
            yield Fact("Gas", words.money(quote.gas_usd))
            yield Fact("Slippage", None if quote.slippage_bps is None else f"{quote.slippage_bps:.1f} bps")
            if quote.advice:
                yield from (Heading(f"{scene.golem.name} advises"), Prose(quote.advice, inks.ROSE_BRIGHT))
        elif now.steer:
            yield Heading("As a steer")
            yield from (Prose(now.steer, inks.GOLD), BLANK)
            yield Prose(f"{scene.golem.name} doesn't report quotes, so the price is unknown.", inks.LABEL)
        if balances := venues(scene).balances:
            yield Heading("Free to use")
            yield Prose("   ".join(amount(token.value, token.name) for token in balances), inks.BRIGHT)
        if len(venue.tvl_history) > 1:
            yield from (Heading("Value locked"), readings(venue.tvl_history, tvl, inks.ROSE))

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        venue = self._venue(scene)
        self.ticket(scene)
        roomy = canvas.height > 20
        canvas.line(0, Span(venue.name, inks.BONE, BOLD), Span(f"  {venue.description}", inks.LABEL))
        top = 1 + roomy
        top += self._fields.draw(canvas.part(0, top), scene, active=scene.locked)
        Sheet(self._outlook).draw(canvas.part(0, top + roomy), scene)
        scene.footnote = ()

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return [*self._fields.keys(tabs=False), KeyBinding("enter", "review", _execute)]

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        # Pinned, so that a list that sorts itself anew can't replace the ticket under a half-typed amount.
        scene.pane("Protocols", Protocols).select(self.ticket(scene).venue_id)
        # Once an amount is begun the other characters belong to it, or 1,5 would become 15.
        begun = isinstance(field := self._fields.active, NumberField) and field.editor.text
        if character == ":" or (character in _SHORTCUTS and not begun):
            return False
        return self._fields.press(key, character) or super().press(key, character, scene)

    def paste(self, text: str, scene: Scene) -> None:
        self._fields.paste(text, scene)


def _execution_bar(canvas: Canvas, scene: Scene) -> None:
    now = ticket_status(scene, scene.pane("Interaction", Interaction).ticket(scene))
    if now.quote is not None:
        left = scene.until(now.quote.expires_at)
        scene.footnote = (Span(f"quote holds {left}", inks.LABEL),)
    button = canvas.part(0, 0, 14, 1)
    button.clear(inks.PHOSPHOR if now.why_not else inks.ROSE_DEEP, 0)
    button.line(0, Span("F8 EXECUTE", inks.LABEL if now.why_not else inks.BONE, BOLD), align="centre")
    scene.hotspot(button, _execute)
    if now.why_not:
        canvas.part(16).prose(0, now.why_not, inks.WARNING)
    else:
        canvas.part(16).prose(0, now.quote.summary if now.quote else now.steer, inks.BRIGHT)


def _is_here(scene: Scene) -> bool:
    """Whether the Sanctum is in front. If not, it is brought there, and the user sees it before acting."""
    try:
        scene.pane("Chain", Chains)
    except LookupError:
        scene.actions.go(NAME)
        return False
    return True


def _execute(scene: Scene) -> None:
    if _is_here(scene):
        execute(scene, scene.pane("Interaction", Interaction).ticket(scene))


def _chain(scene: Scene, name: str = "") -> None:
    if name and name.lower() not in (names := Chains.names(scene)):
        raise CommandError(f"There is no chain '{name}' here. Choose from {', '.join(names)}.")
    if not _is_here(scene):
        scene.actions.toast("Choose the chain here, with Alt+C or :chain.")
        return
    chains = scene.pane("Chain", Chains)
    if name:
        chains.choose(name.lower(), scene)
    else:
        chains.step(1, scene)


def _layout(bar_rows: int) -> Rows:
    return Rows(
        Slot("Chain", Chains, rows=3, help="Narrows the protocols to one chain."),
        Columns(
            Slot("Protocols", Protocols, share=40, least=(35, 6), help="Where it can put funds."),
            Slot(
                "Interaction",
                Interaction,
                share=60,
                least=(39, 10),
                follows=True,
                help="Fill it in to get a quote.",
            ),
        ),
        Slot(
            "Execution",
            drawing(_execution_bar),
            rows=bar_rows,
            follows=True,
            help="F8 shows the terms, and asks.",
        ),
    )


SCREEN: Final = ScreenSpec(
    Window.SOMA,
    5,
    "Sanctum",
    _layout(3),
    layouts={Breakpoint.MINIMAL: _layout(5)},
    help="Swap, deposit, withdraw or claim with the Golem's funds. A quote moves nothing until you confirm.",
    focus="Protocols",
    keys=(KeyBinding("f8", "execute", _execute), KeyBinding("alt+c", "chain", _chain)),
    has_data=lambda scene: scene.extended or scene.state.performance.positions,
    hint="Lights up once the Golem names a protocol.",
)

COMMANDS: Final = (
    Command(
        "execute",
        "Review and carry out the Sanctum's quote (F8)",
        lambda scene, _: _execute(scene),
        grave=True,
    ),
    Command(
        "chain",
        "Choose the Sanctum's chain (Alt+C)",
        _chain,
        argument="[NAME]",
    ),
)
