"""Stand-ins for a browser's wallet and for Privy, built from their documents. Both sign with real keys."""

import base64
import secrets
import time
from contextlib import asynccontextmanager

import eth_abi
from aiohttp import web
from aiohttp.test_utils import TestServer
from eth_account import Account
from eth_account.messages import encode_defunct

from tests.support.chain import CHAIN_ID, USDC

PROVIDER = """
const provider = { request: async (call) => {
    const { result, error } = await window.askWallet(call);
    if (error) throw Object.assign(new Error(error.message), error);
    return result;
} };
addEventListener("eip6963:requestProvider", () => dispatchEvent(new CustomEvent("eip6963:announceProvider",
    { detail: { info: { uuid: "test", name: "Test wallet" }, provider } })));
"""
_DELEGATION_TYPES = {
    "Caveat": [{"name": "enforcer", "type": "address"}, {"name": "terms", "type": "bytes"}],
    "Delegation": [
        {"name": "delegate", "type": "address"},
        {"name": "delegator", "type": "address"},
        {"name": "authority", "type": "bytes32"},
        {"name": "caveats", "type": "Caveat[]"},
        {"name": "salt", "type": "uint256"},
    ],
}


class Wallet:
    """The methods of EIP-1193 that the page uses. A smart one has MetaMask's account code, by EIP-7702."""

    def __init__(self, chain, *, smart=False):
        self._chain, self._key, self.smart = chain, Account.create(), smart
        self.address = chain.fund(self._key.address, 10_000 * USDC)
        self.chain_id, self.declines, self.gas, self.sent = CHAIN_ID, False, 500_000, []
        if smart:
            self.take_code(chain.smart_account)

    def take_code(self, address):
        """By EIP-7702. The zero address undoes it."""
        nonce = self._chain.eth.get_transaction_count(self.address) + 1
        code = self._key.sign_authorization({"chainId": CHAIN_ID, "address": address, "nonce": nonce})
        self._chain.mined(self._send({"to": self._chain.bank, "authorizationList": [code]}))

    async def enter(self, page):
        await page.expose_function("askWallet", self.request)
        await page.add_init_script(PROVIDER)

    def request(self, call):
        method, params = call["method"], call.get("params", [])
        if method in ("eth_requestAccounts", "eth_chainId"):
            return {"result": hex(self.chain_id) if method == "eth_chainId" else [self.address.lower()]}
        if self.declines:
            return {"error": {"code": 4001, "message": "User rejected the request."}}
        match method:
            case "wallet_switchEthereumChain":
                self.chain_id = int(params[0]["chainId"], 16)
                return {"result": None}
            case "personal_sign":
                return {
                    "result": self._key.sign_message(encode_defunct(hexstr=params[0])).signature.to_0x_hex()
                }
            case "eth_sendTransaction":
                self.sent.append(self._send({"to": params[0]["to"], "data": params[0]["data"]}))
                return {"result": self.sent[-1]}
            case "wallet_requestExecutionPermissions" if self.smart:
                return {"result": [self._permit(params[0])]}
        return {"error": {"code": -32601, "message": f'The method "{method}" does not exist.'}}

    def _send(self, fields):
        eth, fees = self._chain.eth, {"maxFeePerGas": 10**10, "maxPriorityFeePerGas": 10**9}
        nonce = eth.get_transaction_count(self.address, "pending")
        signed = self._key.sign_transaction(
            {"chainId": CHAIN_ID, "nonce": nonce, "gas": self.gas, **fees, **fields}
        )
        return eth.send_raw_transaction(signed.raw_transaction).to_0x_hex()

    def _permit(self, asked):
        """With the caveats that MetaMask gives an erc20-token-periodic permission."""
        data, [expiry], manager = asked["permission"]["data"], asked["rules"], self._chain.manager.address
        period = (
            int(data["periodAmount"], 16),
            data["periodDuration"],
            self._chain.eth.get_block("latest")["timestamp"],
        )
        terms = {
            "ERC20PeriodTransferEnforcer": bytes.fromhex(data["tokenAddress"][2:])
            + b"".join(n.to_bytes(32) for n in period),
            "ValueLteEnforcer": bytes(32),
            "TimestampEnforcer": expiry["data"]["timestamp"].to_bytes(32),
            "NonceEnforcer": bytes(32),
        }
        caveats = [
            {"enforcer": self._chain.contracts[name].address, "terms": each} for name, each in terms.items()
        ]
        head, salt = (asked["to"], self.address, b"\xff" * 32), secrets.randbits(64)
        fields = [field["name"] for field in _DELEGATION_TYPES["Delegation"]]
        domain = {
            "name": "DelegationManager",
            "version": "1",
            "chainId": CHAIN_ID,
            "verifyingContract": manager,
        }
        signed = self._key.sign_typed_data(
            domain, _DELEGATION_TYPES, dict(zip(fields, (*head, caveats, salt), strict=True))
        )
        whole = (*head, [(*caveat.values(), b"") for caveat in caveats], salt, bytes(signed.signature))
        context = eth_abi.encode(
            ["(address,address,bytes32,(address,bytes,bytes)[],uint256,bytes)[]"], [[whole]]
        )
        return {**asked, "context": f"0x{context.hex()}", "delegationManager": manager, "dependencies": []}


