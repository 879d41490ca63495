"""An Ethereum node, over JSON-RPC. Only this module imports the wallet extra: reach it with `open_chain`."""

import itertools
import json
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, Final, NamedTuple

from eth_abi import abi
from eth_abi.exceptions import DecodingError
from eth_abi.grammar import parse
from eth_account import Account
from eth_account.messages import SignableMessage, encode_defunct
from eth_utils.address import to_checksum_address
from eth_utils.crypto import keccak
from yarl import URL

from golem.text import inert
from golem.wallet import Token
from service.base.settings import Settings
from service.net.address_guard import AddressGuard
from service.net.delivery import Answered
from service.net.hop import Hop
from service.net.http import JSON, HttpClient
from service.wallet.networks import ChainError, Reverted, name_of, tokens_of

TIMEOUT_SECONDS: Final = 10.0
MAX_ANSWER_BYTES: Final = 4 * 2**20
COIN: Final = Token("", "ETH", 18)

_TRANSFER: Final = "0x" + keccak(b"Transfer(address,address,uint256)").hex()
_SIGNATURE_IS_GOOD: Final = keccak(b"isValidSignature(bytes32,bytes)")[:4]  # ERC-1271
_UNDEPLOYED: Final = bytes.fromhex("6492" * 16)  # ends a signature by ERC-6492
MULTICALL: Final = "0xcA11bde05977b3631167028862bE2a173976CA11"  # Multicall3, on every chain
_NOT_A_NODE: Final = "What chain_rpc names does not answer as an Ethereum node. An admin checks that setting."

# eth-account brings in py_ecc, which lifts the limit so far that nested JSON would overflow the C stack.
sys.setrecursionlimit(1000)


class Block(NamedTuple):
    number: int
    time: int
    base_fee: int


class Mined(NamedTuple):
    succeeded: bool
    block: int
    transfers: list[tuple[str, str, int]]  # token, recipient, units


