"""Which function answers each of the Oracle's routes, and the gates and loops themselves."""

from statistics import fmean

from simulator.extension.oracle.evaluation import Evaluation
from simulator.extension.oracle.forager import Forager
from simulator.extension.oracle.reviews import Reviews
from simulator.extension.part import Part, entry_ref
from simulator.model.golem import Golem
from simulator.model.loops import LOOPS
from simulator.model.predictions import GATE_WINDOW, REQUIRED_MARGIN, Domain
from simulator.model.records import Json
from simulator.model.scenarios import DAY

RESOLUTIONS_PER_TICK = 2.25


def _gate(domain: Domain) -> Json:
    count = min(domain.resolved, GATE_WINDOW)
    return {
        "category": domain.name,
        "open": domain.trusted,
        "margin": domain.margin if count else None,
        "required_margin": REQUIRED_MARGIN,
        "reason": ""
        if domain.trusted
        else f"its last {count} predictions do not beat doing nothing by enough",
    }


def _loop(golem: Golem, number: int) -> Json:
    (name, tier, every), loop = LOOPS[number], golem.loops.loops[number]
    runs = [good for at, good in loop.runs if at > golem.now - DAY]
    ticks = sum(tick.at > golem.now - DAY for tick in golem.ticks)
    if len(golem.ticks) == golem.ticks.maxlen:
        runs = [good for at, good in loop.runs if at >= max(golem.ticks[0].at, golem.now - DAY)]
    entries = golem.grimoire.entries
    known = [entries[key] for key, _ in loop.companions.most_common(8) if key in entries]
    return {
        "id": number,
        "name": name,
        "tier": tier,
        "frequency": "every resolution"
        if number == 1
        else "every dream"
        if tier == "dream"
        else f"every {every} ticks",
        "active": loop.active,
        "last_result": loop.result,
        "runs_24h": len(runs),
        "expected_24h": round(ticks * (RESOLUTIONS_PER_TICK if number == 1 else 1 / every)),
        "success_rate": fmean(runs) if runs else None,
        "category": loop.category,
        "correlations": [entry_ref(entry) for entry in known[:3]],
    }


def workings(golem: Golem) -> Json:
    return {
        "gates": [_gate(domain) for domain in golem.oracle.domains],
        "loops": [_loop(golem, number) for number in LOOPS],
    }


def build(golem: Golem) -> Part:
    forager, reviews = Forager(golem), Reviews(golem)
    evaluation = Evaluation(golem, forager)
    golem.tick_observers += [forager.observe, reviews.observe, evaluation.observe]
    return Part(
        resources={
            "oracle": lambda _: workings(golem),
            "oracle/attention": lambda _: forager.body(),
            "oracle/reviews": lambda _: reviews.body(),
            "oracle/evaluation": lambda _: evaluation.body(),
        }
    )
