"""The counterfactual garden: what happened stands solid at the left, and what might have grows rightward."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Final

from textual.geometry import Region

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD, ITALIC
from app.canvas.dots import Dots
from app.panes.pane import Element, KeyBinding, Scene
from app.screens.chamber import details
from app.screens.chamber.backdrop import Backdrop, glow
from app.screens.chamber.phase_view import Foot, PhaseContext, PhaseView, draw_nothing_yet, if_room, note
from app.screens.chamber.soft_focus import lay_over, let_ash_fall, said
from app.screens.chamber.strangeness import BAND_INKS, adrift, imagined_card, real_card
from app.screens.chamber.tree import Band, Forest, TreeWalk
from app.screens.chamber.tree_layout import CARD_ROWS, Ripples, Vine, draw_spores, draw_vines, lay_out
from app.widgets.memo import Memo
from golem.dreaming import MAX_DISTANCE_TEXTS, Distances
from golem.extension.dreams import Branch, Dream

GROW_SECONDS: Final = 0.8
DRIFTS_PER_SECOND: Final = 3
REPLAY_GROWTH_SECONDS: Final = 1.5  # between two branches
_STRANGENESS: Final = ("slightly improbable", "moderately improbable", "wildly improbable")


class RemView(PhaseView):
    def __init__(self) -> None:
        self._backdrop = Backdrop()
        self._walk = TreeWalk()
        self._branches: Sequence[Branch] = ()
        self._forest = Forest(())
        self._measured: dict[str, float] = {}  # by text, where the Golem sent no distance
        self._born: dict[str, float] = {}
        self._walked = False
        self._layout, self._ripples = Memo(), Memo()
        self._cards: dict[object, Canvas] = {}

    def replay_seconds(self, dream: Dream) -> float:
        return min(sum(not branch.real for branch in dream.branches) * REPLAY_GROWTH_SECONDS, 60.0) + 5

    def _grown(self, context: PhaseContext) -> Forest:
        """The forest so far. A replay regrows its branches in order, until the viewer moves."""
        branches = context.dream.branches
        if context.replay and not (context.still or self._walked):
            imagined = [place for place, branch in enumerate(branches) if not branch.real]
            if (count := int(context.seconds / REPLAY_GROWTH_SECONDS)) < len(imagined):
                branches = branches[: imagined[count] + 1]
        if branches is not self._branches and branches != self._branches:
            self._forest = Forest(branches)
        self._branches = branches
        return self._forest

    def _measure(self, dream: Dream, scene: Scene) -> None:
        unknown = tuple(one.text for one in dream.branches if one.distance is None and not one.real)
        real = tuple(one.text for one in dream.branches if one.real)
        if unknown and real:
            asked = Distances(unknown[:MAX_DISTANCE_TEXTS], real[:MAX_DISTANCE_TEXTS])
            self._measured.update(zip(unknown, scene.read(asked).value or (), strict=False))

    def _distance(self, branch: Branch) -> float | None:
        return self._measured.get(branch.text) if branch.distance is None else branch.distance

    def draw(self, canvas: Canvas, context: PhaseContext, scene: Scene) -> Foot:
        forest = self._grown(context)
        self._measure(context.dream, scene)
        dots = Dots(canvas)
        draw_spores(dots, context.seconds)
        if not forest.parents:
            dots.flush()
            draw_nothing_yet(canvas, context, "counterfactuals")
            return ()
        chosen = self._walk.at(forest)
        root, view = forest.roots[chosen], (forest, chosen, canvas.width, canvas.height)
        regions = self._layout.get(view, lambda: lay_out(*view))
        ripples = self._draw_field(canvas, context, regions)
        decision = (regions[root].right + 1, regions[root].y + CARD_ROWS // 2)
        way, imagined = forest.lineage(chosen), [node for node in regions if node != root]
        vines = []
        for node in sorted(imagined, key=way.__contains__):
            parent, region = forest.parents[node] or root, regions[node]
            start = (
                decision if parent == root else (regions[parent].right, regions[parent].y + CARD_ROWS // 2)
            )
            ink = inks.BONE if node in way else BAND_INKS[Band.of(self._distance(forest.nodes[node]))]
            end = (region.x, region.y + CARD_ROWS // 2)
            vines.append(Vine(start, end, ink, min(self._growth(node, context), 1.0)))
        draw_vines(dots, tuple(vines), context.seconds)
        let_ash_fall(
            dots, [regions[node] for node in imagined if forest.nodes[node].from_dead], context.seconds
        )
        dots.flush()
        self._draw_real(canvas, forest.paths[root], regions[root], chosen == root)
        canvas.spans(decision[0] - 1, decision[1], [Span("─", inks.ROSE), Span("◆", inks.BONE, BOLD)])
        for node in imagined:
            if self._growth(node, context) >= 1 and regions[node].overlaps(canvas.region.reset_offset):
                self._draw_imagined(canvas, forest.nodes[node], regions[node], node == chosen, context)
        glow(canvas, ripples.papers)
        return self._foot(forest, chosen, canvas.width)

    def _growth(self, node: str, context: PhaseContext) -> float:
        born = self._born.setdefault(node, context.seconds)
        return 1.0 if context.still or self._walked else (context.seconds - born) / GROW_SECONDS

    def _draw_field(self, canvas: Canvas, context: PhaseContext, regions: dict[str, Region]) -> Ripples:
        nodes = self._forest.nodes
        sources = {
            at: self._distance(nodes[node]) or 0.3 for node, at in regions.items() if not nodes[node].real
        }
        edition = (canvas.cells.shape, canvas.glyphs, tuple(sources.items()))
        ripples = self._ripples.get(edition, lambda: Ripples(canvas, sources))
        make = partial(ripples.cells, context.seconds)
        self._backdrop.paint(canvas, context.seconds, make, context.still and edition)
        return ripples

    def _card(self, name: object, make: Callable[[], Canvas]) -> Canvas:
        if name not in self._cards:
            if len(self._cards) > 2 * len(self._forest.nodes):
                self._cards.clear()
            self._cards[name] = make()
        return self._cards[name]

    def _draw_real(self, canvas: Canvas, path: Sequence[Branch], first: Region, chosen: bool) -> None:
        canvas.text(first.x + 1, first.y - 1, "REAL" if path[0].real else "IMAGINED", inks.BRIGHT, BOLD)
        for step, branch in enumerate(path):
            y, ink = first.y + step * (CARD_ROWS + 1), inks.BONE if chosen and not step else inks.ROSE
            if step and y + CARD_ROWS > canvas.height:
                break
            page = self._card(
                (branch, first.size, ink), partial(real_card, branch, first.size, canvas.glyphs, ink)
            )
            canvas.paste(first.x, y, page.cells)
            for row, stroke in enumerate("┬│┴" if step else "", y - 2):
                canvas.put(first.x + 3, row, stroke, inks.ROSE)

    def _draw_imagined(
        self, canvas: Canvas, branch: Branch, region: Region, chosen: bool, context: PhaseContext
    ) -> None:
        text, band = self._walk.text(branch), Band.of(self._distance(branch))
        make = partial(imagined_card, branch, text, band, region.size, canvas.glyphs, chosen)
        page = self._card((branch, text, band, region.size, chosen), make)
        if band is Band.WILD:
            # Each moves in a frame of its own, a few times a second.
            step = int(context.seconds * DRIFTS_PER_SECOND + region.y / 3 + region.x / 7)
            lay_over(canvas, region.x, region.y, adrift(page, step / DRIFTS_PER_SECOND + region.x + region.y))
        else:
            canvas.paste(region.x, region.y, page.cells)
        if chosen:
            canvas.put(region.x - 1, region.y + CARD_ROWS // 2, "▶", inks.BONE, BOLD)
            canvas.part(*region).inset(1, 1).tint(inks.mix(inks.MID, inks.BONE, 2 / 16))

    def _how_far(self, branch: Branch) -> str:
        distance = self._distance(branch)
        if distance is None:
            return "distance unknown"
        ours = "" if branch.distance is not None else ", measured by Bardo"
        return f"{_STRANGENESS[Band.of(distance)]} (distance {distance:.2f}{ours})"

    def _foot(self, forest: Forest, chosen: str, width: int) -> Foot:
        """The chosen node in clear words, however strange it looks above."""
        branch, roots = forest.nodes[chosen], forest.imagined[None]
        outcome = said(f"  {branch.outcome}", inks.DREAM_BRIGHT, ITALIC)
        told = if_room([said(self._walk.text(branch))], width, [outcome])
        place = note(f"decision {roots.index(forest.roots[chosen]) + 1} of {len(roots)}  ·  ")
        if branch.real:
            return told, [place, said("real"), note("  ·  solid happened, dashed did not")]
        how_far = Span(self._how_far(branch), BAND_INKS[Band.of(self._distance(branch))])
        changed = said("  ·  the way back has changed" * (self._walk.changed == chosen), inks.GOLD)
        return told, [place, how_far, changed]

    def keys(self, context: PhaseContext) -> Sequence[KeyBinding]:
        forest, walk = self._grown(context), self._walk
        if not forest.parents:
            return ()

        def move(step: Callable[[Forest], None]) -> Callable[[Scene], None]:
            def run(_: Scene) -> None:
                self._walked = True
                step(forest)

            return run

        return [
            KeyBinding("left h", "branch", move(lambda trees: walk.sideways(trees, -1)), "←→"),
            KeyBinding("right l", "next branch", move(lambda trees: walk.sideways(trees, 1)), ""),
            KeyBinding("up k", "deeper", move(walk.deeper)),
            KeyBinding("down j", "back", move(walk.back)),
            KeyBinding("enter", "provenance", partial(self._open, forest)),
        ]

    def _open(self, forest: Forest, scene: Scene) -> None:
        branch = forest.nodes[self._walk.at(forest)]
        path = forest.paths[forest.roots[branch.id]]
        scene.actions.open(details.provenance(branch, self._walk.text(branch), self._how_far(branch), path))

    def element(self, context: PhaseContext) -> Element | None:
        forest = self._grown(context)
        if not forest.parents:
            return None
        branch = forest.nodes[self._walk.at(forest)]
        return Element(
            "real" if branch.real else "imagined", {"text": branch.text, "outcome": branch.outcome}
        )
