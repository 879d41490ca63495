"""Builds the reader of any annotated type, from msgspec's description of it."""

import math
from collections.abc import Collection, Mapping
from enum import Enum
from functools import cache, partial
from itertools import islice
from typing import Any, cast

from msgspec import inspect as shapes

from golem.decoding import scalars
from golem.decoding.free_form import free_form, weight
from golem.decoding.reading import DecodeRun, Hints, Reader, Unreadable
from golem.text import MAX_WORD_CHARS, inert

MAX_ITEMS = 2000  # in a list without a limit of its own
MAX_ENTRIES = 256  # in a map
MAX_DEPTH = 12  # records within records
MAX_HINTED_KEYS = 100  # for one object

# By the `kind` in an annotation of `golem.values`, or else by type.
_SCALARS: dict[object, Reader] = {
    "id": scalars.identifier,
    "prose": scalars.prose,
    "tier": scalars.tier,
    "time": scalars.moment,
    "word": scalars.word,
    shapes.StrType: scalars.line,
    shapes.DecimalType: scalars.amount,
    shapes.BoolType: scalars.flag,
}

_Plan = tuple[str, str, bool, Reader]  # a field's name, its path, whether it is required, and its reader


class StructReader:
    """Reads a Struct's fields out of a JSON object.

    `aliases`, and the class's own `also_named`, map other names or dotted paths to fields.
    A field's own name wins over them.
    """

    def __init__(
        self,
        shape: type | shapes.StructType,
        path: str = "",
        aliases: Mapping[str, str] | None = None,
        skip: Collection[str] = (),
        depth: int = 0,
    ) -> None:
        record = cast(shapes.StructType, shapes.type_info(shape)) if isinstance(shape, type) else shape
        fields = {field.name: field for field in record.fields if field.name not in skip}
        self.path, self.size = path, len(fields)

        def plan(source: str, name: str) -> _Plan:
            place = f"{path}.{source}" if path else source
            return name, place, fields[name].required, _reader(fields[name].type, place, depth + 1)

        others = {**getattr(record.cls, "also_named", {}), **(aliases or {})}
        self._plans = {field.encode_name: plan(field.encode_name, name) for name, field in fields.items()}
        self.names = frozenset(self._plans)
        self._plans |= {
            source: plan(source, name) for source, name in others.items() if source not in self.names
        }
        self._aliases = [(source, *_split(source)) for source in others]
        self._alias_keys = frozenset(key for _, key, _ in self._aliases)
        self._required = [(name, field.encode_name) for name, field in fields.items() if field.required]
        self.keys = self.names | self._alias_keys

    def read(
        self, raw: dict[str, Any], reading: DecodeRun, spoiled: set[str] | None = None
    ) -> dict[str, Any]:
        """Read the good fields. The names of the bad ones are added to `spoiled`."""
        if reading.hints:
            self.hint(raw, reading.hints)
        if self._aliases and not self._alias_keys.isdisjoint(raw):
            raw = self._own_names_first(raw)
        found: dict[str, Any] = {}
        plan_of = self._plans.get
        for key, value in raw.items():
            if value is None or (plan := plan_of(key)) is None:
                continue
            name, place, required, read = plan
            try:
                if name not in found and (value := read(value, reading)) is not None:
                    found[name] = value
            except Unreadable as error:
                if required:
                    raise Unreadable(f"has `{key}` that {error}") from None
                reading.lose_field(place, error)
                if spoiled is not None:
                    spoiled.add(name)
        for name, key in self._required:
            if name not in found:
                raise Unreadable(f"lacks `{key}`")
        return found

    def _own_names_first(self, raw: dict[str, Any]) -> dict[str, Any]:
        """The object with its aliases last, and with nested values under their dotted paths."""
        ordered = raw.copy()
        for source, key, steps in self._aliases:
            ordered.pop(source, None)
            value = raw.get(key)
            for step in steps:
                value = value.get(step) if type(value) is dict else None
            ordered[source] = value
        return ordered

    def hint(self, raw: dict[str, Any], hints: Hints) -> None:
        """Notes the keys that we ignore, and the fields that never came."""
        unknown, absent = hints.ignored.setdefault(self.path, (set(), set(self.names)))
        absent -= raw.keys()
        room = max(MAX_HINTED_KEYS - len(unknown), 0)
        unknown.update(inert(key, MAX_WORD_CHARS) for key in islice(raw.keys() - self.keys - unknown, room))


def _split(source: str) -> tuple[str, list[str]]:
    key, *steps = source.split(".")
    return key, steps


@cache
def reader_of(kind: Any) -> Reader:
    return _reader(shapes.type_info(kind), "", 0)


def _reader(shape: shapes.Type, path: str, depth: int) -> Reader:
    extra: dict[str, Any] = {}
    if isinstance(shape, shapes.Metadata):
        extra, shape = shape.extra or {}, shape.type
    if known := extra.get("known"):
        return _word_reader(path, known)
    if scalar := _SCALARS.get(extra.get("kind", type(shape))):
        return scalar
    match shape:
        case shapes.FloatType() | shapes.IntType():
            return _number_reader(shape)
        case shapes.EnumType():
            return _enum_reader(shape.cls, path)
        case shapes.UnionType():
            # Only `X | None` is used, and a null never reaches a field's reader.
            (present,) = (member for member in shape.types if not isinstance(member, shapes.NoneType))
            return _reader(present, path, depth)
        case shapes.VarTupleType():
            read_item = _reader(shape.item_type, path, depth)
            return _list_reader(read_item, path, shape.max_length, **extra)
        case shapes.DictType(value_type=shapes.AnyType()):
            return partial(free_form, path)
        case shapes.DictType():
            return _map_reader(_reader(shape.value_type, path, depth), path)
        case shapes.StructType():
            return _record_reader(shape, path, depth) if depth < MAX_DEPTH else _refuse_depth
    raise TypeError(f"no reader for {shape}")


