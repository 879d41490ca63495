"""The English that Hermes knows without a model. The longest phrase wins, and a plural is its singular."""

from collections import defaultdict
from collections.abc import Mapping
from enum import Enum, auto
from typing import Final

from golem.hermes.intent import Condition, Pick, Topic


class Cue(Enum):
    FILLER = auto()
    ASKS = auto()
    WHO = auto()
    WHY = auto()
    AMOUNT = auto()
    COUNT = auto()
    EXPLAIN = auto()
    DEFINE = auto()
    ALL = auto()
    IT = auto()
    THEM = auto()
    NOT = auto()
    OR = auto()
    EXCEPT = auto()
    IF = auto()
    LATER = auto()
    FORESEE = auto()
    ADVICE = auto()
    BELOW = auto()
    ABOVE = auto()
    BUY = auto()
    SELL = auto()
    LAST = auto()
    GRAVE = auto()  # what only its own screen may do
    FUNDS = auto()


Sense = Topic | Condition | Pick | Cue

# fmt: off
_PHRASES: Final[Mapping[tuple[Sense, ...], str]] = {
    (Topic.RUNWAY,): "runway, run out, running out, run dry, run out of money, run out of credit, "
                     "running out of money, running out of credit, time left, ttl, credit last, money last, "
                     "broke, is gone, used up, exhausted, depleted",
    (Topic.LIFE,): "die, lifespan, life expectancy, life left, to live, survive",
    (Topic.BALANCE,): "balance, credit, fund, budget, money left",
    (Topic.BURN,): "burn, burning, burn rate, burn through, per hour, an hour",
    (Topic.NAV,): "nav, worth, net asset value, value, equity, aum, capital, asset",
    (Topic.NAV, Pick.MOST): "richest, wealthiest",
    (Topic.NAV, Pick.LEAST): "poorest",
    (Topic.PNL,): "pnl, p&l, profit, profit and loss, performance, performer, performing, perform, return, "
                  "earn, earned, earning, gain, made, make, up or down, result",
    (Topic.VITALITY,): "vitality, health, healthy, shape",
    (Topic.VITALITY, Pick.MOST): "healthiest, strongest, fittest",
    (Topic.VITALITY, Pick.LEAST): "weakest, sickest, frailest",
    (Topic.COST,): "cost, costing, spend, spent, spending, expense, expensive, bill, inference",
    (Topic.COST, Pick.LEAST): "cheapest",
    (Topic.GAS,): "gas, gas fee, fee",
    (Topic.DRAWDOWN,): "drawdown, draw down",
    (Topic.WIN_RATE,): "win rate, winrate, hit rate, success rate",
    (Topic.SHARPE,): "sharpe, sharpe ratio, risk adjusted",
    (Topic.ACCURACY,): "accuracy, accurate, prediction, predict, predictor",
    (Topic.TRADE_COUNT,): "trade count, number of trade",
    (Topic.TRADE_COUNT, Pick.MOST): "busiest, most active",
    (Topic.AGE,): "age, how old",
    (Topic.AGE, Pick.MOST): "oldest, eldest",
    (Topic.AGE, Pick.LEAST): "youngest, newest",
    (Topic.STATUS,): "status, doing, overview, summary, report, state, phase, ok, okay, alright, all right, "
                     "fine, how is, how are, how's, it going, going on, update, sitrep, faring, condition, "
                     "look, looking",
    (Topic.MOOD,): "mood, feel, feeling, emotion, happy, sad, afraid, fearful, anxious, angry",
    (Topic.STRATEGY,): "strategy, strategies, plan, approach",
    (Topic.POSITIONS,): "position, hold, holding, portfolio, invested, exposure, exposed, allocation, "
                        "put its money, put their money, put my money",
    (Topic.PERMITS,): "permit, pending, pending trade, open order, pending order, waiting, queued, "
                      "in flight",
    (Topic.ALERTS,): "alert, alarm, problem, trouble, wrong, attention, issue, incident, warning, worry, "
                     "worried, worrying, concern, concerning",
    (Topic.TRADES,): "trade, traded, swap, swapped, transaction, deal",
    (Topic.NEWS,): "news, happened, happen, happening, changed, event, notice, catch me up, since i left",
    (Topic.LESSONS,): "learn, learned, learnt, learning, lesson, insight, knowledge, discovered",
    (Topic.DREAMS,): "dream, dreamt, dreamed, dreaming about, dreaming of",
    (Topic.COMMANDS,): "order, command, who halted, who stopped, who paused, who steered, who resumed, "
                       "told, receipt",
    (Topic.HELP,): "help, what can you do, what can i ask, who are you, hello, hi",
    (Topic.HALT,): "halt, stop, pause, freeze, suspend, stop trading, halt trading, pause trading",
    (Topic.RESUME,): "resume, unhalt, unfreeze, unpause, restart, resume trading, start trading",
    (Topic.WAKE,): "wake, wake up, awaken, rouse",
    (Topic.CANCEL,): "cancel, abort",

    (Condition.LOSING,): "losing, lose, lost, loser, loss, losses, in the red, unprofitable, underwater, "
                         "down",
    (Condition.WINNING,): "winning, winner, profitable, in profit, making, in the green, gaining",
    (Condition.DREAMING,): "dreaming, asleep, sleeping, sleeper, dreamer",
    (Condition.AWAKE,): "awake",
    (Condition.HALTED,): "halted, paused, stopped, frozen, suspended",
    (Condition.TRADING,): "trading, active",
    (Condition.DYING,): "dying, about to die, near death, close to death",
    (Condition.DEAD,): "dead, died",
    (Condition.ALIVE,): "alive, living",
    (Condition.SILENT,): "offline, silent, stale, unreachable, disconnected, unresponsive, out of touch, "
                         "lost contact, lost touch, lost the link, lost connection, gone quiet",
    (Condition.LIVE,): "online, connected, reachable, reporting, responding, live",
    (Condition.LOW_CREDIT,): "low on credit, low credit, short of credit, low on fund, running low",
    (Condition.SIMULATED,): "simulated, sim",
    (Condition.REAL,): "real",
    (Condition.THRIVING,): "thriving",
    (Condition.STABLE,): "stable",
    (Condition.CONSERVATION,): "conservation, conserving",
    (Condition.DECLINING,): "declining",
    (Condition.TERMINAL,): "terminal",

    (Pick.MOST,): "most, highest, biggest, largest, greatest, longest, fastest, max, maximum, more",
    (Pick.LEAST,): "least, lowest, smallest, shortest, slowest, fewest, first, soonest, next, min, minimum",
    (Pick.BEST,): "best, top, better",
    (Pick.WORST,): "worst, bottom, worse",
    (Pick.TOTAL,): "total, sum, combined, overall, altogether, together",

    (Cue.ASKS,): "what, what's, whats, how, when, where, show, list, compare, rank, tell me, give me",
    (Cue.WHO,): "who, who's, whos, whose, which",
    (Cue.WHY,): "why, reason, reasoning, rationale, how come, what made, what caused, thinking behind, "
                "logic behind, motive",
    (Cue.AMOUNT,): "how much",
    (Cue.COUNT,): "how many",
    (Cue.EXPLAIN,): "explain, summarise, summarize, in plain words, in plain english, describe, interpret",
    (Cue.DEFINE,): "mean, meaning, define, definition, stand for, what is a, what's a, what is an",
    (Cue.ALL,): "all, everything, everyone, everybody, every, each, any, anyone, anybody, anything, fleet, "
                "whatever, whoever, all of them, any of them, of them, them all",
    (Cue.IT,): "it, its, this, this one, that one",
    (Cue.THEM,): "them, they, their, those, these, both",
    (Cue.NOT,): "not, isn't, aren't, don't, dont, doesn't, never, no, no longer, hasn't, didn't, won't",
    (Cue.OR,): "or",
    (Cue.EXCEPT,): "except, but, but not, apart from, other than, excluding, besides, except for",
    (Cue.IF,): "if, when, until, till, before, after, while, unless, whenever, once, in case, as soon as",
    (Cue.LATER,): "tomorrow, tonight, later, next week, next month, next year",
    (Cue.FORESEE,): "will, going to, forecast",
    (Cue.ADVICE,): "should, shall, ought",
    (Cue.BELOW,): "below, under, less than, fewer than, lower than, within, <",
    (Cue.ABOVE,): "above, over, more than, greater than, higher than, >",
    (Cue.BUY,): "buy, bought, buying, purchase",
    (Cue.SELL,): "sell, sold, selling, sale",
    (Cue.LAST,): "last, latest, recent, recently, lately, past, most recent",
    (Cue.GRAVE,): "kill, dissolve, destroy, terminate, delete, remove, spawn",
    (Cue.FUNDS,): "send, transfer, withdraw, sweep, deposit, pay, top up",
    (Cue.FILLER,): "a, an, the, is, are, am, was, were, be, been, being, do, does, did, done, has, have, "
                   "had, having, got, get, i, i'm, me, my, mine, we, we're, our, ours, us, you, your, of, "
                   "in, on, at, to, for, from, with, by, about, as, and, than, that, that's, there, "
                   "there's, here, one, golem, agent, bot, money, please, now, right now, immediately, "
                   "at once, currently, current, at the moment, so far, just, still, again, left, "
                   "remaining, up, out, can, could, would, hermes, hey, thank, thanks, much, many, long, "
                   "far, well, thing, usdc, dollar, see, know, want, like, need, let, let's, only, open, "
                   "very, really, also, too, then, so, some, rate, level, go, going, versus, vs, between, "
                   "across, among, during, yet, tagged, tag, kindly, through, trader",
}
# fmt: on


def stem(word: str) -> str:
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "'s")) else word


def _index() -> dict[tuple[str, ...], tuple[Sense, ...]]:
    index: defaultdict[tuple[str, ...], tuple[Sense, ...]] = defaultdict(tuple)
    for senses, phrases in _PHRASES.items():
        for phrase in phrases.split(", "):
            index[tuple(map(stem, phrase.split()))] += senses
    return dict(index)


LEXICON: Final = _index()
LONGEST: Final = max(map(len, LEXICON))
VOCABULARY: Final = frozenset(phrase[0] for phrase in LEXICON if len(phrase) == 1)
