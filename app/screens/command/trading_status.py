"""Whether a Golem trades, sleeps or is dying, and on what evidence: what decides if an order is heard."""

from collections.abc import Iterator

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD, ITALIC
from app.canvas.inks import Ink
from app.panes.pane import Modal, Scene
from app.panes.sheets import Block, Fact, Heading, Prose, sheet
from app.screens.command.orders import halt_status, stranger_of
from app.screens.fate import graveyard_recap
from app.screens.fate.dying_phases import draw_phase_list, vigil
from app.widgets.bars import bar
from golem.extension.command import Control, Sessions
from golem.extension.dreams import DreamById
from golem.orders import Halt
from golem.receipts import Outcome
from golem.state.kinds import is_agent
from golem.values import Mode
from golem.view import Trading


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


def _trading(scene: Scene) -> tuple[Span, str]:
    """The trading status in a word, and its evidence."""
    breach, own_reason = halt_status(scene).breach, scene.state.control.reason
    match scene.trading:
        case Trading.HALTED:
            receipts = (each.receipt for each in reversed(scene.conversation) if each.receipt)
            proof = next((each.evidence for each in receipts if each.kind == Halt.kind), None)
            if halt_status(scene).sent_at is None:
                return Span(
                    "■ HALTED", inks.ALARM, BOLD
                ), f"By its own word: {own_reason or 'no halt of ours stands'}."
            return Span("■ HALTED", inks.ALARM, BOLD), f"Confirmed: {proof or 'on its own evidence'}."
        case Trading.STOPPED:
            why = f" It says: {own_reason}" if own_reason else ""
            return Span("■ STOPPED", inks.ALARM, BOLD), f"Its loop is not running, so its stops are off.{why}"
        case Trading.HALT_SENT:
            doubt = _sentence(breach.detail) if breach else "No evidence yet."
            return Span("□ HALT SENT", inks.WARNING, BOLD), f"{doubt} It may still be trading."
        case Trading.ACTIVE if breach:
            return Span("▲ NOT HALTED", inks.ALARM, BOLD), _sentence(breach.detail)
        case Trading.ACTIVE if scene.live:
            return Span("▸ TRADING", inks.SUCCESS, BOLD), ""
    return Span("? UNKNOWN", inks.LABEL, BOLD), "We can't tell if it trades. A halt is still tried."


def _notes(scene: Scene) -> Iterator[Span]:
    """What else an operator must know before the next order."""
    status = halt_status(scene)
    if stranger := stranger_of(scene):
        yield Span(f"Another Golem answers at its address: {stranger}.", inks.ALARM)
    if status.sent_at is not None:
        if status.note:
            yield Span(status.note, inks.GOLD)
        by = f" by {status.by}" if status.by else ""
        yield Span(f"A halt{by} stands since {scene.time(status.sent_at)}. R lifts it.", inks.TEXT)
    elif is_agent(scene.state) and scene.trading is Trading.ACTIVE:
        yield Span("A halt stops new positions. Its exits and stop-losses go on.", inks.TEXT)


def _heading(canvas: Canvas, word: str, ink: Ink, aside: str) -> None:
    canvas.line(0, Span(aside, inks.LABEL), align="right")
    canvas.line(0, Span(word, ink, BOLD))


def _draw_dream(canvas: Canvas, scene: Scene) -> int:
    cycle = scene.state.current_dream
    dream = scene.get(DreamById(id=cycle.id)) if cycle else None
    _heading(canvas, "◌ DREAMING", inks.DREAM_BRIGHT, words.word(scene.state.dream.current_phase))
    if cycle and dream and dream.ends_at:
        end = canvas.text(0, 1, f"wakes in {scene.until(dream.ends_at):<8}", inks.BONE)
        bar(canvas.part(end, 1), (scene.now - cycle.at) / max(dream.ends_at - cycle.at, 1), inks.DREAM_BRIGHT)
    elif cycle:
        canvas.text(0, 1, f"fell asleep {scene.ago(cycle.at)}", inks.BONE)
    return canvas.prose(2, "It obeys nothing until it wakes. W wakes it.", inks.TEXT)


def draw(canvas: Canvas, scene: Scene) -> None:
    state = scene.state
    if state.mode is Mode.DEAD:
        _heading(canvas, "† DEAD", inks.LABEL, scene.time(state.death.died_at))
        canvas.prose(2, "Only a halt is still tried. Enter opens its recap, and :spawn gives it a successor.")
        return
    if state.mode is Mode.DYING:
        _heading(canvas, "† DYING", inks.ALARM, words.word(state.death.cause))
        draw_phase_list(canvas.part(0, 1), state.death)
        return
    word, evidence = _trading(scene)
    if state.mode is Mode.DREAMING:
        y = _draw_dream(canvas, scene)
        if scene.trading is not Trading.ACTIVE:
            last = canvas.part(0, min(y, canvas.height - 1))
            last.clear()
            last.line(0, word)
        return
    queued = sum(bool(m.receipt and m.receipt.outcome is Outcome.QUEUED) for m in scene.conversation)
    _heading(canvas, word.text, word.ink, f"{queued} queued" if queued else f"you: {scene.golem.role.label}")
    y = canvas.prose(1, evidence, inks.BRIGHT) if evidence else 1
    for note in _notes(scene):
        y = canvas.prose(y, note.text, note.ink)
    if control := scene.read(Control()).value:
        canvas.prose(y, control.strategy, inks.TEXT, ITALIC)
    elif family := state.identity.strategy_family:
        canvas.prose(y, f"Its strategy is {words.word(family)}.", inks.TEXT)


def _details(scene: Scene) -> Iterator[Block]:
    word, evidence = _trading(scene)
    control = scene.get(Control())
    yield Fact("Trading", word.text, word.ink)
    if evidence:
        yield Fact("Evidence", evidence)
    yield Fact("Your role", scene.golem.role.label)
    yield from (Prose(note.text, note.ink) for note in _notes(scene))
    if (control and control.strategy) or not is_agent(scene.state):
        yield Heading("Strategy")
        said = control.strategy if control else scene.unreported("its strategy in words").headline
        yield Prose(said, inks.BRIGHT)
    if control and control.followups:
        yield Heading("Waiting for its next decision")
        yield from (Prose(f"· {waiting.text}") for waiting in control.followups)
    if (sessions := scene.get(Sessions())) and sessions.items:
        yield Heading("Sessions")
        for each in sessions.items:
            figures = f"{words.number(each.message_count)} messages, {words.money(each.cost_usdc)}"
            yield Fact(scene.time(each.created_at), f"{each.status}: {figures}")


def details(scene: Scene) -> Modal:
    if scene.state.mode is Mode.DYING:
        return vigil()
    if scene.state.mode is Mode.DEAD:
        return graveyard_recap.of_selected(scene)
    return Modal.of("Standing orders", sheet(_details))
