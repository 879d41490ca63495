"""Pleasure, arousal and dominance: pushed by events, drawn back to the temperament."""

from collections import Counter, deque

from simulator.model.records import Json, Pad

# By the signs of pleasure, arousal and dominance: the emotion, and the octant's name.
OCTANTS = {
    (True, True, True): ("Joy", "Exuberant"),
    (True, True, False): ("Trust", "Dependent"),
    (True, False, True): ("Anticipation", "Relaxed"),
    (True, False, False): ("Trust", "Docile"),
    (False, True, True): ("Anger", "Hostile"),
    (False, True, False): ("Fear", "Anxious"),
    (False, False, True): ("Disgust", "Disdainful"),
    (False, False, False): ("Sadness", "Bored"),
}
TONES = {
    "Joy": "buoyant",
    "Trust": "open",
    "Anticipation": "forward-looking",
    "Anger": "curt",
    "Fear": "cautious",
    "Disgust": "dry",
    "Sadness": "subdued",
    "Surprise": "alert",
}


def clamp(value: float, low: float = 0.0, high: float = 1.0) -> float:
    return low if value < low else high if value > high else value


def pad_json(pad: Pad) -> Json:
    return {"pleasure": round(pad[0], 4), "arousal": round(pad[1], 4), "dominance": round(pad[2], 4)}


class Mood:
    def __init__(self, temperament: Pad) -> None:
        self.temperament = temperament
        self.pad = temperament
        self.startled = False
        self.trigger = "waking"
        self.label = self.emotion  # as last announced
        self.persistence = 0
        self.history: deque[tuple[int, float, Pad, str]] = deque(maxlen=40)
        self.lived: Counter[str] = Counter()
        self.pad_total: Pad = (0.0, 0.0, 0.0)

    @property
    def octant(self) -> tuple[str, str]:
        pleasure, arousal, dominance = self.pad
        return OCTANTS[pleasure >= 0, arousal >= 0, dominance >= 0]

    @property
    def emotion(self) -> str:
        return "Surprise" if self.startled else self.octant[0]

    @property
    def intensity(self) -> float:
        return clamp(sum(axis * axis for axis in self.pad) ** 0.5 / 1.3)

    @property
    def strength(self) -> str:
        return "mild" if self.intensity < 0.34 else "moderate" if self.intensity < 0.67 else "intense"

    def push(self, by: Pad, scale: float) -> None:
        p, a, d = (
            clamp(axis + step * scale * (1 - abs(axis) if axis * step > 0 else 1), -1, 1)
            for axis, step in zip(self.pad, by, strict=True)
        )
        self.pad = (p, a, d)

    def settle(self, rate: float) -> None:
        p, a, d = (axis + rate * (home - axis) for axis, home in zip(self.pad, self.temperament, strict=True))
        self.pad = (p, a, d)

    def record(self, tick: int, at: float) -> None:
        self.persistence = self.persistence + 1 if self.emotion == self.label else 0
        self.label = self.emotion
        self.history.append((tick, at, self.pad, self.label))
        self.lived[self.label] += 1
        p, a, d = (total + axis for total, axis in zip(self.pad_total, self.pad, strict=True))
        self.pad_total = (p, a, d)
