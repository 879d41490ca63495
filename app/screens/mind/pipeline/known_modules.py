"""The nine modules and the items in context: as the extension tells them, or as events do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.inks import Ink
from app.panes.pane import Scene
from golem.extension.mind import ContextItem, Module, Pipeline, Workspace
from golem.state import GolemState
from golem.state.activity import Context

MODULE_INKS: Final = {
    "observe": inks.COOL,
    "retrieve": inks.DREAM_BRIGHT,
    "analyze": inks.ROSE_BRIGHT,
    "daimon": inks.ROSE,
    "hermes": inks.GOLD,
    "risk": inks.WARNING,
    "memory": inks.BONE_DIM,
    "cybernetics": inks.SUCCESS,
    "telemetry": inks.TEXT,
}
SECTION: Final = "context"  # the source of an item that is only a part of the prompt, known by its size


def module_ink(name: str) -> Ink:
    return MODULE_INKS.get(name, inks.ROSE)


@dataclass(frozen=True)
class KnownModule:
    id: str
    output: str
    reported: Module | None = None


def workspace_of(scene: Scene) -> Workspace | None:
    """Returns None for a Golem that does not serve it, whose events must do instead."""
    return scene.get_loaded(Pipeline(), "its workspace")


def _from_events(state: GolemState) -> dict[str, str | None]:
    tick, beat, memory = state.ticks[-1] if state.ticks else None, state.heartbeat, state.memory
    fired = ", ".join(probe.name for probe in beat.probes or () if probe.fired)
    permit, tokens = state.permits[-1] if state.permits else None, state.context.total_tokens
    return {
        "observe": None if beat.probes is None else fired or "Every probe clear",
        "retrieve": None if tokens is None else f"{tokens:,} tokens in context",
        "analyze": f"T{words.number(tick.tier)} {tick.rationale or tick.action or ''}" if tick else None,
        "daimon": state.mood.label and f"{state.mood.intensity or ''} {state.mood.label}".strip(),
        "hermes": {True: "A steer is in context", False: "No steer in context", None: None}[
            state.context.steer_present
        ],
        "risk": f"Last permit {permit.status}" if permit else None,
        "memory": None if memory.episode_count is None else words.count(memory.episode_count, "episode"),
        "cybernetics": None if beat.pe is None else f"Prediction error {beat.pe:.2f}",
        "telemetry": None if beat.last_tick_duration_ms is None else f"{beat.last_tick_duration_ms:,} ms",
    }


def known_modules(scene: Scene) -> Sequence[KnownModule]:
    if workspace := workspace_of(scene):
        return [KnownModule(module.name, module.output, module) for module in workspace.modules]
    if scene.state.heartbeat.at is None:
        raise scene.unreported("its modules")
    scene.dated(scene.state.heartbeat.at)
    return [KnownModule(name, said or words.UNKNOWN) for name, said in _from_events(scene.state).items()]


def sections(context: Context) -> Sequence[ContextItem]:
    """The parts of its last prompt, each weighed by its share of the tokens."""
    sizes = {name: size for name, size in (context.category_sizes or {}).items() if size > 0}
    total = sum(sizes.values())
    return [
        ContextItem(id=name, label=words.word(name), source=SECTION, weight=size / total, tokens=size)
        for name, size in sorted(sizes.items(), key=lambda pair: -pair[1])
    ]
