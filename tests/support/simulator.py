"""A simulator in the test's own process, on loopback, with ways to drive it and to break it.

    async with running() as sim:       # held still: it ticks only when told to
        sim.url                        # base address; sim.ws_url, sim.api_url
        sim.step(3)
        sim.force_trade()

With `golems=3`, `sim[1]` is the second; `sim.step()` and the like go to the first.
"""

import asyncio
import json
from collections import deque
from contextlib import asynccontextmanager
from dataclasses import replace

from simulator.model import dying, orders, speech, trading
from simulator.model.identity import name_for
from simulator.model.records import Intent
from simulator.model.scenarios import scenarios_named
from simulator.server.server import Server
from simulator.server.station import Station
from simulator.snapshot import snapshot


class ControlledGolem(Station):
    """One Golem under a test's control. `golem` is the model itself, for anything not offered here."""

    def __init__(self, golem, extension):
        super().__init__(golem, extension)
        self.url = ""
        self.commands = []  # every Command(via, name, body) that arrived, carried out or not
        self.effects = []  # those that reached the Golem
        self._faults = deque()

    # Observations

    @property
    def ws_url(self):
        return f"ws{self.url.removeprefix('http')}/ws"

    @property
    def api_url(self):
        return f"{self.url}/api/v1"

    @property
    def connections_made(self):
        """WebSockets and event streams; REST requests are not counted."""
        return self.links_made

    @property
    def connections_open(self):
        return len(self.feeds)

    @property
    def subscribed(self):
        return sum(bool(feed.categories) for feed in self.feeds)

    @property
    def sequence(self):
        return self.golem.fabric.sequence

    @property
    def nav(self):
        return self.golem.portfolio.nav

    def snapshot(self):
        return snapshot(self.golem)

    def events(self, prefix="", after=0):
        frames = self.golem.fabric.ring
        return [json.loads(f.line) for f in frames if f.tag.startswith(prefix) and f.sequence > after]

    # Its life

    def run_until(self, done):
        """Lives on at once, without waiting, until `done()`."""
        with self.present() as golem:
            for _ in range(1_000_000):
                if done():
                    return
                assert golem.hurry(), "the Golem is dead"
        raise AssertionError("it never happened")

    def step(self, ticks=1):
        """Whole ticks. A dreaming Golem first sleeps to the end."""
        golem = self.golem
        last = golem.ticks[-1].number + ticks
        self.run_until(lambda: golem.ticks[-1].number >= last or golem.death)

    def pause(self):
        """Stops ticking; it still answers pings, requests and steers."""
        self.sync()
        self.ticking = False
        self.sync()

    def play(self):
        self.sync()
        self.ticking = True
        self.sync()

    def force_permit(self):
        """A pending permit to buy ETH; returns its id."""
        with self.present() as golem:
            usd = round(golem.portfolio.cash / 10, 2)
            return trading.propose(golem, Intent("buy", "Uniswap", "ETH", usd, "it looked cheap")).id

    def commit(self, permit_id):
        with self.present() as golem:
            for limit in (golem.settings["max_gas_usd"], golem.settings["max_slippage_bps"]):
                limit.value = limit.high
            return trading.commit(golem, golem.permits[permit_id])

    def force_trade(self):
        """Buys ETH now; slippage makes NAV change."""
        return self.commit(self.force_permit())

    def force_halt(self):
        with self.present() as golem:
            orders.halt(golem)

    def force_dream(self, phase="Nrem"):
        golem = self.golem
        golem.dream_wanted = None if golem.dream else "owner"
        self.run_until(lambda: golem.dream and golem.dream.phase == phase)

    def finish_dream(self):
        """Also needed after a `wake` while it is held still."""
        self.run_until(lambda: not self.golem.dream)

    def force_death(self, phase="Acceptance", cause="economic"):
        with self.present() as golem:
            dying.die(golem, cause)
            golem.hurry()
        self.run_until(lambda: golem.death.phase == phase)

    def finish_dying(self):
        """To its last event; a second later it hangs up on everyone, for good."""
        dying.die(self.golem, "economic")
        self.run_until(lambda: self.golem.dead)

    # Its words

    def set_name(self, name):
        self.golem.identity.name = name

    def set_id(self, golem_id):
        self.golem.identity.id = golem_id

    def say(self, text):
        with self.present() as golem:
            speech.say(golem, text, free=True)

    def emit(self, tag, /, **fields):
        """Any event, numbered and kept for replay like its own."""
        with self.present() as golem:
            golem.emit(tag, **fields)

    def send_raw(self, frame):
        for feed in self.feeds:
            feed.send(frame.encode() if isinstance(frame, str) else frame)

    # Faults

    def skew_clock(self, seconds):
        self.sync()
        change, self.skew = seconds - self.skew, seconds
        self.golem.life.shift(change)
        self.golem.voice.shift(change)
        self.golem.now += change
        self.sync()

    def restart_sequence(self):
        """As after a reboot: sockets drop, the replay ring is empty and numbers start again."""
        self.drop_sockets()
        self.golem.fabric.sequence = 0
        self.golem.fabric.ring.clear()
        self.emit("lifecycle.booted", generation=self.golem.identity.generation, config_hash="restarted")

    def overflow_replay(self):
        """So many events that nothing sent before can be replayed."""
        with self.present() as golem:
            for _ in range(golem.fabric.ring.maxlen + 1):
                golem.emit("clock.gamma_tick", interval_ms=5000, arousal=0.0, signals_sampled=0)

    def drop_sockets(self):
        for link in list(self.links):
            link.abort()

    def cut_before_effect(self):
        """The next command arrives, is not carried out, and its connection is cut."""
        self._faults.append("cut before")

    def cut_after_effect(self):
        """The next command is carried out, and its connection is cut before the answer."""
        self._faults.append("cut after")

    def never_answer(self, *, effect=True):
        self._faults.append("hang after" if effect else "hang before")

    async def carry_out(self, command, effect):
        self.commands.append(command)
        fault = self._faults.popleft() if self._faults else ""
        reply = None
        if not fault.endswith("before"):
            self.effects.append(command)
            reply = await super().carry_out(command, effect)
        if fault.startswith("cut"):
            raise ConnectionAbortedError
        if fault.startswith("hang"):
            await asyncio.Event().wait()
        return reply


