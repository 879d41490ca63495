"""The creature in plain words, for status lines and for those who cannot see it."""

from app.spectre.emotions import EXPRESSIONS, Emotion, emotion_of, named
from golem.coherence import Aura, coherence_of, is_learning
from golem.state import GolemState


def feeling(state: GolemState) -> str | None:
    """A word for its feeling, such as `joy` or `terror`. One of its own that we don't know is kept."""
    label = state.mood.label
    if label and named(label)[0] is Emotion.NONE:
        return label.replace("_", " ")
    emotion, strength = emotion_of(state.mood)
    return EXPRESSIONS[emotion].words[strength] or None


def mortal_feeling(state: GolemState) -> str | None:
    """Words for how it feels about dying, such as `economic anxiety`."""
    return (state.mood.mortality_emotion or "").replace("_", " ") or None


def aura(state: GolemState) -> str | None:
    """A word for its aura: `coherent`, `unsettled`, `turbulent` or `learning`. None with no predictions."""
    score = coherence_of(state)
    if score is None:
        return None
    return "learning" if is_learning(state.oracle.coherence_delta) else Aura.of(score).value
