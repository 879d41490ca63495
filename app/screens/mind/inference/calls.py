"""The latest model calls, and one of them in full."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.panes.pane import Modal, Scene, Unavailable, whole
from app.panes.record_fields import fields_of
from app.panes.sheets import BLANK, Block, Fact, Heading, Prose, SheetPicture, link, sheet
from app.panes.tables import Column, Table
from app.screens.mind.common_drawing import figure_picture, known_facts
from app.screens.mind.inference.tiers import latency
from app.widgets.bars import stacked_bar
from app.widgets.memo import DerivedValue
from app.widgets.phosphor import tier_ink
from golem.extension.mind import Call, Inference
from golem.history import MAX_PAGE_ROWS, Costs, LogPage
from golem.state import InferenceCall


@dataclass(frozen=True)
class ModelCall:
    """A call to a language model. Only the extension gives its words."""

    call: Call | InferenceCall
    prompt: str | None = None
    output: str | None = None
    error: str | None = None


def _reported(calls: Sequence[Call]) -> Sequence[ModelCall]:
    return [ModelCall(call, call.prompt, call.output) for call in calls]


def _recorded(rows: LogPage[InferenceCall]) -> Sequence[ModelCall]:
    return [ModelCall(call, None, call.decision, call.error) for call in rows.items]


def _draw_tokens(canvas: Canvas, call: Call | InferenceCall) -> None:
    cached = call.cache_read_tokens or 0
    parts = [
        (cached, inks.DREAM_BRIGHT, "cached"),
        (max((call.input_tokens or 0) - cached, 0), inks.ROSE, "read"),
        (call.output_tokens or 0, inks.GOLD, "written"),
    ]
    stacked_bar(canvas.part(height=1), [(count, ink) for count, ink, _ in parts], "━")
    canvas.line(1, *(Span(f"{count:,} {name}   ", ink) for count, ink, name in parts if count))


def call_modal(exchange: ModelCall) -> Modal:
    call = exchange.call

    def summary(scene: Scene) -> Iterator[Block]:
        model = Span(f"T{words.number(call.tier)} {call.model or ''}", tier_ink(call.tier))
        yield figure_picture(
            words.money(call.cost_usd), [label("COST")], [model], [Span(call.provider or "")]
        )
        yield from (SheetPicture(2, lambda canvas, _: _draw_tokens(canvas, call)), BLANK)
        yield Fact("Time", scene.date(call.at))
        yield Fact("Took", latency(call.latency_ms))
        yield Fact("Tokens", f"{words.number(call.input_tokens)} in, {words.number(call.output_tokens)} out")
        yield from known_facts(Fact("Error", exchange.error, inks.ALARM))
        yield link(scene, "Tick", "tick", call.tick)
        yield from (Heading("Output"), Prose(exchange.output or words.UNKNOWN, inks.BRIGHT))

    def prompt(scene: Scene) -> Iterator[Block]:
        if not exchange.prompt:
            raise scene.unreported("its prompts")
        yield Prose(exchange.prompt)

    return Modal("Call", {"Call": whole("Call", sheet(summary)), "Prompt": whole("Prompt", sheet(prompt))})


def _said(item: ModelCall, _: Scene) -> Span:
    return Span(item.error, inks.ALARM) if item.error else Span(" ".join((item.output or "").split()))


class Calls(Table[ModelCall]):
    noun = "call"
    empty = "It has not called a model since we began to listen."
    columns = (
        Column("Time", 12, lambda item, scene: Span(scene.time(item.call.at), inks.LABEL)),
        Column("", 2, lambda item, _: Span(f"T{words.number(item.call.tier)}", tier_ink(item.call.tier))),
        Column("Model", 12, lambda item, _: Span(item.call.model or words.UNKNOWN, tier_ink(item.call.tier))),
        Column("Tokens", 8, draw=lambda canvas, item, _: _draw_tokens(canvas, item.call), spare=2),
        Column("In", 6, lambda item, _: words.compact(item.call.input_tokens), align="right", spare=1),
        Column("Took", 5, lambda item, _: latency(item.call.latency_ms), align="right"),
        Column("Cost", 7, lambda item, _: Span(words.money(item.call.cost_usd), inks.BRIGHT), align="right"),
        Column("Output", 12, _said, grow=1),
    )

    def __init__(self) -> None:
        super().__init__()
        self._reported, self._recorded = DerivedValue(_reported), DerivedValue(_recorded)

    def items(self, scene: Scene) -> Sequence[ModelCall]:
        if use := scene.get(Inference()):
            return self._reported(use.calls)
        return self._recorded(scene.need(Costs(limit=min(self.limit, MAX_PAGE_ROWS)), "its calls"))

    def id_of(self, item: ModelCall) -> str:
        return item.call.id

    def name_of(self, item: ModelCall) -> str:
        return f"call at tick {words.number(item.call.tick)}"

    def topic_of(self, item: ModelCall) -> str:
        return f"tick:{item.call.tick}"

    def record_of(self, item: ModelCall) -> Mapping[str, object]:
        return fields_of(item.call)

    def opens(self, item: ModelCall, scene: Scene) -> Modal:
        return call_modal(item)

    def filters(self, scene: Scene) -> Mapping[str, Callable[[ModelCall], object]]:
        def of(tier: int) -> Callable[[ModelCall], object]:
            return lambda item: item.call.tier == tier

        return {f"T{tier}": of(tier) for tier in (1, 2, 3)}

    def sorts(self) -> Mapping[str, Callable[[ModelCall], Any]]:
        return {
            "cost": lambda item: -(item.call.cost_usd or 0),
            "time taken": lambda item: -(item.call.latency_ms or 0),
        }


def last_call(scene: Scene) -> Modal:
    calls = scene.pane("Calls", Calls).items(scene)
    if not calls:
        raise Unavailable(Calls.empty)
    return call_modal(calls[0])