class Simulator:
    def __init__(self, server):
        self.server = server
        self._tokens = list(server.gate.tokens)
        self._closing = None

    def __getitem__(self, index):
        return self.server.stations[index]

    def __getattr__(self, name):
        return getattr(self[0], name)

    @property
    def port(self):
        return self.server.port

    async def start(self):
        """On the same port as before, with the same Golems."""
        await self.server.start("127.0.0.1", self.server.port)
        for controlled in self.server.stations:
            controlled.url = f"http://127.0.0.1:{self.port}{self.server.path_of(controlled)}"
        self._closing = asyncio.create_task(self._close_when_all_gone())

    async def _close_when_all_gone(self):
        await self.server.all_gone()
        await asyncio.shield(self.server.stop())

    async def stop(self):
        self._closing.cancel()
        await self.server.stop()

    def reject_tokens(self):
        """Every token gets 401 from now on, and open sockets drop."""
        self.server.gate.tokens = ["a token that nobody holds"]
        for controlled in self.server.stations:
            controlled.drop_sockets()

    def accept_tokens(self, *tokens):
        """These, or with none given those that it started with."""
        self.server.gate.tokens = list(tokens or self._tokens)


@asynccontextmanager
async def running(
    *, golems=1, scenario="stable", seed=1, speed=1.0, ticking=False, plain=False, tokens=(), past_ticks=40,
    ping_seconds=30.0, issuer=None,
):  # fmt: skip
    """At speed 1 its tick interval is 30 to 120 s, so one held still does not look stale."""
    server = Server(
        seed=seed,
        speed=speed,
        plain=plain,
        tokens=tokens,
        issuer=issuer,
        ping_seconds=ping_seconds,
        station=ControlledGolem,
    )
    scenarios = scenarios_named(scenario)
    for index in range(golems):
        chosen = scenarios[index % len(scenarios)]
        controlled = server.add(
            name_for(index), replace(chosen, past_ticks=min(past_ticks, chosen.past_ticks))
        )
        controlled.ticking = ticking
        if not ticking and controlled.golem.mode == "Waking":
            controlled.run_until(lambda golem=controlled.golem: golem.fsm == "Idle")
    simulator = Simulator(server)
    await simulator.start()
    try:
        yield simulator
    finally:
        await simulator.stop()
