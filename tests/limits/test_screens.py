"""How much the screens ask for and draw, however much a Golem or a fleet holds."""

import re
from contextlib import suppress
from types import SimpleNamespace

import pytest

from app.canvas.canvas import Canvas
from app.canvas.cells import Glyphs
from app.panes.editor import InputRefused
from app.panes.fields import FormError
from app.panes.pane import Scene, Unavailable, ViewerState
from app.preferences import Preferences
from app.screens.chamber.crystals import strokes_for
from app.screens.chamber.integration import IntegrationView
from app.screens.chamber.phase_view import PhaseContext
from app.screens.chamber.rem import RemView
from app.screens.fate import graveyard_recap
from app.screens.mind.chain.structure import Diagram
from app.screens.mind.grimoire.graph import _around
from app.screens.mind.grimoire.known import KnownEntry
from app.screens.mind.pipeline.convergence import Convergence
from app.screens.mind.technical.gut import GutMap
from app.screens.oracle.causes import columns_of
from app.screens.palace.graph_view import GraphView
from app.screens.palace.plan import FloorPlan
from app.screens.palace.plan_updater import PlanUpdater
from app.screens.soma.ticket import Ticket
from app.widgets.graph import ForceGraph, Node
from app.widgets.graph import GraphEdge as Link
from golem.extension.analysis import Feature, MarkerCluster
from golem.extension.base import Page
from golem.extension.dreams import Branch, Crystal
from golem.extension.fate import Biography, Life
from golem.extension.grimoire import Edge, Entry, Grimoire
from golem.extension.mind import ContextItem
from golem.extension.oracle import ModelLink
from golem.extension.sanctum import Venue
from golem.extension.values import Moment
from golem.queries import Answer, Status
from tests.support.dreams import Shown, dream_of
from tests.support.limits import FAR, memory_capped
from tests.support.widgets import Grid

pytestmark = pytest.mark.timeout(120)


def scene(host=None):
    return Scene(ViewerState(host, Preferences(), actions=None))


def entry(number, *linked):
    edges = tuple(Edge(to=f"e{other}") for other in linked)
    return Entry(id=f"e{number}", kind="insight", title="t", confidence=0.5, edges=edges)


@pytest.mark.limit("SOMA", "An amount")
def test_an_amount_in_the_sanctum():
    def quoted(typed):
        ticket = Ticket(Venue(id="v", name="Vault", operations=("deposit",)))
        for character in typed:
            ticket.fields[1].press(character, character)
        return ticket.query().amount

    assert quoted(str(10**12)) == 10**12
    for typed in (str(10**12 + 1), "9" * 24):
        with pytest.raises(FormError, match=r"Amount is a number from 0 to 1e\+12"):
            quoted(typed)
    with pytest.raises(InputRefused, match="Amount holds 24 characters"):
        quoted("9" * 1000)


# The limit, and the picture of things that each lie at a place from 0 to 1.
PICTURES = {
    "context items": (
        60,
        lambda places: Convergence(
            (),
            [ContextItem(id=str(n), label="", source="", weight=1 - at) for n, at in enumerate(places)],
            None,
        ),
    ),
    "features": (
        300,
        lambda places: Diagram(
            [Feature(id=str(n), dimension=0, birth=at, death=1) for n, at in enumerate(places)]
        ),
    ),
    "gut clusters": (
        60,
        lambda places: GutMap(
            [
                MarkerCluster(id=str(n), label="", x=at, y=at, valence=1, markers=9)
                for n, at in enumerate(places)
            ]
        ),
    ),
}


@pytest.mark.limit("MIND", "Entries in the causal graph")
@pytest.mark.parametrize("what", PICTURES)
def test_a_picture_draws_its_last_thing_and_none_after(what):
    most, picture = PICTURES[what]
    all_but_one = [0] * (most - 1)
    short, full = (Grid(picture(places), 100, 30).text for places in (all_but_one, [*all_but_one, 0.9]))
    crowd = picture([*all_but_one, 0.9, *[0.5] * most * FAR])
    with memory_capped(0):
        assert short != full == Grid(crowd, 100, 30).text


@pytest.mark.limit("MIND", "Entries in the causal graph")
@pytest.mark.parametrize("count", [24, 25, 2000])
def test_the_causal_graph_starts_from_the_selected_entry(count):
    chain = [KnownEntry.of_entry(entry(n, n + 1)) for n in range(count)]
    with memory_capped(0):
        nodes, edges = _around(f"e{count - 1}", chain)
    assert [node.id for node in nodes] == [f"e{count - 1 - n}" for n in range(24)] and len(edges) == 23


