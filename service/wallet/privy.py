"""Privy's REST API: making a wallet, and having it sign. The key never leaves Privy."""

from base64 import b64encode
from functools import partial
from typing import Any, Final
from urllib.parse import quote
from uuid import uuid4

import msgspec

from golem.text import inert
from golem.wallet import parse_address
from service.base.errors import BardoError
from service.base.settings import Settings
from service.net.delivery import Answered, Failure
from service.net.http import JSON, request_trusted
from service.wallet.records import HostedWallet

TIMEOUT_SECONDS: Final = 20.0
MAX_ANSWER_BYTES: Final = 64 * 1024
_STRANGE: Final = "Privy's answer is not in its documented form. An admin checks privy_api."


class PrivyUnavailable(BardoError):
    """Privy failed in a way that is worth another try."""


class _NoAnswer(PrivyUnavailable):
    """Privy may have acted all the same."""


def require(settings: Settings) -> None:
    if unset := [name for name in ("privy_app_id", "privy_app_secret") if not getattr(settings, name)]:
        raise BardoError(f"Embedded custody needs Privy. An admin sets {' and '.join(unset)} in bardo.toml.")


async def create_wallet(settings: Settings, once: str) -> HostedWallet:
    """Has Privy make a wallet. For a day, the same `once` gives the same wallet.

    It gives the same error too, so a fresh key follows one.
    """
    create = partial(_post, settings, "/v1/wallets", {"chain_type": "ethereum"})
    try:
        answer = await create({"privy-idempotency-key": once})
    except _NoAnswer:
        raise
    except BardoError:
        answer = await create({"privy-idempotency-key": str(uuid4())})
    try:
        hosted = msgspec.convert(answer, HostedWallet)
        return HostedWallet(id=inert(hosted.id, 200), address=parse_address(hosted.address))
    except ValueError:
        raise BardoError(_STRANGE) from None


async def sign(settings: Settings, wallet: HostedWallet, transaction: dict[str, object]) -> str:
    """Has Privy sign a transaction but not send it, so that its hash is stored before funds move."""
    body = {"method": "eth_signTransaction", "params": {"transaction": transaction}}
    match await _post(settings, f"/v1/wallets/{quote(wallet.id, safe='')}/rpc", body, {}):
        case {"data": {"signed_transaction": str(raw)}}:
            return raw
    raise BardoError(_STRANGE)


async def _post(settings: Settings, path: str, body: object, headers: dict[str, str]) -> Any:
    require(settings)
    basic = b64encode(f"{settings.privy_app_id}:{settings.privy_app_secret}".encode()).decode()
    headers = {**headers, "Authorization": f"Basic {basic}", "privy-app-id": str(settings.privy_app_id)}
    url, payload = settings.privy_api + path, msgspec.json.encode(body)
    reply = await request_trusted("POST", url, payload, headers | JSON, TIMEOUT_SECONDS, MAX_ANSWER_BYTES)
    if isinstance(reply, Failure) and reply.timed_out:
        raise _NoAnswer(f"Privy did not answer in {TIMEOUT_SECONDS:g} s.")
    if reply.status is None:
        raise _NoAnswer("Privy cannot be reached.")
    if reply.status == 429 or reply.status >= 500:
        raise PrivyUnavailable(f"Privy answered HTTP {reply.status}.")
    if reply.status == 401:
        raise BardoError("Privy refused this server. An admin checks privy_app_id and privy_app_secret.")
    if not isinstance(reply, Answered):
        raise BardoError(f"Privy's answer is over {MAX_ANSWER_BYTES // 1024} KiB. An admin checks privy_api.")
    try:
        answer = msgspec.json.decode(reply.body)
    except (ValueError, RecursionError):
        raise BardoError(_STRANGE) from None
    if reply.status >= 300:
        reason = answer.get("error") if isinstance(answer, dict) else None
        raise BardoError(f"Privy refused (HTTP {reply.status}): {inert(str(reason or 'no reason'), 160)}")
    return answer
