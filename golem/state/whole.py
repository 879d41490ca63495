"""All that we know of one Golem, as one immutable value."""

from msgspec import Struct

from golem.left_out import LeftOut
from golem.state import activity, parts, records
from golem.values import Mode, Phase


class GolemState(Struct, frozen=True, omit_defaults=True):
    """All that we know of a Golem; at first nothing. A part or log that did not change keeps its identity.

    The service stores it as JSON, so a new field needs a default and an old one keeps its type.
    """

    version: int = 0
    stream: activity.Stream = activity.Stream()
    left_out: LeftOut = ()  # of the parts below, by the snapshots that last carried them

    identity: parts.Identity = parts.Identity()
    control: parts.Control = parts.Control()
    heartbeat: parts.Heartbeat = parts.Heartbeat()
    vitality: parts.Vitality = parts.Vitality()
    mood: parts.Mood = parts.Mood()
    dream: parts.Dream = parts.Dream()
    hypnagogia: parts.Hypnagogia = parts.Hypnagogia()
    cognition: parts.Cognition = parts.Cognition()
    performance: parts.Performance = parts.Performance()
    memory: parts.Memory = parts.Memory()
    clade: parts.Clade = parts.Clade()
    economic: parts.Economic = parts.Economic()
    death: parts.Death = parts.Death()
    context: activity.Context = activity.Context()
    inference: activity.Inference = activity.Inference()
    oracle: activity.Oracle = activity.Oracle()
    cortical: activity.Cortical = activity.Cortical()
    lifecycle: activity.Lifecycle = activity.Lifecycle()

    ticks: tuple[records.Tick, ...] = ()
    trades: tuple[records.Trade, ...] = ()
    permits: tuple[records.Permit, ...] = ()
    tools: tuple[records.ToolRun, ...] = ()
    dreams: tuple[records.DreamCycle, ...] = ()
    knowledge: tuple[records.Knowledge, ...] = ()
    calls: tuple[records.InferenceCall, ...] = ()
    cache_hits: tuple[records.CacheHit, ...] = ()
    pheromones: tuple[records.Pheromone, ...] = ()
    bloodstains: tuple[records.Bloodstain, ...] = ()
    listings: tuple[records.MarketListing, ...] = ()
    achievements: tuple[records.Achievement, ...] = ()
    predictions: tuple[records.Prediction, ...] = ()
    markers: tuple[records.SomaticMarker, ...] = ()
    notices: tuple[records.Notice, ...] = ()
    replies: tuple[records.Reply, ...] = ()
    gaps: tuple[records.Gap, ...] = ()
    custody: tuple[records.Entry, ...] = ()  # custody.*
    syncs: tuple[records.Entry, ...] = ()  # the Clade's syncs, alerts and deaths
    playbook: tuple[records.Entry, ...] = ()  # promotions, demotions, evolutions and Curator cycles
    learning: tuple[records.Entry, ...] = ()  # the Oracle's loop states and promotions
    corrections: tuple[records.Entry, ...] = ()  # the Oracle's corrections
    journal: tuple[records.Entry, ...] = ()  # phase, regime and mood changes, milestones, boots and the like
    extension: tuple[records.Entry, ...] = ()  # the latest `x.*` event of each name and topic

    def latest(self, name: str) -> records.Entry | None:
        """The newest extension event called `name`, such as `x.badge`."""
        return next((entry for entry in reversed(self.extension) if entry.type == name), None)

    @property
    def mode(self) -> Mode | None:
        """Its mode. It is dead only by the Golem's own word, never by its silence."""
        if self.death.died_at is not None:
            return Mode.DEAD
        if self.death.protocol_active:
            return Mode.DYING
        return self.dream.mode

    @property
    def phase(self) -> Phase | None:
        if self.vitality.phase is None and self.vitality.composite is not None:
            return Phase.of(self.vitality.composite)
        return self.vitality.phase

    @property
    def paper(self) -> bool:
        """Whether it has said that its money is not real."""
        return bool(self.identity.paper)

    @property
    def tick(self) -> int | None:
        return self.heartbeat.tick_number

    @property
    def heard_at(self) -> float | None:
        """When the newest thing that we know was true."""
        known = [at for at in (self.stream.heard_at, self.stream.snapshot_at) if at is not None]
        return max(known, default=None)

    @property
    def runway_hours(self) -> float | None:
        """How long its credit lasts."""
        economic = self.economic
        if self.mode is Mode.DEAD:
            return None
        if economic.projected_ttl_hours is not None:
            return economic.projected_ttl_hours
        if economic.balance_usdc is not None and (economic.burn_rate_per_hour or 0) > 1e-9:
            return max(economic.balance_usdc, 0) / (economic.burn_rate_per_hour or 1)
        return self.vitality.projected_life_hours

    @property
    def open_permits(self) -> tuple[records.Permit, ...]:
        return tuple(permit for permit in self.permits if permit.status == "open")

    @property
    def current_dream(self) -> records.DreamCycle | None:
        if self.mode is Mode.DREAMING and self.dreams and self.dreams[-1].ended_at is None:
            return self.dreams[-1]
        return None
