"""The two forms: a Golem's custody, and the limits of a grant."""

from collections.abc import Iterator
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import BOLD
from app.host import RequestResult
from app.panes.fields import ChoiceField, FormError, NumberField, TextField
from app.panes.forms import FieldsPane
from app.panes.pane import Modal, ModalKind, Scene
from app.panes.sheets import BLANK, Block, Fact, Prose
from app.screens.wallet import signing
from golem import wallet
from golem.state import Urgency
from golem.wallet import CustodyMode, GrantState, Method, WalletHoldings

MODES: Final = {
    CustodyMode.DELEGATION: "Funds stay in the owner's wallet. It spends within a limit that can be revoked.",
    CustodyMode.EMBEDDED: "It has a wallet of its own at Privy, funded directly and swept after its death.",
    CustodyMode.LOCAL_KEY: "It signs with a key that stays on its own machine. Bardo knows only the address.",
}
_METHODS: Final = {
    "ERC-7715": (Method.ERC7715, "The chain enforces the daily limit and the end. It needs a smart account."),
    "Permit2": (
        Method.PERMIT2,
        "Any wallet can give it. The chain enforces the total and the end, but not the daily part: "
        "the Golem could take the total at once.",
    ),
}


def _held(scene: Scene) -> WalletHoldings:
    return scene.wallet() or WalletHoldings()


class _WalletForm(FieldsPane):
    def spaced_height(self) -> int:
        return 14


class CustodyForm(_WalletForm):
    def __init__(self) -> None:
        self._choice = ChoiceField("Custody", [mode.label for mode in MODES])
        self._address = TextField("Its address", required=False)
        self._filled = False  # from what was chosen before, unless a key came first
        self._sending, self._refusal = False, ""
        super().__init__([])
        self._list_fields()

    @property
    def _mode(self) -> CustodyMode:
        return list(MODES)[self._choice.index]

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        self._refusal, self._filled = "", True
        used = super().press(key, character, scene)
        self._list_fields()
        return used

    def _list_fields(self) -> None:
        self._fields.entries = [self._choice, *[self._address] * (self._mode is not CustodyMode.EMBEDDED)]

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        scene.watch("refusal", lambda: self._refusal)
        scene.watch("sending", lambda: self._sending)
        if not self._filled and (held := _held(scene)).mode:
            self._choice.index, self._filled = list(MODES).index(held.mode), True
            self._address.editor.set((held.address or "") * (held.mode is not CustodyMode.EMBEDDED))
            self._list_fields()
        super().draw(canvas, scene)

    def outlook(self, scene: Scene) -> Iterator[Block]:
        held, reported = _held(scene), scene.state.identity.wallet_address
        if self._sending or self._refusal:
            yield Prose(self._refusal or "One moment…", inks.ALARM if self._refusal else inks.GOLD)
            return
        for mode, text in MODES.items():
            yield Fact(mode.label, text, inks.BONE if mode is self._mode else inks.LABEL)
        yield BLANK
        if self._mode is CustodyMode.EMBEDDED:
            kept = next((purse.address for purse in held.purses if purse.hosted), None)
            yield Prose(f"It keeps its wallet, {kept}." if kept else "Enter has Privy make the wallet.")
        elif not self._address.value:
            yield Prose(
                f"Left empty, its address is the one that it reports: {reported}"
                if reported
                else "Type its address."
            )
        later = (
            "A change moves no funds and ends no grant."
            if held.mode
            else "Esc leaves it for :custody, later."
        )
        yield Prose(later, inks.LABEL)

    def submit(self, scene: Scene) -> None:
        typed = self._address.value * (self._mode is not CustodyMode.EMBEDDED)
        try:
            request = wallet.ChooseCustody(self._mode, typed and wallet.parse_address(typed))
        except ValueError as error:
            self._refusal = str(error)
            if isinstance(error, wallet.SecretPasted):
                self._address.editor.set("")
            return
        modal, held = scene.actions.topmost(), _held(scene)
        granted = any(one.state.stands or one.state is GrantState.UNKNOWN for one in held.grants)

        def answered(result: RequestResult) -> None:
            self._sending = False
            if result.refused:
                self._refusal = result.text
                return
            scene.actions.toast(result.text, Urgency.NORMAL)
            if modal and scene.actions.is_open(modal):
                scene.actions.close(modal)
                if request.mode is CustodyMode.DELEGATION and not (granted or held.problem):
                    offer_grant(scene)

        if not self._sending:
            self._sending = True
            scene.actions.spawn(scene.host.change_wallet(scene.golem.key, request), answered)


class GrantForm(_WalletForm):
    def __init__(self) -> None:
        self._daily = TextField("Daily limit")
        self._days = NumberField("Ends after", 30, 1, wallet.MAX_DAYS, unit="days,")
        self._kind = ChoiceField("Kind", list(_METHODS))
        super().__init__([self._daily, self._days, self._kind])

    def _request(self, scene: Scene) -> wallet.GrantSpending:
        wallet.parse_limit(self._daily.value)
        ends_at = int(scene.now + self._days.value * wallet.DAY)
        return wallet.GrantSpending(_METHODS[self._kind.value][0], self._daily.value, ends_at)

    def outlook(self, scene: Scene) -> Iterator[Block]:
        held = _held(scene)
        try:
            request = self._request(scene)
        except ValueError as error:
            unit = f" It is in {held.symbol}." if held.symbol and isinstance(error, FormError) else ""
            yield Prose(f"{error}{unit * (not self._daily.editor.text)}", inks.WARNING)
        else:
            end = words.moment(request.ends_at, scene.zone, "%d %b %Y")
            daily = f"{request.daily.removeprefix('$')} {held.symbol or 'tokens'}"
            yield Prose(f"{scene.golem.name} may spend {daily} a day until {end}.", inks.BONE, BOLD)
        method, about = _METHODS[self._kind.value]
        yield Prose(about, inks.WARNING if method is Method.PERMIT2 else inks.TEXT)
        first = "" if held.owner_address else "connect your wallet and then "
        yield Prose(f"Enter gives a link, on which you {first}sign.", inks.LABEL)

    def submit(self, scene: Scene) -> None:
        try:
            request = self._request(scene)
        except ValueError as error:
            scene.actions.toast(str(error), bad=True)
            return
        scene.actions.close()
        signing.ask(request, "Grant", scene.golem, scene)


def offer(scene: Scene) -> None:
    if signing.may(scene, scene.golem):
        title = f"Custody of {scene.golem.name}"
        scene.actions.open(Modal.of(title, CustodyForm, ModalKind.EDITOR, rows=20))


def offer_grant(scene: Scene) -> None:
    if signing.may(scene, scene.golem):
        scene.actions.open(Modal.of(f"Let {scene.golem.name} spend", GrantForm, ModalKind.EDITOR, rows=17))
