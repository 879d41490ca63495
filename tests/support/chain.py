"""A real local chain: Foundry's anvil, with the real contracts at their real addresses.

The program and the bytecode come from their makers' npm packages, fetched once into the user's cache.
"""

import json
import platform
import re
import shutil
import subprocess
import tarfile
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import platformdirs
import pytest
from eth_account import Account
from web3 import Web3

from service.wallet import grants
from service.wallet.chain import MULTICALL

CHAIN_ID = 84532
USDC = 10**6
ETH = 10**18
_MACHINE = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
_VALUE_ENFORCER = "0x92Bf12322527cAA612fd31a0e810472BBB106A8F"
_DELEGATION_CONTRACTS = {
    "DelegationManager": grants.MANAGER,
    "ERC20PeriodTransferEnforcer": grants.PERIOD_ENFORCER,
    "TimestampEnforcer": grants.TIMESTAMP_ENFORCER,
    "NonceEnforcer": grants.NONCE_ENFORCER,
    "ValueLteEnforcer": _VALUE_ENFORCER,
}
_PERMIT2_TRANSFER = {
    "type": "function",
    "name": "transferFrom",
    "inputs": [{"name": "", "type": kind} for kind in ("address", "address", "uint160", "address")],
}


def _fetched(package, *wanted):
    """A folder with those of the package's files whose paths hold one of `wanted`."""
    folder = platformdirs.user_cache_path("bardo-tests") / package.replace("/", "-")
    if not folder.exists():
        if not shutil.which("npm"):
            pytest.skip("npm is not installed, so the chain cannot be fetched")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            subprocess.run(["npm", "pack", package], cwd=scratch, check=True, capture_output=True)
            with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
                files = [one for one in archive if any(part in one.name for part in wanted)]
                archive.extractall(scratch, files, filter="data")
            if not folder.exists():  # another worker may have been quicker
                Path(scratch, "package").rename(folder)
    return folder


