"""The living: siblings in the Clade, strangers in the sky, and the scents that they leave."""

import math
from collections import deque
from random import Random

from simulator.extension.inner.library import Library
from simulator.extension.part import dice, entry_ref, feeling, moment, ms, rejected
from simulator.model.identity import hex_id
from simulator.model.mood import OCTANTS, clamp
from simulator.model.records import Entry, Json, Pad, Peer, Tick
from simulator.model.vitals import phase_of

STRANGERS = 42
ARCHETYPES = ("momentum", "yield-rotation", "range-maker", "mean-reversion", "sentinel")
FIRST_HALVES = (
    "ash",
    "bright",
    "cold",
    "dun",
    "ever",
    "far",
    "grey",
    "hollow",
    "iron",
    "low",
    "night",
    "pale",
)
SECOND_HALVES = ("bell", "brook", "fall", "glass", "mere", "moor", "song", "ward", "wing")
HALF_LIFE_SECONDS = {"threat": 1800.0, "opportunity": 3600.0}
SCENTS = {
    "sell_pressure": ("price", "Steady selling in ETH, from more than one hand"),
    "thin_liquidity": ("liquidity", "The ETH/USDC pool is thinner than it looks"),
    "momentum": ("price", "A climb with real volume under it"),
    "rich_yield": ("yield", "Lenders on Morpho are being overpaid"),
}
CONTAGIOUS_AROUSAL = 0.1


def _emotion(pad: Pad) -> str:
    return OCTANTS[pad[0] >= 0, pad[1] >= 0, pad[2] >= 0][0]


