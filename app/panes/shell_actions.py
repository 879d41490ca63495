"""What a pane can ask of the shell around it."""

from collections.abc import Callable
from typing import Protocol

from app.canvas.canvas import Canvas
from app.panes.pane import Element
from app.panes.specs import Modal
from golem.hermes.messages import Question, Response
from golem.orders import Order
from golem.receipts import Receipt
from golem.state import Urgency
from golem.view import GolemKey, Listing


class ShellActions(Protocol):
    def open(self, modal: Modal) -> None: ...

    def close(self, modal: Modal | None = None) -> None:
        """Close this modal, or else the topmost."""

    def topmost(self) -> Modal | None: ...

    def is_busy(self) -> bool:
        """Whether a modal is open or a pane is locked, so that nothing should open unasked."""

    def outline(self, canvas: Canvas) -> None:
        """Draw the frames and labels of the screen under a full modal, but none of its ageing figures."""

    def opened_at(self) -> float:
        """When this viewer came."""

    def left_at(self) -> float | None:
        """When this user was last here before that; None on a first visit."""

    def dismiss_toasts_of(self, golem: GolemKey) -> None:
        """Take down the toasts about a Golem, for something that tells more."""

    def element(self) -> Element | None:
        """What is selected in the topmost layer."""

    def is_open(self, modal: Modal) -> bool: ...

    def modal_for(self, kind: str, item_id: str) -> Modal | None:
        """The view of a tick, trade, entry and so on, whichever window owns it."""

    def go(self, screen: str, pane: str = "") -> None:
        """Show a screen, such as `mind.grimoire`, and lock one of its panes. Backspace comes back."""

    def select(self, golem: GolemKey) -> None: ...

    def toast(self, text: str, urgency: Urgency = Urgency.NORMAL, *, bad: bool = False) -> None: ...

    def copy(self, text: str, what: str) -> None:
        """Put text on the viewer's clipboard."""

    def send(self, golem: Listing, order: Order, then: Callable[[Receipt], object] | None = None) -> None:
        """Send at once, and toast the receipt unless `then` takes it. See `acting.act` to ask first."""

    def ask(self, question: Question, heard: Callable[[Response, float], object]) -> Callable[[], None]:
        """`heard` gets each of Hermes's responses, and the time. Returns the way to stop them."""

    def set(self, name: str, text: str) -> None:
        """Change and store a preference. Raises `SettingError`."""
