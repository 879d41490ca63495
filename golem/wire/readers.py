"""Builds a reader for any annotated type. A bad field or item is noted and left out; the rest is kept."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from enum import StrEnum
from functools import cache
from itertools import islice
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from msgspec import Struct, structs

from golem.state import MoodSample, Threat
from golem.text import MAX_WORD_CHARS, inert
from golem.values import Probe, Reading
from golem.wire import scalars
from golem.wire.scalars import Unreadable

MAX_ITEMS = 256  # in one list or map
MAX_LIST_BYTES = 32_000
MAX_JSON_DEPTH = 6
MAX_JSON_BYTES = 40_000  # of a free-form object

Flaws = list[str]
Reader = Callable[[Any, Flaws], Any]

_SCALARS: dict[Any, Callable[[Any], Any]] = {
    str: scalars.line,
    int: scalars.integer,
    float: scalars.number,
    Decimal: scalars.amount,
    bool: scalars.flag,
    Reading.WORD: scalars.word,
    Reading.PROSE: scalars.prose,
    Reading.TIER: scalars.tier,
    Reading.MOMENT: scalars.moment,
    Reading.FRACTION: scalars.fraction,
    Reading.SIGNED: scalars.signed,
}
_ITEM_ALIASES: dict[type, dict[str, str]] = {
    Probe: {"probe": "name"},
    MoodSample: {"timestamp": "at"},
    Threat: {"impact_severity": "severity"},
}


class Fields:
    """Reads a Struct's fields out of a JSON object.

    `aliases` maps other names, or dotted paths, to fields. A field's own name wins over them.
    """

    def __init__(
        self,
        shape: type[Struct],
        aliases: Mapping[str, str] | None = None,
        skip: frozenset[str] = frozenset(),
    ) -> None:
        hints = get_type_hints(shape, include_extras=True)
        fields = [field for field in structs.fields(shape) if field.name not in skip]
        readers = {field.name: _reader(hints[field.name]) for field in fields}
        sources = [(field.encode_name, field.name) for field in fields] + list((aliases or {}).items())
        self._plan = [(*_split(source), source, name, readers[name]) for source, name in sources]
        self.size = len(fields)
        self.keys = frozenset(key for key, *_ in self._plan)

    def read(self, raw: dict[str, Any], flaws: Flaws, spoiled: set[str] | None = None) -> dict[str, Any]:
        """The good fields. The names of the bad ones are added to `spoiled`."""
        found: dict[str, Any] = {}
        for key, path, source, name, read in self._plan:
            value = raw.get(key)
            if value is None or name in found:
                continue
            for step in path:
                value = value.get(step) if type(value) is dict else None
            try:
                if value is not None and (value := read(value, flaws)) is not None:
                    found[name] = value
            except Unreadable as error:
                flaws.append(f"{source} {error}")
                if spoiled is not None:
                    spoiled.add(name)
        return found


def _split(source: str) -> tuple[str, list[str]]:
    key, *path = source.split(".")
    return key, path


@cache
def _reader(hint: Any) -> Reader:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return _reader(next(member for member in arguments if member is not NoneType))
    if origin is Annotated:
        return _reader(arguments[1])
    if hint is Reading.JSON:
        return free_form
    if hint in _SCALARS:
        scalar = _SCALARS[hint]
        return lambda value, _: scalar(value)
    if origin is tuple:
        # A mood's history is oldest first, and its end matters most.
        return _list_reader(_reader(arguments[0]), keep_end=arguments[0] is MoodSample)
    if origin is dict:
        return _map_reader(_reader(arguments[1]))
    return _enum_reader(hint) if issubclass(hint, StrEnum) else _struct_reader(hint)


def _enum_reader(kind: type[StrEnum]) -> Reader:
    members = {member.value: member for member in kind}
    # A member that a newer Golem adds is ignored like any unknown field.
    return lambda value, _: members.get(scalars.word(value))


def _struct_reader(shape: type[Struct]) -> Reader:
    fields = Fields(shape, _ITEM_ALIASES.get(shape))
    required = [field.name for field in structs.fields(shape) if field.required]

    def read(value: Any, flaws: Flaws) -> Struct:
        if type(value) is not dict:
            raise Unreadable("is not an object")
        found = fields.read(value, flaws)
        for name in required:
            if name not in found:
                raise Unreadable(f"has no {name}")
        return shape(**found)

    return read


def _list_reader(read_item: Reader, *, keep_end: bool) -> Reader:
    def cut(items: list[Any], count: int) -> list[Any]:
        return items[len(items) - count :] if keep_end and len(items) > count else items[:count]

    def read(value: Any, flaws: Flaws) -> tuple[Any, ...]:
        if type(value) is not list:
            raise Unreadable("is not a list")
        items = []
        for item in cut(value, MAX_ITEMS):
            try:
                items.append(read_item(item, flaws))
            except Unreadable as error:
                flaws.append(f"an item {error}")
        if value and not items:
            raise Unreadable("has no readable item")  # which must not read as "none"
        good = len(items)
        while scalars.weight(items) > MAX_LIST_BYTES:
            items = cut(items, len(items) * 3 // 4)
        if not keep_end and (len(value) > MAX_ITEMS or len(items) < good):
            flaws.append(f"a list of {len(value):,} was cut to {len(items)}")
        return tuple(items)

    return read


def _map_reader(read_value: Reader) -> Reader:
    def read(value: Any, flaws: Flaws) -> dict[str, Any]:
        if type(value) is dict:
            pairs = list(islice(value.items(), MAX_ITEMS))
        elif type(value) is list and all(type(pair) is list and len(pair) == 2 for pair in value):
            pairs = value[:MAX_ITEMS]
        else:
            raise Unreadable("is not an object")
        found = {}
        for key, item in pairs:
            try:
                found[inert(scalars.line(key), MAX_WORD_CHARS)] = read_value(item, flaws)
            except Unreadable as error:
                # A label among the figures is a field that we don't know, not a fault.
                if item is not None and type(item) is not str:
                    flaws.append(f"an entry {error}")
        return found

    return read


def free_form(value: Any, flaws: Flaws) -> dict[str, Any]:
    """An object of any shape, with its text inert and its size bounded."""
    if type(value) is not dict:
        raise Unreadable("is not an object")
    cleaned: dict[str, Any] = _clean(value, flaws, MAX_JSON_DEPTH, [MAX_JSON_BYTES])
    return cleaned


def _clean(value: Any, flaws: Flaws, depth: int, room: list[int]) -> Any:
    kind = type(value)
    if kind is dict or kind is list:
        if depth == 0:
            raise Unreadable(f"is nested more than {MAX_JSON_DEPTH} deep")
        room[0] -= 2
        if kind is list:
            return [_clean(item, flaws, depth - 1, room) for item in _few(value)]
        names = [inert(key, MAX_WORD_CHARS) for key in _few(value)]
        room[0] -= scalars.weight(names)
        return dict(
            zip(names, [_clean(item, flaws, depth - 1, room) for item in value.values()], strict=True)
        )
    if kind is str:
        value = scalars.prose(value)
    elif kind is int or kind is float:
        try:
            number = scalars.number(value)
            value = value if abs(value) <= scalars.MAX_INTEGER else number
        except Unreadable as error:
            flaws.append(f"a value {error}")
            value = None
    room[0] -= scalars.weight(value) + 1
    if room[0] < 0:
        raise Unreadable(f"is over {MAX_JSON_BYTES:,} bytes")
    return value


def _few(items: Any) -> Any:
    if len(items) > MAX_ITEMS:
        raise Unreadable(f"has over {MAX_ITEMS} items")
    return items
