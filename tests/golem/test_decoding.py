import json
import math
import unicodedata

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import inspect as shapes

from golem.decoding import MAX_BODY_BYTES, BodyError, DecodeRun, convert
from golem.decoding.readers import MAX_DEPTH, MAX_ITEMS
from golem.extension.catalog import RESOURCES
from golem.extension.command import Sessions
from golem.extension.fate import Graveyard
from golem.extension.grimoire import Grimoire
from golem.extension.soma import Budget
from golem.extension.values import Record

ENTRY = {"id": "e-1", "kind": "insight", "title": "Gas is cheap at dawn", "confidence": 0.5}
JUNK = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)
HOSTILE = [None, True, math.nan, math.inf, -5, 10**400, "", "\x1b[2J\u202e", "\ud800", "1e999", [], {}, [[]]]


def body_like(shape, rng, spoil):
    """A body of this shape, with each part replaced by something hostile at the rate `spoil`."""
    if rng.random() < spoil:
        return rng.choice(HOSTILE)
    match shape:
        case shapes.Metadata() if (shape.extra or {}).get("kind") == "time":
            return 1_800_000_000_000
        case shapes.Metadata():
            return body_like(shape.type, rng, spoil)
        case shapes.UnionType():
            return body_like(shape.types[0], rng, spoil)
        case shapes.VarTupleType():
            return [body_like(shape.item_type, rng, spoil) for _ in range(rng.randrange(3))]
        case shapes.StructType():
            fields = {field.name: body_like(field.type, rng, spoil) for field in shape.fields}
            return list(fields.values()) if shape.array_like else fields
    return {shapes.StrType: "word", shapes.BoolType: True, shapes.IntType: 1}.get(type(shape), 0.5)


def leaves(value):
    if isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from leaves(part)
    else:
        yield value


def entries(*items, reading=None):
    return Grimoire().decode(json.dumps({"items": items}), reading).items


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(RESOURCES), st.randoms(use_true_random=True), st.sampled_from([0.02, 0.1, 0.3]))
def test_whatever_survives_a_spoiled_body_is_well_typed_finite_and_harmless(resource, rng, spoil):
    kind = resource.body_type()
    try:
        value = convert(body_like(shapes.type_info(kind), rng, spoil), kind, DecodeRun())
    except BodyError:
        return
    plain = msgspec.to_builtins(value)
    assert msgspec.convert(plain, kind) == value
    for leaf in leaves(plain):
        assert not isinstance(leaf, float) or math.isfinite(leaf)
        assert not isinstance(leaf, str) or not {unicodedata.category(c) for c in leaf} & {"Cc", "Cf", "Cs"}


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.sampled_from(RESOURCES), st.randoms(use_true_random=True))
def test_a_sound_body_loses_nothing(resource, rng):
    reading = DecodeRun()
    convert(body_like(shapes.type_info(resource.body_type()), rng, 0), resource.body_type(), reading)
    assert reading.notes == []


@settings(derandomize=True, deadline=None)
@given(JUNK)
def test_a_bad_item_leaves_its_neighbours(junk):
    reading = DecodeRun()
    assert [e.id for e in entries(ENTRY, junk, ENTRY | {"id": "e-2"}, reading=reading)] == ["e-1", "e-2"]
    assert [(one.path, one.unreadable, one.sent) for one in reading.left_out] == [("items", 1, 3)]


@settings(derandomize=True, deadline=None)
@given(st.binary(max_size=40))
def test_stray_bytes_raise_only_a_body_error(raw):
    with pytest.raises(BodyError):
        Budget().decode(raw)


def test_a_bad_optional_field_is_unknown_and_not_zero():
    reading = DecodeRun()
    purse = Budget().decode(b'{"balance_usd": "21.5", "burn_per_hour_usd": NaN, "new": 1}', reading)
    assert (purse.balance_usd, purse.burn_per_hour_usd) == (21.5, None)
    assert reading.notes == ["burn_per_hour_usd is not a finite number"]


def test_a_missing_required_field_is_named():
    with pytest.raises(BodyError, match=r"/api/v1/x/1/budget lacks `balance_usd`"):
        Budget().decode(b"{}")


def test_rounding_error_is_forgiven_but_a_percentage_is_not_taken_for_certainty():
    kept = entries(ENTRY | {"confidence": 1.0000001}, ENTRY | {"confidence": 87})
    assert [entry.confidence for entry in kept] == [1.0]


@pytest.mark.parametrize(
    "sent", [1_800_000_000_000, 1_800_000_000, "2027-01-15T08:00:00Z", "2027-01-15T08:00"]
)
def test_times_become_seconds_on_our_clock(sent):
    (entry,) = entries(ENTRY | {"created_at": sent}, reading=DecodeRun(clock_offset=-30))
    assert entry.created_at == 1_800_000_000 - 30


def test_text_is_made_inert_and_only_prose_keeps_its_lines():
    (entry,) = entries(ENTRY | {"title": "a\nb\x1b[31m", "text": "a\r\nb\x07", "kind": "CausalEdge"})
    assert (entry.title, entry.text, entry.kind) == ("a b", "a\nb", "causal_edge")


@pytest.mark.parametrize(
    "body",
    [
        '[{"id": 7}]',
        '{"sessions": [{"id": "7"}]}',
        '{"ok": true, "data": {"items": [{"id": "7"}], "cursor": null}}',
        '\ufeff{"items": [{"id": "7"}]}',
    ],
)
def test_a_list_is_found_however_it_is_wrapped(body):
    assert [session.id for session in Sessions().decode(body.encode()).items] == ["7"]


def test_the_documented_death_recap_is_a_life():
    recap = {"golem_id": "g-1", "cause": "Economic", "phase_durations": [["Thriving", 900]]}
    (life,) = Graveyard().decode(json.dumps([recap])).items
    assert (life.cause, life.phase_durations[0].count, life.total_pnl) == ("economic", 900, None)


def test_an_error_wrapper_gives_its_message():
    with pytest.raises(BodyError, match="still booting"):
        Budget().decode('{"ok": false, "error": {"code": "GOLEM_NOT_READY", "message": "still booting"}}')


def test_size_and_nesting_are_bounded():
    with pytest.raises(BodyError, match="should page it"):
        Budget().decode(b" " * (MAX_BODY_BYTES + 1))
    with pytest.raises(BodyError, match="not JSON"):
        Budget().decode(b"[" * 200_000)
    assert len(entries(*[ENTRY] * (MAX_ITEMS + 1))) == MAX_ITEMS


class Chain(Record, frozen=True, kw_only=True):
    next: "Chain | None" = None


def test_a_record_within_itself_stops_at_the_depth_limit():
    body = {}
    for _ in range(100):
        body = {"next": body}
    link, depth = convert(body, Chain, DecodeRun()), 0
    while link:
        link, depth = link.next, depth + 1
    assert depth == MAX_DEPTH