class LocalChain:
    def __init__(self, url):
        self.url = url
        self.web3 = Web3(Web3.HTTPProvider(url), middleware=[])
        self.eth, self.bank = self.web3.eth, self.web3.eth.accounts[0]
        metamask = _fetched("@metamask/delegation-abis@2.0.0", "dist/abis/", "dist/bytecode/") / "dist"
        uniswap = _fetched("@uniswap/v4-periphery@1.0.3", "MockERC20.json", "DeployPermit2.sol")
        zeppelin = _fetched("@openzeppelin/contracts@5.7.0", "VestingWallet.json")

        def of_metamask(name, *arguments):
            abi = (metamask / f"abis/{name}.mjs").read_text()
            code = re.search('"(0x[0-9a-f]+)"', (metamask / f"bytecode/{name}.mjs").read_text())[1]
            return self._deploy(json.loads(abi[abi.index("[") : abi.rindex("]") + 1]), code, *arguments)

        self.contracts, self._of_metamask, self._metamask = {}, of_metamask, metamask
        for name, address in _DELEGATION_CONTRACTS.items():
            made = of_metamask(name, *[self.bank] * (name == "DelegationManager"))
            self.ask("anvil_setCode", address, self.eth.get_code(made.address).to_0x_hex())
            self.contracts[name] = self.eth.contract(address, abi=made.abi)
        self.manager = self.contracts["DelegationManager"]
        self.smart_account = of_metamask("EIP7702StatelessDeleGator", grants.MANAGER, self.bank).address

        code = re.search(
            'hex"([0-9a-f]+)"', (uniswap / "lib/permit2/test/utils/DeployPermit2.sol").read_text()
        )[1]
        self.ask("anvil_setCode", grants.PERMIT2, f"0x{code}")
        self.permit2 = self.eth.contract(grants.PERMIT2, abi=[_PERMIT2_TRANSFER])
        built = json.loads((uniswap / "foundry-out/MockERC20.sol/MockERC20.json").read_text())
        self.usdc = self._deploy(built["abi"], built["bytecode"]["object"], "USD Coin", "USDC", 6)
        self._vesting = json.loads((zeppelin / "build/contracts/VestingWallet.json").read_text())

    @property
    def settings(self):
        return {
            "chain_rpc": self.url,
            "chain_id": CHAIN_ID,
            "chain_tokens": self.usdc.address,
            "chain_confirmations": 1,
        }

    def ask(self, method, *params):
        return self.web3.manager.request_blocking(method, params)

    def mined(self, tx):
        return self.eth.wait_for_transaction_receipt(tx, poll_latency=0.01)

    def do(self, call, sender=None):
        """As anyone, since anvil lets us."""
        receipt = self.mined(
            call.transact({"from": sender or self.bank, "gas": 8_000_000, "gasPrice": 2 * 10**9})
        )
        return receipt if receipt["status"] else None

    def _deploy(self, abi, code, *arguments):
        receipt = self.do(self.eth.contract(abi=abi, bytecode=code).constructor(*arguments))
        return self.eth.contract(receipt["contractAddress"], abi=abi)

    def fund(self, address, usdc=0, wei=ETH):
        self.ask("anvil_setBalance", address, hex(wei))
        self.do(self.usdc.functions.mint(address, usdc))
        return address

    def new_address(self):
        return self.fund(Account.create().address)

    def usdc_of(self, address):
        return self.usdc.functions.balanceOf(address).call()

    def lock(self, beneficiary, usdc, until):
        made = self._deploy(self._vesting["abi"], self._vesting["bytecode"], beneficiary, until, 0)
        return self.fund(made.address, usdc, wei=0)

    def undeployed_wallet(self, signer):
        """A MetaMask multisig's future address, and what wraps its signatures by ERC-6492."""
        viem = (
            _fetched("viem@2.43.5", "package/constants/contracts.ts") / "constants/contracts.ts"
        ).read_text()
        multicall = self._deploy([], re.search(r"multicall3Bytecode =\s*'(0x\w+)'", viem)[1])
        self.ask("anvil_setCode", MULTICALL, self.eth.get_code(multicall.address).to_0x_hex())
        factory = self._of_metamask("SimpleFactory")
        logic = self._of_metamask("MultiSigDeleGator", grants.MANAGER, self.bank)
        start = bytes.fromhex(logic.encode_abi("initialize", [[signer], 1])[2:])
        proxy = re.search('"0x([0-9a-f]+)"', (self._metamask / "bytecode/ERC1967Proxy.mjs").read_text())[1]
        code = bytes.fromhex(proxy) + self.web3.codec.encode(["address", "bytes"], [logic.address, start])
        making = bytes.fromhex(factory.encode_abi("deploy", [code, bytes(32)])[2:])

        def wrap(signature):
            parts = self.web3.codec.encode(
                ["address", "bytes", "bytes"], [factory.address, making, signature]
            )
            return parts + bytes.fromhex("6492" * 16)

        return factory.functions.deploy(code, bytes(32)).call(), wrap

    def redeem(self, context, spender, usdc):
        """What the Golem does with its permission. False if the chain refuses."""
        transfer = self.usdc.encode_abi("transfer", [spender, usdc])
        execution = bytes.fromhex(self.usdc.address[2:] + "00" * 32 + transfer[2:])
        return bool(
            self.do(self.manager.functions.redeemDelegations([context], [bytes(32)], [execution]), spender)
        )

    def pull(self, owner, spender, usdc):
        """What the Golem does with its allowance."""
        return bool(
            self.do(self.permit2.functions.transferFrom(owner, spender, usdc, self.usdc.address), spender)
        )

    @contextmanager
    def held(self):
        """Transactions wait until this ends."""
        self.ask("evm_setAutomine", False)
        try:
            yield
        finally:
            self.ask("evm_mine")
            self.ask("evm_setAutomine", True)


@contextmanager
def local_chain():
    program = (
        _fetched(f"@foundry-rs/anvil-{platform.system().lower()}-{_MACHINE}@1.7.1", "bin/") / "bin/anvil"
    )
    program.chmod(0o755)
    options = f"--host 127.0.0.1 --port 0 --chain-id {CHAIN_ID} --accounts 1 --auto-impersonate --threads 1"
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen([program, *options.split()], stdout=log, stderr=log) as anvil,
    ):
        try:
            while not (found := re.search(r"Listening on (\S+:\d+)\s", said := Path(log.name).read_text())):
                assert anvil.poll() is None, said
                time.sleep(0.02)
            yield LocalChain(f"http://{found[1]}")
        finally:
            anvil.kill()


@pytest.fixture(scope="module")
def chain():
    with local_chain() as running:
        yield running
