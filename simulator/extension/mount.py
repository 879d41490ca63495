"""Gathers the parts for one Golem, and finds the handler for a route or an action."""

import re
from collections.abc import Callable
from functools import cache

from simulator.errors import Refusal
from simulator.extension import (
    control,
    funds,
    holdings,
    machine,
    sanctum,
    settings,
    signals,
    ticks,
    trades,
    vitality,
)
from simulator.extension.inner import routes as inner
from simulator.extension.oracle import routes as oracle
from simulator.extension.part import Params, Part, facts, found
from simulator.model import words
from simulator.model.golem import Golem
from simulator.model.records import Json

VERSION = 1
REMEMBERED_REQUESTS = 1000
EVENTS = (
    *("x.reply", "x.followup_consumed", "x.trading_halted", "x.trading_resumed", "x.action_done"),
    *("x.badge", "x.inference_error", "x.consensus", "x.remark"),
)
# Each is called before the Golem's past runs, so that it can observe all of it.
PARTS: list[Callable[[Golem], Part]] = [
    *(area.build for area in (ticks, vitality, signals, machine, holdings, trades, funds, sanctum)),
    *(area.build for area in (settings, control, oracle, inner)),
]


@cache
def _pattern(route: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", route))


class Extension:
    def __init__(self, golem: Golem, *more: Part) -> None:
        golem.extended = True
        self._golem = golem
        self._parts = [*(build(golem) for build in PARTS), *more]
        self._replies: dict[str, Json] = {}
        self.resources = {route: read for part in self._parts for route, read in part.resources.items()}
        self.documented = {name: read for part in self._parts for name, read in part.documented.items()}

    def offer(self) -> Json:
        return {
            "version": VERSION,
            "resources": list(self.resources),
            "actions": [kind for part in self._parts for kind in part.actions],
            "events": EVENTS,
            "software": "bardo simulator",
        }

    def read(self, path: str, query: Params) -> object:
        if not path:
            return self.offer()
        if path in self.resources and "{" not in path:
            return self.resources[path](query)
        for route, read in self.resources.items():
            if match := _pattern(route).fullmatch(path):
                return read({**query, **match.groupdict()})
        raise Refusal("NOT_FOUND", "There is no such route.")

    def act(self, kind: str, body: Json) -> Json:
        """A repeated `request_id` gets its first reply, and nothing is done again."""
        request_id = str(body.get("request_id") or "")
        if request_id not in self._replies:
            reply = {"request_id": request_id, **self._attempt(kind, body, request_id)}
            if not request_id:
                return reply
            self._replies[request_id] = reply
            if len(self._replies) > REMEMBERED_REQUESTS:
                del self._replies[next(iter(self._replies))]
        return self._replies[request_id]

    def _attempt(self, kind: str, body: Json, request_id: str) -> Json:
        golem = self._golem
        part = found(next((part for part in self._parts if kind in part.actions), None), "action")
        if golem.death and kind not in part.while_dying:
            return {"status": "rejected", "reason": "This Golem is dying and takes no more commands."}
        if golem.dream and kind not in part.while_dreaming:
            return {"status": "held", "reason": words.hold_reply(golem)}
        try:
            done = part.actions[kind](body)
        except Refusal as refusal:
            return {"status": "rejected", "reason": str(refusal)}
        if not done.queued:
            told: Json = {"detail": done.reason} | ({"result": facts(done.result)} if done.result else {})
            golem.emit("x.action_done", request_id=request_id or None, action=kind, ok=True, **told)
        status = "queued" if done.queued else "accepted"
        return {"status": status, "reason": done.reason, "result": facts(done.result)}
