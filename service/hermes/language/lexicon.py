"""The English that Hermes knows. The longest phrase wins, a plural is its singular, and "the" is skipped.

In a phrase, `a/b` is either word and `[a]` may be left out. A word belongs among the fillers only if no
question changes its meaning by it.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import chain, product
from typing import Final

from golem.hermes.intent import Condition, Group, Topic
from service.hermes.language.cues import Cue

Sense = Topic | Condition | Group | Cue
C, T, S, G = Cue, Topic, Condition, Group

# fmt: off
_PHRASES: Final[Mapping[tuple[Sense, ...], str]] = {
    (T.PNL,): "pnl, p&l, p & l, p l, p and l, pl, [net] profit, profit and/or/& loss, profit loss, earning, "
              "net pnl/p&l/gain/result/income, bottom line, performance, performer, performing, perform, "
              "performed, gain, up or down, profitability, make/made or lose/lost, gain or loss, earner, "
              "money maker, moneymaker, result, making or losing, win/won or lose/lost",
    (T.REALISED,): "realised, realized, realise, realize, booked, banked, locked/lock in, "
                   "closed pnl/profit/p&l, rpnl",
    (T.UNREALISED,): "unrealised, unrealized, upnl, open/floating pnl/profit/p&l/gain, floating",
    (T.FEES,): "[trading/exchange/transaction/trade/swap] fee, commission, fee bill, "
               "paid/pay [out] in fee/commission",
    (T.GAS,): "gas [fee/cost/bill], paid/pay in gas",
    (T.COST,): "[running/operating/inference/compute/llm] cost, [running/operating] expense, spending, "
               "inference, opex, overhead, costing, expensive, costly, paid/pay in [running] cost",
    (T.DEPOSITS,): "deposit, deposited, paid/pay/put in/into, inflow, top up, topped up, money in",
    (T.WITHDRAWALS,): "withdrawal, withdraw, withdrew, withdrawn, paid/taken/took/take/pulled/pull out, "
                      "outflow, cashed out",
    (T.TRADE_COUNT,): "trade/fill count, trading activity",
    (T.VOLUME,): "[trading/trade/traded] volume, turnover, turn/turned over, vol, notional traded",
    (T.WIN_RATE,): "win/hit/success/strike/winning rate/ratio/percentage/%/pct, winrate, "
                   "percentage/share/percent/% of winning/profitable trade",
    (T.PROFIT_FACTOR,): "profit factor",
    (T.EXPECTANCY,): "expectancy [per] [trade], average/avg/mean profit/pnl/p&l/result per trade, "
                     "expected value per trade",
    (T.DRAWDOWN,): "[max/maximum] drawdown/dd, [max/maximum] draw/drawn down, peak to trough [drop/fall]",
    (T.EXPOSURE,): "[gross/net] exposure, exposed, position size",
    (T.STOP,): "stop loss/losses/price/level [level/price] [set], stoploss [set], sl, stop set, stopped out",
    (T.LIQUIDATION_PRICE,): "liquidation/liq price/level/point, liq",
    (T.LEVERAGE,): "leverage, leveraged, levered [up], lev",
    (T.ENTRY_PRICE,): "[average/avg] entry [price/level/point], entries, cost basis",
    (T.LOAN_HEALTH,): "loan/collateral/borrow health [factor], health factor/ratio, hf",
    (T.NAV,): "nav, [net] worth, net asset value, [portfolio/account] value, equity, aum, valued, "
              "portfolio worth, account size",
    (T.CASH,): "[free/spare/idle/available/uninvested] cash [balance/available/position], cash on hand, "
               "dry powder, cash [is] sitting idle/around",
    (T.BALANCE,): "[compute/inference] credit [balance]",
    (T.BURN,): "burn [rate], burning, burn/burning through [credit], burn/burning credit, "
               "spend/spending rate",
    (T.RUNWAY,): "[credit] runway, run/running out [of credit/money/fund/runway], run/running dry, ttl, "
                 "credit/money [will] last, credit run/running out, go/goes broke, time left",
    (T.LIFE,): "die, lifespan, life expectancy/left, projected life, to live, survive",
    (T.VITALITY,): "vitality [score/level]",
    (T.SHARPE,): "sharpe [ratio]",
    (T.ACCURACY,): "[prediction/oracle/forecast/forecasting] accuracy, accurate [predictor], prediction, "
                   "predictor",
    (T.AGE,): "age, how old",
    (T.LAST_SEEN,): "last seen/heard/contact/heartbeat/ping/update/checkin/online/hear/see, "
                    "last check/checked/report/reported [in], last ping/pinged, heard/hear from, "
                    "check/checked in, last phone/phoned home",
    (T.PHASE,): "[life/lifecycle] phase, life stage",
    (T.MOOD,): "mood, feel, feeling, emotion, emotional state",
    (T.LINK,): "link/connection/connectivity [status/state/health], online or offline, link/connection up",
    (T.TRADING,): "trading/halt status/state, halted or not/trading/active/running, trading or halted/not, "
                  "allowed/able/permitted/cleared/free to trade, trading enabled",
    (C.MOST, T.NAV): "richest, wealthiest, most valuable",
    (C.LEAST, T.NAV): "poorest, least valuable",
    (C.MOST, T.VITALITY): "healthiest, fittest",
    (C.LEAST, T.VITALITY): "sickest, frailest, closest/nearest to death/dying",
    (C.MOST, T.LOAN_HEALTH): "healthiest/safest loan",
    (C.LEAST, T.RUNWAY): "closest/nearest to running out [of credit]",
    (C.LEAST, T.COST): "cheapest",
    (C.MOST, T.COST): "costliest, priciest",
    (C.MOST, T.TRADE_COUNT): "busiest [trader], most active [trader]",
    (C.LEAST, T.TRADE_COUNT): "least active [trader]",
    (C.MOST, T.AGE): "oldest, eldest",
    (C.LEAST, T.AGE): "youngest",
    (C.COUNT, C.TRADE): "num/# [of] trade, no of trade",

    (T.NEWS,): "what [has] changed, happened, happen, happening, event [log], timeline, recap, rundown, "
               "miss, missed, catch me up, fill me in, bring me up to speed, what is new, [been] going on, "
               "went on, what went down, news, anything new, been up to, get/got up to, activity [log]",
    (T.HALTS,): "halt history/log/event, who halted/paused/stopped/froze, who ordered/sent/issued halt",
    (T.RESTARTS,): "restart, restarted, reboot, rebooted, restarting, restart history",
    (T.OUTAGES,): "outage [history], downtime, disconnect, disconnection, dropout, "
                  "go/went/gone/going down/offline/dark/silent, drop/dropped off/offline/out, "
                  "lose/lost/drop/dropped [its/their] connection/link/contact, "
                  "connection/link drop/dropped/loss/losses/problem/issue",
    (T.ALERTS,): "[open/active/current/outstanding] alert/alarm, alert firing/fired/raised/open/active, "
                 "anything wrong, what is wrong, need [my] attention, warning",
    (T.PERMITS,): "[open/pending] permit, pending [trade/order], open order, trade waiting/pending",
    (T.STRATEGY,): "strategy, strategies",
    (T.LESSONS,): "learn, learned, learnt, lesson, insight",
    (T.DREAMS,): "dream, dreamt, dreamed, dreaming about/of",
    (T.COMMANDS,): "order, command, who steered/resumed, receipt",
    (T.HELP,): "help, what can you do, what can i ask, who are you",

    (S.HALTED,): "halted, paused, frozen, suspended, on hold/pause",
    (C.NOT, S.ACTIVE): "stopped [trading]",
    (S.ACTIVE,): "active, unhalted",
    (S.DOWN,): "offline, off line, silent, stale, unreachable, disconnected, unresponsive, out of touch, "
               "gone quiet",
    (C.NOT, S.DOWN): "online, connected, reachable, reporting, responding, responsive, up and running",
    (S.DEAD,): "dead, died, deceased",
    (C.WHO, C.NOT, S.ACTIVE): "who stopped trading",
    (C.NOT, S.DEAD): "alive, living",
    (S.DYING,): "dying, about to die, near death, close to death",
    (S.DREAMING,): "dreaming, asleep, sleeping",
    (S.AWAKE,): "awake",
    (S.LOW_CREDIT,): "[running] low on credit, low credit, short of/on credit",
    (S.SIMULATED,): "simulated, sim",
    (S.PAPER,): "paper [trading/money/mode/trader], dry run [mode], trading [on/with] paper [money]",
    (S.REAL,): "real [money], trading [with] real money",
    (S.THRIVING,): "thriving",
    (S.STABLE,): "stable",
    (S.CONSERVATION,): "conservation, conserving",
    (S.DECLINING,): "declining",
    (S.TERMINAL,): "terminal",

    (G.GOLEM,): "golem, bot, agent, one, trader",
    (G.TAG,): "tag, group",
    (G.ASSET,): "asset, coin, token, pair, symbol, ticker, instrument",
    (G.VENUE,): "venue, exchange, protocol, platform, dex",
    (G.REASON,): "exit/close/closing reason/type",
    (G.DAY,): "[trading/single] day, date",
    (G.WEEK,): "week",
    (G.MONTH,): "month",
    (C.BY, G.REASON): "by/per reason",
    (C.BY, G.DAY): "daily, day by/to day",
    (C.BY, G.WEEK): "weekly, week by week",
    (C.BY, G.MONTH): "monthly, month by month",
    (C.BY, G.GOLEM): "golem by golem, bot by bot, individually, separately, one by one",
    (C.BY,): "by, per, broken/break/breakdown/split/grouped/group [it] [down/out] by/per",
    (C.EACH,): "each [of them], every, everyone, everybody",
    (C.COMPARE,): "compare, compared, comparison, versus, vs, against, side by side, stack up",

    (C.WHO,): "who, whose, which [of them/these/those], whom",
    (C.WHY,): "why [on earth], reason, reasoning, rationale, how come, justification, motive, "
              "what made/caused/prompted/triggered/drove/led, thinking/logic/idea [behind], "
              "reason/reasoning/rationale behind, justify",
    (C.WHEN,): "when, what time, since when, how long ago",
    (C.WHERE,): "where",
    (C.HOW,): "how is/are/was/were/did/has/have/does/do",
    (C.AMOUNT,): "how much/big/large/deep/high/low/bad/far/well/badly, amount, size",
    (C.AMOUNT, T.EXPOSURE): "how exposed",
    (C.AMOUNT, T.LEVERAGE): "how leveraged/levered",
    (C.AMOUNT, T.ACCURACY): "how accurate",
    (C.AMOUNT, T.COST): "how expensive",
    (C.AMOUNT, T.PNL): "how profitable",
    (C.AMOUNT, C.HEALTH): "how healthy",
    (C.COUNT,): "how many [time], how often, number of [time], count",
    (C.DURATION,): "how long [until/till/before/since], how much longer/time, how many day/hour [of/until], "
                   "how long has it been since",
    (C.EXPLAIN,): "explain, in plain word/english, interpret, walk me through",
    (C.ELSE,): "what/how about",

    (C.ALL,): "all [of them], everything, [whole/entire] fleet [wide], fleetwide, them all, whole lot, "
              "across board",
    (C.ANY,): "any [of them], anyone, anybody, anything, whatever, whoever, whichever, someone, something",
    (C.IT,): "it, its, this [one], that one, itself",
    (C.THEM,): "them, they, their, those, these, both",
    (C.NOT,): "not, never, no [longer], without, non",
    (C.OR,): "or",
    (C.EXCEPT,): "except [for], all/everything/everyone but, apart/aside from, other than, excluding, "
                 "besides, not counting/including",

    (C.BELOW,): "below, under, beneath, less/fewer/lower/smaller/shorter than, <",
    (C.ABOVE,): "above, over, more/greater/higher/bigger/larger/longer/deeper than, >, exceed, exceeding, "
                "exceeded, in excess of, past, beyond, pass, passes",
    (C.AT_MOST,): "at most, no/not more than, <=, ≤, up to, at or below/under",
    (C.AT_LEAST,): "at least, no/not less/fewer than, >=, ≥, at or above/over",
    (C.EQUAL,): "exactly, equal [to], =",
    (C.BETWEEN,): "between",
    (C.OR_MORE,): "or more/higher/above/over/greater, +",
    (C.OR_LESS,): "or less/lower/below/under/fewer",
    (C.NEGATIVE,): "negative",
    (C.POSITIVE,): "positive",
    (C.FALLS,): "fall, drop, dip, sink, slip, goes",
    (C.REACHES,): "hit, reach, reaches, touches, crosses, breaches, rise, climb, top out",

    (C.MOST,): "most, highest, biggest, largest, greatest, longest, deepest, fastest, heaviest, max, "
               "maximum, more, higher, bigger, larger, longer, most often",
    (C.LEAST,): "least, lowest, smallest, shortest, slowest, fewest, min, minimum, less, fewer, lower, "
                "shallowest, smaller",
    (C.BEST,): "best, better, strongest, leading",
    (C.WORST,): "worst, worse, weakest",
    (C.TOP,): "top",
    (C.BOTTOM,): "bottom",
    (C.FIRST,): "first, soonest",
    (C.LAST,): "last [time], latest, most recent/recently, newest",
    (C.RECENT,): "recent, recently, lately",
    (C.RANK,): "rank, ranked, ranking, sort, sorted, leaderboard, league table, ordered, in order",
    (C.RANK, C.BY): "order by, order golem/bot/fleet by",
    (C.RANK, C.MOST): "highest/high/most/biggest/largest to lowest/low/least/smallest, descending",
    (C.RANK, C.LEAST): "lowest/low/least/smallest to highest/high/most/biggest/largest, ascending",
    (C.RANK, C.BEST): "best to worst",
    (C.RANK, C.WORST): "worst to best",
    (C.SUM,): "[grand] total, sum, combined, together, collectively, aggregate, add/added up, between them, "
              "as a whole/group, joint, put together",
    (C.IN_TOTAL,): "in total, overall, altogether, all told, all in all",
    (C.AVERAGE,): "average, avg, mean, averaging, averaged",

    (C.MADE,): "make, made, making, earn, earned, net, netted, gained, bring/brought in, generate, generated",
    (C.LOSE,): "lose, lost, losing, loss, losses, loser, [in] red, unprofitable, bleeding, bled, "
               "make/made/making a loss, loss making, at a loss",
    (C.WIN,): "profitable, in profit, [in] green, in black, winner, winning, win, gainer, ahead, "
              "turn/turned a profit, make/made/making a profit",
    (C.UP,): "up [by], server up",
    (C.DOWN,): "down [by], server down",
    (C.SPEND,): "spend, spent, pay, paid, paying, charged, rack/racked up, incur, incurred",
    (C.PRICE,): "price, level",
    (C.HEALTH,): "health, healthy",
    (C.LOAN,): "loan, borrow, debt",
    (C.DOING,): "doing, look, looking, faring, fare",
    (C.STATUS,): "status, overview, summary, sitrep, ok, okay, alright, all right, summarise, summarize",
    (C.NOW,): "[right/just] now, currently, current, at moment, atm, at present, presently, rn, immediately, "
              "at once, asap, right/straight away",
    (C.TRADE,): "trade [history/log], traded, fill, swap, swapped, transaction, deal, "
                "buy/bought and/or sell/sold",
    (C.TRADING,): "trading, opening/taking/making [any] new/more position/trade",
    (C.BUY,): "buy, bought, buying, purchase, purchased",
    (C.SELL,): "sell, sold, selling, sale, dump, dumped, offload, offloaded",
    (C.LONG,): "long [side]",
    (C.SHORT,): "short [side], shorting",
    (C.POSITION,): "position, hold, holding, held, holder, portfolio, own, invested, bag, open trade",
    (C.OPEN,): "open",
    (C.CLOSE,): "close, closed, exit, exited, get/got out of",
    (C.ENTER,): "enter, entered, get/got in/into, opened",
    (C.RUN,): "run, running, operate, keep running",
    (C.LIQUIDATED,): "liquidated, liquidation",

    (C.HALT,): "halt, stop, pause, freeze, suspend, emergency stop/halt, put a halt/stop/hold on, halting",
    (C.RESUME,): "resume, can trade again, unhalt, un halt/pause/freeze, unfreeze, unpause, reactivate, "
                 "re enable, reenable, lift/remove/clear/release/end/cancel/undo halt/pause/freeze, "
                 "start/restart trading, back on, off halt/hold/pause, back to trading/work",
    (C.WAKE,): "wake [up], awaken, rouse",
    (C.CANCEL,): "cancel, abort",
    (C.LET,): "let, allow",
    (C.CAN,): "can",
    (C.AGAIN,): "again",
    (C.SET,): "set [up], add, create, put, place, arm, start, schedule, begin, setup, turn, switch, take, "
              "configured, armed, in place, mark, trip, limit, floor",
    (C.BREAKER,): "[circuit] breaker, auto/automatically halt/stop/pause, autohalt",
    (C.BREAKER, C.LOSE): "loss limit/cap",
    (C.BREAKER, T.NAV): "nav floor",
    (C.BREAKER, T.DRAWDOWN): "[max] drawdown limit/cap",
    (C.MAINTENANCE,): "[going/doing] [down/offline] [for/into] maintenance/maint [window/mode]",
    (C.IF,): "if, whenever, once, as soon as, in case, moment",

    (C.AHEAD,): "for next",
    (C.FORESEE,): "will, going to, gonna, forecast, predict, projected, projection, expected, expect, "
                  "tomorrow, tonight, later, next, odds, likely, would",
    (C.ADVICE,): "should, shall, ought, recommend, advise, advice, suggest",
    (C.GRAVE,): "kill, dissolve, destroy, terminate, delete, spawn",
    (C.FUNDS,): "send, transfer, sweep, move",
    (C.POLITE,): "please, pls, plz, kindly, hey, hi, hello, yo, hermes, thank [you], thx, cheers, ok so, "
                 "so, can/could/would/will you/u, can/could/may i/we see/get/have, can/could we, "
                 "i/we want/need/wanna [to], i/we would like [to], let us, go ahead and, "
                 "quick one/question/q, quickly, just, good morning, morning hermes, um, hmm, btw, for me, "
                 "out of curiosity, do you know, any idea, i wonder, i was wondering, real quick, sorry",
    (C.FILLER,): "a, an, the, is, are, am, was, were, be, been, do, does, did, done, has, have, had, "
                 "having, got, get, i, me, my, mine, we, our, ours, us, of, in, into, on, at, to, for, "
                 "from, with, about, as, and, but, &, that, there, what, wat, show, list, display, "
                 "tell me/us, give, gimme, see, view, know, let me see/know, pull/bring up, check, "
                 "look at/up, remind me, money, so far, still, left, remaining, across, among, during, yet, "
                 "tagged, with tag, in tag, actually, really, hell, heck, wise, like, figure, number, "
                 "breakdown, break down, at any point/time, on hand, available, at all, already, using, "
                 "use, sitting on/at/in, carrying, stand, standing, executed, execute, placed, "
                 "decide/decided/choose/chose to, decision, come/came to, in term of, only, whole, entire, "
                 "time, thing, there been",
}
# fmt: on


def stem(word: str) -> str:
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith("ss") else word


def _spellings(phrase: str) -> Iterator[tuple[str, ...]]:
    slots = [
        [(), *_spellings(slot[1:-1])] if slot[0] == "[" else [(stem(word),) for word in slot.split("/")]
        for slot in re.findall(r"\[.*?\]|\S+", phrase)
    ]
    return (tuple(chain(*choice)) for choice in product(*slots))


LEXICON: Final = {
    spelling: senses
    for senses, phrases in _PHRASES.items()
    for phrase in phrases.split(", ")
    for spelling in _spellings(phrase)
}
LONGEST: Final = max(map(len, LEXICON))

# Other names for an asset, which hold only if the data has that asset.
TICKERS: Final = {"bitcoin": "btc", "ether": "eth", "ethereum": "eth", "solana": "sol"}
# Words with several senses, and the figures that they may stand for.
VAGUE: Final = {
    **dict.fromkeys(("balance", "fund", "capital"), ("NAV", "cash", "credit")),
    **dict.fromkeys(("return", "roi", "income"), ("profit",)),
    "rate": ("win rate", "burn rate"),
    "risk": ("exposure", "drawdown", "leverage"),
}
# One slip in these is mended. No everyday word is one slip from any of them.
RESPELT: Final = (
    *("profit", "profitable", "realised", "realized", "unrealised", "unrealized", "withdrawal", "deposit"),
    *("volume", "expectancy", "drawdown", "exposure", "leverage", "liquidation", "vitality", "accuracy"),
    *("position", "yesterday", "overnight", "happened", "maintenance", "average", "runway", "highest"),
    *("december", "november", "october", "september", "january", "february", "biggest"),
)