class Privy:
    """POST /v1/wallets, and eth_signTransaction at /v1/wallets/{id}/rpc."""

    def __init__(self):
        self.keys, self.signed, self.status, self._answers = {}, [], 200, {}
        self._errors = {}

    @web.middleware
    async def check(self, request, handler):
        basic = f"Basic {base64.b64encode(b'app:privy-secret').decode()}"
        if (request.headers.get("Authorization"), request.headers.get("privy-app-id")) != (basic, "app"):
            return web.json_response({"error": "Invalid app ID or app secret."}, status=401)
        once = request.headers.get("privy-idempotency-key")
        if (status := self._errors.get(once, self.status)) != 200:
            if once:  # a key's answer is kept, even an error
                self._errors[once] = status
            return web.json_response({"error": "Policy violation"}, status=status)
        return await handler(request)

    async def create(self, request):
        assert await request.json() == {"chain_type": "ethereum"}
        if (once := request.headers["privy-idempotency-key"]) not in self._answers:
            name, key = secrets.token_hex(12), Account.create()
            self.keys[name] = key
            made = {"id": name, "address": key.address, "chain_type": "ethereum", "policy_ids": []}
            self._answers[once] = {**made, "created_at": int(time.time() * 1000)}
        return web.json_response(self._answers[once])

    async def rpc(self, request):
        body = await request.json()
        assert body["method"] == "eth_signTransaction"
        names = {"chain_id": "chainId", "gas_limit": "gas", "max_fee_per_gas": "maxFeePerGas"}
        names |= {"max_priority_fee_per_gas": "maxPriorityFeePerGas"}
        names |= {name: name for name in ("type", "nonce", "to", "data", "value")}
        self.signed.append({names[name]: value for name, value in body["params"]["transaction"].items()})
        raw = self.keys[request.match_info["id"]].sign_transaction(self.signed[-1]).raw_transaction
        data = {"signed_transaction": raw.to_0x_hex(), "encoding": "rlp"}
        return web.json_response({"method": "eth_signTransaction", "data": data})


@asynccontextmanager
async def privy_stand_in():
    privy = Privy()
    app = web.Application(middlewares=[privy.check])
    app.add_routes([web.post("/v1/wallets", privy.create), web.post("/v1/wallets/{id}/rpc", privy.rpc)])
    async with TestServer(app) as server:
        url = f"http://127.0.0.1:{server.port}"
        privy.settings = {"privy_api": url, "privy_app_id": "app", "privy_app_secret": "privy-secret"}
        yield privy
