"""Adding a Golem and signing in to it, as the app and the service speak of it to each other."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Final

from golem.view import GolemKey

# The simulator's scenarios that a user may try, and what such a Golem is called.
TRIALS: Final = {
    "thriving": "quill",
    "newborn": "wren",
    "crash": "tinder",
    "dreaming": "moth",
    "dying": "vesper",
}


class SignInMethod(StrEnum):
    BROWSER = "browser"
    DEVICE = "device"
    KEY = "key"
    NONE = "none"  # it answers without a token


@dataclass(frozen=True, kw_only=True)
class NewGolem:
    """A Golem that is not registered yet."""

    name: str
    url: str
    simulated: bool = False


@dataclass(frozen=True, kw_only=True)
class SignInRequest:
    golem: NewGolem | GolemKey
    way: SignInMethod
    key: str = field(default="", repr=False)  # as it was typed or pasted


@dataclass(frozen=True, kw_only=True)
class AddressCheck:
    """What answered at an address."""

    url: str
    locked: bool = False  # it wants a token
    caveat: str | None = None


@dataclass(frozen=True, kw_only=True)
class Prompt:
    """What the user must open elsewhere."""

    url: str
    code: str | None = None  # to enter there
    direct_url: str  # needs no typing: for the QR code and the clipboard
    expires_at: float
    trouble: str | None = None  # why the last poll got no answer


@dataclass(frozen=True)
class SignInFailure:
    reason: str  # the cause and the fix


@dataclass(frozen=True, kw_only=True)
class Admitted:
    key: GolemKey
    name: str
    caveat: str | None = None


Progress = AddressCheck | Prompt | SignInFailure | Admitted | None  # None while there is nothing to show


@dataclass(frozen=True, kw_only=True)
class SignInOptions:
    """What this server and this user's key allow."""

    auth_server: str | None
    no_trial: str | None  # why a simulated Golem can't be had
    no_adding: str | None
