"""The Palace as a pane: where the viewer stands, the three views, and the keys."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD, Cells
from app.panes.editor import Editor
from app.panes.pane import DIRECTIONS, Element, KeyBinding, Pane, Scene
from app.panes.send_order import may
from app.screens.palace import plaque, rooms, weather
from app.screens.palace.flagging import flags_modal, send_flag
from app.screens.palace.floors import MAX_DOORS
from app.screens.palace.graph_view import MAX_NODES, GraphView
from app.screens.palace.index import Index, filters_for
from app.screens.palace.map_view import MapView, MapWalk, walk_seconds
from app.screens.palace.plan_updater import PalaceCondition, PlanUpdater, condition_of
from app.widgets.memo import Memo
from golem.extension.grimoire import Entry
from golem.extension.knowledge_edits import FlagEntry
from golem.values import Mode

VIEWS: Final = ("map", "graph", "list")
PLAQUE_WIDTH: Final = 32
PLAQUE_FROM_WIDTH: Final = 96
CAPTION_ROWS: Final = 3


class Palace(Pane):
    def __init__(self) -> None:
        self.view = VIEWS[0]
        self.walk: MapWalk | None = None
        self._map, self._graph, self._index = MapView(), GraphView(), Index()
        self._search = Editor(limit=80, name="a search")
        self._searching = False
        self._filter = ""
        self._matches, self._only, self._plaque = Memo(), Memo(), Memo()
        self._echo: tuple[float, float] | None = None  # the marker, and when it fired

    @property
    def typing(self) -> bool:
        return self._searching

    @staticmethod
    def updater(scene: Scene) -> PlanUpdater:
        return scene.kept("palace", PlanUpdater)

    def entry(self, scene: Scene) -> Entry | None:
        """The room that the viewer stands in."""
        return self.updater(scene).plan.entries.get(self.walk.end) if self.walk else None

    def matches(self, scene: Scene) -> Sequence[Entry]:
        """What the filter and the search let through, newest first."""
        updater, terms = self.updater(scene), self._search.text.casefold().split()
        keep = filters_for(scene).get(self._filter)

        def find() -> list[Entry]:
            placed = (e for e in updater.entries if e.id in updater.plan.places and (not keep or keep(e)))
            return [e for e in placed if all(term in f"{e.title} {e.text}".casefold() for term in terms)]

        return self._matches.get((updater.plan.edition, self._filter, terms), find)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        updater = self.updater(scene)
        updater.follow(scene)
        plan, condition = updater.plan, condition_of(updater, scene)
        if self.walk is None or not {self.walk.start, self.walk.end} <= plan.places.keys():
            first = next(iter(plan.places))
            self.walk = MapWalk(first, first, scene.now, 0)
        if self._filter and self.view != "list":
            matches = self.matches(scene)
            condition = condition.showing(self._only.get(matches, lambda: frozenset(e.id for e in matches)))
        self._draw_heading(canvas.part(1, 0, canvas.width - 2, 1), scene, condition)
        body = canvas.part(1, 1)
        if scene.state.mode is Mode.DYING:
            body = body.part(0, plaque.draw_testament(body.inset(1), scene))
        stage, minimap = self._draw_plaque(body, plan.entries[self.walk.end], updater, condition)
        if stage.width < 12 or stage.height < 3:
            return
        if self.view == "map":
            self._map.draw(stage, scene, plan, condition, self.walk, self._click)
            self._draw_echo(stage, scene)
            minimap.clear(inks.RAISED, 0)
            if minimap.height:
                self._map.draw_minimap(minimap, plan, condition, self.walk.end)
        elif self.view == "graph":
            self._graph.draw(stage, scene, plan, condition, self.walk.end, self._click)
        else:
            self._index.draw(
                stage.inset(1), scene, self.matches(scene), condition, self.walk.end, self._click
            )

    def _draw_heading(self, canvas: Canvas, scene: Scene, condition: PalaceCondition) -> None:
        updater = self.updater(scene)
        spans = [Span("GRIMOIRE PALACE" if canvas.width > 70 else "PALACE", inks.BONE, BOLD), Span(" ")]
        for view in VIEWS:
            spans.append(
                Span(f" ▸{view}", inks.ROSE_BRIGHT, BOLD) if view == self.view else label(f"  {view}")
            )
        rest = canvas.part(canvas.line(0, *spans) + 3)
        if self._searching or self._search.text:
            rest.text(0, 0, "/", inks.ROSE)
            self._search.draw(rest.part(2, 0, rest.width - 24), active=self._searching)
        count = words.count(len(updater.entries), "room")
        if self._filter or self._search.text:
            notes = [f"{len(self.matches(scene)):,} of {count}", self._filter]
        else:
            crowded = self.view == "graph" and len(updater.entries) > MAX_NODES
            notes = [f"the nearest {MAX_NODES} of {count}" if crowded else count]
            notes.append("known from events" * updater.from_events)
            notes.append("of the dead" if condition.dead else "in ruins" * (condition.ruin >= 1))
        rest.line(0, Span(" · ".join(filter(None, notes)), inks.LABEL), align="right")

    def _draw_plaque(
        self, body: Canvas, entry: Entry, updater: PlanUpdater, condition: PalaceCondition
    ) -> tuple[Canvas, Canvas]:
        """Draws the plaque. Returns the room that is left for the view, and the place of the minimap."""
        if body.width < PLAQUE_FROM_WIDTH:
            caption = body.part(0, body.height - CAPTION_ROWS)
            caption.clear(inks.RAISED, 0)
            plaque.draw_caption(caption.inset(1), entry, updater, condition)
            stage = body.part(height=body.height - CAPTION_ROWS)
            return stage, stage.part(stage.width - 14, 0, 14, 4 * (stage.height > 10))
        width = PLAQUE_WIDTH + (body.width - PLAQUE_FROM_WIDTH) // 6
        side = body.part(body.width - width)
        side.clear(inks.RAISED, 0)
        rows = side.height // 4 * (self.view == "map")
        page = side.part(2, 1, width - 3, side.height - rows - 2)

        def written() -> Cells:
            plaque.draw_plaque(page, entry, updater, condition)
            return page.cells.copy()

        page.cells[:] = self._plaque.get((page.region, page.glyphs, entry, condition), written)
        return body.part(width=body.width - width), side.part(1, side.height - rows, width - 2, rows)

    def _draw_echo(self, canvas: Canvas, scene: Scene) -> None:
        if self._echo and not scene.still and 0 <= (age := scene.now - self._echo[1]) < weather.ECHO_SECONDS:
            weather.draw_echo(canvas, self._echo[0], age)
            scene.again_in(weather.STEP_SECONDS)

    def _go(self, room: str, scene: Scene) -> None:
        plan = self.updater(scene).plan
        if self.walk and room != self.walk.end and room in plan.places:
            self.walk = MapWalk(self.walk.end, room, scene.now, walk_seconds(plan, self.walk.end, room))
            marker = plan.entries[room].somatic or 0.0
            self._echo = (marker, scene.now) if abs(marker) >= rooms.STRONG_MARKER else None

    def _click(self, room: str, scene: Scene) -> None:
        if self.walk and room == self.walk.end:
            self._enter(room, scene)
        else:
            self._go(room, scene)

    def _enter(self, room: str, scene: Scene) -> None:
        if modal := scene.actions.modal_for("entry", room):
            scene.actions.open(modal)

    def _arrow(self, dx: int, dy: int, scene: Scene) -> None:
        assert self.walk
        if self.view == "list" or self._filter:
            self._next_match(dy or dx * (self._index.page if self.view == "list" else 1), scene)
        else:
            beside: Callable[[str, int, int], str]
            beside = self._graph.beside if self.view == "graph" else self.updater(scene).plan.beside
            self._go(beside(self.walk.end, dx, dy), scene)

    def _next_match(self, step: int, scene: Scene) -> None:
        if self.walk and (matches := self.matches(scene)):
            at = next((n for n, entry in enumerate(matches) if entry.id == self.walk.end), None)
            if at is None:
                self._go(matches[0].id, scene)
            elif self.view == "list":
                self._go(matches[min(max(at + step, 0), len(matches) - 1)].id, scene)
            else:
                self._go(matches[(at + step) % len(matches)].id, scene)

    def _next_filter(self, scene: Scene) -> None:
        names = ["", *filters_for(scene)]
        self._filter = names[(names.index(self._filter) + 1) % len(names)]
        self._next_match(0, scene)

    def _turn(self, step: int, _: Scene) -> None:
        self.view = VIEWS[(VIEWS.index(self.view) + step) % len(VIEWS)]

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        if self._searching:
            return [KeyBinding("enter", "stay here", lambda _: setattr(self, "_searching", False))]
        if (entry := self.entry(scene)) is None:
            return []
        updater = self.updater(scene)
        doors = updater.plan.doors.get(entry.id, [])[:MAX_DOORS]
        flagged = condition_of(updater, scene).is_flagged(entry)
        return [
            *(
                KeyBinding(names, "walk", partial(self._arrow, *step), "←↑↓→" if names == "up k" else "")
                for names, step in DIRECTIONS.items()
            ),
            KeyBinding("enter", "enter", partial(self._enter, entry.id)),
            KeyBinding("tab", "view", partial(self._turn, 1)),
            KeyBinding(
                "m",
                "unflag" if flagged else "flag",
                lambda s: send_flag(s, entry.id, entry.title, not flagged),
                offered=may(FlagEntry),
            ),
            KeyBinding("f", "filter", self._next_filter),
            *(
                KeyBinding(
                    str(n), "corridor", partial(self._go, door[0]), f"1-{len(doors)}" if n == 1 else ""
                )
                for n, door in enumerate(doors, 1)
            ),
            KeyBinding("M", "your flags", lambda s: s.actions.open(flags_modal())),
            KeyBinding("g", "map or graph", lambda _: setattr(self, "view", VIEWS[self.view != "graph"]), ""),
            KeyBinding("shift+tab", "previous view", partial(self._turn, -1), ""),
            KeyBinding("n", "next match", partial(self._next_match, 1), None if self._search.text else ""),
            KeyBinding("N", "previous match", partial(self._next_match, -1), ""),
        ]

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        if self._searching and self._search.press(key, character):
            self._next_match(0, scene)
            return True
        if self._searching and key == "backspace":
            self._searching = False
            return True
        return super().press(key, character, scene)

    def paste(self, text: str, scene: Scene) -> None:
        if self._searching:
            self._search.insert(text)
            self._next_match(0, scene)
        else:
            super().paste(text, scene)

    def begin_search(self) -> bool:
        self._searching = True
        return True

    def escape(self, scene: Scene) -> bool:
        narrowed = bool(self._searching or self._search.text or self._filter)
        self._searching, self._filter = False, ""
        self._search.set("")
        return narrowed

    def element(self, scene: Scene) -> Element | None:
        if (entry := self.entry(scene)) is None:
            return None
        facts = {"kind": entry.kind, "domain": entry.domain, "confidence": words.percent(entry.confidence)}
        return Element(entry.title, facts | {"text": entry.text}, f"entry:{entry.id}")
