"""How a Golem's answer to an order is read."""

import json

import pytest

from golem.orders import FollowUp, Halt
from golem.state import Dream, GolemState
from golem.values import Mode
from service.commands.preconditions import Situation
from service.commands.verdicts import verdict_on
from service.net.delivery import Answered

AWAKE = Situation(GolemState(), fresh=True)
ASLEEP = Situation(GolemState(dream=Dream(mode=Mode.DREAMING)), fresh=True)


def outcome(body, status=200, order=None, situation=AWAKE):
    raw = body.encode() if isinstance(body, str) else json.dumps(body).encode()
    return verdict_on(order or Halt(), Answered(status, raw, {}), situation).outcome


@pytest.mark.parametrize(
    "body",
    [
        "",
        "\r\n",
        {"status": "accepted"},
        {"status": "OK", "error": None},
        {"ok": True},
        {"success": True, "errors": []},
        {"data": {"status": "accepted"}},
        {"status": "accepted", "reply": "I'm dreaming of a quiet market, and have halted."},
    ],
)
def test_an_answer_that_says_so_or_has_no_body_is_accepted(body):
    assert outcome(body) == "accepted"


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"code": "BUSY", "message": "try later"}},
        {"error": {"code": 7}},
        {"error": "no"},
        {"error": True},
        {"errors": [{"message": "no"}]},
        {"success": False},
        {"ok": False},
        {"accepted": False},
        {"status": "error"},
        {"status": "Failed"},
        {"status": "rejected", "reason": "I'm dreaming of better orders"},
        {"data": {"error": "no"}},
    ],
)
def test_an_error_in_any_form_is_refused(body):
    assert outcome(body) == "refused"


@pytest.mark.parametrize(
    "body",
    [
        "Service under maintenance",
        "I'm dreaming",
        "<html>Welcome</html>",
        "null",
        {},
        [],
        {"message": "accepted"},
        {"status": "pending"},
        {"status": 200},
        {"status": "accepted", "error": "the exchange is down"},
    ],
)
def test_any_other_answer_is_unknown(body):
    assert outcome(body) == "unknown"


def test_a_servers_error_is_unknown_since_it_may_have_acted_first():
    assert (outcome({"error": "boom"}, 500), outcome({"error": "bad"}, 400)) == ("unknown", "refused")


@pytest.mark.parametrize(
    ("body", "situation", "expected"),
    [
        ({"status": "held"}, AWAKE, "held"),
        ({"error": {"code": "DREAMING"}}, AWAKE, "held"),
        ("", ASLEEP, "held"),
        ({"status": "rejected", "reason": "Zzz"}, ASLEEP, "held"),
        ({"status": "accepted"}, ASLEEP, "accepted"),
    ],
)
def test_held_comes_from_a_status_a_code_or_its_mode(body, situation, expected):
    assert outcome(body, situation=situation) == expected


def test_a_follow_up_that_is_taken_is_queued():
    assert outcome("", 202, FollowUp("mind the gas")) == "queued"
