"""Everything that one Golem is. The modules beside this one act on it."""

from collections import Counter, deque
from collections.abc import Callable
from random import Random
from typing import Any

import msgspec

from bardo_kit.feed import Frame, ReplayBuffer
from simulator.model.agenda import Agenda, Process
from simulator.model.budget import Budget
from simulator.model.cache import DecisionCache
from simulator.model.config import settings_for
from simulator.model.custody import Custody
from simulator.model.grimoire import Grimoire
from simulator.model.identity import draw_identity, draw_kin, hex_id
from simulator.model.loops import Loops
from simulator.model.market import Market
from simulator.model.mood import Mood, clamp
from simulator.model.portfolio import Portfolio
from simulator.model.predictions import Oracle
from simulator.model.probes import default_probes
from simulator.model.records import (
    Cost,
    Death,
    Dream,
    Fault,
    InferenceCall,
    Json,
    Pad,
    Permit,
    Tick,
    Trade,
)
from simulator.model.scenarios import HOUR, Scenario
from simulator.model.vitals import HAYFLICK_TICKS, Vitals

TYPICAL_TICK_SECONDS = 60.0
TYPICAL_TICK_COST = 0.006
DAILY_TURNOVER = 20
KEPT_RECORDS = 600


class Golem:
    """Times and rates are real ones: `speed` shortens its waits, and `real()` converts them."""

    def __init__(self, name: str, scenario: Scenario, seed: str, speed: float, now: float) -> None:
        """As it was at the start of its recorded past, which ends at `now`."""
        self.scenario = scenario
        self.seed = seed
        self.speed = speed
        self.rng = Random(f"{seed}/life")
        self.phrasing = Random(f"{seed}/words")  # apart, so that being asked does not change its life
        past_seconds = scenario.past_ticks * TYPICAL_TICK_SECONDS
        self.now = now - self.real(past_seconds)
        self.tick = max(0, round((1 - scenario.stochastic) * HAYFLICK_TICKS) - scenario.past_ticks)
        born_at = self.now - self.tick * TYPICAL_TICK_SECONDS
        self.identity = draw_identity(self.rng, name, scenario.generation, born_at)
        self.peers, self.ancestors = draw_kin(self.rng, self.identity, self.now)
        self.settings = settings_for(speed, scenario.generation, self.rng)
        self.custody = Custody(self.rng, self.now)

        self.market = Market(Random(f"{seed}/market"), scenario.regimes)
        self.portfolio = Portfolio(round(scenario.capital * self.rng.uniform(0.85, 1.15), 2))
        balance = scenario.economic * scenario.endowment + scenario.past_ticks * TYPICAL_TICK_COST
        self.budget = Budget(balance, scenario.endowment, self.now, self.real(6 * HOUR))
        self.vitals = Vitals(scenario, past_seconds)
        self.mood = Mood(scenario.temperament)
        self.probes = default_probes()
        self.cache = DecisionCache()
        self.grimoire = Grimoire()
        self.oracle = Oracle(seed, scenario)
        self.loops = Loops(self)

        self.extended = False  # whether its `x.*` events are sent
        self.fsm = "Idle"
        self.interval = TYPICAL_TICK_SECONDS  # until the next tick, at speed 1
        self.halted = False
        self.halted_at: float | None = None
        self.alerts = 0.0  # from its clade, fading
        self.report = 0.0  # from its replicant, fading
        self.signals: dict[str, float] = {}
        self.followups: deque[tuple[str | None, str]] = deque()  # request id and text
        self.replies: deque[tuple[str | None, str, int]] = deque()  # request id, text and tier
        self.amendments: list[str] = []  # to its strategy
        self.steered = False  # since its last decision
        self.dream: Dream | None = None
        self.dream_wanted: str | None = None  # the trigger
        self.dream_topic: str | None = None
        self.wake_wanted = False
        self.wakes_at = self.now
        self.last_dream_tick = self.tick
        self.death: Death | None = None
        self.successor_id: str | None = None

        self.ticks: deque[Tick] = deque(maxlen=KEPT_RECORDS)
        self.permits: dict[str, Permit] = {}
        self.trades: deque[Trade] = deque(maxlen=KEPT_RECORDS)
        self.calls: deque[InferenceCall] = deque(maxlen=KEPT_RECORDS)
        self.dreams: deque[Dream] = deque(maxlen=40)
        self.faults: deque[Fault] = deque(maxlen=20)
        self.regime_changes: deque[tuple[float, int, str]] = deque(maxlen=40)
        self.regime_ticks: Counter[str] = Counter()
        self.achievements: dict[str, float] = {}  # when each was unlocked
        self.counts: Counter[str] = Counter()

        self.fabric = ReplayBuffer()
        self.life = Agenda()
        self.voice = Agenda()  # apart from `life`, so that it can answer while a test holds it still
        self.listeners: list[Callable[[Json], None]] = []  # told of every event
        self.tick_observers: list[Callable[[Tick], None]] = []  # told of every finished tick

    @property
    def mode(self) -> str:
        return "Dying" if self.death else "Dreaming" if self.dream else "Waking"

    @property
    def dead(self) -> bool:
        return self.death is not None and self.death.ended_at is not None

    @property
    def pending(self) -> list[Permit]:
        return [permit for permit in self.permits.values() if permit.state == "pending"]

    @property
    def cap(self) -> float:
        return self.setting("daily_cap_usdc")

    @property
    def spending_limit(self) -> float:
        """What its delegation lets it put into positions in a day."""
        return round(self.portfolio.capital * DAILY_TURNOVER * self.speed)

    @property
    def dream_urgency(self) -> float:
        return min(1.0, (self.tick - self.last_dream_tick) / self.setting("dream_interval_ticks"))

    @property
    def credit_hours(self) -> float:
        return max(0.0, self.budget.balance) / max(self.budget.burn_per_hour(self.now), 1e-6)

    def hours_left(self) -> dict[str, float]:
        """Until each clock runs out, at today's rates."""
        return {
            "economic": self.credit_hours,
            "epistemic": self.real(self.vitals.mind_seconds) / HOUR,
            "stochastic": self.real(max(0, HAYFLICK_TICKS - self.tick) * TYPICAL_TICK_SECONDS) / HOUR,
        }

    @property
    def life_hours(self) -> float:
        return 0.0 if self.death else min(self.hours_left().values())

    def real(self, seconds: float) -> float:
        return seconds / self.speed

    def setting(self, key: str) -> float:
        return self.settings[key].value

    def configure(self, key: str, value: float) -> str:
        """Holds the value to the setting's range, and says what it became."""
        setting = self.settings[key]
        setting.value, setting.changed_at = clamp(value, setting.low, setting.high), self.now
        self.counts["config"] += 1
        self.emit("system.config_reloaded", changes=[key])
        return f"{setting.label} is now {setting.shown}."

    def next_id(self, prefix: str) -> str:
        self.counts[prefix] += 1
        return f"{prefix}-{self.counts[prefix]}"

    def new_hash(self) -> str:
        return f"0x{hex_id(self.rng, 64)}"

    def charge(self, category: str, usd: float) -> float:
        self.budget.charge(Cost(self.now, self.tick, category, usd))
        return usd

    def feel(self, push: Pad, trigger: str) -> None:
        self.mood.push(push, self.setting("sensitivity"))
        self.mood.trigger = trigger

    def emit(self, tag: str, /, **fields: Any) -> None:
        if not self.extended and tag.startswith("x."):
            return
        self.fabric.sequence += 1
        event: Json = {
            "type": tag,
            "timestamp": int(self.now * 1000),
            "golem_id": self.identity.id,
            "sequence": self.fabric.sequence,
            "tick": self.tick,
        }
        for key, value in fields.items():
            event[key] = round(value, 6) if type(value) is float else value
        self.fabric.ring.append(Frame(self.fabric.sequence, tag, msgspec.json.encode(event)))
        for listener in self.listeners:
            listener(event)

    def start(self, process: Process) -> None:
        self.life.start(process, self.now)

    def advance(self, now: float, *, voice_only: bool = False) -> None:
        """Lives up to `now`. Each event is stamped with the moment at which it was due."""
        agendas = (self.voice,) if voice_only else (self.life, self.voice)
        while due := [(at, agenda) for agenda in agendas if (at := agenda.next_at) is not None and at <= now]:
            self.now, agenda = min(due, key=lambda entry: entry[0])
            agenda.step()
        self.now = now

    def hurry(self) -> bool:
        """Takes the next step of its life at once. False when there is none."""
        if (at := self.life.next_at) is None:
            return False
        self.life.shift(self.now - at)
        self.life.step()
        return True
