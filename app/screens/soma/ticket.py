"""An operation as the owner fills it in, and the way from its quote to its order."""

from dataclasses import dataclass
from typing import Final, cast, get_args

from app import words
from app.panes.fields import ChoiceField, Field, FormError, NumberField
from app.panes.pane import Scene
from app.panes.send_order import act, confirm, obstacle
from app.panes.specs import CommandError
from app.screens.soma.formatting import amount
from golem.extension.sanctum import ExecuteQuote, Operation, Quote, SanctumQuote, Venue
from golem.orders import Steer
from golem.queries import Status

OPERATIONS: Final = get_args(Operation)
MAX_AMOUNT: Final = 1e12


class Ticket:
    def __init__(self, venue: Venue) -> None:
        self.venue_id, self._name = venue.id, venue.name
        assets = venue.assets or ("USDC",)
        self._operation = ChoiceField(
            "Operation", [o for o in venue.operations if o in OPERATIONS] or OPERATIONS
        )
        self._asset = ChoiceField("Asset", assets)
        self._to_asset = ChoiceField("For", assets, min(1, len(assets) - 1))
        self._amount = NumberField("Amount", None, 0, MAX_AMOUNT, 10, shows_range=False)

    @property
    def fields(self) -> list[Field]:
        self._amount.unit = self._asset.value
        if self._operation.value == "claim":
            return [self._operation]
        return [
            self._operation,
            self._amount,
            self._asset,
            *[self._to_asset] * (self._operation.value == "swap"),
        ]

    def query(self) -> SanctumQuote:
        """The request for a quote. Raises `FormError` until the ticket is filled in."""
        operation = cast(Operation, self._operation.value)
        if operation == "claim":
            return SanctumQuote(protocol=self.venue_id, operation=operation)
        if not self._amount.value:
            raise FormError("Type an amount above 0.")
        to_asset = self._to_asset.value if operation == "swap" else ""
        if to_asset == self._asset.value:
            raise FormError("Choose two different assets.")
        return SanctumQuote(
            protocol=self.venue_id,
            operation=operation,
            asset=self._asset.value,
            amount=self._amount.value,
            to_asset=to_asset,
        )

    def as_steer(self) -> str:
        query = self.query()
        what = "your earnings" if query.amount is None else f"{query.amount:.12g} {query.asset}"
        wanted = f" for {query.to_asset}" if query.to_asset else ""
        return f"{query.operation.title()} {what}{wanted} on {self._name}."

    def clear(self) -> None:
        """Clears the ticket, so that a second F8 can't repeat the order."""
        self._amount.editor.set("")


@dataclass(frozen=True)
class TicketStatus:
    """How far a ticket has got: a quote, the words of a steer, or why neither can be sent."""

    quote: Quote | None = None
    steer: str = ""
    why_not: str = ""


def ticket_status(scene: Scene, ticket: Ticket) -> TicketStatus:
    try:
        answer = scene.read(ticket.query())
    except FormError as error:
        return TicketStatus(why_not=str(error))
    barred, quote = obstacle(scene, ExecuteQuote) or "", answer.value
    if answer.status is Status.UNSUPPORTED:
        return TicketStatus(steer=ticket.as_steer(), why_not=barred)
    if answer.status is Status.FAILED:
        return TicketStatus(why_not=barred or f"No quote: {answer.error}")
    if quote is None:
        return TicketStatus(why_not="Asking for a quote…")
    scene.dated(answer.at)
    blocked = f"It would be blocked: {quote.obstacle}." if quote.obstacle else ""
    expired = "The quote has expired; F5 asks for a new one." if quote.expires_at <= scene.now else ""
    return TicketStatus(quote, why_not=barred or blocked or expired)


def execute(scene: Scene, ticket: Ticket) -> None:
    now, golem = ticket_status(scene, ticket), scene.golem
    if now.why_not:
        raise CommandError(f"Nothing was sent. {now.why_not}")
    if (quote := now.quote) is not None:
        least = (
            ""
            if quote.minimum_out is None
            else f", for at least {amount(quote.minimum_out, quote.asset_out)}"
        )
        gas = "" if quote.gas_usd is None else f", gas about {words.money(quote.gas_usd)}"
        order = ExecuteQuote(quote_id=quote.id, terms=quote.summary + least + gas)
        act(scene, order, confirmed=lambda _: ticket.clear())
        return

    def send(later: Scene) -> None:
        later.actions.send(golem, Steer(now.steer))
        ticket.clear()

    effect = f"{golem.name} gives no quotes. Ask it in words instead? It sets the price, and may not obey."
    confirm(scene, "Ask for a trade", effect, send, words=now.steer)
