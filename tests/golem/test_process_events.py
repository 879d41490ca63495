"""The events in which a Golem tells of its own process, in the form that its event bus gives them."""

import pytest

from tests.support.wire import T0, fold


def told(*payloads, apart=1):
    frames = [
        {"seq": n, "tsMillis": int((T0 + n * apart) * 1000), "tick": 4, "subsystem": "system", "payload": one}
        for n, one in enumerate(payloads)
    ]
    state = None
    for n, frame in enumerate(frames):
        state = fold(frame, state=state, now=T0 + n * apart)
    return [notice.text for notice in state.notices]


@pytest.mark.parametrize(
    ("payload", "text"),
    [
        ({"lifecycleTransition": {"from": "booting", "to": "active"}}, "Lifecycle booting → active"),
        ({"shutdownInitiated": {"phase": "flush"}}, "Shutting down: flush"),
        (
            {"healthStatus": {"process": "rpc", "ok": False, "message": "slow"}},
            "Health of rpc: failing · slow",
        ),
        (
            {"resourceWarning": {"resource": "memory", "utilization": 0.9}},
            "Running short of memory: 90% used",
        ),
        ({"riskAssessment": {"layer": "limits", "result": "blocked"}}, "Risk check by limits: blocked"),
    ],
)
def test_each_is_told_in_words(payload, text):
    assert told(payload) == [text]


def test_health_is_told_when_it_changes():
    reports = ({"healthStatus": {"process": "rpc", "ok": ok}} for ok in (True, False, False, True, True))
    assert told(*reports) == ["Health of rpc: failing", "Health of rpc: good"]


def test_a_resource_that_stays_short_is_told_every_ten_minutes():
    assert len(told(*[{"resourceWarning": {"resource": "disk", "utilization": 0.95}}] * 5, apart=240)) == 2


def test_a_risk_layers_verdict_is_told_when_it_changes():
    checks = ({"riskAssessment": {"layer": "limits", "result": word}} for word in ("pass", "pass", "fail"))
    assert told(*checks) == ["Risk check by limits: pass", "Risk check by limits: fail"]
