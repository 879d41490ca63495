"""Create Successor: ask the Golem's host for an heir, or name one that already runs."""

import re
from collections.abc import Iterator, Sequence
from typing import Final

from app.canvas import inks
from app.panes.fields import FormError, NumberField, TextField
from app.panes.forms import Form
from app.panes.pane import Modal, ModalKind, Scene
from app.panes.reader import NOBODY
from app.panes.receipts import describe, went_wrong
from app.panes.send_order import confirm
from app.panes.sheets import BLANK, Block, Prose
from app.panes.specs import Command, CommandError
from golem.extension.fate import SpawnSuccessor
from golem.orders import NameSuccessor
from golem.receipts import Receipt
from golem.roles import Role
from golem.state import Urgency
from golem.view import Listing

NAME: Final = re.compile(r"[a-z0-9][a-z0-9-]{0,31}")
SUGGESTED_FUNDING_USD: Final = 100


def next_name(name: str, roster: Sequence[Listing]) -> str:
    """The next free name in a line: quill, quill-2, quill-3."""
    stem, taken = re.sub(r"-\d+$", "", name)[:27], {golem.name for golem in roster}
    return next(heir for number in range(2, len(taken) + 3) if (heir := f"{stem}-{number}") not in taken)


class Succession(Form):
    def __init__(self, parent: Listing, name: str) -> None:
        self._parent = parent
        self._name, self._address = TextField("Name", name), TextField("Or its address", required=False)
        self._funding = NumberField("Funding", SUGGESTED_FUNDING_USD, least=0, step=100, unit="USDC")
        super().__init__([self._name, self._funding, self._address], self._spawn, None)

    def _heir(self) -> str:
        if not NAME.fullmatch(self._name.value):
            raise FormError("A name is up to 32 lower-case letters, digits and hyphens.")
        return self._name.value

    def _spawn(self) -> SpawnSuccessor:
        return SpawnSuccessor(name=self._heir(), funding_usd=self._funding.value)

    def _plan(self, scene: Scene) -> tuple[SpawnSuccessor | NameSuccessor, str]:
        parent = self._parent.name
        if url := self._address.value:
            effect = (
                f"The Golem at {url} will be registered as {self._heir()}, heir of {parent}. No money moves."
            )
            return NameSuccessor(self._heir(), url), effect
        if scene.view_of(self._parent.key).link.extended is False:
            raise FormError(f"{parent} can't make a successor. Start one yourself, and give its address.")
        return self._spawn(), self._spawn().effect(parent)

    def outlook(self, scene: Scene) -> Iterator[Block]:
        order, effect = self._plan(scene)
        yield Prose(effect, inks.BRIGHT)
        if isinstance(order, SpawnSuccessor):
            how = "Its host is asked. If that is gone too, start a Golem yourself and give its address."
            yield from (BLANK, Prose(how, inks.LABEL))

    def submit(self, scene: Scene) -> None:
        try:
            order, effect = self._plan(scene)
        except FormError as error:
            raise CommandError(str(error)) from None
        actions, parent, form = scene.actions, self._parent, scene.actions.topmost()

        def answered(receipt: Receipt) -> None:
            heir = next((each for each in scene.host.roster() if each.parent == parent.key), None)
            bad = went_wrong(receipt) or heir is None
            actions.toast(describe(receipt), Urgency.HIGH if bad else Urgency.LOW, bad=bad)
            # After a refusal the form stays, with what was typed. One who has moved on is left there.
            if heir and not bad and actions.topmost() is form:
                actions.visit(heir.key)

        confirm(scene, "Create Successor", effect, lambda _: actions.send(parent, order, answered))


def offer(parent: Listing, scene: Scene, name: str = "") -> None:
    if parent is NOBODY:
        raise CommandError("You have no Golem yet. :add adds one.")
    if parent.role < Role.OWNER:
        raise CommandError(f"Only {parent.owner}, its owner, can give {parent.name} a successor.")
    if heir := next((each for each in scene.roster if each.parent == parent.key), None):
        raise CommandError(f"{parent.name} already has a successor, {heir.name}.")
    name = name or next_name(parent.name, scene.roster)
    scene.actions.select(parent.key)  # a confirmation names the selected Golem
    title = f"A successor for {parent.name}"
    scene.actions.open(Modal.of(title, lambda: Succession(parent, name), ModalKind.EDITOR, rows=16))


COMMAND: Final = Command(
    "spawn",
    "Give the selected Golem a successor",
    lambda scene, name: offer(scene.golem, scene, name),
    argument="[NAME]",
    grave=True,
)
