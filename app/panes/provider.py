"""Who does a Golem's inference, and whether that is failing."""

from app import words
from app.panes.pane import Scene
from golem.extension.command import Control, Helm
from golem.extension.events import InferenceError


def _control(scene: Scene) -> Helm | None:
    return scene.read(Control()).value if scene.extended else None


def badge_of(scene: Scene) -> str:
    """The model badge, such as `[sonnet-4.6/blockrun/87%/std]`; empty until a model has answered."""
    control, used = _control(scene), scene.state.inference
    if control and control.badge:
        parts = (
            control.badge.model,
            control.badge.provider,
            control.badge.cache_rate,
            control.badge.pipeline,
        )
    else:
        parts = (used.model or "", used.provider or "", used.cached_share, used.pipeline_profile or "")
    badge = "/".join(words.percent(part) if isinstance(part, float) else part for part in parts if part)
    return badge and f"[{badge}]"


def failure_of(scene: Scene) -> InferenceError | None:
    """The error that stands until a later call ends well. A plain Golem's has only its words."""
    if (control := _control(scene)) and control.error:
        return control.error
    if not (error := scene.state.inference.error):
        return None
    told = next(
        (entry for entry in reversed(scene.state.extension) if entry.type == InferenceError.tag), None
    )
    said = {name: str(value) for name, value in (told.fields if told else {}).items()}
    message, provider, advice = (said.get(name, "") for name in ("message", "provider", "advice"))
    return InferenceError(code=said.get("code", error), message=message, provider=provider, advice=advice)
