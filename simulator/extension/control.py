"""COMMAND: whether it trades, its strategy, its words on each screen, and its sleep and death."""

from collections.abc import Callable

from simulator.extension.part import Done, Part, ms, text
from simulator.model import dying, heeding, inference, speech, words
from simulator.model.golem import Golem
from simulator.model.heartbeat import HALTED_REASON
from simulator.model.records import Json, Tick

REMARK_TICKS = 12
# What it would say about each screen.
TOPICS: tuple[tuple[Callable[[Golem], str], tuple[str, ...]], ...] = (
    (words.status, ("hearth.overview", "command.steer", "command.effects", "command.hermes")),
    (words.signals, ("hearth.signals", "mind.pipeline")),
    (words.spending, ("hearth.operations", "hearth.status", "mind.inference", "soma.budget")),
    (words.learnt, ("mind.grimoire", "mind.playbook", "mind.dreams", "world.lethe", "world.bazaar")),
    (words.market, ("mind.chain", "mind.technical", "soma.sanctum")),
    (words.holdings, ("soma.portfolio", "soma.custody")),
    (words.decisions, ("soma.trades",)),
    (words.kin, ("world.solaris", "world.clade", "world.bloodstains", "fate.lineage", "fate.graveyard")),
    (words.lifespan, ("fate.mortality",)),
    (words.introduction, ("fate.achievements",)),
    (words.strategy, ("command.config",)),
)


def _remark(golem: Golem, topic: str, said: str) -> Json:
    return {
        "topic": topic,
        "text": said,
        "at": ms(golem.now),
        "tick": golem.tick,
        "emotion": golem.mood.emotion,
    }


def _perspective(golem: Golem) -> Json:
    remarks = {topic: said for speak, topics in TOPICS for said in [speak(golem)] for topic in topics}
    for position in golem.portfolio.positions.values():
        remarks[f"position:{position.id}"] = (
            f"I opened this because {position.reason}. It stands at {position.pnl:+,.2f} USDC."
        )
    for trade in list(golem.trades)[-30:]:
        remarks[f"trade:{trade.id}"] = f"{words.decision(trade)} I felt {trade.emotion.lower()}."
    return {"remarks": [_remark(golem, topic, said) for topic, said in remarks.items()]}


def _control(golem: Golem) -> Json:
    return {
        "trading": "halted" if golem.halted else "active",
        "since": ms(golem.halted_at),
        "reason": HALTED_REASON if golem.halted else "",
        "strategy": words.strategy(golem),
        "followups": [
            {"request_id": request_id, "text": said} for request_id, said in golem.followups if request_id
        ],
        "badge": inference.badge(golem.calls[-1]) if golem.calls else None,
    }


def build(golem: Golem) -> Part:
    def remark(tick: Tick) -> None:
        if tick.number % REMARK_TICKS == 0:
            speak, topics = TOPICS[tick.number // REMARK_TICKS % len(TOPICS)]
            golem.emit("x.remark", **_remark(golem, topics[0], speak(golem)))

    def adjust(body: Json) -> Done:
        answer = heeding.amend_strategy(golem, text(body, "text"))
        speech.say(golem, answer, body.get("request_id"))
        return Done(answer)

    def force_dream(_: Json) -> Done:
        golem.dream_wanted = "owner"
        return Done("It is falling asleep.")

    def end(cause: str, reason: str) -> Done:
        dying.die(golem, cause)
        return Done(reason)

    golem.tick_observers.append(remark)
    return Part(
        resources={"control": lambda _: _control(golem), "perspective": lambda _: _perspective(golem)},
        actions={
            "strategy.adjust": adjust,
            "dream.force": force_dream,
            "life.dissolve": lambda _: end("dissolved", "It has begun to settle its affairs."),
            "life.kill": lambda _: end("killed", "It is stopped, and its positions stay open."),
        },
        while_dreaming=("life.kill",),
        while_dying=("life.kill",),
    )