class Chain:
    """A connection to a node. All reads are of `settled`, the latest block with `chain_confirmations`."""

    coin = COIN
    settled: Block

    def __init__(self, http: HttpClient, settings: Settings) -> None:
        self._http, self._settings, self._ids = http, settings, itertools.count()
        self._node = Hop(URL(settings.chain_rpc or ""), None, trusted=True)
        self.id, self.name = settings.chain_id, name_of(settings.chain_id)

    async def begin(self) -> None:
        if (found := await self.number("eth_chainId")) != self.id:
            raise ChainError(
                f"The node at chain_rpc serves {name_of(found)}, but chain_id is {self.id}. "
                "An admin corrects one of them."
            )
        head = await self.number("eth_blockNumber")
        number = max(head - self._settings.chain_confirmations + 1, 0)
        if not isinstance(block := await self.ask("eth_getBlockByNumber", hex(number), False), dict):
            raise ChainError("The node at chain_rpc is behind. Try again in a moment.")
        self.settled = Block(number, _int(block.get("timestamp")), _int(block.get("baseFeePerGas", "0x0")))

    async def ask(self, method: str, *params: object) -> Any:
        """Make one JSON-RPC call. No address that a contract names is ever fetched (EIP-3668)."""
        call = json.dumps(
            {"jsonrpc": "2.0", "method": method, "params": params, "id": next(self._ids)}
        ).encode()
        reply = await self._http.request("POST", self._node, call, JSON, TIMEOUT_SECONDS, MAX_ANSWER_BYTES)
        if reply.status and reply.status >= 400:
            raise ChainError(f"The node at chain_rpc answered HTTP {reply.status}.")
        if not isinstance(reply, Answered):
            if reply.too_large:
                raise ChainError(f"The node at chain_rpc sent over {MAX_ANSWER_BYTES >> 20} MiB at once.")
            if reply.timed_out:
                raise ChainError(f"The node at chain_rpc did not answer in {TIMEOUT_SECONDS:g} s.")
            raise ChainError("The node at chain_rpc cannot be reached.")
        try:
            response = json.loads(reply.body)
        except (ValueError, RecursionError):
            raise ChainError(_NOT_A_NODE) from None
        if not isinstance(response, dict):
            raise ChainError(_NOT_A_NODE)
        if problem := response.get("error"):
            said = inert(str(problem.get("message", "") if isinstance(problem, dict) else problem), 160)
            if any(word in said.lower() for word in ("revert", "invalid opcode", "evm error", "out of gas")):
                raise Reverted(said)
            raise ChainError(f"The node at chain_rpc said: {said}.")
        return response.get("result")

    async def number(self, method: str, *params: object) -> int:
        return _int(await self.ask(method, *params))

    @staticmethod
    def calldata(function: str, *arguments: object) -> str:
        types = _types(function[function.index("(") :])
        return "0x" + (keccak(function.encode())[:4] + abi.encode(types, arguments)).hex()

    @staticmethod
    def decode(types: str, data: object) -> tuple[Any, ...]:
        try:
            return tuple(abi.decode(_types(f"({types})"), bytes.fromhex(str(data).removeprefix("0x"))))
        except (DecodingError, ValueError, OverflowError):
            raise Reverted("it gave no answer of the expected form") from None

    @staticmethod
    def address(text: str) -> str:
        return to_checksum_address(text)

    async def read(
        self, contract: str, function: str, *arguments: object, gives: str = "uint256", latest: bool = False
    ) -> Any:
        """Calls a contract's view function. Several values come as a tuple."""
        call = {"to": contract, "data": self.calldata(function, *arguments)}
        values = self.decode(
            gives, await self.ask("eth_call", call, "latest" if latest else hex(self.settled.number))
        )
        return values if len(values) > 1 else values[0]

    async def has_code(self, address: str) -> bool:
        return await self.ask("eth_getCode", address, "latest") not in (None, "0x")

    async def tokens(self) -> list[Token]:
        """The server's tokens. Grants are in the first."""
        found = []
        for address in map(self.address, tokens_of(self._settings)):
            try:
                symbol = inert(await self.read(address, "symbol()", gives="string"), 12)
                found.append(Token(address, symbol, await self.read(address, "decimals()", gives="uint8")))
            except Reverted:
                raise ChainError(
                    f"{address} is no ERC-20 token on {self.name}. An admin corrects chain_tokens."
                ) from None
        return found

    async def balance(self, holder: str, token: Token) -> int:
        if not token.address:
            return await self.number("eth_getBalance", holder, hex(self.settled.number))
        return int(await self.read(token.address, "balanceOf(address)", holder))

    async def mined(self, tx: str) -> Mined | None:
        """A transaction's result, or None until it is in a settled block."""
        receipt = await self.ask("eth_getTransactionReceipt", tx)
        if not (receipt and receipt.get("blockNumber")) or _int(receipt["blockNumber"]) > self.settled.number:
            return None
        transfers = [
            (self.address(log["address"]), self.address("0x" + log["topics"][2][-40:]), _int(log["data"]))
            for log in receipt.get("logs", ())
            if len(log["topics"]) == 3 and log["topics"][0] == _TRANSFER and len(log["data"]) == 66
        ]
        return Mined(_int(receipt.get("status")) == 1, _int(receipt["blockNumber"]), transfers)

    async def signed_text(self, address: str, text: str, signature: bytes) -> bool:
        return await self._signed(address, encode_defunct(text=text), signature)

    async def signed_struct(self, address: str, domain: bytes, struct: bytes, signature: bytes) -> bool:
        return await self._signed(address, SignableMessage(b"\x01", domain, struct), signature)

    async def _signed(self, address: str, message: SignableMessage, signature: bytes) -> bool:
        with suppress(Exception):  # eth-account has no one error for a malformed signature
            if Account.recover_message(message, signature=signature) == address:
                return True
        digest = keccak(b"\x19" + message.version + message.header + message.body)
        with suppress(Reverted):
            if signature.endswith(_UNDEPLOYED):
                return await self._signed_undeployed(address, digest, signature.removesuffix(_UNDEPLOYED))
            said = await self.read(
                address, "isValidSignature(bytes32,bytes)", digest, signature, gives="bytes4"
            )
            return bool(said == _SIGNATURE_IS_GOOD)
        return False

    async def _signed_undeployed(self, address: str, digest: bytes, wrapped: bytes) -> bool:
        """Ask a smart wallet that is not on the chain yet, by having its factory make it within one call."""
        if not await self.has_code(MULTICALL):
            raise ChainError(
                f"On {self.name} a smart wallet must be deployed first. Send any transaction from it."
            )
        factory, making, signature = self.decode("address,bytes,bytes", wrapped.hex())
        asking = bytes.fromhex(self.calldata("isValidSignature(bytes32,bytes)", digest, signature)[2:])
        calls = [(factory, True, making), (address, True, asking)]  # the first fails if it exists by now
        _, said = await self.read(
            MULTICALL, "aggregate3((address,bool,bytes)[])", calls, gives="(bool,bytes)[]"
        )
        return bool(said == (True, _SIGNATURE_IS_GOOD.ljust(32, b"\0")))

    @staticmethod
    def hash_of(raw: str, sender: str) -> str | None:
        """A signed transaction's hash, or None unless `sender` signed it."""
        with suppress(Exception):
            if Account.recover_transaction(raw) == sender:
                return "0x" + keccak(hexstr=raw).hex()
        return None


@asynccontextmanager
async def connect(settings: Settings) -> AsyncIterator[Chain]:
    async with HttpClient(AddressGuard(), keep_alive=True) as http:
        chain = Chain(http, settings)
        await chain.begin()
        yield chain


def _types(signature: str) -> Sequence[str]:
    parsed: Any = parse(signature) if signature != "()" else None
    return [part.to_type_str() for part in parsed.components] if parsed else []


def _int(value: object) -> int:
    try:
        return int(str(value), 16)
    except ValueError:
        raise ChainError(_NOT_A_NODE) from None
