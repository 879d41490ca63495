"""One order to many Golems: ask once, send to all at once, and show the receipts."""

from collections.abc import Callable, Sequence

from app.panes.pane import Scene
from app.panes.reader import ORDERS_OFF
from app.panes.specs import CommandError
from app.screens.fleet.bulk_order import BulkOrder
from app.screens.fleet.confirmation import confirm, named
from app.screens.fleet.receipts import show_receipts
from app.screens.fleet.wording import fleet_of
from golem.fleet import FleetEntry
from golem.orders import Halt, Order


def ask(
    scene: Scene, members: Sequence[FleetEntry], order: Order, sent: Callable[[], object] = lambda: None
) -> None:
    if scene.rewound and not isinstance(order, Halt):
        raise CommandError(ORDERS_OFF)
    # A halt is tried on the dead too, in case one runs again.
    chosen = [member.listing for member in members if isinstance(order, Halt) or not member.dead]
    targets = [listing for listing in chosen if listing.role >= order.role]
    barred = [listing for listing in chosen if listing.role < order.role]
    if not targets:
        why = f"that needs the {order.role.label} role" if barred else "no living Golem is chosen"
        raise CommandError(f"Nothing was sent: {why}.")

    def run(later: Scene, final: Order) -> None:
        bulk_order = BulkOrder.of(later)
        bulk_order.order, bulk_order.by_golem = final, {}
        show_receipts(later, targets)
        bulk_order.send(targets, later)
        sent()

    note = f"Left out, as you are no {order.role.label} there: {named(barred, scene)}" if barred else ""
    confirm(scene, targets, order, run, note)


def halt_all(scene: Scene) -> None:
    ask(scene, fleet_of(scene).members, Halt(wake=True))
