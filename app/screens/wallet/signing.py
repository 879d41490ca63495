"""Asks for a signing link, shows it with its QR code, and follows it to the chain's word."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Final

from app.canvas import inks
from app.canvas.canvas import ROUNDED, Canvas
from app.canvas.cells import BOLD, Glyphs
from app.host import RequestResult
from app.panes.pane import KeyBinding, Modal, ModalKind, Pane, Scene
from app.panes.reader import NOBODY
from app.panes.sheets import BLANK, Block, Fact, Prose, Sheet
from app.widgets.qr import draw_qr, qr_size
from golem.roles import Role
from golem.state import Urgency
from golem.view import Listing
from golem.wallet import (
    ConnectWallet,
    RevokeSpending,
    SigningProgress,
    SigningStage,
    Sweep,
    WalletRequest,
)

COLUMN: Final = 72
LEAST_COLUMN: Final = 64  # a whole address beside its name
GUTTER: Final = 3
ROWS: Final = 20
_TURN: Final = "Press q for its QR code."


def may(scene: Scene, golem: Listing) -> bool:
    """Whether the user owns the Golem, with a toast if not. The service checks again."""
    if golem.role is not Role.OWNER:
        why_not = f"Only {golem.name}'s owner may do that. Ask {golem.owner}."
        scene.actions.toast("You have no Golem yet." if golem is NOBODY else why_not, Urgency.HIGH, bad=True)
    return golem.role is Role.OWNER


class SigningLinkPane(Pane):
    """Shows a signing link and its progress. It lasts as long as its modal, so the result finds it."""

    def __init__(self, golem: Listing, title: str) -> None:
        self._golem, self._title = golem, title
        self._result: RequestResult | None = None
        self._sheet, self._code_only, self._hint = Sheet(self._blocks), False, ""

    def take(self, result: RequestResult) -> None:
        self._result = result

    def _progress(self, scene: Scene) -> SigningProgress | None:
        """The link's progress. The page may have gone on to another, as from a connection to its grant."""
        held, result = scene.wallet(self._golem.key), self._result
        if held is None or result is None:
            return None
        return next((one for one in held.signings if result.signing_id in (one.id, one.origin)), None)

    def _url(self, scene: Scene) -> str | None:
        """The link, while it can still be opened."""
        progress, result = self._progress(scene), self._result
        unused = progress and result and progress.id == result.signing_id and progress.unused
        return result.signing_link if result and unused else None

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        scene.watch("result", lambda: self._result)
        top = max((canvas.height - ROWS) // 2, 0)
        url, self._hint, aside = self._url(scene), "", 0
        if url and canvas.glyphs is not Glyphs.ASCII:
            width, height = qr_size(url)
            row = min(top + 1, canvas.height - height)
            if width > canvas.width or height > canvas.height:
                self._hint = " A larger window shows its QR code."
            elif canvas.width >= width + GUTTER + LEAST_COLUMN:
                aside = width + GUTTER
                draw_qr(canvas.part(max(canvas.width - aside - COLUMN, 0) // 2, row), url)
            elif self._code_only:
                draw_qr(canvas.part((canvas.width - width) // 2, row), url)
                return
            else:
                self._hint = f" {_TURN}"
        left = max(canvas.width - aside - COLUMN, 0) // 2 + aside
        page = canvas.part(left, top, min(COLUMN, canvas.width - left), max(ROWS, canvas.height - 2 * top))
        page.clear(inks.RAISED, 0)
        page.box(inks.ROSE, ROUNDED)
        page.text(2, 0, f" ⌈ {self._title} · {self._golem.name} ⌋ ", inks.ROSE_BRIGHT, BOLD)
        self._sheet.draw(page.inset(2, 1).part(0, int(top > 0)), scene)

    def _blocks(self, scene: Scene) -> Iterator[Block]:
        if self._result and self._result.refused:
            yield from (Prose("Nothing was done.", inks.BONE, BOLD), BLANK)
            yield Prose(self._result.text, inks.WARNING)
            return
        if (progress := self._progress(scene)) is None:
            yield Prose("Reading the chain…", inks.LABEL)
            return
        yield Prose(progress.title, inks.BONE, BOLD)
        if progress.note:
            good = inks.SUCCESS if progress.stage is SigningStage.DONE else inks.GOLD
            yield Prose(progress.note, inks.ALARM if progress.troubled else good, BOLD)
        if url := self._url(scene):
            left = scene.until(progress.expires_at)
            yield Prose(f"Open this where your wallet is. It works once, for {left}.{self._hint}")
            yield Prose(url, inks.ROSE_BRIGHT, is_link=True)
        yield BLANK
        for name, text in progress.facts:
            yield Fact(name, text, inks.BONE if name in ("Amount", "Recipient") else inks.TEXT)
        if progress.warning:
            yield from (BLANK, Prose(progress.warning, inks.WARNING))

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        if (url := self._url(scene)) is None:
            return self._sheet.keys(scene)
        return [
            KeyBinding("y enter", "copy the link", lambda later: later.actions.copy(url, "the link")),
            *[KeyBinding("q", "terms" if self._code_only else "QR code", self._turn)]
            * (self._code_only or _TURN in self._hint),
            *self._sheet.keys(scene),
        ]

    def scroll_by(self, rows: int, scene: Scene) -> None:
        self._sheet.scroll_by(rows, scene)

    def _turn(self, _: Scene) -> None:
        self._code_only = not self._code_only


def ask(request: WalletRequest, title: str, golem: Listing, scene: Scene) -> None:
    """Asks for a signing link. The modal takes the keys at once, so a second press cannot ask again."""
    if may(scene, golem):
        link = SigningLinkPane(golem, title)
        scene.actions.open(Modal.of(title, lambda: link, ModalKind.FULL))
        scene.actions.spawn(scene.host.change_wallet(golem.key, request), link.take)


def connect(scene: Scene) -> None:
    ask(ConnectWallet(), "Connect a wallet", scene.golem, scene)


def revoke(scene: Scene) -> None:
    ask(RevokeSpending(), "Revoke", scene.golem, scene)


sweep: Final[Callable[[Listing, Scene], None]] = partial(ask, Sweep(), "Sweep")
