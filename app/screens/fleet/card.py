"""The selected Golem, beside the table."""

from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.pane import Scene
from app.screens.fleet.breakers import nearest_line, nearest_of
from app.screens.fleet.wording import fleet_of, name_of, reason_of
from app.screens.soma.agent.nav import draw_summary, nav_chart
from app.screens.soma.curves import draw_course, figure_line
from app.screens.soma.formatting import dollars
from app.widgets.bars import bar
from app.widgets.chart import Chart
from app.widgets.gauges import CLOCK_INKS
from golem.extension.soma import Portfolio
from golem.history import DAY, Figure
from golem.state.kinds import is_agent
from golem.state.parts import USDC

CLOCKS_WIDTH: Final = 18
SUMMARY_WIDTH: Final = 23


def _draw_clocks(canvas: Canvas, scene: Scene) -> None:
    vitality = scene.state.vitality
    lefts = {"economic": vitality.economic, "epistemic": vitality.epistemic, "stochastic": vitality.life_left}
    for row, (clock, left) in enumerate(lefts.items()):
        ink = CLOCK_INKS[clock] if scene.live else inks.ASH
        canvas.line(2 * row, label(clock))
        canvas.line(2 * row, Span(words.percent(left), ink), align="right")
        bar(canvas.part(0, 2 * row + 1), left, ink)


def draw_card(canvas: Canvas, scene: Scene) -> None:
    golem = scene.golem
    member = next((one for one in fleet_of(scene).members if one.listing.key == golem.key), None)
    if member is None:
        return
    scene.dated(member.oldest)
    tags = "".join(f"  #{tag}" for tag in golem.tags)
    name = Span(name_of(golem, scene), inks.BRIGHT, BOLD)
    canvas.line(0, name, Span(f"  {member.money.label}".rstrip(), inks.COOL), Span(tags, inks.LABEL))
    reason = reason_of(member)
    y = canvas.part(height=3).prose(1, reason.text, reason.ink) if reason.text else 2
    if not member.dead and (nearest := nearest_of(scene).get(golem.key)):
        y = y if reason.text else 1
        canvas.line(y, *nearest_line(*nearest))
        y += 1
    below = canvas.part(0, max(y, 2))
    if is_agent(scene.state):
        if member.worth:
            draw_summary(below.part(width=SUMMARY_WIDTH), scene)
            draw_course(below.part(SUMMARY_WIDTH + 2), nav_chart(scene, DAY), scene)
        return
    _draw_clocks(below.part(width=CLOCKS_WIDTH), scene)
    if member.worth and member.worth.unit != USDC:
        draw_course(below.part(CLOCKS_WIDTH + 2), nav_chart(scene, DAY), scene)
        return
    reported = scene.read(Portfolio()).value
    ink = inks.BONE_DIM if scene.live else inks.ASH
    line = figure_line(scene, Figure.NAV, reported.nav_history if reported else (), ink, DAY)
    draw_course(below.part(CLOCKS_WIDTH + 2), Chart([line], dollars), scene)
