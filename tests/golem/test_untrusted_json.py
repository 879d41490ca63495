import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from golem.untrusted_json import TooDeep, parse_json
from tests.support.clients import run_program
from tests.support.service import bardo_environment


@pytest.mark.limit("Wire", "Nesting")
@given(st.text('[]{}"\\a\n\ud7ffé', max_size=12), st.booleans())
def test_only_real_nesting_counts_whatever_the_strings_hold(text, as_bytes):
    def nested(depth):
        noise = json.dumps(text, ensure_ascii=False)
        written = f"[{noise}," * depth + json.dumps(text * 50) + "]" * depth
        return written.encode() if as_bytes else written

    assert parse_json(nested(200))[0] == text
    with pytest.raises(TooDeep):
        parse_json(nested(201))


def test_many_shallow_records_are_not_deep():
    assert len(parse_json(json.dumps([{"a": [1]}] * 5000))) == 5000


@pytest.mark.limit("Wire", "Nesting")
async def test_a_lifted_recursion_limit_does_not_let_a_frame_or_a_body_overflow_the_stack():
    program = """
import sys
from golem.decoding import BodyError, load
from golem.wire import decode
sys.setrecursionlimit(10**8)
print(decode("[" * 1_000_000))
try:
    load(b"[" * 1_000_000)
except BodyError as error:
    print(error)
"""
    done = await run_program(sys.executable, "-c", program, env=bardo_environment())
    assert done.status == 0 and "nested too deeply" in done.out and "not JSON" in done.out
