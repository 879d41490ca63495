import json

import msgspec
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from golem.freshness import staleness
from golem.items import Envelope
from golem.reducer import reduce
from golem.reducer.draft import IN_ARRIVAL_ORDER, LOGS
from golem.state import GolemState
from golem.state.parts import Part
from golem.wire import decode, decode_snapshot, from_json, to_json
from tests.support.wire import T0, event, fold, items, snapshot
from tests.support.wire_examples import EXAMPLES

seeded = settings(suppress_health_check=list(HealthCheck), max_examples=100)

texts = st.sampled_from(["", "a", "T2", "Dead", "Terminal", "\x1b[2J\u202e", "\ud800", "1e999", "9999-12-31"])
scalars = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from([0, 0.5, 2**53, 10**400])
    | texts
)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)
numbers, moments = st.integers(0, 30), st.integers(-100, 100).map(lambda seconds: T0 + seconds)


@st.composite
def frames(draw):
    """A real frame, with some of its fields replaced by anything at all."""
    if draw(st.integers(0, 5)) == 0:
        frame = snapshot(draw(numbers), draw(moments), draw(numbers))
        target = draw(st.sampled_from([frame, *(part for part in frame.values() if isinstance(part, dict))]))
    else:
        tag, fields = draw(st.sampled_from([*EXAMPLES, ("x.remark", {"topic": "a", "expires_at": 1.0})]))
        frame = target = event(
            tag, draw(numbers | st.none()), draw(moments), draw(numbers | st.none()), **fields
        )
    for key in draw(st.lists(st.sampled_from(list(target)), max_size=3)):
        target[key] = draw(values)
    return frame


def stored(state):
    return msgspec.json.decode(msgspec.json.encode(state), type=GolemState)


@seeded
@given(st.binary() | st.text() | values.map(json.dumps))
def test_any_message_decodes(message):
    assert isinstance(decode(message), list)
    assert decode_snapshot(message).reason


@seeded
@given(st.lists(frames(), min_size=5, max_size=20))
def test_any_stream_folds_into_a_sound_state(stream):
    state = GolemState()
    for item in (item for frame in stream for item in items(frame)):
        before, state = state, reduce(state, item, T0)
        assert state is before or state.version == before.version + 1
        if isinstance(item, Envelope):
            assert from_json(json.loads(json.dumps(to_json(item), allow_nan=False))) == item
            if item.sequence is not None or item.time is not None:
                assert reduce(state, item, T0 + 1) is state

    assert stored(state) == state
    assert "\\u001b" not in msgspec.json.encode(state).decode()
    assert staleness(state, T0) != ""
    assert all((part.at or 0) <= T0 for part in msgspec.structs.astuple(state) if isinstance(part, Part))
    for log in LOGS:
        records = getattr(state, log)
        times = [record.our_time if log == "trades" else record.at for record in records]
        assert len({record.id for record in records}) == len(records)
        assert times == sorted(times) or log in IN_ARRIVAL_ORDER
        assert all(at <= T0 for at in times)


@seeded
@given(st.lists(st.sampled_from(EXAMPLES), min_size=1, max_size=20))
def test_no_replay_changes_what_a_snapshot_said(replay):
    before = fold(snapshot())

    after = fold(
        *(event(tag, i, T0 - 50 + i, 400, **fields) for i, (tag, fields) in enumerate(replay)), state=before
    )

    assert (after.mode, after.phase) == (before.mode, before.phase)
    for name in before.__struct_fields__:
        if isinstance(part := getattr(before, name), Part):
            assert all(getattr(getattr(after, name), field) == getattr(part, field) for field in part.stamps)


def test_a_wordy_golem_cannot_grow_its_state_without_bound():
    state, largest = fold(snapshot()), 0
    for number, (tag, fields) in enumerate(EXAMPLES * 40):
        wordy = {
            name: f"{number}" + "x" * 600 if value == "text" else value for name, value in fields.items()
        }
        state = fold(event(tag, 101 + number, tick=501 + number // 20, **wordy), state=state)
        if number % 25 == 0:
            largest = max(largest, len(msgspec.json.encode(state)))

    assert largest < 300_000
    assert all(len(getattr(state, log)) <= limit for log, (_, limit) in LOGS.items())
    assert stored(state) == state
