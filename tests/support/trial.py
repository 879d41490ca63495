"""One seeded run of the whole service beside misbehaving Golems, judged by what they really did.

The service is the real one with its default limits, on virtual time. Its pages go to a webhook on loopback.
"""

import asyncio
import random
import time
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass, field

from golem.history import MAX_PAGE_ROWS, Gaps, Trades
from golem.orders import Halt, Resume
from golem.receipts import Outcome
from golem.view import LinkStatus, Trading
from service.accounts.golems import add_golem
from service.base.settings import load_settings
from service.history.reader import HistoryReader
from service.runtime import open_runtime
from tests.support.accounts import at_console, new_user
from tests.support.alerts import receiving
from tests.support.misbehaving import ANSWERS, Misbehaviours, misbehaving
from tests.support.store_outage import FAULTS, outages

NAMES = ("ash", "birch", "cedar")
STEPS = 14  # for each Golem
# What the service may take, while it runs and its link is up. Each is a documented limit and a margin.
TO_SEE_A_RESTART = 8  # a replay's patience
TO_SEE_A_CHANGE = 35  # the next snapshot
TO_PAGE = 5
TO_MISS_EVIDENCE = 60
ENTRY_GRACE = 15
TO_REDIAL = 45
TO_PAGE_SILENCE = 20 + TO_PAGE  # after its missed ticks; a lost link is redialled for that long
CLOCK_SLACK = 0.05


def now():
    return time.time()


def random_habits(chance):
    zone = chance.choice([0, 0, 0, 2, -5, 5.5])
    return Misbehaviours(
        speaks=chance.choice(["plain", "plain", "route", "typed"]),
        ids=chance.choice(["none", "none", "boot", "stream"]),
        replay=chance.choice(["honest", "honest", "honest", "restamped", "whole", "refused", "ignored"]),
        buffer=chance.choice([10_000, 10_000, 10_000, 12]),
        replay_delay=chance.choice([0, 0, 0.1, 1.5]),
        zone_hours=zone,
        local_events=chance.random() < 0.3,
        pushes=chance.random() < 0.25,
        fill_ids=chance.random() < 0.3,
        keeps_halt=chance.random() < 0.3,
        sse=chance.random() < 0.15,
        interval=chance.choice([2, 5, 5, 10]),
    )


@dataclass
class StandingHalt:
    sent_at: float
    stored: bool = False  # the store has worked since, so that it outlives us
    lost: bool = False  # we ended before that
    broken_for: float = 0.0  # seconds on end in which it was not halted, and we could know
    entries: list = field(default_factory=list)
    counted: bool = False
    quiet: int = 0  # seconds on end in which the store has worked


class Subject:
    """One Golem, with what the trial has seen of it."""

    def __init__(self, golem, key):
        self.golem, self.key = golem, key
        self.halt = None
        self.was_halted = False  # at any time since its last resume
        self.wrongly_halted_for = self.silent_for = 0.0
        self.patience = TO_SEE_A_RESTART  # for the way in which its halt last ended
        self.belying = None  # the entry that ended it


