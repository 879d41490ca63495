"""The eight emotions at three strengths: how each is recognised, named and worn."""

import math
from enum import IntEnum, StrEnum
from typing import Final, NamedTuple

from app.canvas import inks
from app.canvas.inks import Ink
from golem.state import Mood
from golem.values import Pad


class Emotion(IntEnum):
    NONE = 0  # it has not said
    JOY = 1
    TRUST = 2
    FEAR = 3
    SURPRISE = 4
    SADNESS = 5
    DISGUST = 6
    ANGER = 7
    ANTICIPATION = 8


class Strength(IntEnum):
    MILD = 0
    MODERATE = 1
    INTENSE = 2


class MortalEmotion(StrEnum):
    ANXIETY = "economic_anxiety"
    VERTIGO = "epistemic_vertigo"
    DREAD = "stochastic_dread"


class Lids(NamedTuple):
    """The shape of an eye drawn large, in units of its radius."""

    upper: float = 1.1  # how far above the pupil it is open
    lower: float = 1.1
    slant: float = 0.0  # positive lowers the upper lid toward the nose
    size: float = 1.0


class Expression(NamedTuple):
    words: tuple[str, str, str]  # by strength
    eye: str
    inks: tuple[Ink, Ink, Ink]
    lids: Lids
    smile: float  # -1 to 1
    kick: float
    swell: float = 1.0
    drop: float = 0.0  # rows
    pace: float = 1.0


_ROSE, _BRIGHT = inks.ROSE, inks.ROSE_BRIGHT
# ROSEDUST's dim tones would leave a sad or disgusted face unseen, so those are lifted a step.
DIM_EYE: Final = inks.mix(inks.ROSE_DIM, inks.ROSE, 0.5)

EXPRESSIONS: Final = {
    Emotion.NONE: Expression(("", "", ""), "○", (_ROSE, _ROSE, _ROSE), Lids(size=0.9), 0, 2),
    Emotion.JOY: Expression(
        ("serenity", "joy", "ecstasy"),
        "◉",
        (_ROSE, _BRIGHT, inks.BONE),
        Lids(1.1, 0.45, size=1.1),
        1,
        2,
        swell=0.88,
    ),
    Emotion.TRUST: Expression(
        ("acceptance", "trust", "admiration"),
        "◎",
        (DIM_EYE, _ROSE, _BRIGHT),
        Lids(1.1, 1.1),
        0.7,
        3,
        drop=-0.4,
    ),
    Emotion.FEAR: Expression(
        ("apprehension", "fear", "terror"),
        "●",
        (_ROSE, _BRIGHT, _BRIGHT),
        Lids(0.8, 1.1, -0.6, 1.1),
        -0.4,
        4,
        pace=1.4,
    ),
    Emotion.SURPRISE: Expression(
        ("distraction", "surprise", "amazement"), "⊚", (_BRIGHT, _BRIGHT, _BRIGHT), Lids(size=1.25), 0, 4
    ),
    Emotion.SADNESS: Expression(
        ("pensiveness", "sadness", "grief"),
        "◯",
        (inks.TEXT, DIM_EYE, inks.LABEL),
        Lids(0.45, 0.9, -0.6),
        -1,
        3,
        drop=1,
        pace=0.5,
    ),
    Emotion.DISGUST: Expression(
        ("boredom", "disgust", "loathing"),
        "—",
        (inks.LABEL, DIM_EYE, DIM_EYE),
        Lids(0.2, 0.5),
        -0.5,
        1,
        pace=0.2,
    ),
    Emotion.ANGER: Expression(
        ("annoyance", "anger", "rage"),
        "◉",
        (_ROSE, _BRIGHT, _BRIGHT),
        Lids(0.4, 0.8, 0.75),
        -0.7,
        7,
        swell=1.06,
        pace=1.6,
    ),
    Emotion.ANTICIPATION: Expression(
        ("interest", "anticipation", "vigilance"),
        "◊",
        (_ROSE, _ROSE, _BRIGHT),
        Lids(0.7, 1.1, 0.2),
        0,
        1,
        swell=0.95,
    ),
}

_NAMED: Final = {
    word: (emotion, Strength(strength))
    for emotion, expression in EXPRESSIONS.items()
    for strength, word in enumerate(expression.words)
    if word
}
_STRENGTHS: Final = {strength.name.lower(): strength for strength in Strength}

# By whether pleasure, arousal and dominance are positive.
_OCTANTS: Final = {
    (True, True, True): Emotion.JOY,
    (True, True, False): Emotion.TRUST,
    (True, False, True): Emotion.ANTICIPATION,
    (True, False, False): Emotion.TRUST,
    (False, True, True): Emotion.ANGER,
    (False, True, False): Emotion.FEAR,
    (False, False, True): Emotion.DISGUST,
    (False, False, False): Emotion.SADNESS,
}


def named(word: str | None) -> tuple[Emotion, Strength]:
    """The emotion that a word such as `fear` or `terror` names."""
    return _NAMED.get((word or "").lower(), (Emotion.NONE, Strength.MODERATE))


def emotion_of(mood: Mood) -> tuple[Emotion, Strength]:
    """What the Golem calls its mood; failing a word that we know, the octant of its PAD."""
    emotion, strength = named(mood.label)
    if emotion is Emotion.NONE and mood.pad is not None:
        emotion = _OCTANTS[mood.pad.pleasure >= 0, mood.pad.arousal >= 0, mood.pad.dominance >= 0]
    if strength is not Strength.MODERATE:
        return emotion, strength
    if mood.intensity in _STRENGTHS:
        return emotion, _STRENGTHS[mood.intensity]
    amount = mood.strength if mood.strength is not None else _reach(mood.pad)
    return emotion, Strength((amount >= 1 / 3) + (amount >= 2 / 3))


def _reach(pad: Pad | None) -> float:
    return 0.5 if pad is None else math.hypot(pad.pleasure, pad.arousal, pad.dominance) / math.sqrt(3)
