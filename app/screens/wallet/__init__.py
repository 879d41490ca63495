"""Custody, grants and sweeps. Each signature is given in the owner's browser."""

from app.panes.specs import Command, ScreenPackage
from app.screens.wallet import forms, signing

PACKAGE = ScreenPackage(
    commands=(
        Command("custody", "Choose how this Golem holds funds", lambda scene, _: forms.offer(scene)),
        Command(
            "connect-wallet", "Verify your wallet, in the browser", lambda scene, _: signing.connect(scene)
        ),
        Command(
            "grant-proxy",
            "Let this Golem spend from your wallet",
            lambda s, _: forms.offer_grant(s),
            grave=True,
        ),
        Command(
            "revoke-proxy",
            "End this Golem's spending, on the chain",
            lambda s, _: signing.revoke(s),
            grave=True,
        ),
        Command(
            "sweep",
            "Move a dead Golem's funds to your wallet",
            lambda s, _: signing.sweep(s.golem, s),
            grave=True,
        ),
    )
)
