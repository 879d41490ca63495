"""The real SSH clients, each told to use nothing but the files that a test gives it."""

import asyncio
import os
import shutil
import socket
import subprocess
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import asyncssh
import pytest

from tests.support.waiting import PATIENCE_SECONDS, until


def need(*names):
    for name in names:
        if _find(name) is None:
            pytest.skip(f"{name} is not installed")


def _find(name):
    return shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")


@asynccontextmanager
async def program(name, *arguments, out=None):
    """One that runs until the block ends, such as a proxy."""
    need(name)
    child = await asyncio.create_subprocess_exec(_find(name), *map(str, arguments), stdout=out)
    try:
        yield
    finally:
        await _end(child)


async def _end(child):
    """OpenSSH 9.2 sleeps through a signal that comes just before it polls, so it is told until it goes."""
    async with asyncio.timeout(PATIENCE_SECONDS):
        child.terminate()
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(1):
                    return await child.wait()
            with suppress(ProcessLookupError):
                child.terminate()


async def listening(port):
    def accepts():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    await until(accepts)


@dataclass
class Person:
    name: str
    key: asyncssh.SSHKey
    key_file: Path

    @classmethod
    def make(cls, name, folder):
        key, key_file = asyncssh.generate_private_key("ssh-ed25519"), folder / f"{name}_key"
        key_file.touch(mode=0o600)
        key.write_private_key(key_file)
        key.write_public_key(f"{key_file}.pub")
        return cls(name, key, key_file)

    @property
    def fingerprint(self):
        return self.key.get_fingerprint()


@dataclass
class Finished:
    status: int
    out: str
    err: str


async def run_program(*argv, stdin=b"", env=None, cwd=None):
    process = await asyncio.create_subprocess_exec(
        *map(str, argv),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=env,
        cwd=cwd,
    )
    try:
        out, err = await asyncio.wait_for(process.communicate(stdin), 2 * PATIENCE_SECONDS)
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    return Finished(process.returncode, out.decode(), err.decode())


def openssh(person, port, known_hosts, *options):
    """`options` come first, because ssh takes the first value that it meets."""
    need("ssh")
    usual = f"BatchMode=yes IdentitiesOnly=yes IdentityAgent=none UserKnownHostsFile={known_hosts}"
    usual += " HostKeyAlias=bardo StrictHostKeyChecking=yes UpdateHostKeys=no"
    return [
        *("ssh", "-F", "none", *options, *(f"-o{option}" for option in usual.split())),
        *("-i", str(person.key_file), "-p", str(port), "anyone@127.0.0.1"),
    ]


def dropbear(person, port):
    need("dbclient", "dropbearconvert")
    key_file = f"{person.key_file}.dropbear"
    subprocess.run(
        ["dropbearconvert", "openssh", "dropbear", person.key_file, key_file], check=True, capture_output=True
    )
    return ["dbclient", "-y", "-y", "-i", key_file, "-p", str(port), "anyone@127.0.0.1"]


def putty(person, port, host_fingerprint):
    need("plink", "puttygen")
    key_file = f"{person.key_file}.ppk"
    subprocess.run(["puttygen", person.key_file, "-o", key_file], check=True, capture_output=True)
    options = ["-batch", "-noagent", "-no-antispoof", "-hostkey", host_fingerprint]
    return ["plink", *options, "-i", key_file, "-P", str(port), "anyone@127.0.0.1"]
