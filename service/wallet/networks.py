"""The one chain that this server uses, and what is missing before it can."""

import asyncio
from importlib import import_module
from importlib.util import find_spec
from typing import Final

from service.base.errors import BardoError
from service.base.settings import Settings

# By chain id: its name, and Circle's USDC there.
KNOWN: Final = {
    1: ("Ethereum", "0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48"),
    8453: ("Base", "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913"),
    84532: ("Base Sepolia", "0x036CbD53842c5426634e7929541eC2318f3dCF7e"),
    11155111: ("Sepolia", "0x1c7D4B196Cb0C7B01d743Fbc6116a902379C7238"),
}


class ChainError(BardoError):
    """The chain could not be read. It never quotes `chain_rpc`, which may hold a key."""


class Reverted(BardoError):
    """The node ran it and said no. The message is the reason alone."""


def name_of(chain_id: int) -> str:
    return f"{KNOWN[chain_id][0]} (chain {chain_id})" if chain_id in KNOWN else f"chain {chain_id}"


def tokens_of(settings: Settings) -> tuple[str, ...]:
    return settings.chain_tokens or KNOWN.get(settings.chain_id, ("",))[1:]


def has_extra() -> bool:
    return find_spec("eth_account") is not None


def missing(settings: Settings) -> str | None:
    needs = []
    if not settings.chain_rpc:
        needs.append(f"sets chain_rpc in bardo.toml to a node of {name_of(settings.chain_id)}")
    if not tokens_of(settings):
        needs.append(f"sets chain_tokens to the address of the token to spend on chain {settings.chain_id}")
    if not has_extra():
        needs.append("installs the wallet extra: pip install '.[wallet]' in Bardo's folder")
    return f"This server reads no chain until an admin {', and '.join(needs)}." if needs else None


async def checksummed(address: str) -> str:
    """Checks an address's mixed-case checksum, and returns it so cased. That needs the wallet extra."""
    if not has_extra():
        return address
    proper: str = (await asyncio.to_thread(import_module, "eth_utils")).to_checksum_address(address.lower())
    if address[2:] not in (proper[2:], address[2:].lower(), address[2:].upper()):
        raise BardoError("That address fails its checksum, so a character is wrong. Copy it again.")
    return proper
