"""Setting a breaker: a form, and then a question that shows the distance to the limit and the record."""

from collections.abc import Callable, Iterable, Sequence
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Span
from app.canvas.cells import BOLD
from app.panes.fields import ChoiceField, FormError, NumberField
from app.panes.forms import FieldsPane
from app.panes.pane import Modal, ModalKind, Scene
from app.panes.sheets import Block, Prose
from app.panes.specs import CommandError
from app.screens.alerts.requests import change_alerts
from app.screens.fleet.confirmation import ask_first
from app.screens.fleet.wording import fleet_of, name_of
from golem.amounts import exact
from golem.breakers import AddBreaker, Limit, Measure, Preview
from golem.orders import Halt
from golem.queries import Answer
from golem.view import GolemKey

MAX_SHOWN: Final = 2  # of a new breaker's Golems, the nearest first

_MEANINGS: Final = {
    Measure.LOSS: "The loss since your midnight, open positions included.",
    Measure.NAV: "A floor under the NAV.",
    Measure.DRAWDOWN: "The fall from the highest NAV from now on, in percent.",
}


def add_breaker(scene: Scene, marked: Sequence[GolemKey] = ()) -> None:
    """Opens the form, for the marked Golems or else the selected one, a tag or all."""
    members = [one for one in fleet_of(scene).members if one.listing.role >= Halt.role]
    if not members:
        raise CommandError("A breaker needs the responder role on a Golem.")
    scopes: dict[str, tuple[tuple[GolemKey, ...], str | None]] = {}
    if marked:
        scopes[f"{len(marked):,} marked"] = (tuple(marked), None)
    listings = sorted(
        (one.listing for one in members if not one.dead), key=lambda one: one.key != scene.golem.key
    )
    scopes |= {name_of(one, scene): ((one.key,), None) for one in listings[:1]}
    scopes["all Golems"] = ((), None)
    scopes |= {f"#{tag}": ((), tag) for tag in sorted({tag for one in members for tag in one.listing.tags})}
    scopes |= {name_of(one, scene): ((one.key,), None) for one in listings[1:]}
    units = sorted({one.worth.unit for one in members if one.worth})
    scene.actions.open(
        Modal.of("Set a breaker", lambda: _BreakerForm(scopes, units), ModalKind.EDITOR, rows=18)
    )


class _BreakerForm(FieldsPane):
    submit_label = "review"

    def __init__(self, scopes: dict[str, tuple[tuple[GolemKey, ...], str | None]], units: list[str]) -> None:
        self._scopes, self._scope = scopes, ChoiceField("On", list(scopes))
        self._measure = ChoiceField("Figure", [measure.label for measure in _MEANINGS])
        self._amount, self._unit = NumberField("Limit", None), ChoiceField("Unit", ["its own", *units])
        self._together = ChoiceField("Of", ["each Golem", "their sum"])
        unit = [self._unit] if len(units) > 1 else []
        super().__init__([self._measure, self._amount, self._scope, self._together, *unit])

    def _request(self, scene: Scene) -> AddBreaker:
        unit = self._unit.value if self._unit.index else None
        limit = Limit(list(_MEANINGS)[self._measure.index], exact(self._amount.value), unit)
        if problem := limit.problem():
            raise FormError(problem)
        golems, tag = self._scopes[self._scope.value]
        together = bool(self._together.index) and len(golems) != 1
        return AddBreaker(limit=limit, golems=golems, tag=tag, together=together, zone=scene.preferences.zone)

    def outlook(self, scene: Scene) -> Iterable[Block]:
        yield Prose(_MEANINGS[list(_MEANINGS)[self._measure.index]])
        self._request(scene)
        yield Prose("Enter shows how near that is, and how often it would have tripped.", inks.BRIGHT)

    def submit(self, scene: Scene) -> None:
        review_breaker(scene, self._request(scene), scene.actions.close)


def review_breaker(scene: Scene, request: AddBreaker, then: Callable[[], object] | None = None) -> None:
    """Shows what a breaker would do, and sets it on a yes. `then` runs once it is set."""

    def answered(answer: Answer[Preview]) -> None:
        if (preview := answer.value) is None:
            scene.actions.toast(answer.error or "", bad=True)
            return
        shown = preview.distances[: 1 if preview.opaque else MAX_SHOWN]  # so that it all fits 24 rows
        lines = [
            Span(preview.effect, inks.BONE, BOLD),
            *(Span(one, inks.WARNING) for one in preview.warnings),
        ]
        for one in shown:
            name = f"Sum of {len(one.names):,}" if request.together else one.names[0]
            lines.append(Span(f"{one.money.after(name)}: {one.summary}", inks.BRIGHT))
        more = len(preview.distances) - len(shown)
        tried = (f"Further from it: {more:,} more. " if more else "") + preview.backtest.summary(scene.now)
        lines.append(Span(tried, inks.TEXT))
        ask_first(scene, "Set this breaker", lines, lambda later: change_alerts(later, preview.order, then))

    scene.actions.spawn(scene.host.preview_breaker(request), answered)
