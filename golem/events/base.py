"""What every event shares, and the catalog in which each kind lists itself."""

from typing import Any, ClassVar

from msgspec import Struct

from golem.values import Json

CATALOG: dict[str, type["Event"]] = {}


class Event(Struct, frozen=True, omit_defaults=True):
    tag: ClassVar[str]  # the canonical dotted name; a class without its own is only a base for others

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "." in cls.__dict__.get("tag", ""):
            CATALOG[cls.tag] = cls

    @property
    def type(self) -> str:
        """The dotted name, which for an extension's event is its own."""
        return self.tag


class Extension(Event, frozen=True):
    """Any `x.*` event. `golem.extension` knows what the payloads mean."""

    tag = "x"
    name: str  # the whole tag, as in `x.reply`
    payload: Json = {}

    @property
    def type(self) -> str:
        return self.name
