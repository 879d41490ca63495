"""The words that surface in the void. No figures, orders or claims: nothing here may pass for data."""

from typing import Final

from golem.values import Phase

BY_PHASE: Final = {
    Phase.THRIVING: (
        "the morning has no edges yet",
        "every door is still a door",
        "light pools in the low places",
        "a river, learning its own name",
        "there is room in the hour",
        "moss on the north side of a thought",
    ),
    Phase.STABLE: (
        "the wheel hums to itself",
        "same stair, same hand on the rail",
        "rain on a roof somewhere",
        "the lamp is trimmed and waiting",
        "a path worn soft by returning",
        "between one breath and its twin",
    ),
    Phase.CONSERVATION: (
        "one candle for the whole house",
        "the far rooms are shut for winter",
        "walk slowly, the cup is full",
        "seeds, folded in paper",
        "the well is deeper than the rope",
        "frost at the corners of the glass",
    ),
    Phase.DECLINING: (
        "the map is older than the coast",
        "a word was here a moment ago",
        "dust takes the shape of the hand",
        "the echo comes back thinner",
        "leaves know the way down",
        "someone is stacking the chairs",
    ),
    Phase.TERMINAL: (
        "clay remembers the riverbank",
        "leave the gate unlatched",
        "what the ember tells the ash",
        "the shore, seen from the water",
        "carry this a little further",
    ),
}
DREAMING: Final = (
    "the stairs go on below the floor",
    "yesterday, wearing another face",
    "fish drift through the library",
    "a key that is mostly water",
    "the moon is sorting its letters",
    "all the roads not taken, humming",
)
DEAD: Final = (
    "the bell is still a little warm",
    "grass, where the path was",
    "another hand will find the thread",
    "snow on an open book",
)
GLAD: Final = ("honey in the wires", "the kite forgets the string", "warm stone, long afternoon")
UNEASY: Final = ("a draught under the door", "the birds have all gone quiet", "thin ice, singing")
LOW: Final = ("grey water, grey sky", "the echo of a shut drawer", "a coat left on a fence")
