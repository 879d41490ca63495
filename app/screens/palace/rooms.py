"""What an entry is as a room: its shape, soundness, tint, temperature and fog, and its corridors' styles."""

from enum import Enum, IntEnum
from typing import Final

from app.canvas import inks
from app.canvas.inks import Ink
from golem.extension.grimoire import Edge, Entry
from golem.state import Knowledge

CLEAR_TICKS: Final = 50
FOGGED_TICKS: Final = 200
LOST_TICKS: Final = 2000
FOGGED: Final = 0.7

FRESH_TICKS: Final = 50
OLD_TICKS: Final = 500
ANCIENT_TICKS: Final = 2000

SOUND_CLOCK: Final = 0.6  # the epistemic clock at which the first stones loosen
RUINED_CLOCK: Final = 0.2
STANDS_ABOVE: Final = 0.85  # a room this sure stays bright among the ruins
STRONG_MARKER: Final = 0.5


class RoomShape(Enum):
    """A room's shape, valued by its glyph."""

    EPISODE = "◆"
    INSIGHT = "◇"
    HEURISTIC = "●"
    SKILL = "↯"  # the usual lightning is two cells wide in some terminals and one in others
    WARNING = "⚠"
    CAUSAL = "∴"
    DEAD = "†"


class Integrity(IntEnum):
    """How sound a room is, in fifths of its entry's confidence."""

    GHOST = 0
    FRAGMENTS = 1
    PARTIAL = 2
    THIN = 3
    STANDARD = 4
    BRIGHT = 5


class Temperature(IntEnum):
    WARM = 0
    MILD = 1
    COOL = 2
    COLD = 3


class Corridor(IntEnum):
    """A kind of corridor. Where two cross, the later kind is drawn on top."""

    DEAD = 0
    WEAK = 1
    MEDIUM = 2
    STRONG = 3
    CONTRADICTS = 4


SHAPE_INKS: Final = dict(
    zip(
        RoomShape,
        (inks.TEXT, inks.COOL, inks.BONE, inks.SUCCESS, inks.ALARM, inks.DREAM_BRIGHT, inks.ASH),
        strict=True,
    )
)
_TINTS: Final = {
    feeling: ink
    for ink, feelings in (
        (inks.COOL, "curiosity anticipation interest vigilance surprise amazement distraction"),
        (inks.ROSE_BRIGHT, "alarm fear terror apprehension anger rage annoyance disgust loathing"),
        (inks.GOLD, "confidence joy ecstasy serenity trust admiration acceptance"),
        (inks.ASH, "sadness grief pensiveness boredom"),
    )
    for feeling in feelings.split()
}


def shape_of(entry: Entry) -> RoomShape:
    return (
        RoomShape.DEAD
        if entry.from_dead
        else RoomShape.__members__.get(entry.kind.upper(), RoomShape.EPISODE)
    )


def tint_of(emotion: str) -> Ink:
    return _TINTS.get(emotion, inks.ROSE)


def ruin_of(epistemic: float | None) -> float:
    """0 for a sound palace, 1 for ruins."""
    if epistemic is None:
        return 0.0
    return min(max((SOUND_CLOCK - epistemic) / (SOUND_CLOCK - RUINED_CLOCK), 0.0), 1.0)


def integrity_of(entry: Entry, ruin: float = 0.0) -> Integrity:
    if entry.archived:
        return Integrity.GHOST
    sound = Integrity(int(min(max(entry.confidence, 0.0), 1.0) * 5 + 0.5))
    if entry.confidence > STANDS_ABOVE or sound is Integrity.GHOST:
        return sound
    return Integrity(max(sound - round(2 * ruin), Integrity.FRAGMENTS))


def temperature_of(entry: Entry, tick: int | None) -> Temperature:
    if tick is None or entry.created_tick is None:
        return Temperature.MILD
    age = tick - entry.created_tick
    return Temperature((age >= FRESH_TICKS) + (age > OLD_TICKS) + (age > ANCIENT_TICKS))


def fog_after(ticks: int) -> float:
    """How hidden a room is when its entry has gone unused this long."""
    if ticks < CLEAR_TICKS:
        return 0.0
    if ticks < FOGGED_TICKS:
        return FOGGED * ticks / FOGGED_TICKS
    return min(FOGGED + (1 - FOGGED) * (ticks - FOGGED_TICKS) / (LOST_TICKS - FOGGED_TICKS), 1.0)


def unused_for(entry: Entry, tick: int | None) -> int | None:
    last = entry.created_tick if entry.accessed_tick is None else entry.accessed_tick
    return None if tick is None or last is None else max(tick - last, 0)


def fog_of(entry: Entry, tick: int | None) -> float:
    return fog_after(unused_for(entry, tick) or 0)


def is_fogged(entry: Entry, tick: int | None) -> bool:
    return (unused_for(entry, tick) or 0) > FOGGED_TICKS


def corridor_of(edge: Edge, source: Entry) -> Corridor:
    if edge.relation == "contradicts":
        return Corridor.CONTRADICTS
    if source.from_dead:
        return Corridor.DEAD
    return Corridor.STRONG if edge.evidence > 5 else Corridor.MEDIUM if edge.evidence >= 2 else Corridor.WEAK


def entries_from_events(learned: tuple[Knowledge, ...]) -> tuple[Entry, ...]:
    """A plain Golem's Grimoire. Causal links that share a variable are joined by a corridor."""
    last_about: dict[str, str] = {}
    entries = []
    for known in sorted(learned, key=lambda known: known.at):
        variables = [name for name in (known.from_variable, known.to_variable) if name]
        neighbours = dict.fromkeys(last_about[name] for name in variables if name in last_about)
        last_about |= dict.fromkeys(variables, known.id)
        kind = (known.kind or "episode").removesuffix("_link")
        entries.append(
            Entry(
                id=known.id,
                kind=kind,
                title=known.summary or known.id,
                confidence=known.confidence or 0.0,
                domain=known.category or f"{kind}s",
                origin=known.provenance or "",
                from_dead=bool(known.is_bloodstain),
                created_at=known.at,
                created_tick=known.tick,
                accessed_tick=known.touched_tick,
                validations=known.validation_count,
                edges=tuple(Edge(to=other, relation="causes") for other in neighbours),
            )
        )
    return tuple(reversed(entries))