def _number_reader(shape: shapes.FloatType | shapes.IntType) -> Reader:
    plain: Reader = scalars.integer if isinstance(shape, shapes.IntType) else scalars.number
    if shape.ge is None and shape.le is None:
        return plain
    low = -math.inf if shape.ge is None else shape.ge
    high = math.inf if shape.le is None else shape.le
    outside = f"is under {low:g}" if shape.le is None else f"is outside {low:g} to {high:g}"

    def read(value: Any, reading: DecodeRun) -> Any:
        number = plain(value, reading)
        if low <= number <= high:
            return number
        # More than rounding is not clamped: 62 meant as a percentage must not read as full health.
        if not low - scalars.ROUNDING <= number <= high + scalars.ROUNDING:
            raise Unreadable(outside)
        return float(min(max(number, low), high))

    return read


def _word_reader(path: str, known: tuple[str, ...]) -> Reader:
    def read(value: Any, reading: DecodeRun) -> str:
        word = scalars.word(value, reading)
        if reading.hints and word and word not in known:
            reading.hints.odd_words[path] = (word, known)
        return word

    return read


def _enum_reader(kind: type[Enum], path: str) -> Reader:
    members = {member.value: member for member in kind}
    read_word = _word_reader(path, tuple(members))
    # A member that a newer Golem adds is ignored like any unknown field.
    return lambda value, reading: members.get(read_word(value, reading))


def _record_reader(shape: shapes.StructType, path: str, depth: int) -> Reader:
    read_fields = StructReader(shape, path, depth=depth).read
    build = getattr(shape.cls, "__origin__", shape.cls)

    def read(value: Any, reading: DecodeRun) -> Any:
        if type(value) is not dict:
            raise Unreadable("is not an object")
        return build(**read_fields(value, reading))

    if not shape.array_like:
        return read
    keys = [field.encode_name for field in shape.fields]
    first, second = (_reader(field.type, path, depth) for field in shape.fields)

    def read_pair(value: Any, reading: DecodeRun) -> Any:
        if type(value) is not list:
            return read(value, reading)
        try:  # a history holds thousands, so the sound ones go by the shortest way
            if len(value) == 2 and (key := first(value[0], reading)) is not None:
                return build(key, second(value[1], reading))
        except Unreadable:
            pass
        return read(dict(zip(keys, value, strict=False)), reading)

    return read_pair


def _refuse_depth(value: Any, reading: DecodeRun) -> None:
    raise Unreadable(f"is nested more than {MAX_DEPTH} deep")


def _list_reader(
    read_item: Reader, path: str, own_limit: int | None, *, oldest_first: bool = False, paged: bool = False
) -> Reader:
    limit = own_limit or MAX_ITEMS

    def shorten(items: list[Any], count: int) -> list[Any]:
        return items[len(items) - count :] if oldest_first else items[:count]

    def read(value: Any, reading: DecodeRun) -> tuple[Any, ...]:
        if type(value) is not list:
            raise Unreadable("is not a list")
        sent = len(value)
        items, unreadable, reason = [], 0, ""
        for item in value if sent <= limit else shorten(value, limit):
            try:
                if (item := read_item(item, reading)) is None:
                    raise Unreadable("is empty")
                items.append(item)
            except Unreadable as error:
                unreadable, reason = unreadable + 1, reason or str(error)
        if reading.list_bytes and not own_limit:
            while weight(items) > reading.list_bytes:
                items = shorten(items, len(items) * 3 // 4)
        reading.lengths[path] = reading.lengths.get(path, 0) + sent
        if len(items) < sent:
            reading.lose_items(path, unreadable=unreadable, cut=sent - unreadable - len(items), reason=reason)
            if not items and not paged:  # it must not read as "none"; a page is judged with the others
                raise Unreadable(f"has no readable item; one {reason or 'is too large'}")
        return tuple(items)

    return read


def _map_reader(read_value: Reader, path: str) -> Reader:
    def read(value: Any, reading: DecodeRun) -> dict[str, Any]:
        if type(value) is dict:
            pairs = list(islice(value.items(), MAX_ENTRIES))
        elif type(value) is list and all(type(pair) is list and len(pair) == 2 for pair in value):
            pairs = value[:MAX_ENTRIES]
        else:
            raise Unreadable("is not an object")
        found, unreadable, reason = {}, 0, ""
        for key, item in pairs:
            try:
                found[inert(scalars.line(key, reading), MAX_WORD_CHARS)] = read_value(item, reading)
            except Unreadable as error:
                # A label among the figures is a field that we don't know, not a fault.
                if item is not None and type(item) is not str:
                    unreadable, reason = unreadable + 1, reason or str(error)
        if unreadable or len(pairs) < len(value):
            reading.lengths[path] = reading.lengths.get(path, 0) + len(value)
            reading.lose_items(path, unreadable=unreadable, cut=len(value) - len(pairs), reason=reason)
        return found

    return read
