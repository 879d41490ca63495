from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from golem.wire import decode
from service.net.sse_parser import EventParser

STREAM = (
    '\ufeff: hello\n\nid: 4\nevent: trading.swap_executed\ndata: {"pair":\ndata:"É/B"}\n\n'
    'event: ping\ndata: 1\n\nretry: 5\nevent: message\ndata: {"type":"heartbeat.tick","sequence":5}\n\n'
    "id: 6\ndata: {broken\n\ndata: never ended\n"
)


@given(st.sampled_from(["\n", "\r\n", "\r"]), st.lists(st.integers(0, 200), max_size=12))
def test_frames_do_not_depend_on_line_endings_or_on_how_the_bytes_were_cut(ending, cuts):
    raw, parser = STREAM.replace("\n", ending).encode(), EventParser()
    edges = [0, *sorted(cuts), len(raw)]
    frames = [frame for a, b in pairwise(edges) for frame in parser.feed(raw[a:b])]

    swap, tick, broken = decode(b"\n".join(frames))
    assert (swap.sequence, swap.event.pair) == (4, "É/B")
    assert (tick.sequence, tick.event.type) == (5, "heartbeat.tick")
    assert broken.reason == "a frame is not JSON"


@given(st.lists(st.sampled_from([b"data:", b"id:", b"event:", b"{", b"\n", b"\r"]) | st.binary(max_size=8)))
def test_any_bytes_give_frames_of_one_line(pieces):
    assert not any(b"\n" in frame for frame in EventParser().feed(b"".join(pieces)))
