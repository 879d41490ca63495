"""The siblings of a user's Golems, and the detail of one."""

from collections.abc import Iterator
from functools import partial
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.panes.pane import Modal, Scene, Unavailable, whole
from app.panes.sheets import Block, Fact, Heading, Prose, SheetPicture, sheet_tabs
from app.panes.timeline_blocks import timeline_blocks
from app.panes.timelines import timeline
from app.screens.fate.life import phase_ink
from app.screens.world.gathering import Reported, gather, merged, reference, why_unreported
from app.widgets.bars import bar
from app.widgets.chart import Chart, ChartLine
from app.widgets.pad import AXES, PadDial
from app.widgets.still_spectre import StillSpectre
from golem.extension.world import Clade, Kin, Peer
from golem.state import GolemState

STATUS_INKS: Final = {"online": inks.SUCCESS, "dreaming": inks.DREAM_BRIGHT, "dying": inks.ALARM}

Sibling = Reported[Peer]


def _named_peers(state: GolemState) -> Kin | None:
    if (peers := state.clade.peers) is None:
        return None
    return Kin(
        peers=tuple(
            Peer(id=p.peer_id, name=p.peer_id, status=p.status or "", last_sync_at=p.last_seen) for p in peers
        )
    )


def clades(scene: Scene) -> list[Reported[Kin]]:
    if found := gather(scene, Clade(), _named_peers):
        return found
    raise scene.lacking(scene.read(Clade()), "its Clade")


def siblings(scene: Scene) -> list[Sibling]:
    return merged((Reported(by, kin.peers) for by, kin in clades(scene)), lambda peer: peer.id)


def status_of(peer: Peer) -> Span:
    glyph = {"online": "●", "dead": "†"}.get(peer.status, "○")
    return Span(f"{glyph} {words.word(peer.status)}", STATUS_INKS.get(peer.status, inks.LABEL))


def draw_peer(canvas: Canvas, peer: Peer) -> None:
    emotion = peer.feeling.emotion if peer.feeling else None
    # Without a phase it would be drawn thriving, which nobody has said that it is.
    if peer.phase or peer.status == "dead":
        StillSpectre(peer.id, peer.phase, emotion, peer.status == "dead", peer.status == "dreaming").draw(
            canvas
        )
    else:
        canvas.line(canvas.height // 2, Span("( ∙ ∙ )", inks.DREAM), align="centre")


def _find(peer_id: str, simulated: bool | None, scene: Scene) -> Sibling:
    world = scene.golem.simulated if simulated is None else simulated
    for seen in siblings(scene):
        if seen.it.id == peer_id and seen.by.simulated == world:
            return seen
    raise Unavailable(f"{peer_id} is in the Clade of none of your Golems.")


def _draw_head(seen: Sibling, canvas: Canvas, scene: Scene) -> None:
    by, peer = seen
    draw_peer(canvas.part(width=19), peer)
    dial = 20 if canvas.width > 66 and peer.feeling and peer.feeling.pad else 0
    if dial and peer.feeling and (pad := peer.feeling.pad):
        PadDial((pad.pleasure, pad.arousal, pad.dominance)).draw(
            canvas.part(canvas.width - dial, 0, None, 9), scene
        )
    page = canvas.part(22, 1, canvas.width - 24 - dial)
    page.line(0, Span(peer.name, inks.BONE, BOLD), Span("  simulated" * by.simulated, inks.COOL))
    page.line(1, status_of(peer), Span(f"  {peer.phase}", phase_ink(peer.phase)))
    for y, (name, share, ink) in enumerate(
        (("vitality", peer.vitality, inks.ROSE), ("trust", peer.trust, inks.COOL))
    ):
        page.text(0, 3 + 2 * y, name, inks.LABEL)
        page.line(3 + 2 * y, Span(words.percent(share), inks.BRIGHT), align="right")
        bar(page.part(0, 4 + 2 * y), share, ink)


def _status(seen: Sibling, scene: Scene) -> Iterator[Block]:
    by, peer = seen
    yield SheetPicture(10, partial(_draw_head, seen))
    yield Fact("Sibling of", by.name)
    yield Fact("Archetype", words.word(peer.archetype))
    yield Fact("Generation", words.number(peer.generation))
    yield Fact("Emotion", words.word(peer.feeling.emotion if peer.feeling else None))
    yield Fact("Last sync", scene.ago(peer.last_sync_at))
    yield Fact("Id", peer.id, copy=True)


def _shared(seen: Sibling, scene: Scene) -> Iterator[Block]:
    by, peer = seen
    if peer.sent is None and peer.received is None and not peer.shared:
        raise Unavailable(why_unreported(scene, by, "what it shares with each peer"))
    yield Fact("Sent to it", words.number(peer.sent))
    yield Fact("Received", words.number(peer.received))
    yield Heading("Lately")
    yield from (reference(scene, by, words.word(ref.kind), ref) for ref in peer.shared)
    if not peer.shared:
        yield Prose("Nothing has passed between them.", inks.LABEL)
    elif by.key != scene.golem.key:
        yield Prose(f"\nSelect {by.name} to open these.", inks.LABEL)


def _feelings(seen: Sibling, scene: Scene) -> Chart:
    felt = [
        (f.at, (f.pad.pleasure, f.pad.arousal, f.pad.dominance)) for f in seen.it.feelings if f.pad and f.at
    ]
    if not felt:
        raise Unavailable(why_unreported(scene, seen.by, f"how {seen.it.name} has felt"))
    times = [at for at, _ in felt]
    lines = [
        ChartLine(times, [pad[n] for _, pad in felt], ink, name.lower()) for n, (name, ink) in enumerate(AXES)
    ]
    return Chart(lines, lambda value: words.number(value, 2, signed=True), y_span=(-1, 1), levels=[(0, "")])


def _coordination(seen: Sibling, scene: Scene) -> Iterator[Block]:
    empty = f"{seen.by.name} reports no dealings with it."
    return timeline_blocks(scene, seen.it.coordination, empty, linked=seen.by.key == scene.golem.key)


def peer_modal(peer_id: str, name: str = "", simulated: bool | None = None) -> Modal:
    find = partial(_find, peer_id, simulated)
    tabs = {
        **sheet_tabs(find, {"Status": _status, "Knowledge": _shared}),
        "Emotions": whole("Emotions", timeline(lambda s: _feelings(find(s), s))),
        **sheet_tabs(find, {"Coordination": _coordination}),
    }
    return Modal(f"Peer {name or peer_id}", tabs, topic=f"peer:{peer_id}", rows=22)
