"""One life in full: its summary, testament, inheritance and strategy."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD, ITALIC
from app.canvas.inks import Ink
from app.panes.condition import PHASE_INKS
from app.panes.pane import Modal, Scene, Unavailable
from app.panes.sheets import BLANK, Block, Fact, Heading, Prose, SheetPicture, link, links, sheet_tabs
from app.panes.timeline_blocks import timeline_blocks
from app.screens.fate.lives import cause_ink, completed, draw_life, is_dead, lifespan, name_of
from app.widgets.bars import Breakdown, Portion
from app.widgets.numbers import gain, gain_ink
from app.widgets.traces import Sparkline
from golem.extension.fate import Biography, Life, LifeById, Lineage, Tally
from golem.queries import Status

_Curve = tuple[str, Sequence[float], Ink, tuple[float, float] | None, Callable[[float | None], str]]


def phase_ink(name: str) -> Ink:
    return next((ink for phase, ink in PHASE_INKS.items() if phase == name.lower()), inks.TEXT)


def biography(scene: Scene, life_id: str) -> Biography:
    """A life's biography; for a plain Golem, just the figures that its lineage gives."""
    if (story := scene.get(LifeById(id=life_id))) is not None:
        return story
    if (answer := scene.read(LifeById(id=life_id))).status is Status.LOADING:
        raise scene.lacking(answer, "this life")
    wanted = scene.state.identity.golem_id if life_id == "self" else life_id
    for life in scene.need(Lineage(), "its lineage").items:
        if life.golem_id == wanted:
            return Biography(life=completed(life, scene))
    raise Unavailable(f"{life_id} is not in the lineage of {scene.golem.name}.")


def _draw_head(life: Life, canvas: Canvas, scene: Scene) -> None:
    draw_life(canvas.part(0, 0, 14, 7), life, scene)
    page, dead = canvas.part(17), is_dead(life)
    rank = "" if life.generation is None else f"generation {life.generation}"
    page.line(
        0, Span("† " * dead, inks.LABEL), Span(name_of(life), inks.BONE, BOLD), Span(f"  {rank}", inks.LABEL)
    )
    end = (
        Span(f"{life.cause} death".strip(), cause_ink(life.cause))
        if dead
        else Span("alive" * life.alive, inks.SUCCESS)
    )
    arc = Span(f"   a {life.arc} arc" if life.arc else "", inks.DREAM_BRIGHT)
    page.line(
        1, Span(f"{lifespan(life, scene.now)}   ", inks.BRIGHT), gain(life.total_pnl), Span("   "), end, arc
    )
    page.prose(3, life.cause_narrative or life.death_testament_excerpt, inks.TEXT, ITALIC)
    if dead and scene.spectral:
        page.part(height=1).tint(inks.DREAM_DEEP)


def _draw_curves(story: Biography, canvas: Canvas, scene: Scene) -> None:
    curves: tuple[_Curve, ...] = (
        ("VITALITY", story.vitality, inks.ROSE, (0.0, 1.0), words.percent),
        (
            "PLEASURE",
            story.pleasure,
            inks.DREAM_BRIGHT,
            (-1.0, 1.0),
            partial(words.number, decimals=2, signed=True),
        ),
        ("NAV", story.nav, inks.WARNING, None, words.money),
    )
    width = (canvas.width + 3) // len(curves)
    for index, (name, values, ink, span, write) in enumerate(curves):
        place = canvas.part(index * width, 0, width - 3)
        place.line(0, label(name))
        place.line(0, Span(write(values[-1] if values else None), ink), align="right")
        Sparkline(values, ink, span).draw(place.part(0, 1), scene)


def _tallies(
    title: str, tallies: Sequence[Tally], ink_of: Callable[[str], Ink] | None = None
) -> Iterator[Block]:
    portions = [
        Portion(
            words.word(t.name.lower()), t.count, f"{t.count:,.0f} ticks", ink_of(t.name) if ink_of else None
        )
        for t in tallies
        if t.count
    ]
    if portions:
        yield Heading(title)
        yield SheetPicture(len(portions), Breakdown(portions).draw)


