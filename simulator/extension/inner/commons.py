"""Knowledge from outside the Clade: the Lethe, the bloodstains of the dead, and the Bazaar."""

from collections import Counter
from random import Random

from simulator.extension.inner.clade import FIRST_HALVES, SECOND_HALVES
from simulator.extension.inner.library import Library
from simulator.extension.inner.sleep import preoccupations
from simulator.extension.part import dice, entry_ref, facts, moment, ms, rejected, ticks_ago
from simulator.lore import table
from simulator.model.identity import hex_id
from simulator.model.mood import clamp
from simulator.model.records import Entry, Json, Tick
from simulator.model.scenarios import DAY

IN_THE_RIVER = 18  # rows of hearsay; the rest are for sale
SURFACES_EVERY_TICKS = 20
DRUNK_CONFIDENCE = 0.25
SELLS_EVERY_TICKS = 45
OWN_LISTINGS = 3
EARLIER_DAYS = 24
PREVIEW_WORDS = 6
GRAVITY = {"low": 0.25, "medium": 0.5, "high": 0.75, "critical": 1.0}
REVIEWS = (
    (5, "Paid for itself within the day."),
    (5, "I would have learned this anyway, at forty times the price."),
    (4, "Holds on Base. I could not make it work elsewhere."),
    (4, "True, and less useful now that we have all bought it."),
    (3, "Right in calm markets. The seller did not mention the other kind."),
    (2, "It was true once."),
)


