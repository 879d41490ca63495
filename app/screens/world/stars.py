"""Every Golem in sight, and the public card of one."""

from collections.abc import Iterator
from functools import partial
from typing import Final, NamedTuple
from zlib import crc32

from msgspec.structs import replace

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.inks import Ink
from app.panes.pane import KeyBinding, Modal, ModalKind, Scene
from app.panes.sheets import Block, Fact, SheetPicture, sheet
from app.screens.fate.life import phase_ink
from app.screens.world.gathering import Reported, gather, state_of
from app.widgets.bars import bar
from app.widgets.still_spectre import StillSpectre
from golem.extension.world import Sky, Solaris, Star
from golem.state import GolemState
from golem.view import Listing

PALETTE: Final = (inks.ROSE_BRIGHT, inks.DREAM_BRIGHT, inks.GOLD, inks.SUCCESS, inks.COOL, inks.MAGENTA)
_KNOWN: Final = ("momentum", "yield rotation", "range maker", "mean reversion", "sentinel")

Reports = tuple[list[Reported[Star]], list[Reported[Sky]]]  # of our own Golems, and of what they see


class Sighting(NamedTuple):
    star: Star  # its ties are keys of the sky
    by: Listing
    own: bool = False


def archetype_of(star: Star) -> str:
    return star.archetype.replace("-", " ").replace("_", " ")


def archetype_ink(name: str) -> Ink:
    if name in _KNOWN:
        return PALETTE[_KNOWN.index(name)]
    return PALETTE[crc32(name.encode(errors="replace")) % len(PALETTE)] if name else inks.TEXT


def _siblings(state: GolemState) -> Sky:
    """The peers of a plain Golem, which only names them."""
    ties = (state.identity.golem_id or "",)
    peers = state.clade.peers or ()
    return Sky(golems=tuple(Star(id=p.peer_id, name=p.peer_id, relation="clade", ties=ties) for p in peers))


def _own_star(listing: Listing, state: GolemState) -> Star:
    """A Golem's star, from its own state: what other Golems say of it is hearsay."""
    identity, mood = state.identity, state.mood
    return Star(
        id=identity.golem_id or listing.name,
        name=listing.name,
        relation="self",
        archetype=identity.strategy_family or "",
        generation=identity.generation_number,
        phase=state.phase or "",
        emotion=mood.label or "",
        vitality=state.vitality.composite,
        arousal=mood.pad.arousal if mood.pad else None,
        born_at=identity.created_at,
        died_at=state.death.died_at,
    )


def reports_of(scene: Scene) -> Reports:
    owns = [Reported(listing, _own_star(listing, state_of(scene, listing))) for listing in scene.roster]
    return owns, gather(scene, Solaris(), _siblings)


def sky_of(reports: Reports) -> dict[str, Sighting]:
    owns, skies = reports
    sky = {f"own:{by.key}": Sighting(star, by, True) for by, star in owns}
    ours = {(seen.by.simulated, seen.star.id): key for key, seen in sky.items()}

    def key_of(by: Listing, star_id: str) -> str:
        return ours.get((by.simulated, star_id)) or f"{'sim' if by.simulated else 'real'}:{star_id}"

    for by, seen in skies:
        for star in seen.golems:
            key, ties = key_of(by, star.id), tuple(key_of(by, tie) for tie in star.ties)
            if key not in sky:
                sky[key] = Sighting(replace(star, ties=ties), by)
            elif key == f"own:{by.key}":
                sky[key] = sky[key]._replace(star=replace(sky[key].star, ties=ties))
    return sky


def lifespan(star: Star, now: float) -> str:
    return words.duration(None if star.born_at is None else (star.died_at or now) - star.born_at)


def _draw_card(seen: Sighting, canvas: Canvas, scene: Scene) -> None:
    star, dead = seen.star, seen.star.died_at is not None
    stage, page = canvas.part(width=22), canvas.part(25, 1)
    if seen.own and not dead:
        scene.sprite(stage, golem=seen.by.key)
    elif dead:
        StillSpectre(star.id, dead=True).draw_entombed(stage.inset(1), scene)
    else:
        StillSpectre(star.id, star.phase, star.emotion).draw(stage)
    page.line(
        0, Span("† " * dead + star.name, inks.BONE, BOLD), Span("  simulated" * seen.by.simulated, inks.COOL)
    )
    if dead and scene.spectral:
        page.part(height=1).tint(inks.DREAM_DEEP)
    facts = (
        ("Archetype", Span(archetype_of(star) or words.UNKNOWN, archetype_ink(archetype_of(star)))),
        ("Generation", Span(words.number(star.generation), inks.BRIGHT)),
        ("Phase", Span("dead", inks.LABEL) if dead else Span(words.word(star.phase), phase_ink(star.phase))),
        ("Emotion", Span(words.word(star.emotion), inks.BRIGHT)),
        ("Lifespan", Span(lifespan(star, scene.now), inks.BRIGHT)),
        ("Vitality", Span(words.number(star.vitality, 2), inks.BRIGHT)),
    )
    for y, (name, value) in enumerate(facts, 2):
        page.line(y, Span(f"{name:<12}", inks.LABEL), value)
    bar(page.part(18, len(facts) + 1), star.vitality, phase_ink(star.phase))


def _card(key: str, first: Sighting, scene: Scene) -> Iterator[Block]:
    sky = sky_of(reports_of(scene))
    seen = sky.get(key, first)
    yield SheetPicture(11, partial(_draw_card, seen))
    relation = {"clade": f"a sibling of {seen.by.name}"}.get(seen.star.relation, "a stranger")
    yield Fact("It is", "yours" if seen.own else relation if key in sky else "no longer in sight")
    yield Fact("Id", seen.star.id, copy=True)
    for tie in filter(sky.__contains__, seen.star.ties):
        yield Fact(
            "Drawn to",
            sky[tie].star.name,
            opens=partial(_follow, tie, sky[tie]),
            from_dead=bool(sky[tie].star.died_at),
        )


def _follow(key: str, seen: Sighting, _: Scene) -> Modal:
    return card_modal(key, seen)


def card_modal(key: str, seen: Sighting) -> Modal:
    def visit(scene: Scene) -> None:
        scene.actions.visit(seen.by.key)

    buttons = [KeyBinding("o", "open its hearth", visit)] if seen.own else []
    return Modal.of(seen.star.name, sheet(partial(_card, key, seen)), ModalKind.DETAIL, buttons, rows=20)
