"""A sign-in that waits for its approval, kept sealed among its user's notes so that it outlasts a restart."""

from typing import Final

import msgspec

from golem.signin import SignInRequest
from service.accounts.core import Core
from service.signin.issuer import PendingApproval

NOTE: Final = "sign-in.waiting"


class WaitingSignIn(msgspec.Struct, frozen=True):
    request: SignInRequest
    url: str  # of the Golem, and
    server: str  # of the auth server, when it began
    approval: PendingApproval


def keep(core: Core, user_id: int, waiting: WaitingSignIn) -> None:
    sealed = core.keyring.sealer.seal(msgspec.json.encode(waiting).decode(), f"{NOTE} {user_id}")
    core.notes.remember(user_id, NOTE, sealed.hex())


def forget(core: Core, user_id: int) -> None:
    core.notes.remember(user_id, NOTE, None)


def kept(core: Core, user_id: int) -> WaitingSignIn | None:
    """The user's latest waiting sign-in. None also if the sealing key has changed since."""
    sealed = bytes.fromhex(core.notes.remembered(user_id).get(NOTE, ""))
    text = sealed and core.keyring.sealer.unseal(sealed, f"{NOTE} {user_id}")
    return msgspec.json.decode(text, type=WaitingSignIn) if text else None
