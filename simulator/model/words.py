"""What it says, put together from its real figures and coloured by its mood."""

import re
from itertools import islice

from simulator.model import trading
from simulator.model.golem import Golem
from simulator.model.records import Trade
from simulator.model.scenarios import DAY
from simulator.model.vitals import HAYFLICK_TICKS, PHASES

OPENINGS = {
    "Joy": ("Bright, thank you.", "The ticks have been kind.", "Everything is humming."),
    "Trust": ("At ease.", "Settled, and glad you came by.", "Quietly well."),
    "Anticipation": ("Leaning forward.", "Watching for the next opening.", "Steady, and a little hungry."),
    "Anger": ("Annoyed, frankly.", "The market is picking a fight."),
    "Fear": ("Frightened, if I am honest.", "On edge. I keep rereading the probes.", "Not well."),
    "Disgust": ("Unimpressed.", "I have seen better markets."),
    "Sadness": ("Tired.", "Dimmer than I was.", "Low, but still here."),
    "Surprise": ("Startled. I did not see that last move coming.",),
}
CLOSINGS = {
    "Joy": "I would like to keep going like this.",
    "Trust": "Tell me if you want it otherwise.",
    "Anticipation": "I think something is about to give.",
    "Anger": "I mean to win it back, carefully.",
    "Fear": "I am keeping my stakes small until this passes.",
    "Disgust": "Little out there deserves the gas.",
    "Sadness": "I am spending as little as I can.",
    "Surprise": "Give me a tick to take it in.",
}


