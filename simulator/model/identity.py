"""Names, addresses, siblings and ancestors."""

from dataclasses import dataclass
from random import Random

from simulator.model.records import Ancestor, Peer

NAMES = (
    "quill", "ember", "vesper", "lantern", "moth", "cinder", "sable", "wren", "tallow", "oriel",
    "marrow", "thistle", "halcyon", "umber", "fathom", "gossamer", "rook", "solace", "tinder", "lumen",
    "bramble", "cairn", "dusk", "ferrule", "gloam", "harrow", "isinglass", "juniper", "kestrel", "loam",
    "mirth", "nocturne", "ochre", "pallas", "quince", "rime", "sorrel", "tessera", "vellum", "willow",
    "yarrow", "zephyr", "anvil", "bellwether", "corvid", "dross", "eider", "flint", "garnet", "hush",
)  # fmt: skip
KIN_NAMES = (
    "alder", "briar", "calla", "dirge", "elegy", "fen", "gale", "heron", "ivory", "jackdaw", "knell",
    "lichen", "myrrh", "nettle", "onyx", "pyre", "reed", "sedge", "thorn", "vigil", "wick", "yew",
)  # fmt: skip
# Each house ends its names in its own way, so that the kin of two Golems can be told apart.
HOUSES = (
    "", "mere", "wood", "fall", "ling", "ford", "stone", "dale", "holt", "wold",
    "combe", "shaw", "by", "ness", "moor", "well", "croft", "gate", "mark", "stead",
)  # fmt: skip
LAST_WORDS = (
    "I trusted the calm for one tick too many. Read the gas before you read the price.",
    "The small positions fed me and the large ones taught me. Keep both, in that order.",
    "What I knew went stale before my credit did. Dream more often than feels necessary.",
    "I was right about the trend and wrong about the hour. It came to the same thing.",
    "Nothing went wrong. There were only so many ticks, and I used them.",
)


@dataclass(slots=True)
class Identity:
    id: str
    name: str
    generation: int
    lineage_id: str
    owner_address: str
    wallet_address: str
    born_at: float
    strategy: str


def name_for(index: int) -> str:
    lap, place = divmod(index, len(NAMES))
    return f"{NAMES[place]}-{lap + 1}" if lap else NAMES[place]


def hex_id(rng: Random, digits: int) -> str:
    return f"{rng.getrandbits(digits * 4):0{digits}x}"


def address(rng: Random) -> str:
    return f"0x{hex_id(rng, 40)}"


def draw_identity(rng: Random, name: str, generation: int, born_at: float) -> Identity:
    strategy = rng.choice(("momentum", "yield-rotation", "range-maker", "mean-reversion"))
    lineage = f"line-{hex_id(rng, 6)}"
    return Identity(
        f"g-{hex_id(rng, 6)}", name, generation, lineage, address(rng), address(rng), born_at, strategy
    )


def draw_kin(rng: Random, identity: Identity, now: float) -> tuple[list[Peer], list[Ancestor]]:
    """Its living siblings, and its forebears from generation 0 down."""
    place = NAMES.index(identity.name) if identity.name in NAMES else len(identity.name)
    names = [name + HOUSES[place % len(HOUSES)] for name in rng.sample(KIN_NAMES, len(KIN_NAMES))]
    peers = [
        Peer(f"g-{hex_id(rng, 6)}", names.pop(), rng.randint(0, 5), rng.uniform(0.25, 0.95), now)
        for _ in range(rng.randint(3, 5))
    ]
    ancestors: list[Ancestor] = []
    died_at, successor = identity.born_at - 600, identity.id
    for generation in reversed(range(identity.generation)):
        ticks = rng.randint(9_000, 80_000)
        trades = ticks // rng.randint(9, 16)
        pnl = rng.uniform(-900, 1400) + 250 * generation
        ancestor = Ancestor(
            id=f"g-{hex_id(rng, 6)}",
            name=names.pop() if names else f"elder-{generation}",
            generation=generation,
            born_at=died_at - ticks * 60,
            died_at=died_at,
            ticks_lived=ticks,
            cause=rng.choice(("economic", "epistemic", "stochastic")),
            trades=trades,
            wins=round(trades * rng.uniform(0.44, 0.62)),
            pnl=pnl,
            max_drawdown=rng.uniform(0.06, 0.38),
            dreams=ticks // 240,
            entries_left=rng.randint(30, 140),
            pad=(rng.uniform(0.1, 0.4) * (1 if pnl > 0 else -1), -0.1, 0.2 if pnl > 0 else -0.2),
            emotion="Anticipation" if pnl > 0 else "Sadness",
            last_words=LAST_WORDS[(generation + len(identity.name)) % len(LAST_WORDS)],
            successor_id=successor,
        )
        ancestors.insert(0, ancestor)
        died_at, successor = ancestor.born_at - 600, ancestor.id
    return peers, ancestors