def summary(story: Biography, scene: Scene) -> Iterator[Block]:
    life = story.life
    yield SheetPicture(8, partial(_draw_head, life))
    if story.vitality or story.nav or story.pleasure:
        yield SheetPicture(5, partial(_draw_curves, story))
    yield Heading("In figures")
    if life.born_at is not None:
        yield Fact("Born", scene.date(life.born_at))
    if life.died_at is not None:
        yield Fact("Died", scene.date(life.died_at))
    won = life.profitable_trades
    share = (
        f", {words.percent(won / life.total_trades)} at a profit"
        if won is not None and life.total_trades
        else ""
    )
    yield Fact("Ticks", words.number(life.ticks_lived))
    yield Fact("Trades", words.number(life.total_trades) + share)
    yield Fact("Profit", words.money(life.total_pnl, signed=True), gain_ink(life.total_pnl))
    yield Fact("Cost of living", words.money(life.total_cost))
    yield Fact("Sharpe", words.number(life.sharpe, 2))
    yield Fact("Worst drawdown", words.percent(life.max_drawdown, 1))
    yield Fact("Dreams", words.number(life.dream_cycles))
    yield Fact("Mostly felt", words.word(life.dominant_emotion))
    yield from _tallies("Phases", life.phase_durations, phase_ink)
    yield from _tallies("Markets", life.regime_distribution)
    if story.timeline:
        yield Heading("Timeline")
        yield from timeline_blocks(scene, story.timeline, "")
    if life.achievements_this_life:
        yield Heading(words.count(len(life.achievements_this_life), "achievement"))
        yield Prose(" ✦ ".join(life.achievements_this_life), inks.GOLD)
    if life.wallet_address:
        yield Heading("Wallet")
        yield Fact("Address", life.wallet_address, copy=True)
        yield Fact("Last balance", words.money(life.wallet_balance_usd))


def testament(story: Biography, scene: Scene) -> Iterator[Block]:
    life = story.life
    for passage in story.testament:
        yield Heading(passage.heading)
        yield Fact("", passage.text, inks.BRIGHT, from_dead=is_dead(life))
    if not story.testament:
        if life.death_testament_excerpt:
            yield Heading("An excerpt")
            yield Fact("", life.death_testament_excerpt, inks.BRIGHT, from_dead=is_dead(life))
        elif is_dead(life):
            raise scene.unreported(f"a testament of {name_of(life)}")
        else:
            raise Unavailable(f"{name_of(life)} has written no testament.", "A Golem writes it as it dies.")
    yield BLANK
    yield Prose(f"— {name_of(life)}", inks.BONE, ITALIC)


def inheritance(story: Biography, scene: Scene) -> Iterator[Block]:
    life = story.life
    amounts = (
        ("inherited", life.inherited_entries, inks.DREAM_BRIGHT),
        ("known", life.knowledge_entries, inks.ROSE),
        ("bequeathed", life.genome_entries, inks.GOLD),
        ("bloodstains", life.bloodstains_deposited, inks.ALARM),
    )
    yield Heading("Entries")
    if portions := [Portion(name, n, words.number(n), ink) for name, n, ink in amounts if n is not None]:
        yield SheetPicture(len(portions) + 1, Breakdown(portions, shares=False).draw)
    yield Fact(
        "Inherited at", (life.inherited_confidence and f"{life.inherited_confidence:.0%} confidence") or None
    )
    known = {other.golem_id: name_of(other) for other in getattr(scene.get(Lineage()), "items", ())}
    for role, other in (("Parent", life.parent_id), ("Successor", life.successor_id)):
        yield link(scene, role, "life", other, known[other]) if other in known else Fact(role, other)
    if story.inheritance:
        yield Heading(f"Still in the Grimoire of {scene.golem.name}")
        yield from (replace(fact, from_dead=True) for fact in links(scene, story.inheritance))


def strategy(story: Biography, scene: Scene) -> Iterator[Block]:
    if not (story.strategy or story.settings or story.life.archetype):
        raise scene.unreported(f"the strategy of {name_of(story.life)}")
    yield Heading(words.word(story.life.archetype or "Strategy"))
    yield Prose(story.strategy, inks.BRIGHT)
    if story.settings:
        yield Heading("Settings")
        yield from (Fact(words.word(s.name), s.value, from_dead=is_dead(story.life)) for s in story.settings)


def life_modal(life_id: str, name: str = "") -> Modal:
    parts = {
        "Life Summary": summary,
        "Testament": testament,
        "Inheritance": inheritance,
        "Strategy": strategy,
    }
    tabs = sheet_tabs(lambda scene: biography(scene, life_id), parts)
    return Modal(f"The life of {name or life_id}", tabs, topic=f"life:{life_id}")
