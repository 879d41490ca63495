"""The Delegation Tree: from the owner's wallet down to each permit."""

from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.inks import Ink
from app.panes.lists import ListPane
from app.panes.pane import Modal, Scene
from app.screens.soma.formatting import PERMIT_INKS
from app.screens.soma.keyring import keyring
from app.screens.soma.permit import permit_modal

PULSE_SECONDS: Final = 2.0
PULSE_STEP_SECONDS: Final = 0.25
PERMITS_SHOWN: Final = 8
PERMITS_OF_OLD_KEY: Final = 2


class DelegationNode(NamedTuple):
    kind: str
    id: str
    note: str
    ink: Ink
    children: tuple["DelegationNode", ...] = ()


class DelegationRow(NamedTuple):
    id: str
    kind: str
    note: str
    ink: Ink
    stem: str
    depth: int
    signs: bool  # it lies on the way to the latest signature


def _tree(scene: Scene) -> DelegationNode:
    ring, permits = keyring(scene), scene.state.permits[::-1]
    waiting = [p for p in permits if p.status == "open"]
    signed = {ref.id for key in ring.keys for ref in key.permits}
    # Events don't say which key signed, so those permits hang from the wallet itself.
    loose = [] if signed else [p for p in permits if p.status == "committed"][: 2 * PERMITS_SHOWN]
    branches = [
        DelegationNode("permit", p.id, f"{words.word(p.action_kind)}, {p.status}", PERMIT_INKS[p.status])
        for p in (*waiting, *loose)
    ]
    for key in ring.keys:
        active = key.state == "active"
        refs = key.permits[: PERMITS_SHOWN if active else PERMITS_OF_OLD_KEY]
        leaves = tuple(
            DelegationNode("permit", r.id, r.label, inks.SUCCESS if active else inks.LABEL) for r in refs
        )
        branches.append(
            DelegationNode("key", key.address, key.state, inks.ROSE_BRIGHT if active else inks.LABEL, leaves)
        )
    wallet = DelegationNode("wallet", ring.wallet_address, scene.golem.name, inks.BRIGHT, tuple(branches))
    return (
        DelegationNode("owner", ring.owner_address, "", inks.BONE, (wallet,))
        if ring.owner_address
        else wallet
    )


def _holds(node: DelegationNode, permit_id: str | None) -> bool:
    return node.id == permit_id or any(_holds(child, permit_id) for child in node.children)


def _branches(
    node: DelegationNode, latest: str | None, stem: str = "", indent: str = ""
) -> Iterator[DelegationRow]:
    yield DelegationRow(node.id, node.kind, node.note, node.ink, stem, len(indent) // 3, _holds(node, latest))
    for child in node.children:
        last = child is node.children[-1]
        fork, onward = ("╰─ ", "   ") if last else ("├─ ", "│  ")
        yield from _branches(child, latest, indent + fork, indent + onward)


class DelegationTree(ListPane[DelegationRow]):
    noun = "branch"
    _lit_to = -1  # how deep the pulse of a signature has run

    def items(self, scene: Scene) -> Sequence[DelegationRow]:
        signed = [permit for permit in scene.state.permits if permit.status == "committed"]
        latest = max(signed, key=lambda permit: permit.closed_at or 0, default=None)
        age = scene.now - (latest.closed_at or 0) if latest else PULSE_SECONDS
        self._lit_to = -1
        if age < PULSE_SECONDS and scene.live:
            scene.again_in(PULSE_STEP_SECONDS)
            self._lit_to = 3 if scene.still or scene.gentle else int(max(age, 0) / PULSE_STEP_SECONDS)
            scene.footnote = (Span("signed", inks.GOLD),)
        return list(_branches(_tree(scene), latest.id if latest else None))

    def draw_item(self, canvas: Canvas, item: DelegationRow, scene: Scene) -> None:
        lit = item.signs and item.depth <= self._lit_to
        glyph = {"owner": "◈", "wallet": "◆", "key": "◇"}.get(item.kind, "•")
        name = item.id if item.kind == "permit" else f"{item.kind} {words.short_hash(item.id)}"
        canvas.line(
            0,
            Span(item.stem if canvas.width > 44 else item.stem[::3], inks.GOLD if lit else inks.ROSE_DIM),
            Span(f"{glyph} ", inks.GOLD if lit else item.ink),
            Span(name, inks.GOLD if lit else inks.TEXT if item.kind == "permit" else item.ink, BOLD * lit),
            Span(f"  {item.note}", inks.GOLD if item.ink == inks.GOLD else inks.LABEL),
        )

    def name_of(self, item: DelegationRow) -> str:
        return f"{item.kind} {words.short_hash(item.id, 6)}"

    def topic_of(self, item: DelegationRow) -> str:
        return f"{item.kind}:{item.id}"

    def record_of(self, item: DelegationRow) -> dict[str, object]:
        return {"kind": item.kind, "id": item.id, "note": item.note}

    def copy_of(self, item: DelegationRow) -> str:
        return item.id

    def opens(self, item: DelegationRow, scene: Scene) -> Modal | None:
        return permit_modal(item.id) if item.kind == "permit" else None
