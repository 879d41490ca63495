"""The recap of a life, which ends in the question of a successor."""

from collections.abc import Iterator
from functools import partial
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD, ITALIC
from app.panes.pane import KeyBinding, Modal, Scene, Unavailable, whole
from app.panes.segments import flowed
from app.panes.sheets import BLANK, Block, Fact, Heading, Prose, Sheet, SheetPicture, sheet_tabs
from app.panes.specs import CommandError
from app.screens.fate import succession
from app.screens.fate.dying_film import DeathFilm
from app.screens.fate.film_player import film
from app.screens.fate.graveyard_archive import Archive, achievements
from app.screens.fate.graveyard_graves import Grave, dead_golems, grave_of
from app.screens.fate.graveyard_lines import arcs
from app.screens.fate.graveyard_stone import HEIGHT, WIDTH, draw_stone
from app.screens.fate.life import phase_ink
from app.screens.wallet.holdings import fund_blocks, grant_blocks
from app.screens.wallet.signing import sweep
from app.widgets.bars import stacked_bar
from app.widgets.numbers import gain_ink
from app.widgets.traces import Sparkline
from golem.history import Notices
from golem.roles import Role

MAX_MOMENTS: Final = 200


def provenance(grave: Grave, scene: Scene) -> str:
    if not grave.own:
        return f"As {grave.keeper.name} remembers it."
    heir = grave.heir(scene)
    return f"Succeeded by {heir.name}." if heir else "It has no successor here."


def figures(grave: Grave) -> list[Fact]:
    """The known figures of a life."""
    life = grave.life
    trades = f"{words.number(life.total_trades)} ({words.number(life.profitable_trades)} paid)"
    rows = (
        (grave.seconds_lived, Fact("Lived", grave.lifespan, inks.BONE)),
        (life.ticks_lived, Fact("Ticks", words.number(life.ticks_lived))),
        (life.cause or None, Fact("Cause", words.word(life.cause), inks.ROSE_BRIGHT)),
        (grave.unwritten, Fact("Figures from", f"{words.duration(grave.unwritten)} earlier", inks.WARNING)),
        (life.arc or None, Fact("Arc", life.arc.title())),
        (life.total_pnl, Fact("Profit", words.money(life.total_pnl, signed=True), gain_ink(life.total_pnl))),
        (life.total_trades, Fact("Trades", trades)),
        (life.sharpe, Fact("Sharpe", words.number(life.sharpe, 2))),
        (life.max_drawdown, Fact("Worst fall", words.percent(life.max_drawdown, 1))),
        (life.dream_cycles, Fact("Dreams", words.number(life.dream_cycles))),
        (life.knowledge_entries, Fact("Knowledge", f"{words.number(life.knowledge_entries)} entries")),
        (life.dominant_emotion or None, Fact("Mostly felt", words.word(life.dominant_emotion))),
    )
    return [fact for known, fact in rows if known is not None]


def funds(grave: Grave, scene: Scene, *, addresses: bool = True) -> list[Block]:
    """A dead Golem's funds and grants, from the chain, where its custody was chosen here."""
    held = scene.wallet(grave.keeper.key) if grave.own else None
    if held is None or held.mode is None:
        return []
    granted = [block for grant in held.grants for block in grant_blocks(scene, grant)]
    return [*fund_blocks(scene, held, addresses=addresses), *granted]


