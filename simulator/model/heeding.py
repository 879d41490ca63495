"""Acts on what it understands of free text, and answers the rest."""

import re

from simulator.model import dying, strategy, trading, words
from simulator.model.golem import Golem
from simulator.model.market import ASSETS
from simulator.model.mood import clamp
from simulator.model.records import Intent

KEPT_AMENDMENTS = 5
NICKNAMES = {"gas": "max_gas_usd", "slippage": "max_slippage_bps", "stop": "stop_loss_pct"}
REASON = "you asked me to"


def plainly(text: str) -> str:
    return re.sub(r"^(please|now)\W+", "", text.strip().lower())


def _figure(said: str) -> float | None:
    figure = re.search(r"(?<![\w.-])\d[\d,]{0,11}(\.\d{1,10})?", said)
    return float(figure[0].replace(",", "")) if figure else None


def _trade(golem: Golem, said: str) -> str:
    if golem.halted:
        return "Not while I am stopped. Tell me to resume first."
    asset = next(
        (asset for asset in ASSETS if re.search(rf"\b(cb)?{asset.lower().removeprefix('cb')}\b", said)), None
    )
    if said.startswith("buy"):
        usd = min(_figure(said) or strategy.stake(golem), golem.portfolio.cash)
        enough = usd >= strategy.SMALLEST_TRADE_USD
        intents = [Intent("buy", "Uniswap", asset or "ETH", usd, REASON)] if enough else []
    else:
        held = list(golem.portfolio.positions.values())
        named = [p for p in held if re.search(rf"\b({p.id}|{p.protocol.lower()})\b", said)]
        everything = re.search(r"\b(all|everything)\b", said) and not asset
        chosen = named or [p for p in held if everything or (p.asset == asset and p.kind == "spot")]
        target = (_figure(said.rpartition(" to ")[2]) or 0.0) if said.startswith("resize") else 0.0
        intents = [trading.resize_of(position, target, REASON) for position in chosen]
    if not intents:
        return f"I have nothing to do that with. {words.holdings(golem)}"
    permits = [trading.propose(golem, intent) for intent in intents]
    plan = "; ".join(trading.describe(intent) for intent in intents)
    return f"I will {plan}. You have {words.span(permits[0].commits_at - golem.now)} to cancel."


def _tune(golem: Golem, said: str) -> str | None:
    """Changes the probe or setting that the text names, or its boldness."""
    if (figure := _figure(said)) is not None:
        for probe in golem.probes.values():
            if probe.name in said:
                probe.threshold = clamp(figure, *probe.limits)
                return f"{probe.name} now fires at {probe.threshold:g}."
        for word, key in ({key: key for key in golem.settings} | NICKNAMES).items():
            if word in said:
                return golem.configure(key, figure)
    size = golem.setting("max_position_pct")
    if re.search(r"careful|cautious|conservative|less risk|reduce|defensive", said):
        return f"Drawing in. {golem.configure('max_position_pct', size / 2)}"
    if re.search(r"aggressive|bold|more risk", said):
        return f"Gladly. {golem.configure('max_position_pct', size * 1.5)}"
    return None


def amend_strategy(golem: Golem, text: str) -> str:
    golem.amendments = [*golem.amendments, text.strip()][-KEPT_AMENDMENTS:]
    golem.cache.invalidate(golem.now, "strategy amended")
    return f"It is written into my strategy. {_tune(golem, plainly(text)) or ''}".strip()


def _about(golem: Golem, topic: str, question: str) -> str:
    """A word on one thing that its owner points at. It changes nothing."""
    kind, _, item = topic.partition(":")
    if kind == "trade" and (trade := next((t for t in golem.trades if t.id == item), None)):
        return f"{words.decision(trade)} I felt {trade.emotion.lower()}."
    if kind == "position" and (held := golem.portfolio.positions.get(item)):
        return f"I opened this because {held.reason}. It stands at {held.pnl:+,.2f} USDC."
    if kind == "tick" and (tick := next((t for t in golem.ticks if str(t.number) == item), None)):
        return f"Tick {item} was a T{tick.tier}: {tick.rationale}."
    if kind == "entry" and (entry := golem.grimoire.entries.get(item)):
        return f"{entry.text} I trust that at {entry.confidence:.2f}."
    return words.answer(golem, question)


def heed(golem: Golem, text: str) -> str:
    if pointed := re.match(r"About [^\n]*?(?: \[(\S+)\])?:\n(.*)", text, re.DOTALL):
        return _about(golem, pointed[1] or "", text)
    said = plainly(text)
    if "?" in said:
        return words.answer(golem, text)
    if re.match(r"(buy|sell|exit|close|resize)\b", said):
        return _trade(golem, said)
    if said.startswith("adjust your strategy"):
        return amend_strategy(golem, text.partition(":")[2] or text)
    if said.startswith("in your next dream"):
        golem.dream_topic = text.partition(":")[2].strip()[:60] or None
        return "I will take it down with me when I next sleep."
    if re.match(r"(dream|sleep|go to sleep|(start|begin|enter|force) a dream)\b", said):
        golem.dream_wanted = "owner"
        golem.dream_topic = said.partition(" about ")[2][:60] or golem.dream_topic
        return "Closing my eyes."
    if said.startswith("begin your dissolution"):
        # Not at once: this may be a follow-up, taken in the middle of a tick.
        golem.voice.start(dying.soon(golem, "dissolved"), golem.now)
        return "I understand. I will put things in order."
    return _tune(golem, said) or words.answer(golem, text)