@pytest.mark.limit("Screens", "Nodes in a graph")
@pytest.mark.parametrize(("count", "groups"), [(500, 3), (501, 3), (500 * FAR, 3), (500 * FAR, 5000)])
def test_the_lightest_nodes_of_a_crowd_are_drawn_as_one_for_each_group(count, groups):
    nodes = [Node(str(n), weight=1 - n / count, group=f"g{n % groups}") for n in range(count)]
    graph = ForceGraph()
    with memory_capped(0):
        graph.show(nodes, [Link(str(n), str(n // 2)) for n in range(1, count)])
        Grid(graph, 100, 30)

    alone = [node for node in graph.nodes if not node.label]
    gathered = sum(int(node.label.split()[0].replace(",", "")) for node in graph.nodes if node.label)
    assert len(graph.places) <= 500 and (gathered == 0) == (count == 500)
    assert alone == nodes[: count - gathered]


@pytest.mark.limit("Palace", "Rooms")
@pytest.mark.parametrize(("held", "in_a_page"), [(20_000, 2000), (10**9, 2000), (10**9, 1500)])
def test_the_palace_has_rooms_for_the_newest_entries(held, in_a_page):
    def page(asked):
        first = int(asked.cursor or 0)
        last = min(first + in_a_page, held)
        return Page(items=tuple(map(entry, range(first, last))), cursor=str(last) if last < held else None)

    grimoire = Grimoire(limit=held)
    whole = page(grimoire)
    while more := grimoire.rest(whole):
        whole = grimoire.join(whole, page(more))
    assert [room.id for room in whole.items] == [f"e{n}" for n in range(20_000)]


@pytest.mark.limit("Palace", "Rooms")
@pytest.mark.parametrize(("rooms", "threads"), [(500, 1200), (20_000, 60_000)])
def test_the_palaces_graph_holds_the_nearest_rooms(rooms, threads):
    linked = [[] for _ in range(rooms)]
    for thread in range(threads):
        linked[thread % rooms].append((thread + 1 + thread // rooms) % rooms)
    plan, web = FloorPlan(), GraphView()
    list(plan.update([entry(n, *others) for n, others in enumerate(linked)], 0))
    with memory_capped(0):
        web._gather(plan, "e300", 0)

    assert (len(plan.places), len(web.nodes), web._ends.shape) == (rooms, 500, (2, 1200))
    assert all(abs(int(node.id[1:]) - 300) <= 300 for node in web.nodes)


@pytest.mark.limit("Palace", "Ghosts")
@pytest.mark.parametrize(("removed", "ghosts"), [(5000, 5000), (5001, 0), (19_999, 0)])
def test_a_palace_of_ghosts_is_laid_out_anew(removed, ghosts):
    updater, editions = PlanUpdater(), []
    for held in (removed + 1, 1, 1):
        answer = Answer(Status.READY, Page(items=tuple(map(entry, range(held)))))
        seen = SimpleNamespace(now=0, read=lambda _, answer=answer: answer, again_in=lambda _: None)
        while updater.plan.edition in (0, *editions):
            with suppress(Unavailable):
                updater.follow(seen)
        editions.append(updater.plan.edition)
    assert (len(updater.plan.gone), len(updater.plan.places)) == (ghosts, ghosts + 1)
    assert editions == [1, 2, 3]


@pytest.mark.limit("Graveyard", "Moments")
@pytest.mark.parametrize("count", [200, 201, 200 * FAR])
def test_a_recap_tells_the_latest_moments(count):
    life = Life(golem_id="g")
    story = Biography(life=life, timeline=tuple(Moment(at=n + 1, text=f"step {n}") for n in range(count)))
    grave = SimpleNamespace(life=life, biography=lambda _: story)
    with memory_capped(0):
        told = re.findall(r"step (\d+)", repr(list(graveyard_recap._timeline(grave, scene()))))
    assert list(map(int, told)) == list(range(count - 200, count))


@pytest.mark.limit("Oracle", "Links")
@pytest.mark.parametrize("count", [16, 17, 2000])
def test_the_causal_model_draws_its_strongest_links(count):
    links = [
        ModelLink(cause=f"v{n}", effect=f"v{n + 1}", weight=(-1) ** n * (n + 1) / count) for n in range(count)
    ]
    with memory_capped(0):
        assert columns_of(links)[1] == links[:-17:-1]


@pytest.mark.limit("Dreams", "Branches")
@pytest.mark.parametrize("count", [200, 201, 2000])
def test_branches_are_drawn_and_measured_up_to_a_number(count):
    def measure(_, distances):
        asked.append((len(distances.imagined), len(distances.real)))
        return Answer(Status.READY, (0.4,) * len(distances.imagined))

    branches = tuple(
        Branch(id=f"b{n}", parent="b0" if n else None, real=n % 2 == 0, text=f"way {n}") for n in range(count)
    )
    rem, asked = RemView(), []
    sight = PhaseContext(dream_of(branches=branches), 0, 0.5, False, False, True, False)
    with memory_capped(0):
        rem.draw(Canvas.blank(110, 32, Glyphs.BRAILLE), sight, scene(SimpleNamespace(read=measure)))

    assert list(rem._forest.nodes) == [f"b{n}" for n in range(200)] and asked == [(64, 64)]
    assert [rem._distance(one) for one in branches[1::2]] == [0.4] * 64 + [None] * (count // 2 - 64)


@pytest.mark.limit("Dreams", "Insights")
@pytest.mark.parametrize(("count", "length"), [(40, 160), (41, 161), (40 * FAR, 20_000)])
def test_insights_are_drawn_up_to_a_number_and_a_length(count, length):
    text = "x" * length
    crystals = tuple(Crystal(id=str(n), text=text, confidence=1, verdict="staged") for n in range(count))
    with memory_capped(0):
        assert "40 staged" in Shown(IntegrationView(), dream_of(crystals=crystals), 0, still=True).foot
    assert strokes_for(crystals[0])[-1].right == 160
