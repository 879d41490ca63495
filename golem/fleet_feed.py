"""An owner's Golems as a Styx relay lists them."""

from typing import cast

from golem.decoding import DecodeRun, convert, parse
from golem.extension.base import Page
from golem.extension.values import Phase, Record
from golem.extension.world import Sky, Star
from golem.values import Count, Fraction, Id, Signed, Word


class Temper(Record, frozen=True, kw_only=True):
    arousal: Signed | None = None


class FleetMember(Record, frozen=True, kw_only=True):
    golem_id: Id
    name: str = ""
    archetype: Word = ""
    phase: Phase = ""
    vitality: Fraction | None = None
    pad: Temper | None = None
    primary_emotion: Word = ""
    generation: Count | None = None
    nav_usd: float | None = None
    is_dreaming: bool | None = None


def read_fleet(raw: bytes, reading: DecodeRun | None = None) -> tuple[FleetMember, ...]:
    """Decode a relay's list of Golems. Raises only `BodyError`."""
    body = parse(raw)
    if isinstance(body, dict):
        body = body.get("golems", body.get("fleet", body))
    page = convert(
        {"items": body} if isinstance(body, list) else body, Page[FleetMember], reading or DecodeRun()
    )
    return cast(Page[FleetMember], page).items


def sky_of(fleet: tuple[FleetMember, ...], own_id: str) -> Sky:
    """The stars for a relay's list of Golems. One owner's Golems are one Clade."""
    return Sky(
        golems=tuple(
            Star(
                id=member.golem_id,
                name=member.name or member.golem_id,
                relation="self" if member.golem_id == own_id else "clade",
                archetype=member.archetype,
                generation=member.generation,
                phase=member.phase,
                emotion=member.primary_emotion,
                vitality=member.vitality,
                arousal=member.pad.arousal if member.pad else None,
            )
            for member in fleet
        )
    )
