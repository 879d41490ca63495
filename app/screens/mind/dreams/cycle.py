"""When the next dream is due, and how far the present one has got."""

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.fields import TextField
from app.panes.forms import form
from app.panes.pane import Scene, Unavailable
from app.panes.send_order import act, confirm, obstacle
from app.screens.mind.common_drawing import headline, meter
from app.screens.mind.dreams.known_dreams import phase_look, tonight
from app.screens.mind.dreams.pictures import draw_course, phase_pips
from app.widgets.bars import Breakdown, Portion
from golem.extension.dreams import ForceDream, Incubate, NextDream
from golem.orders import Wake
from golem.values import Mode


def _countdown(scene: Scene, at: float) -> tuple[str, str]:
    left = max(int(at - scene.now), 0)
    scene.every(1 if left < words.HOUR else words.MINUTE)
    if left < words.HOUR:
        return f"{left // 60}:{left % 60:02}", "minutes"
    return f"{left // words.HOUR}:{left // 60 % 60:02}", "hours"


def draw_next_cycle(canvas: Canvas, scene: Scene) -> None:
    if scene.state.mode in (Mode.DYING, Mode.DEAD):
        raise Unavailable(f"{scene.golem.name} will not dream again.")
    sleep, told = scene.get(NextDream()), scene.state.dream
    if sleep is None and told.at is None:
        raise scene.lacking(scene.read(NextDream()), "when it will dream")
    urgency = sleep.urgency if sleep else told.urgency
    if sleep and sleep.next_at is not None and scene.live:
        figure, unit = _countdown(scene, sleep.next_at)
        seed = [label("incubating "), Span(sleep.incubating, inks.GOLD)] if sleep.incubating else []
        y = headline(
            canvas,
            figure,
            [label(unit + " to sleep" * (canvas.width > 32))],
            [Span(scene.time(sleep.next_at))],
            seed,
        )
    else:
        scene.dated(told.at)
        due = f"due {scene.time(sleep.next_at)}" if sleep and sleep.next_at else "no time given"
        last = label(f"last at tick {words.number(told.last_dream_tick)}")
        y = headline(
            canvas, words.number(told.lifetime_cycles), [label("dreams so far")], [last], [label(due)]
        )
    y += canvas.height > 8
    meter(canvas.part(0, y), "Urgency", urgency, inks.MAGENTA)
    if sleep and sleep.topics and canvas.height < 8:
        likely = ", ".join(topic.name for topic in sleep.topics)
        canvas.part(0, y + 1).prose(0, f"Likely: {likely}", inks.DREAM_BRIGHT)
    elif sleep and sleep.topics:
        y += 1 + (canvas.height > 9)
        canvas.line(y, label("LIKELY TOPICS"))
        topics = [Portion(t.name, t.value, words.percent(t.value), inks.DREAM_BRIGHT) for t in sleep.topics]
        Breakdown(topics, shares=False).draw(canvas.part(0, y + 1), scene)
    elif told.avg_dream_quality is not None:
        meter(canvas.part(0, y + 1), "Quality", told.avg_dream_quality, inks.DREAM_BRIGHT)


def draw_progress(canvas: Canvas, scene: Scene) -> None:
    night, dream = tonight(scene)
    name, ink = phase_look(night.phase)
    left = "" if dream.ends_at is None or not scene.live else f"wakes in {scene.until(dream.ends_at)}"
    lucid = Span(f"  Lucid: {night.incubated}" * bool(night.incubated), inks.GOLD)
    title = Span(f"  {night.title}", inks.TEXT)
    head = canvas.part(width=canvas.width - len(left) - 1)
    head.line(0, *phase_pips(night.phase), Span(f" {name.upper()}", ink, BOLD), lucid, title)
    canvas.line(0, Span(left, inks.BONE), align="right")
    draw_course(canvas.part(0, 1), dream, scene)


def incubate(scene: Scene) -> None:
    topic = TextField("Topic")
    scene.actions.open(form("Incubate a dream", [topic], lambda: Incubate(topic=topic.value)))


def sleep_or_wake(scene: Scene) -> None:
    golem = scene.golem
    if scene.state.mode is not Mode.DREAMING:
        act(scene, ForceDream())
    elif why_not := obstacle(scene, Wake):
        scene.actions.toast(why_not, bad=True)
    else:
        effect = f"{golem.name} will finish this phase of its dream, then wake."
        confirm(scene, "Wake", effect, lambda later: later.actions.send(golem, Wake()))