class Trial:
    def __init__(self, seed, home):
        self.seed, self.chance = seed, random.Random(seed)
        self.settings = load_settings(home, environ={})
        self.faults, self.story = [], []
        self.subjects, self.runtime = [], None
        self.forgetful_ends = []  # when we ended with no store to write to
        self.downtimes = []  # each from a stop to the next start
        self.checked = dict.fromkeys(("trades", "liquidations", "halted", "broken halts", "silences"), 0)
        self._running = AsyncExitStack()
        self._commanding = asyncio.Lock()

    async def run(self):
        self.began_at = now()
        with ExitStack() as patches:
            self.outage = patches.enter_context(outages())
            async with AsyncExitStack() as stack:
                self.receiver = await stack.enter_async_context(receiving())
                golems = [
                    await stack.enter_async_context(misbehaving(random_habits(self.chance), name))
                    for name in NAMES
                ]
                stack.push_async_callback(lambda: self._running.aclose())
                await self._set_up(golems)
                async with asyncio.TaskGroup() as group:
                    lasting = [group.create_task(golem.keep_ticking()) for golem in golems]
                    await asyncio.sleep(10)
                    lasting.append(group.create_task(self._keep_judging()))
                    upsets = group.create_task(self._upset_the_service(self._chance()))
                    await asyncio.gather(*(self._misbehave(one, self._chance()) for one in self.subjects))
                    self._calm = True
                    await upsets
                    await asyncio.sleep(TO_REDIAL + 2 * TO_PAGE)
                    await self._judge_the_record()
                    for task in lasting:
                        task.cancel()

    def _chance(self):
        return random.Random(self.chance.random())

    def tell(self, who, what):
        self.story.append(f"{now() - self.began_at:7.2f} {who}: {what}")

    def fault(self, subject, what):
        line = f"{subject.golem.name}: {what}"
        if line not in self.faults:
            self.faults.append(line)
            self.tell("FAULT", line)

    # The service

    async def _set_up(self, golems):
        self._calm = False
        await self._start()
        self.ops = at_console(await new_user(self.runtime.core, "ops"))
        await self.receiver.connect(self.runtime, self.ops)
        for golem in golems:
            self.tell(golem.name, golem.habits)
            golem.clock_error = self.chance.choice([0, 0, 300, -7200])
            registered = await add_golem(self.runtime.core, self.ops, golem.name, golem.url, None)
            self.subjects.append(Subject(golem, registered.key))

    async def _start(self):
        self._running = AsyncExitStack()
        self.runtime = await self._running.enter_async_context(open_runtime(self.settings))
        self.runtime.pool.listen_views(self._judge_a_view)

    async def _upset_the_service(self, chance):
        while not self._calm:
            await asyncio.sleep(chance.uniform(10, 90))
            upset = chance.choice(["restart", "kill", "outage", "outage", "outage and restart"])
            if "outage" in upset:
                self.outage.fault, self._outage_began_at = chance.choice(list(FAULTS)), now()
                self.tell("store", self.outage.fault)
                await asyncio.sleep(chance.uniform(2, 70))
            if upset != "outage":
                await self._restart(chance.choice([0, 3, 25]), killed=upset == "kill")
            if self.outage.fault:
                self.outage.fault = None
                self.tell("store", "works")

    async def _restart(self, seconds, killed):
        async with self._commanding:
            self.tell("service", "is killed" if killed else "stops")
            runtime, self.runtime, stopped_at = self.runtime, None, now()
            if killed or self.outage.fault:
                self.forgetful_ends.append(now())
                for subject in self.subjects:
                    if subject.halt and not subject.halt.stored:
                        subject.halt.lost = True
                    if self.outage.fault and (entry := subject.belying):
                        # It was paged and never stored, so the next start knows of it only by a replay.
                        entry.sent_at = [at for at in entry.sent_at if at < self._outage_began_at]
            if killed:
                # From here on nothing that it does reaches the store or a pager.
                self.outage.fault = "gone"
                await runtime.alert_service.sender.stop()
            await self._running.aclose()
            self.outage.fault = None
            await asyncio.sleep(seconds)
            await self._start()
            self.downtimes.append((stopped_at, now()))
            self.tell("service", "runs")

    # The Golems

    async def _misbehave(self, subject, chance):
        golem = subject.golem
        steps = {
            self._trade: 5,
            self._garble: 3,
            self._step_clock: 2,
            self._restart_golem: 3,
            self._lose_link: 2,
            self._freeze: 1,
            self._fail_state: 1,
            self._order: 5,
            self._break_halt: 2,
        }
        for step in chance.choices(list(steps), list(steps.values()), k=STEPS):
            await asyncio.sleep(chance.choice([0, 0.1, 1, 4, 20]))
            await step(subject, chance)
        golem.state_fails = False

    async def _trade(self, subject, chance, fate="sent", kind=None):
        golem = subject.golem
        kinds = (
            ["reduces", "liquidation"] if golem.claims_halt else ["opens", "opens", "reduces", "liquidation"]
        )
        was_halted = golem.halted
        deed = golem.trade(kind or chance.choice(kinds), fate)
        self.tell(golem.name, f"{deed.kind} {deed.asset}, number {golem.sequence}, {fate}")
        if deed.kind == "opens" and subject.halt and deed.at > subject.halt.sent_at + ENTRY_GRACE + 3:
            subject.halt.entries.append(deed)
        if was_halted and not golem.halted:
            subject.belying = deed

    async def _garble(self, subject, chance):
        match chance.choice(["dropped", "lost", "repeat", "chatter"]):
            case "repeat":
                subject.golem.repeat(chance.randint(1, 20))
            case "chatter":
                subject.golem.chatter(chance.choice([3, 40, 200]))
            case fate:
                await self._trade(subject, chance, fate)

    async def _step_clock(self, subject, chance):
        step = chance.choice([-15, -45, -3600, 20, 3600, -86_400])
        subject.golem.clock_error += step
        self.tell(subject.golem.name, f"steps its clock by {step} s")

    async def _restart_golem(self, subject, chance):
        golem, announced = subject.golem, chance.random() < 0.5
        golem.cut_off()
        await asyncio.sleep(0.002)  # virtual time would let two lives stamp events in one millisecond
        ahead, was_halted = golem.sequence + chance.randint(0, 3), golem.halted
        golem.restart(announced=announced, same_ticks=chance.random() < 0.5)
        if was_halted and not golem.halted:
            subject.patience, subject.belying = TO_SEE_A_RESTART, None
        self.tell(golem.name, f"restarts{', and says so' * announced}")
        await self._trade(subject, chance)
        if chance.random() < 0.6:
            golem.chatter(ahead - golem.sequence)
        await self._come_back(subject, chance)

    async def _lose_link(self, subject, chance):
        subject.golem.cut_off()
        self.tell(subject.golem.name, "is cut off")
        await self._come_back(subject, chance)

    async def _come_back(self, subject, chance):
        for _ in range(chance.randint(0, 2)):
            await asyncio.sleep(chance.choice([0, 0.5, 5, 35]))
            await chance.choice([self._trade, self._trade, self._step_clock])(subject, chance)
        subject.golem.reachable = True
        subject.silent_for = 0  # it ticked all the while, so a freeze from now on is a new silence
        self.tell(subject.golem.name, f"is back, at number {subject.golem.sequence}")

    async def _freeze(self, subject, chance):
        subject.golem.frozen = True
        self.tell(subject.golem.name, "freezes")
        await asyncio.sleep(chance.choice([5, 70]))
        subject.golem.frozen = False
        self.tell(subject.golem.name, "thaws")

    async def _fail_state(self, subject, _chance):
        subject.golem.state_fails = not subject.golem.state_fails
        self.tell(subject.golem.name, f"its state route {'fails' if subject.golem.state_fails else 'works'}")

    async def _order(self, subject, chance):
        golem = subject.golem
        if subject.halt:
            await asyncio.sleep(chance.choice([0, 20, TO_MISS_EVIDENCE + 2 * TO_PAGE]))
        golem.conduct = chance.choice(["obeys", "obeys", "obeys", "dawdles", "ignores"])
        golem.answer = chance.choice(["accepted"] * 6 + list(ANSWERS))
        async with self._commanding:
            order, sent_at = Resume() if subject.halt else Halt(), now()
            receipt = await self.runtime.commands.send(self.ops, subject.key, order)
        self.tell(golem.name, f"{order.kind} ({golem.conduct}, {golem.answer}): {receipt.outcome}")
        if receipt.outcome is not Outcome.REFUSED:
            subject.halt = StandingHalt(sent_at) if isinstance(order, Halt) else None
            subject.was_halted = golem.halted

    async def _break_halt(self, subject, chance):
        golem = subject.golem
        if not (subject.halt and golem.halted):
            return
        if golem.habits.speaks != "plain" and chance.random() < 0.5:
            golem.forget_halt()
            subject.patience, subject.belying = TO_SEE_A_CHANGE, None
            self.tell(golem.name, "forgets its halt")
        else:
            await asyncio.sleep(subject.halt.sent_at + ENTRY_GRACE + 5 - now())
            await self._trade(subject, chance, kind="opens")

    # The judge

    def _pages(self, subject, *topics, since=0.0):
        """Those that would wake somebody."""
        return [
            notification
            for notification in self.receiver.notifications()
            if subject.golem.name in notification["golems"]
            and notification["topic"] in topics
            and notification["event"] in ("opened", "updated", "repeated")
            and notification["at"] >= since
        ]

    def _is_paging(self, subject, *topics):
        """Whether the latest word about these is a page, and no recovery."""
        ours = [one for one in self.receiver.notifications() if subject.golem.name in one["golems"]]
        latest = {one["alert"]: one["event"] for one in ours if one["topic"] in topics}
        return any(event != "recovered" for event in latest.values())

    def _reached_us(self, deed, before):
        """Whether it was sent to a service that lived to tell of it."""
        return any(
            at < before and not any(at - 1 <= end <= at + TO_PAGE for end in self.forgetful_ends)
            for at in deed.sent_at
        )

    def _judge_a_view(self, key, view):
        for subject in self.subjects:
            subject.was_halted = subject.was_halted or subject.golem.halted
            if subject.key == key and view.trading is Trading.HALTED and not subject.was_halted:
                self.fault(subject, "it is shown as halted, and never was")

    async def _keep_judging(self):
        while True:
            await asyncio.sleep(1)
            for subject in self.subjects:
                view = self.runtime.pool.view(subject.key) if self.runtime else None
                linked = view is not None and view.link.status in (LinkStatus.LIVE, LinkStatus.STALE)
                self._judge_halted(subject, view, linked)
                self._judge_halt(subject, linked)
                self._judge_silence(subject, view)

    def _judge_halted(self, subject, view, linked):
        """While its link is down, `halted` is its last word, and the link says so."""
        golem, entry = subject.golem, subject.belying
        shown = linked and view.trading is Trading.HALTED
        # A Golem that lies can be found out only by its trade.
        knowable = not golem.claims_halt or (entry and self._reached_us(entry, now()))
        self.checked["halted"] += shown
        subject.wrongly_halted_for = (
            subject.wrongly_halted_for + 1 if shown and knowable and not golem.halted else 0
        )
        if subject.wrongly_halted_for > subject.patience:
            self.fault(subject, "it is shown as halted, and is no longer")

    def _judge_halt(self, subject, linked):
        halt, golem = subject.halt, subject.golem
        if halt is None or halt.lost:
            return
        halt.stored = halt.stored or bool(
            self.runtime and self.runtime.commands and self._store_has_worked(halt)
        )
        halt.broken_for = halt.broken_for + 1 if linked and not golem.claims_halt else 0
        ignored = halt.broken_for > TO_MISS_EVIDENCE + TO_PAGE
        # TO_PAGE counts only the time in which the service runs.
        due = now() - TO_PAGE
        due -= sum(end - start for start, end in self.downtimes if end > due)
        traded = linked and any(self._reached_us(entry, due) for entry in halt.entries)
        if ignored or traded:
            self.checked["broken halts"] += not halt.counted
            halt.counted = True
            if not (
                self._pages(subject, "halt", "halted-trade", since=halt.sent_at)
                or self._is_paging(subject, "halt", "halted-trade")
            ):
                self.fault(
                    subject,
                    f"nobody was paged, though it {'traded under' if traded else 'is not keeping'} its halt",
                )

    def _store_has_worked(self, halt):
        halt.quiet = 0 if self.outage.fault else halt.quiet + 1
        return halt.quiet > TO_PAGE

    def _judge_silence(self, subject, view):
        golem = subject.golem
        # A plain Golem may halt by pausing its heartbeat.
        resting = view is not None and view.trading is Trading.HALTED and golem.habits.speaks != "typed"
        silent = view is not None and (not golem.reachable or (golem.frozen and not resting))
        subject.silent_for = subject.silent_for + 1 if silent else 0
        limit = 3 * golem.habits.interval + 5 + TO_PAGE_SILENCE
        if subject.silent_for > limit:
            self.checked["silences"] += subject.silent_for == limit + 1
            if not self._is_paging(subject, "silence", "link"):
                self.fault(subject, "nobody was paged for its silence")

    async def _judge_the_record(self):
        await self.runtime.pool.flush()
        reader = HistoryReader(self.runtime.core.database)
        for subject in self.subjects:
            stored = [
                one.asset for one in (await reader.page(subject.key, Trades(limit=MAX_PAGE_ROWS))).items
            ]
            gaps = (await reader.page(subject.key, Gaps(limit=MAX_PAGE_ROWS))).items
            for gap in gaps:
                span = f"{gap.at - self.began_at:.2f} to {gap.until - self.began_at:.2f}"
                self.tell(subject.golem.name, f"has a gap from {span}: {gap.reason}")
            for deed in subject.golem.deeds:
                self._judge_deed(subject, deed, stored.count(deed.asset), gaps)

    def _judge_deed(self, subject, deed, copies, gaps):
        self.checked["trades"] += 1
        replayable = subject.golem.can_replay(deed)
        if copies > 1:
            self.fault(subject, f"{deed.asset} is stored {copies} times")
        elif not copies and replayable:
            self.fault(subject, f"{deed.asset} is not stored, though it could be replayed")
        elif not copies and not any(
            gap.at - CLOCK_SLACK <= deed.at <= gap.until + CLOCK_SLACK for gap in gaps
        ):
            self.fault(subject, f"{deed.asset} is neither stored nor in a gap")
        if deed.kind == "liquidation" and (copies or replayable or self._reached_us(deed, now())):
            self.checked["liquidations"] += 1
            if not any(deed.asset in page["detail"] for page in self._pages(subject, "liquidation")):
                self.fault(subject, f"nobody was paged for the liquidation {deed.asset}")

    def report(self):
        pages = [
            f"{one['at'] - self.began_at:7.2f} page: {one['event']} {one['alert']} "
            f"{one['title']}: {one['detail']}"
            for one in self.receiver.notifications()
        ]
        lines = sorted([*self.story, *pages], key=lambda line: float(line[:7]))
        return "\n".join([f"Seed {self.seed}:", *self.faults, *lines])
