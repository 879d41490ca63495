"""The orders that need no words. Each is asked for the same way from a key, a list or the palette."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Final

from app.canvas import inks
from app.canvas.inks import Ink
from app.panes.fields import TextField
from app.panes.forms import form
from app.panes.notes import note_keys
from app.panes.pane import Run, Scene
from app.panes.reader import NOTHING
from app.panes.receipts import describe, went_wrong
from app.panes.send_order import act, confirm, obstacle
from app.panes.specs import Command, CommandError
from app.screens.alerts.thresholds import set_alert
from golem.extension.base import Action, Discovery
from golem.extension.command import AdjustStrategy
from golem.extension.dreams import ForceDream
from golem.extension.fate import Dissolve, Kill
from golem.orders import Halt, Order, Resume, Wake
from golem.receipts import Outcome, Receipt
from golem.state import Urgency
from golem.state.kinds import Money, is_agent
from golem.values import Mode
from golem.view import HaltStatus, Trading


def ask_and_send(scene: Scene, title: str, effect: str, order: Order) -> None:
    golem, actions = scene.golem, scene.actions

    def answered(receipt: Receipt) -> None:
        text, bad = describe(receipt), went_wrong(receipt)
        if receipt.outcome is Outcome.HELD and isinstance(order, Halt):
            text = f"{golem.name} is dreaming and is NOT halted. :halt again offers to wake it first."
        actions.toast(text, Urgency.HIGH if bad else Urgency.NORMAL, bad=bad)

    def send(_: Scene, final: Order = order) -> None:
        actions.send(golem, final, answered)

    if why_not := obstacle(scene, order):
        actions.toast(why_not, Urgency.HIGH, bad=True)
    else:
        confirm(scene, title, effect, send, more=note_keys(title, effect, order, send))


def halt_status(scene: Scene) -> HaltStatus:
    host, key = scene.host, scene.golem.key
    return scene.watch("halt", lambda: (host.view(key) or NOTHING).halt)


def stranger_of(scene: Scene) -> str | None:
    host, key = scene.host, scene.golem.key
    return scene.watch("stranger", lambda: (host.view(key) or NOTHING).stranger)


def halt(scene: Scene) -> None:
    name = scene.golem.name
    effect = f"{name} will open no new position until it is resumed. Its positions stay open"
    if is_agent(scene.state):
        effect += ", and its exits and stop-losses go on."
    else:
        effect += ", and it drops its pending permits."
    if stranger := stranger_of(scene):
        other = f"Another Golem answers at the address of {name}: it says that it is {stranger}."
        ask_and_send(scene, "Halt another Golem", f"{other} Halt that one?", Halt(wake=True, force=True))
    elif scene.state.mode is Mode.DEAD:
        ask_and_send(scene, "Halt", f"{name} has died. A halt is tried in case it runs again.", Halt())
    elif scene.state.mode is Mode.DREAMING:
        asleep = f"{name} is dreaming and would not hear a halt. Wake it first?"
        ask_and_send(scene, "Wake, then halt", f"{asleep} Then {effect}", Halt(wake=True))
    elif scene.trading is Trading.STOPPED:
        kept = f"{name} is stopped, and stays so. The halt is kept for when it runs again."
        ask_and_send(scene, "Halt", kept, Halt())
    else:
        ask_and_send(scene, "Halt", effect, Halt())


def resume(scene: Scene) -> None:
    money = Money.of(scene.golem.simulated, scene.state.paper).label or "real"
    effect = f"{scene.golem.name} will trade again, with {money} money."
    if scene.trading is Trading.STOPPED:
        effect += " It is stopped: once it runs, it may at once close positions that are past their stops."
    ask_and_send(scene, "Resume", effect, Resume())


def wake(scene: Scene, before: str = "") -> None:
    effect = f"{scene.golem.name} will finish this phase of its dream, and then wake."
    ask_and_send(scene, "Wake", before + effect, Wake())


def adjust_strategy(scene: Scene) -> None:
    if why_not := obstacle(scene, AdjustStrategy):
        raise CommandError(why_not)
    text = TextField("Amendment", lines=4)
    scene.actions.open(form("Adjust strategy", [text], lambda: AdjustStrategy(text=text.value)))


@dataclass(frozen=True)
class QuickAction:
    id: str  # its palette command
    key: str
    glyph: str
    name: str
    help: str
    order: type[Order] | None  # None if nothing is sent to the Golem
    run: Run
    ink: Ink = inks.ROSE_BRIGHT
    # Why it would change nothing just now. It may still be sent: what we know can be out of date.
    idle: Callable[[Scene], str | None] = lambda _: None

    def command(self) -> Command:
        def run(scene: Scene, name: str) -> None:
            # A name is never ignored: it would put the order to another Golem than was meant.
            if name and name not in (scene.golem.name, f"{scene.golem.owner}/{scene.golem.name}"):
                raise CommandError(f"Nothing was done: {scene.golem.name} is selected. Use :golem {name}.")
            self.run(scene)

        grave = self.order in (Resume, Dissolve, Kill)
        return Command(self.id, self.help, run, argument="[GOLEM]", grave=grave)


def _unless_awake(scene: Scene) -> str | None:
    return scene.state.mode.value if scene.state.mode in (Mode.DREAMING, Mode.DYING) else None


def _not_halted(scene: Scene) -> str | None:
    is_free = scene.trading is Trading.ACTIVE and halt_status(scene).sent_at is None
    return "not halted" if is_free else _unless_awake(scene)


# fmt: off
QUICK_ACTIONS: Final = (
    QuickAction("halt", "H", "■", "Halt", "Open no new position", Halt, halt, inks.ALARM,
                lambda scene: "halted" if scene.trading is Trading.HALTED else None),
    QuickAction("resume", "R", "▸", "Resume", "Let it trade again", Resume, resume, inks.SUCCESS,
                _not_halted),
    QuickAction("wake", "W", "○", "Wake", "End its dream", Wake, wake, inks.BONE,
                lambda scene: None if scene.state.mode is Mode.DREAMING else "awake"),
    QuickAction("strategy", "A", "◇", "Adjust strategy", "Amend its standing strategy", AdjustStrategy,
                adjust_strategy, inks.GOLD, _unless_awake),
    QuickAction("set-alert", "!", "▲", "Set alert", "Be told when a figure moves", None,
                set_alert, inks.WARNING),
    QuickAction("sleep", "F", "◌", "Force a dream", "Force a dream now", ForceDream,
                lambda scene: act(scene, ForceDream()), inks.DREAM_BRIGHT, _unless_awake),
    QuickAction("dissolve", "D", "░", "Dissolve", "Have it settle its affairs and die", Dissolve,
                lambda scene: act(scene, Dissolve()), inks.WARNING, _unless_awake),
    QuickAction("kill", "K", "†", "Kill", "End it at once, leaving its positions open", Kill,
                lambda scene: act(scene, Kill()), inks.ALARM,
                lambda scene: "no command" if scene.extended is False else None),
)
# fmt: on


def fitting(scene: Scene) -> tuple[QuickAction, ...]:
    """The quick actions, less those that mean nothing to an agent that only trades."""
    if not is_agent(scene.state):
        return QUICK_ACTIONS
    offer = scene.read(Discovery()).value

    def fits(order: type[Order] | None) -> bool:
        return (
            bool(offer and offer.obeys(order)) if order and issubclass(order, Action) else order is not Wake
        )

    return tuple(action for action in QUICK_ACTIONS if fits(action.order))
