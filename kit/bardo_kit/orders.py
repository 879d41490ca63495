"""Carries out what Bardo asks of an agent: each request once, and halts and resumes in their order."""

import asyncio
import logging
import secrets
from collections.abc import Coroutine
from typing import Any

from bardo_kit import values
from bardo_kit.agent import Agent
from bardo_kit.callbacks import Callbacks
from bardo_kit.values import Json

log = logging.getLogger("bardo_kit")

HALT, RESUME, EXIT = "trading.halt", "trading.resume", "position.exit"
# What Bardo says to a Golem when it could not learn that it takes typed actions.
SENTENCES = {"Stop all trading immediately": HALT, "resume trading": RESUME}
MAX_WAITING = 100  # orders that the agent has not finished; a halt is taken even so
PROMPT_SECONDS = 0.25  # an order that fails sooner is refused in its answer, not by a later event


class Orders:
    """It runs on the server's loop."""

    def __init__(self, agent: Agent, callbacks: Callbacks, *, bridged: bool) -> None:
        self.resuming: Json | None = None  # the event that a resume under way will send
        self._agent = agent
        self._callbacks = callbacks
        self._bridged = bridged
        self._halts = 0
        self._control = asyncio.Lock()
        self._messages = asyncio.Lock()
        self._tasks: set[asyncio.Task[str | None]] = set()

    @property
    def actions(self) -> list[str]:
        return [HALT, RESUME, *([EXIT] if "on_close" in self._callbacks else [])]

    async def obey(self, kind: str, body: Json) -> Json:
        """The answer to one request. Raises `TypeError` or `ValueError` for a bad body."""
        given = body.get("request_id")
        request_id = (
            secrets.token_hex(8) if given is None else values.checked("request_id", values.text, given)
        )
        if request_id in self._agent.answers:
            return self._agent.answers[request_id]
        answer = {"request_id": request_id, "status": "queued" if kind == "followup" else "accepted"}
        if kind == "steer":
            kind = SENTENCES.get(str(body.get("message")), kind)
        if reason := self._objection(kind):
            return answer | {"status": "rejected", "reason": reason}
        task = self._start(kind, request_id, self._work(kind, request_id, body))
        self._agent.remember(request_id, answer)
        if not self._agent.save() and kind == HALT:
            answer["reason"] = "Its folder cannot be written, so a restart would forget this halt."
        await asyncio.wait([task], timeout=PROMPT_SECONDS)
        # A halt stands even so: `halted` reads true.
        if task.done() and task.result() and (kind != HALT or self._bridged):
            answer |= {"status": "rejected", "reason": task.result()}
        self._agent.remember(request_id, answer)
        self._agent.flush()
        return answer

    async def retake_halt(self) -> None:
        """Tells a restarted agent of the halt that it is under."""
        agent = self._agent
        if not agent.halt_wanted or self._bridged or "on_halt" not in self._callbacks:
            return
        if failure := await self._start(HALT, None, self._take_halt()):
            with agent.lock:
                agent.unconfirmed = agent.unconfirmed or [None]
                agent.set_trading("active", failure)

    def _objection(self, kind: str) -> str | None:
        if kind in ("steer", "followup") and "on_message" not in self._callbacks:
            return "This agent takes no messages. It can be halted and resumed."
        if kind != HALT and len(self._tasks) >= MAX_WAITING:
            return f"It has not finished {MAX_WAITING} earlier orders."
        return None

    def _work(self, kind: str, request_id: str, body: Json) -> Coroutine[Any, Any, None]:
        if kind == HALT:
            with self._agent.lock:
                self._agent.halt_wanted = True
                self._agent.unconfirmed = [*self._agent.unconfirmed[-MAX_WAITING:], request_id]
            self._halts += 1
            return self._take_halt()
        if kind == RESUME:
            return self._resume(request_id, self._halts)
        if kind == EXIT:
            return self._exit(request_id, values.checked("position_id", values.text, body.get("position_id")))
        return self._hear(kind, request_id, values.checked("message", values.prose, body.get("message")))

    def _start(
        self, kind: str, request_id: str | None, work: Coroutine[Any, Any, None]
    ) -> asyncio.Task[str | None]:
        async def run() -> str | None:
            try:
                await work
            except Exception as error:
                log.exception("%s failed", kind)
                detail = values.prose(str(error) or type(error).__name__)
                self._agent.emit("x.action_done", request_id=request_id, action=kind, ok=False, detail=detail)
                return detail
            return None

        task = asyncio.create_task(run())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _take_halt(self) -> None:
        agent = self._agent
        async with self._control:
            await self._callbacks.call("on_halt")
            with agent.lock:
                taken = "on_halt" in self._callbacks or agent.trading == "halted"
                if agent.halt_wanted and taken and not self._bridged:
                    agent.confirm_halt()

    async def _resume(self, request_id: str, halts_before: int) -> None:
        agent = self._agent
        async with self._control:
            self.resuming = {"request_id": request_id}
            try:
                await self._callbacks.call("on_resume")
                with agent.lock:
                    if self._halts == halts_before:
                        agent.halt_wanted, agent.unconfirmed = False, []
                    agent.halt_read = False
                    self.announce_resume()
            finally:
                self.resuming = None

    def announce_resume(self) -> None:
        """Sends the event of the resume under way, once. The caller holds the agent's lock."""
        if self.resuming is not None:
            self._agent.emit("x.trading_resumed", **self.resuming)
            self._agent.set_trading("active")
            self.resuming = None

    async def _exit(self, request_id: str, position_id: str) -> None:
        detail = await self._callbacks.call("on_close", position_id)
        said = values.prose(detail) if isinstance(detail, str) else None
        self._agent.emit("x.action_done", request_id=request_id, action=EXIT, ok=True, detail=said)

    async def _hear(self, kind: str, request_id: str, message: str) -> None:
        async with self._messages:
            reply = await self._callbacks.call("on_message", message)
        if kind == "followup":
            self._agent.emit("x.followup_consumed", request_id=request_id)
        if isinstance(reply, str) and reply:
            text = values.prose(reply)
            self._agent.emit("x.reply", reply_id=request_id, request_id=request_id, text=text, done=True)