def draw_arcs(canvas: Canvas, scene: Scene, grave: Grave) -> None:
    """Draws the arcs of a life one above the other, as many as have room."""
    shown = arcs(grave, scene)[: canvas.height // 3]
    height = min(canvas.height // max(len(shown), 1), 9)
    for index, arc in enumerate(shown):
        place = canvas.part(0, index * height, None, height)
        place.line(0, Span(arc.ends, inks.TEXT), align="right")
        place.line(0, label(arc.name))
        Sparkline(arc.values, arc.ink).draw(place.part(0, 1, None, height - 1 - (height > 4)), scene)


def _draw_head(grave: Grave, canvas: Canvas, scene: Scene) -> None:
    if canvas.width >= 2 * WIDTH + 20:
        draw_stone(canvas.part(0, 0, WIDTH + 4), grave, lit=True)
        canvas = canvas.part(WIDTH + 6)
    story = [Prose(grave.life.cause_narrative, inks.BRIGHT, ITALIC), BLANK] * bool(grave.life.cause_narrative)
    footnote = scene.footnote
    Sheet(lambda _: [*story, *figures(grave)]).draw(canvas, scene)
    scene.footnote = footnote


def _summary(grave: Grave, scene: Scene) -> Iterator[Block]:
    if grave.own and grave.keeper.role is Role.OWNER and not grave.heir(scene):
        yield Prose(f"{grave.name} is dead. Its line need not end: n creates a successor.", inks.GOLD, BOLD)
    else:
        yield Prose(provenance(grave, scene), inks.TEXT)
    yield from funds(grave, scene, addresses=False)
    yield BLANK
    yield SheetPicture(HEIGHT, partial(_draw_head, grave))
    if lines := arcs(grave, scene):
        yield BLANK
        yield SheetPicture(3 * len(lines), lambda canvas, later: draw_arcs(canvas, later, grave), grows=True)


def _draw_phases(grave: Grave, canvas: Canvas, _: Scene) -> None:
    parts = [(each, phase_ink(each.name)) for each in grave.life.phase_durations]
    total = sum(each.count for each, _ in parts) or 1
    stacked_bar(canvas.part(height=1), [(each.count, ink) for each, ink in parts], "▆")
    shares = ([Span(f"{each.name.lower()} {each.count / total:.0%}", ink)] for each, ink in parts)
    for y, row in enumerate(flowed(shares, canvas.width, 2), 1):
        canvas.line(y, *row)


def _timeline(grave: Grave, scene: Scene) -> Iterator[Block]:
    if grave.life.phase_durations:
        yield SheetPicture(4, partial(_draw_phases, grave))
    biography = grave.biography(scene)
    moments = [(each.at, each.text) for each in biography.timeline] if biography else []
    if not moments and grave.own:
        notices = scene.need(Notices(limit=MAX_MOMENTS), "its last days", grave.keeper.key).items
        moments = [(each.at, each.text) for each in reversed(notices)]
        yield from (Prose("It told no story of its own. This is what Bardo recorded.", inks.LABEL), BLANK)
    if not moments:
        raise Unavailable(f"We hold no timeline of {grave.name}.")
    for at, text in moments[-MAX_MOMENTS:]:
        yield Fact(words.moment(at, scene.zone, "%d %b %H:%M"), f"● {text}")


def _testament(grave: Grave, scene: Scene) -> Iterator[Block]:
    biography, digest = grave.biography(scene), grave.state(scene).death.testament_hash
    if biography and biography.testament:
        for passage in biography.testament:
            yield from (Heading(passage.heading), Prose(passage.text, inks.BONE))
        yield from (BLANK, Prose(f"— {grave.name}", inks.ROSE_BRIGHT, ITALIC))
    elif excerpt := grave.life.death_testament_excerpt:
        yield from (Heading("An excerpt"), Prose(excerpt, inks.BONE))
    else:
        yield Prose(f"No words of {grave.name}'s testament reached us.")
    if digest:
        yield from (BLANK, Fact("Hash", digest, copy=True))


def _legacy(grave: Grave, scene: Scene) -> Iterator[Block]:
    life, heir, performance = grave.life, grave.heir(scene), grave.state(scene).performance
    yield Heading("Its line")
    yield Fact("Generation", words.number(life.generation))
    if life.parent_id:
        yield Fact("Parent", life.parent_id)
    yield Fact("Successor", heir.name if heir else life.successor_id or "none", inks.BONE)
    yield Fact("Entries bequeathed", words.number(life.genome_entries))
    yield Fact("Bloodstains left", words.number(life.bloodstains_deposited))
    yield Heading("Its wallet outlives it")
    yield from funds(grave, scene) or [Fact("Address", life.wallet_address, copy=True)]
    yield Fact("Last reported", words.money(life.wallet_balance_usd))
    if performance.nav_usdc is not None:
        yield Fact("Last NAV", f"{words.money(performance.nav_usdc)} at {scene.date(performance.at)}")
    for held in performance.positions or ():
        what = f"{words.word(held.position_type)} on {held.protocol}, {words.money(held.value_usdc)}"
        yield Fact("Open when last seen", what, inks.WARNING)
    if (biography := grave.biography(scene)) and biography.inheritance:
        yield Heading("What it passed on")
        yield from (Prose(f"† {ref.label or ref.id}", inks.BRIGHT) for ref in biography.inheritance)


def _walk_palace(grave: Grave, scene: Scene) -> None:
    if (palace := scene.actions.modal_for("palace", str(grave.keeper.key))) is None:
        raise CommandError(f"There is no Palace of {grave.name} to walk.")
    scene.actions.select(grave.keeper.key)
    scene.actions.open(palace)


def passing(grave: Grave) -> Modal:
    """The death sequence, which gives way to the recap."""
    return film(f"† {grave.name}", DeathFilm(grave), lambda scene: scene.actions.open(modal(grave)))


def buttons(grave: Grave) -> list[KeyBinding]:
    if not grave.own:
        return []
    return [
        *[
            KeyBinding("n", "Create Successor", partial(succession.offer, grave.keeper)),
            KeyBinding("w", "Sweep Funds", partial(sweep, grave.keeper)),
        ]
        * (grave.keeper.role is Role.OWNER),
        KeyBinding("p", "Palace", partial(_walk_palace, grave)),
        KeyBinding(
            "r", "Replay", lambda scene: scene.actions.open(film(f"† {grave.name}", DeathFilm(grave)))
        ),
    ]


def modal(grave: Grave, tab: str = "") -> Modal:
    def find(scene: Scene) -> Grave:
        # Looked up again, since what we stored may not have loaded when the modal opened.
        return grave_of(scene, grave.keeper) if grave.own else grave

    pages = {"Summary": _summary, "Timeline": _timeline, "Testament": _testament, "Legacy": _legacy}
    tabs = sheet_tabs(find, pages | {"Feats": achievements})
    if grave.own:
        tabs["Archive"] = whole("Archive", lambda: Archive(grave.keeper))
    title = f"† {grave.name}" + " (simulated)" * grave.keeper.simulated
    return Modal(title, tabs, buttons=buttons(grave), tab=tab)


def of_selected(scene: Scene) -> Modal:
    if scene.golem not in dead_golems(scene):
        raise CommandError(f"{scene.golem.name} is not dead. :f9 shows those that are.")
    return modal(grave_of(scene, scene.golem))