class Clade:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.golem = golem = library.golem
        self._rng = dice(golem, "clade")
        self._began = golem.now
        self._transfers: deque[Json] = deque(maxlen=60)
        self._pulses: deque[Json] = deque(maxlen=30)
        self._scents: deque[Json] = deque(maxlen=16)
        self._moods: dict[str, deque[tuple[float, Pad]]] = {peer.id: deque(maxlen=40) for peer in golem.peers}
        self._counted = {peer.id: (0, 0) for peer in golem.peers}
        self._sense_moods()
        golem.listeners.append(self._hear)
        golem.tick_observers.append(self._mingle)

    def _hear(self, event: Json) -> None:
        tag = event["type"]
        if tag == "coordination.clade_sync":
            self._note_sync()
        elif tag.startswith("coordination.pheromone_") and event.get("signal_class") in SCENTS:
            self._scents.appendleft(event)

    def _note_sync(self) -> None:
        golem, rng = self.golem, self._rng
        me, known = golem.identity.name, golem.grimoire.live("insight", "heuristic", "warning")
        for peer in golem.peers:
            sent, received = self._counted[peer.id]
            if peer.sent > sent:
                entry = next(reversed(golem.grimoire.entries.values()))
                self.library.annals(entry).author = peer.name
                self._transfer(peer.name, me, entry)
            for entry in rng.sample(known, min(len(known), peer.received - received)):
                self.library.annals(entry).shared = True
                self._transfer(me, peer.name, entry)
            self._counted[peer.id] = (peer.sent, peer.received)
        online = [peer for peer in golem.peers if peer.status == "online"]
        if known and len(online) > 1:
            sender, receiver = rng.sample(online, 2)
            self._transfer(sender.name, receiver.name, rng.choice(known))

    def _transfer(self, sender: str, receiver: str, entry: Entry) -> None:
        golem = self.golem
        adopted = receiver == golem.identity.name or self._rng.random() < entry.confidence + 0.2
        passed = {"sender": sender, "receiver": receiver, "title": entry.title, "adopted": adopted}
        self._transfers.appendleft(
            {"id": golem.next_id("transfer"), "at": ms(golem.now), "entry": entry_ref(entry), **passed}
        )

    def _sense_moods(self) -> None:
        golem, rng = self.golem, self._rng
        lift, rough = golem.market.change("ETH", 20) * 20, (golem.market.conditions.quintile - 2.5) / 5
        for peer in golem.peers:
            moods = self._moods[peer.id]
            homes = (peer.vitality - 0.5 + lift, rough, peer.vitality - 0.45)
            p, a, d = (
                clamp((was + home) / 2 + rng.gauss(0, 0.14), -1, 1)
                for was, home in zip(moods[-1][1] if moods else homes, homes, strict=True)
            )
            moods.append((golem.now, (p, a, d)))

    def _mingle(self, tick: Tick) -> None:
        if tick.number % 4:
            return
        golem = self.golem
        self._sense_moods()
        pads = {peer.name: self._moods[peer.id][-1][1] for peer in golem.peers if peer.status == "online"}
        pads[golem.identity.name] = tick.pad
        sender = max(pads, key=lambda name: pads[name][1])
        if len(pads) > 1 and pads[sender][1] > CONTAGIOUS_AROUSAL:
            self._pulses.appendleft(
                {
                    "id": golem.next_id("pulse"),
                    "at": ms(golem.now),
                    "sender": sender,
                    "receiver": self._rng.choice([name for name in pads if name != sender]),
                    "arousal": round(pads[sender][1], 3),
                    "emotion": _emotion(pads[sender]),
                    "cause": f"ETH {golem.market.change('ETH', 20):+.1%} in twenty ticks",
                }
            )

    def share(self, entry_id: str) -> str:
        golem = self.golem
        entry = golem.grimoire.entries.get(entry_id)
        online = [peer for peer in golem.peers if peer.status == "online"]
        if entry is None or not online:
            raise rejected("No sibling is online." if entry else "The Grimoire has no such entry.")
        self.library.annals(entry).shared = True
        for peer in online:
            peer.received += 1
            self._counted[peer.id] = (peer.sent, peer.received)
            self._transfer(golem.identity.name, peer.name, entry)
        golem.emit(
            "coordination.clade_sync",
            entries_sent=len(online),
            entries_received=0,
            siblings_online=len(online),
        )
        return f"Sent to {', '.join(peer.name for peer in online)}"

    def _face(self, peer: Peer) -> Json:
        return {
            "id": peer.id,
            "name": peer.name,
            "archetype": dice(self.golem, peer.id).choice(ARCHETYPES),
            "generation": peer.generation,
            "vitality": round(peer.vitality, 3),
            "phase": phase_of(peer.vitality),
        }

    def _peer(self, peer: Peer) -> Json:
        feelings = [feeling(_emotion(pad), pad, at=ms(at)) for at, pad in self._moods[peer.id]]
        passed = [item for item in self._transfers if peer.name in (item["sender"], item["receiver"])]
        return self._face(peer) | {
            "status": peer.status,
            "feeling": feelings[-1],
            "feelings": feelings,
            "last_sync_at": ms(peer.seen_at),
            "trust": round((1 + sum(item["adopted"] for item in passed)) / (2 + len(passed)), 3),
            "sent": peer.received,
            "received": peer.sent,
            "shared": list({item["entry"]["id"]: item["entry"] for item in passed}.values()),
            "coordination": [
                moment(
                    item["at"] / 1000,
                    f"{item['sender']} → {item['receiver']}: {item['title']}",
                    "sync",
                    ref=item["entry"],
                )
                for item in passed[:12]
            ],
        }

    def clade(self) -> Json:
        return {
            "name": self.golem.identity.lineage_id,
            "peers": [self._peer(peer) for peer in self.golem.peers],
            "transfers": list(self._transfers),
            "pulses": list(self._pulses),
        }

    def _strangers(self) -> list[Json]:
        # Not by its own dice: all simulated Golems live under one sky.
        golem, rng = self.golem, Random("strangers")
        names = rng.sample([first + second for first in FIRST_HALVES for second in SECOND_HALVES], STRANGERS)
        rough, lift = (golem.market.conditions.quintile - 2.5) / 5, golem.market.change("ETH", 30) * 20
        stars: list[Json] = []
        for place, name in enumerate(names):
            dead, turn = place % 7 == 6, golem.tick / rng.uniform(60, 400) + rng.uniform(0, math.tau)
            vitality = 0.0 if dead else clamp(rng.uniform(0.15, 0.9) + 0.08 * math.sin(turn))
            pad = (vitality - 0.5 + lift, clamp(rough + 0.5 * math.sin(3 * turn), -1, 1), rng.uniform(-1, 1))
            alike = [star["id"] for star in stars[place % len(ARCHETYPES) :: len(ARCHETYPES)]]
            stars.append(
                {
                    "id": f"g-{hex_id(rng, 6)}",
                    "name": name,
                    "archetype": ARCHETYPES[place % len(ARCHETYPES)],
                    "generation": rng.randint(0, 7),
                    "vitality": round(vitality, 3),
                    "phase": phase_of(vitality),
                    "emotion": "" if dead else _emotion(pad),
                    "arousal": None if dead else round(pad[1], 3),
                    "born_at": ms(self._began - rng.uniform(4, 70) * 86_400),
                    "died_at": ms(self._began - rng.uniform(0.1, 3) * 86_400) if dead else None,
                    "ties": rng.sample(alike[-3:], min(len(alike), 1 + place % 2)),
                }
            )
        return stars

    def _pheromone(self, scent: Json) -> Json:
        golem = self.golem
        half_life = golem.real(HALF_LIFE_SECONDS[scent["layer"]])
        age = max(0.0, golem.now - scent["timestamp"] / 1000)
        domain, text = SCENTS[scent["signal_class"]]
        return {
            "id": f"scent-{scent['sequence']}",
            "kind": scent["layer"],
            "domain": domain,
            "text": text,
            "strength": round(scent["strength"] * 0.5 ** (age / half_life), 3),
            "confirmations": scent.get("confirmations", 0),
            "deposited_at": scent["timestamp"],
            "half_life_seconds": half_life,
        }

    def solaris(self) -> Json:
        golem, strangers = self.golem, self._strangers()
        me = {
            "id": golem.identity.id,
            "name": golem.identity.name,
            "relation": "self",
            "archetype": golem.identity.strategy,
            "generation": golem.identity.generation,
            "vitality": round(golem.vitals.composite, 3),
            "phase": golem.vitals.phase,
            "emotion": golem.mood.emotion,
            "arousal": round(golem.mood.pad[1], 3),
            "born_at": ms(golem.identity.born_at),
            "ties": [peer.id for peer in golem.peers],
        }
        kin: list[Json] = []
        known = dice(golem, "acquaintances").sample(
            [s for s in strangers if not s["died_at"]], len(golem.peers)
        )
        for peer, stranger in zip(golem.peers, known, strict=True):
            pad = self._moods[peer.id][-1][1]
            born = self._began - dice(golem, peer.id, "born").uniform(2, 40) * 86_400
            mood = {"emotion": _emotion(pad), "arousal": round(pad[1], 3), "born_at": ms(born)}
            ties = [me["id"], stranger["id"]][: 1 if kin else 2]
            kin.append(self._face(peer) | mood | {"relation": "clade", "ties": ties})
        return {"golems": [me, *kin, *strangers], "pheromones": [self._pheromone(s) for s in self._scents]}
