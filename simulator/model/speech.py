"""Streams its replies a few words at a time, one reply after another."""

import re

from simulator.model import inference
from simulator.model.agenda import Process
from simulator.model.golem import Golem
from simulator.model.mood import pad_json

CHUNK_SECONDS = 0.07
FULL_PACE_UP_TO = 20  # only beyond this speed does it talk faster: people have to read it
WAITING_REPLIES = 50


def say(golem: Golem, text: str, request_id: str | None = None, *, free: bool = False) -> None:
    """A `free` reply is a reflex that calls no model, as is any reply at the hard cap."""
    golem.counts["messages"] += 1
    if len(golem.replies) >= WAITING_REPLIES:
        return
    golem.replies.append((request_id, text, 0 if free else min(1, golem.budget.cap_state(golem.cap)[1])))
    if len(golem.replies) == 1:
        golem.voice.start(_speak(golem), golem.now)


def _speak(golem: Golem) -> Process:
    pause = CHUNK_SECONDS * min(1.0, FULL_PACE_UP_TO / golem.speed)
    while golem.replies:
        request_id, text, tier = golem.replies[0]
        reply_id = golem.next_id("reply")
        call = inference.plan_call(golem, tier, 2400, "Answer the owner.") if tier else None
        if call:
            inference.begin(golem, call, "conversation")
        yield pause * 3
        chunks = re.findall(r"(?:\s*\S+){1,2}", text) or [text]
        for number, chunk in enumerate(chunks, 1):
            done = number == len(chunks)
            if golem.extended:
                pad = pad_json(golem.mood.pad)
                golem.emit(
                    "x.reply", reply_id=reply_id, text=chunk, done=done, request_id=request_id, pad=pad
                )
            else:
                golem.emit(
                    "inference.token",
                    model=call.model if call else "reflex",
                    tier=f"T{tier}",
                    content=chunk,
                    done=done,
                    tokens_so_far=number * 2,
                )
            yield pause
        if call:
            call.output, call.output_tokens = text, len(chunks) * 2
            inference.finish(golem, call, None)
        golem.replies.popleft()