class Commons:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.golem = golem = library.golem
        self._began = golem.now
        hearsay = table("hearsay")
        self._river = {f"lethe-{n}": row for n, row in enumerate(hearsay[:IN_THE_RIVER], 1)}
        self._stalls = {f"listing-{n}": row for n, row in enumerate(hearsay[IN_THE_RIVER:], 1)}
        self._taken: dict[str, Entry] = {}  # drunk or bought
        self._verdicts: dict[str, bool] = {}
        self._spent = 0.0
        self._sold: Counter[str] = Counter()
        self._earned: dict[float, float] = {}  # by day
        best = sorted(golem.grimoire.live("insight", "skill"), key=lambda entry: -entry.confidence)
        self._own = {
            f"listing-{golem.identity.name.lower()}-{entry.id}": entry for entry in best[:OWN_LISTINGS]
        }
        self._stains = [(row, self._read_stain(row)) for row in table("bloodstains")[: 2 + golem.tick // 500]]
        self._trading_days = min(int((golem.now - golem.identity.born_at) / DAY), EARLIER_DAYS)
        self._recall_sales()
        golem.tick_observers.append(self._sell)

    def _recall_sales(self) -> None:
        """What it sold before its recorded past is in its balance already."""
        rng = dice(self.golem, "earlier sales")
        for days_ago in range(self._trading_days if self._own else 0, 0, -1):
            sold = rng.choices(list(self._own), k=rng.randint(1, 14))
            self._sold.update(sold)
            self._earned[(self._began // DAY - days_ago) * DAY] = sum(map(self._price, sold))

    def _read_stain(self, row: dict[str, str]) -> Entry:
        entry = self.library.recollect(row | {"kind": "warning", "text": row["warning"]}, "bloodstain")
        annals = self.library.annals(entry)
        annals.author, annals.epitaph = row["source"], row["last_words"]
        for rule in [e for e in self.golem.grimoire.live("heuristic") if e.domain == entry.domain][:1]:
            self.library.link(entry, rule, "supports")
        self.golem.counts["stains"] += 1
        return entry

    def lethe(self) -> list[Json]:
        golem, fragments = self.golem, []
        for place, (id, row) in enumerate(self._river.items()):
            rng, verdict = dice(golem, id), self._verdicts.get(id)
            age = (golem.tick + place * SURFACES_EVERY_TICKS) % (IN_THE_RIVER * SURFACES_EVERY_TICKS)
            ayes = rng.randint(0, 14) + age // 60 + (verdict is True)
            noes = rng.randint(0, 4) + (verdict is False)
            fragment = {
                "id": id,
                "text": row["text"],
                "domain": row["domain"],
                "at": ms(ticks_ago(golem, age)),
                "confidence": round((1 + ayes) / (3 + ayes + noes), 3),
                "confirmations": ayes,
                "contradictions": noes,
                "verdict": "" if verdict is None else "validated" if verdict else "contradicted",
                "entry": entry_ref(self._taken[id]) if id in self._taken else None,
            }
            fragments.append((age, fragment))
        return [fragment for _, fragment in sorted(fragments, key=lambda pair: pair[0])]

    def _fragment(self, fragment_id: str) -> dict[str, str]:
        if fragment_id not in self._river:
            raise rejected("That fragment is not in the river.")
        return self._river[fragment_id]

    def drink(self, fragment_id: str) -> str:
        if fragment_id in self._taken:
            raise rejected("It has drunk that already.")
        entry = self.library.adopt(self._fragment(fragment_id), "lethe", DRUNK_CONFIDENCE)
        self._taken[fragment_id] = entry
        self.golem.counts["drunk"] += 1
        return f"Adopted as {entry.id}, at {DRUNK_CONFIDENCE:.0%}"

    def judge(self, fragment_id: str, holds: bool) -> str:
        row = self._fragment(fragment_id)
        self.golem.counts["judged"] += fragment_id not in self._verdicts
        self._verdicts[fragment_id] = holds
        return f"{row['title']}: {'validated' if holds else 'contradicted'}"

    def bloodstains(self) -> list[Json]:
        golem, dwelt = self.golem, preoccupations(self.golem)
        stains: list[Json] = []
        for row, entry in self._stains:
            rng, annals = dice(golem, row["source"]), self.library.annals(entry)
            reasons = {
                "on my mind": clamp(4 * dwelt.get(row["domain"], 0)),
                "gravity": GRAVITY[row["severity"]],
                "borne out here": entry.confidence,
                "the same clock is low": 1 - golem.vitals.clocks.get(row["cause"], 1.0),
            }
            stains.append(
                {
                    **{
                        name: row[name]
                        for name in (
                            "warning",
                            "severity",
                            "domain",
                            "source",
                            "cause",
                            "story",
                            "last_words",
                        )
                    },
                    "id": f"stain-{row['source']}",
                    "at": ms(entry.at),
                    "relevance": round(sum(reasons.values()) / len(reasons), 3),
                    "reasons": facts(reasons),
                    "generation": rng.randint(0, 6),
                    "ticks_lived": rng.randint(3000, 60_000),
                    "impact": sorted([*annals.uses, *annals.tests], key=lambda item: -item["at"]),
                    "entry": entry_ref(entry),
                }
            )
        return sorted(stains, key=lambda stain: -stain["relevance"])

    def _price(self, id: str) -> float:
        return round(Random(f"{id}/price").uniform(0.02, 0.4), 2)

    def _listing(self, id: str, row: dict[str, str], entry: Entry | None) -> Json:
        # Not by its own dice: every simulated Golem sees the same stalls.
        golem, rng, ours = self.golem, Random(id), id in self._own
        author = golem.identity.name if ours else rng.choice(FIRST_HALVES) + rng.choice(SECOND_HALVES)
        listed, dead = (
            self._began - (self._trading_days if ours else rng.uniform(0.2, 9)) * DAY,
            not ours and rng.random() < 0.3,
        )
        sales = self._sold[id] + (0 if ours else rng.randint(4, 60))
        reviews = rng.sample(REVIEWS, min(sales, rng.randint(2, 4)))
        preview = " ".join(row["text"].split()[:PREVIEW_WORDS])
        return {
            **{name: row[name] for name in ("title", "kind", "domain")},
            "id": id,
            "author": author,
            "from_dead": dead,
            "price_usd": self._price(id),
            "confidence": round(entry.confidence if ours and entry else rng.uniform(0.5, 0.92), 3),
            "rating": round(sum(stars for stars, _ in reviews) / len(reviews), 1) if reviews else None,
            "sales": sales,
            "listed_at": ms(listed),
            "ours": ours,
            "bought": id in self._taken,
            "preview": preview,
            "hidden_chars": 0 if entry else len(row["text"]) - len(preview),
            "text": row["text"] if entry else "",
            "provenance": [
                moment(
                    min(entry.at, listed) if ours and entry else listed - rng.uniform(2, 20) * DAY,
                    f"Learned by {author}",
                ),
                moment(listed, "Listed by its estate" if dead else "Listed for sale"),
            ],
            "reviews": [
                {"rating": stars, "text": text, "reviewer": f"0x{hex_id(rng, 8)}"} for stars, text in reviews
            ],
            "entry": entry_ref(entry) if entry else None,
        }

    def listings(self) -> list[Json]:
        wares = [self._listing(id, row, self._taken.get(id)) for id, row in self._stalls.items()]
        for id, entry in self._own.items():
            row = {"title": entry.title, "text": entry.text, "kind": entry.kind, "domain": entry.domain}
            wares.append(self._listing(id, row, entry))
        return sorted(wares, key=lambda ware: -ware["listed_at"])

    def revenue(self) -> Json:
        return {
            "earned_usd": round(sum(self._earned.values()), 2),
            "spent_usd": round(self._spent, 2),
            "sales": self._sold.total() - self.golem.counts["purchases"],
            "purchases": self.golem.counts["purchases"],
            "earned_by_day": [[ms(day), round(usd, 2)] for day, usd in self._earned.items()][-30:],
        }

    def buy(self, listing_id: str, max_price_usd: float) -> str:
        golem = self.golem
        if listing_id in self._taken or listing_id in self._own:
            raise rejected("It has that already.")
        if listing_id not in self._stalls:
            raise rejected("There is no such listing.")
        row, price = self._stalls[listing_id], self._price(listing_id)
        if price > min(max_price_usd, golem.budget.balance):
            raise rejected(f"It costs {price:.2f} USDC, which is more than it may or can pay.")
        ware = self._listing(listing_id, row, None)
        self._spent += golem.charge("other", price)
        self._sold[listing_id] += 1
        golem.counts["purchases"] += 1
        golem.emit(
            "marketplace.autonomous_purchase", listing_id=listing_id, price_usd=price, entry_type=row["kind"],
            seller_hash=hex_id(dice(golem, ware["author"]), 12), rationale="the owner asked for it",
        )  # fmt: skip
        self._taken[listing_id] = self.library.adopt(row, "bazaar", ware["confidence"] / 2, ware["author"])
        return f"Bought “{row['title']}” for {price:.2f} USDC"

    def _sell(self, tick: Tick) -> None:
        if tick.number % SELLS_EVERY_TICKS or not self._own:
            return
        golem, rng = self.golem, dice(self.golem, "sale", tick.number)
        id = rng.choice(list(self._own))
        price, day = self._price(id), golem.now // DAY * DAY
        self._sold[id] += 1
        self._earned[day] = self._earned.get(day, 0.0) + price
        golem.counts["sales"] += 1
        golem.budget.balance += price
        golem.budget.topped_up += price
        golem.emit(
            "marketplace.purchase_complete", listing_id=id, buyer_hash=hex_id(rng, 12), price_usd=price
        )
