"""What its owner can ask of it, in words or as commands."""

import re
from typing import NamedTuple

from simulator.model import heeding, speech, trading, words
from simulator.model.golem import Golem

WAITING_FOLLOWUPS = 50
STATUS_QUERY = r"status|how are|how long"


class Reply(NamedTuple):
    status: str  # accepted, queued or rejected
    reason: str | None = None
    code: str | None = None  # why it was rejected: DREAMING, or one of the documented error codes


ACCEPTED = Reply("accepted")
DYING = Reply("rejected", "This Golem is dying and takes no more commands.", "GOLEM_DYING")


def refuse(reason: str) -> Reply:
    return Reply("rejected", reason, "STEER_REJECTED")


def unavailable(golem: Golem, request_id: str | None = None) -> Reply | None:
    """The answer of a Golem that is in no state to obey."""
    if golem.death:
        return DYING
    if golem.dream:
        hold = words.hold_reply(golem)
        speech.say(golem, hold, request_id, free=True)
        return Reply("rejected", hold, "DREAMING")
    return None


def steer(golem: Golem, text: str, urgent: bool = False, request_id: str | None = None) -> Reply:
    said = heeding.plainly(text)
    golem.counts["messages"] += 1
    if golem.death and re.search(STATUS_QUERY, said):
        speech.say(golem, words.lifespan(golem), request_id, free=True)
        return ACCEPTED
    if re.match(r"wake\b", said):
        return wake(golem, request_id)
    if reply := unavailable(golem, request_id):
        return reply
    if re.match(r"(stop(?![ -]loss)|halt|pause|freeze)\b", said):
        return halt(golem, request_id)
    if re.match(r"(resume|unpause)\b", said):
        return resume(golem, request_id)
    if said.startswith("cancel"):
        named = re.search(r"permit-\d+|(?<=permit )\S*\d\S*", said)
        return cancel(golem, named[0].rstrip(".") if named else None, request_id)
    golem.steered = True
    dropped = golem.pending if urgent else []
    for permit in dropped:
        trading.cancel(golem, permit, "urgent steer")
    if urgent:
        golem.feel((0.0, 0.25, -0.1), "an urgent steer")
    first = f"I dropped {words.count(len(dropped), 'pending permit')} to listen. " if dropped else ""
    speech.say(golem, first + heeding.heed(golem, text), request_id)
    return ACCEPTED


def follow_up(golem: Golem, text: str, request_id: str | None = None) -> Reply:
    if reply := unavailable(golem, request_id):
        return reply
    if len(golem.followups) >= WAITING_FOLLOWUPS:
        return Reply("rejected", f"{WAITING_FOLLOWUPS} follow-ups are already waiting.", "RATE_LIMITED")
    golem.counts["messages"] += 1
    golem.followups.append((request_id, text))
    return Reply("queued")


def take_followups(golem: Golem) -> None:
    while golem.followups:
        request_id, text = golem.followups.popleft()
        if request_id:
            golem.emit("x.followup_consumed", request_id=request_id)
        speech.say(golem, f"On your follow-up: {heeding.heed(golem, text)}", request_id)


def halt(golem: Golem, request_id: str | None = None) -> Reply:
    if reply := unavailable(golem, request_id):
        return reply
    pending = golem.pending
    if not golem.halted:
        golem.halted, golem.halted_at = True, golem.now
    for permit in pending:
        trading.cancel(golem, permit, "halt")
    golem.emit(
        "x.trading_halted", request_id=request_id, reason="halted by owner", permits_cancelled=len(pending)
    )
    text = (
        f"Heartbeat paused. I will watch, and not trade. I cancelled "
        f"{words.count(len(pending), 'pending permit')}, and leave "
        f"{words.count(len(golem.portfolio.positions), 'position')} open. "
        "Say 'resume trading' to have me back."
    )
    speech.say(golem, text, request_id, free=True)
    return ACCEPTED


def resume(golem: Golem, request_id: str | None = None) -> Reply:
    if reply := unavailable(golem, request_id):
        return reply
    text = "Trading resumed." if golem.halted else "I am already trading."
    golem.halted, golem.halted_at = False, None
    golem.emit("x.trading_resumed", request_id=request_id)
    speech.say(golem, f"{text} {words.market(golem)}", request_id, free=True)
    return ACCEPTED


def wake(golem: Golem, request_id: str | None = None) -> Reply:
    if golem.death:
        return DYING
    golem.wake_wanted, golem.dream_wanted = golem.dream is not None, None
    text = "Surfacing. Let me put this thought down first." if golem.dream else "I am awake."
    speech.say(golem, text, request_id, free=True)
    return ACCEPTED


def cancel(golem: Golem, permit_id: str | None, request_id: str | None = None) -> Reply:
    """Cancels one permit, or with no id all that are pending."""
    if golem.death:
        return DYING
    permits = golem.pending
    if permit_id is not None:
        if permit_id not in golem.permits:
            return refuse(f"There is no permit {permit_id}.")
        permits = [golem.permits[permit_id]]
        if permits[0].state != "pending":
            return refuse(f"Permit {permit_id} is already {permits[0].state}.")
    for permit in permits:
        trading.cancel(golem, permit, "owner")
    undone = " or ".join(trading.describe(permit.intent) for permit in permits)
    speech.say(
        golem, f"Cancelled. I will not {undone}." if permits else "Nothing is pending.", request_id, free=True
    )
    return ACCEPTED