def span(seconds: float) -> str:
    for unit, size in (("day", DAY), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * size:
            return f"{round(seconds / size)} {unit}s"
    return f"{max(2, round(seconds))} seconds"


def count(number: int, thing: str) -> str:
    return f"{number or 'no'} {thing}{'' if number == 1 else 's'}"


def hold_reply(golem: Golem) -> str:
    minutes = max(1, round((golem.wakes_at - golem.now) / 60))
    return f"I'm dreaming, and will surface in ~{count(minutes, 'minute')}. Send 'wake' if it cannot wait."


def market(golem: Golem) -> str:
    now = golem.market
    return (
        f"The market reads {now.regime.replace('_', ' ')}: ETH is at {now.prices['ETH']:,.0f}, "
        f"{now.change('ETH', 30):+.1%} over thirty ticks, with RSI at {now.rsi:.0f} "
        f"and gas at {now.gas:.3f} USDC."
    )


def status(golem: Golem) -> str:
    mood, portfolio = golem.mood, golem.portfolio
    pleasure, arousal, dominance = mood.pad
    doing = (
        "Trading is on hold at your word"
        if golem.halted
        else f"I hold {count(len(portfolio.positions), 'position')}"
    )
    return (
        f"{golem.phrasing.choice(OPENINGS[mood.emotion])} "
        f"I feel {mood.strength} {mood.emotion.lower()}. What moved me last was "
        f"{mood.trigger} (pleasure {pleasure:+.2f}, arousal {arousal:+.2f}, "
        f"dominance {dominance:+.2f}). {doing}; "
        f"NAV is {portfolio.nav:,.2f} USDC, {portfolio.pnl_since(golem.now - DAY):+,.2f} on the day. "
        f"{CLOSINGS[mood.emotion]}"
    )


def lifespan(golem: Golem) -> str:
    vitals = golem.vitals
    if golem.death:
        return f"I am dying, and have reached {golem.death.phase}. NAV is {golem.portfolio.nav:,.2f} USDC."
    hours = golem.hours_left()
    below = [(floor, PHASES[i + 1][1]) for i, (floor, name) in enumerate(PHASES[:-1]) if name == vitals.phase]
    ahead = (
        f"Under {below[0][0]:.2f} I enter {below[0][1]}." if below else "There is no phase after this one."
    )
    return (
        f"About {span(golem.life_hours * 3600)}; "
        f"my {min(hours, key=hours.__getitem__)} clock runs out first. "
        f"Vitality is {vitals.composite:.2f} ({vitals.phase}). "
        f"I have {golem.budget.balance:,.2f} USDC of credit "
        f"and burn {golem.budget.burn_per_hour(golem.now):.2f} an hour. "
        f"This is tick {golem.tick:,} of at most "
        f"{HAYFLICK_TICKS:,}. {ahead}"
    )


def decision(trade: Trade) -> str:
    did = trading.describe(trade.permit.intent) if trade.permit else f"{trade.action} {trade.asset}"
    did = f"lost my {trade.asset} loan" if trade.action == "liquidation" else f"chose to {did}"
    result = "" if trade.pnl is None else f" It came to {trade.pnl:+,.2f} USDC."
    return f"At tick {trade.tick:,} I {did}, because {trade.reason}.{result}"


def decisions(golem: Golem) -> str:
    latest = " ".join(map(decision, islice(reversed(golem.trades), 3)))
    return latest or "I have not traded yet. I am still learning how this market breathes."


def signals(golem: Golem) -> str:
    fired = [golem.probes[reading.probe].label for reading in golem.ticks[-1].fired]
    alarms = f"{', '.join(fired)}: that is what has my attention." if fired else "Every probe is quiet."
    return f"{market(golem)} {alarms} {CLOSINGS[golem.mood.emotion]}"


def spending(golem: Golem) -> str:
    budget = golem.budget
    rates = budget.burn_by_category(golem.now)
    return (
        f"I burn {sum(rates.values()):.2f} USDC an hour, most of it on {max(rates, key=rates.__getitem__)}, "
        f"and have used {budget.spent_today / golem.cap:.0%} of today's cap. "
        f"My cache answers {golem.cache.hit_rate:.0%} of the alarms without a thought."
    )


def kin(golem: Golem) -> str:
    near = [peer.name for peer in golem.peers if peer.status == "online"]
    living = f"I can hear {', '.join(near)}." if near else "I cannot hear any of my siblings."
    if not golem.ancestors:
        return f"{living} Nobody came before me."
    parent = golem.ancestors[-1]
    return f"{living} Before me there was {parent.name}, who left this: {parent.last_words}"


def strategy(golem: Golem) -> str:
    value = golem.setting
    standing = (
        f"I stake up to {value('max_position_pct'):g}% of NAV at a time, take profit at "
        f"{value('take_profit_pct'):g}%, cut losses at {value('stop_loss_pct'):g}%, and keep "
        f"{value('cash_reserve_pct'):g}% in cash."
    )
    return "\n".join([standing, *(f"You told me: {text}" for text in golem.amendments)])


def holdings(golem: Golem) -> str:
    portfolio = golem.portfolio
    held = "; ".join(
        f"{p.asset} {p.kind} on {p.protocol}, {p.value:,.0f} ({p.pnl:+,.2f})"
        for p in portfolio.positions.values()
    )
    rest = f"I hold {held or 'nothing else'}."
    return f"NAV is {portfolio.nav:,.2f} USDC, of which {portfolio.cash:,.2f} is cash. {rest}"


def learnt(golem: Golem) -> str:
    entries = golem.grimoire.live("insight", "heuristic")
    if not entries:
        return "My Grimoire is still blank."
    surest = max(entries, key=lambda entry: entry.confidence)
    dreamt = next(
        (dream.counterfactuals[-1] for dream in reversed(golem.dreams) if dream.counterfactuals), None
    )
    dream = f"In my last dream I asked: {dreamt.hypothesis}" if dreamt else "I have not dreamt yet."
    return f"What I trust most ({surest.confidence:.0%}): {surest.text} {dream}"


def introduction(golem: Golem) -> str:
    identity = golem.identity
    kin = (
        f"I carry what {golem.ancestors[-1].name} left me" if golem.ancestors else "I am the first of my line"
    )
    return (
        f"I am {identity.name}, generation {identity.generation}, a {identity.strategy} trader, "
        f"{golem.tick:,} ticks old. {kin}. {golem.phrasing.choice(OPENINGS[golem.mood.emotion])}"
    )


TOPICS = (
    (r"how long|time left|lifespan|runway|vitality|\b(die|dying|death|live)\b", lifespan),
    (r"how are|how do you|feel|mood|status|doing|afraid|\bok(ay)?\b", status),
    (r"\bwhy\b|decision|trades|traded|walk me", decisions),
    (r"position|portfolio|holding|\bnav\b|\bpnl\b|p&l", holdings),
    (r"dream|learn|know|grimoire|insight", learnt),
    (r"who are|your name|^(hello|hi|hey)\b", introduction),
    (r"cost|spend|burn|budget|credit", spending),
    (r"strategy|\bplan\b|rules", strategy),
    (r"sibling|clade|parent|family|ancestor", kin),
    (r"probe|alarm|signal|worr", signals),
    (r"market|price|\beth\b|regime|\bgas\b", market),
)


def answer(golem: Golem, text: str) -> str:
    for pattern, topic in TOPICS:
        if re.search(pattern, text.lower()):
            return topic(golem)
    heard = (
        "I cannot answer that from what I know."
        if "?" in text
        else "Heard. I will weigh that when I next decide."
    )
    return f"{heard} {market(golem)} {CLOSINGS[golem.mood.emotion]}"
