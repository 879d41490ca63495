"""WORLD Clade: the siblings of all your Golems, what they teach each other, and what they catch."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.panes.layout import Columns, Rows
from app.panes.lists import ListPane
from app.panes.pane import Modal, Scene, Slot, Unavailable
from app.panes.record_fields import fields_of
from app.panes.specs import ScreenSpec, Window
from app.screens.fate.life import phase_ink
from app.screens.world.contagion import Contagion
from app.screens.world.gathering import Reported, census, simulated_tag, state_of
from app.screens.world.peers import Sibling, clades, draw_peer, peer_modal, siblings, status_of
from app.widgets.bars import bar
from app.widgets.traces import Sparkline
from golem.extension.world import Clade, Transfer

LEAST_CARD_ROWS: Final = 4
MOST_CARD_ROWS: Final = 11
FRESH_SECONDS: Final = 600

Passing = Reported[Transfer]


class Peers(ListPane[Sibling]):
    noun = "peer"
    empty = "No Golem of yours has a sibling."
    item_height = LEAST_CARD_ROWS

    def items(self, scene: Scene) -> Sequence[Sibling]:
        return siblings(scene)

    def id_of(self, item: Sibling) -> str:
        return f"{item.by.simulated}/{item.it.id}"

    def name_of(self, item: Sibling) -> str:
        return item.it.name

    def topic_of(self, item: Sibling) -> str:
        return f"peer:{item.it.id}"

    def copy_of(self, item: Sibling) -> str:
        return item.it.id

    def record_of(self, item: Sibling) -> Mapping[str, object]:
        brief = {
            k: v for k, v in fields_of(item.it).items() if k not in ("feelings", "coordination", "shared")
        }
        return {**brief, "sibling_of": item.by.name, "simulated": item.by.simulated}

    def is_from_dead(self, item: Sibling) -> bool:
        return item.it.status == "dead"

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Sibling], object]]:
        return {"online": lambda s: s.it.status == "online", "this Golem's": lambda s: s.by == scene.golem}

    def sorts(self) -> Mapping[str, Callable[[Sibling], Any]]:
        return {
            "weakest": lambda s: (s.it.vitality is None, s.it.vitality or 0),
            "trust": lambda s: -(s.it.trust or 0),
            "last sync": lambda s: -(s.it.last_sync_at or 0),
        }

    def opens(self, item: Sibling, scene: Scene) -> Modal:
        return peer_modal(item.it.id, item.it.name, item.by.simulated)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        everyone = self.items(scene)
        least = LEAST_CARD_ROWS if canvas.height < 30 else 6
        most = min(MOST_CARD_ROWS, max((canvas.width - 26) // 2, least))
        self.item_height = min(max(canvas.height // max(len(everyone), 1), least), most)
        scene.footnote = census([seen.by.simulated for seen in everyone], "peers")
        super().draw(canvas, scene)

    def draw_item(self, canvas: Canvas, item: Sibling, scene: Scene) -> None:
        (by, peer), width = item, 2 * self.item_height - 1
        draw_peer(canvas.part(width=width, height=self.item_height - (self.item_height > 6)), peer)
        page = canvas.part(width + 1, int(self.item_height > 5))
        page.part(width=page.width - 10).line(0, Span(peer.name, inks.BRIGHT, BOLD))
        page.line(0, status_of(peer), align="right")
        bar(page.part(0, 1, page.width - 5), peer.vitality, phase_ink(peer.phase))
        page.line(1, Span(words.percent(peer.vitality), inks.BRIGHT), align="right")
        emotion = Span(f" · {peer.feeling.emotion}" if peer.feeling else "", inks.TEXT)
        page.line(2, Span(peer.phase, phase_ink(peer.phase)), emotion)
        synced = Span(f" ⇄ {scene.ago(peer.last_sync_at)}", inks.LABEL)
        page.line(3, Span(by.name, inks.LABEL), simulated_tag(by), synced)
        if page.height > 5 and peer.feelings:
            moods = [feeling.pad.pleasure if feeling.pad else None for feeling in peer.feelings]
            Sparkline(moods, inks.DREAM).draw(page.part(0, 4, None, page.height - 5), scene)


class KnowledgeSync(ListPane[Passing]):
    noun = "transfer"
    empty = "No knowledge has passed yet."

    def items(self, scene: Scene) -> Sequence[Passing]:
        found = []
        for by, kin in clades(scene):
            transfers: Sequence[Transfer] = kin.transfers
            if scene.read(Clade(), by.key).value is None:
                # Events tell of each sync, but not which entries passed.
                syncs = state_of(scene, by).syncs
                transfers = [
                    Transfer(id=s.id, at=s.at, sender=by.name, receiver="", title=s.text) for s in syncs
                ]
            found += [Reported(by, transfer) for transfer in transfers]
        return sorted(found, key=lambda seen: -seen.it.at)

    def id_of(self, item: Passing) -> str:
        return f"{item.by.key}/{item.it.id}"

    def name_of(self, item: Passing) -> str:
        return item.it.title

    def record_of(self, item: Passing) -> Mapping[str, object]:
        return {**fields_of(item.it), "golem": item.by.name, "simulated": item.by.simulated}

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Passing], object]]:
        return {"adopted": lambda s: s.it.adopted, "declined": lambda s: s.it.adopted is False}

    def opens(self, item: Passing, scene: Scene) -> Modal | None:
        if (entry := item.it.entry) is None:
            raise Unavailable(f"{item.by.name} doesn't say which entry this was.")
        if item.by.key != scene.golem.key:
            raise Unavailable(f"This entry is {item.by.name}'s. Select that Golem to open it.")
        return scene.actions.modal_for(entry.kind, entry.id)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self.item_height = 1 if canvas.width >= 56 else 2
        super().draw(canvas, scene)

    def draw_item(self, canvas: Canvas, item: Passing, scene: Scene) -> None:
        by, passed = item
        ours = {listing.name for listing in scene.roster}
        way = (
            inks.GOLD
            if passed.receiver in ours
            else inks.ROSE
            if passed.sender in ours
            else inks.DREAM_BRIGHT
        )
        verdict = {True: Span("✓ ", inks.SUCCESS), False: Span("✗ ", inks.WARNING), None: Span("")}[
            passed.adopted
        ]
        canvas.text(0, 0, words.moment(passed.at, scene.zone, "%H:%M"), inks.LABEL)
        canvas.part(6, 0, 24).line(
            0,
            Span(f"{passed.sender:>7}", inks.BRIGHT if passed.sender in ours else inks.TEXT),
            Span(" ─▸ " if passed.receiver else "", way),
            Span(passed.receiver, inks.BRIGHT if passed.receiver in ours else inks.TEXT),
            simulated_tag(by),
        )
        title = Span(passed.title, inks.BRIGHT if scene.now - passed.at < FRESH_SECONDS else inks.LABEL)
        (canvas.part(31) if self.item_height == 1 else canvas.part(2, 1)).line(0, verdict, title)


CLADE = ScreenSpec(
    Window.WORLD,
    2,
    "Clade",
    Columns(
        Slot("Peers", Peers, share=40, least=(35, 10), help="The siblings of all your Golems."),
        Rows(
            Slot("Knowledge Sync", KnowledgeSync, help="Who sent what. ✓ was adopted and ✗ declined."),
            Slot(
                "Contagion",
                Contagion,
                least=(34, 9),
                help="Arousal that spread in the selected peer's Clade.",
            ),
            share=60,
        ),
    ),
    help="Your Golems' siblings: how they are, what they share, and how their moods spread.",
    all_golems=True,
    has_data=lambda scene: scene.state.clade.at or scene.extended,
    hint="It lights up when a Golem reports its Clade.",
    news=lambda state: next((s.id for s in reversed(state.syncs) if not s.type.endswith("sync")), None),
)
