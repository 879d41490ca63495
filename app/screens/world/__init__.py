"""WORLD: other Golems."""

from app.panes.specs import Command, ScreenPackage
from app.screens.world.bazaar import BAZAAR
from app.screens.world.bloodstain_details import stain_modal
from app.screens.world.bloodstains import BLOODSTAINS
from app.screens.world.clade import CLADE
from app.screens.world.lethe import LETHE
from app.screens.world.listings import buy_command, for_sale, listing_modal
from app.screens.world.peers import peer_modal
from app.screens.world.solaris import SOLARIS

PACKAGE = ScreenPackage(
    screens=[SOLARIS, CLADE, LETHE, BLOODSTAINS, BAZAAR],
    commands=[
        Command(
            "buy",
            "Buy a listing in the Bazaar",
            buy_command,
            argument="[LISTING]",
            complete=for_sale,
            grave=True,
        )
    ],
    links={"peer": peer_modal, "bloodstain": stain_modal, "listing": listing_modal},
)
