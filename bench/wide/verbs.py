"""Runs the cases of `verbs.toml` through each door that the registry offers their verb at."""

import re
import resource
import shlex
import time
import tomllib
from collections.abc import Awaitable, Callable
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from bench.wide.results import FLAT, TENFOLD, TRIES, Results, Sample
from bench.wide.world import World
from scripts.harness import OWNER
from service.accounts.web import codes
from service.accounts.web.passes import Browser
from service.base.errors import Exit
from service.verbs.registry import VERBS, Verb
from tests.support.accounts import public_line
from tests.support.alerts import SIGNING_SECRET, receiving
from tests.support.clients import run_program
from tests.support.providers import FakeProvider
from tests.support.service import BARDO, bardo_environment
from tests.support.verbs import bardo

DOORS = ("ssh", "local", "start")
HELP = "start --help"
_CASES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
_ID = re.compile(r"\b[prtb]-[0-9a-f]+\b|SHA256:[\w+/]+")

Ran = tuple[int, str]  # the exit code, and all that was printed


class Step(NamedTuple):
    verb: Verb
    line: str
    stdin: str
    job: int
    may_fail: bool
    stirs_server: bool  # whose work, in one process with a local verb, would be timed with it

    @classmethod
    def parse(cls, written: str) -> "Step":
        line, _, stdin = written.lstrip("*!& ").partition(" < ")
        verbs = (verb for verb in VERBS if f"{line} ".startswith(f"{verb.name} "))
        verb = max(verbs, key=lambda verb: len(verb.name))
        marks = written[:2]
        return cls(verb, line, stdin, TENFOLD if "*" in marks else FLAT, "!" in marks, "&" in marks)

    def name(self, door: str) -> str:
        return f"{door} {self.line[:48]}"

    def is_at(self, door: str) -> bool:
        return self.verb.is_offered(remote=door == "ssh") and not (self.stirs_server and door == "local")


SCENES = [[Step.parse(line) for line in scene] for scene in _CASES["scenes"]]


def names() -> list[str]:
    return [HELP, *(one.name(door) for scene in SCENES for one in scene for door in DOORS if one.is_at(door))]


def untimed() -> dict[str, str]:
    """The verbs that have no case, each with the reason."""
    timed = {step.verb.name for scene in SCENES for step in scene}
    return {
        one.name: _CASES["untimed"].get(one.name, "IT HAS NO CASE") for one in VERBS if one.name not in timed
    }


async def time_all(world: World, results: Results, *, with_processes: bool) -> None:
    service, numbers = world.service, count()
    connection = await service.connect(world.owner)

    async def over_ssh(step: Step, line: str, stdin: str) -> Ran:
        done = await results.time(step.name("ssh"), step.job, connection.run(line, input=stdin or "\n"))
        return done.exit_status, done.stdout + done.stderr

    async def locally(step: Step, line: str, stdin: str) -> Ran:
        done = await results.time(step.name("local"), step.job, bardo(*_placed(world, step, line), stdin))
        return done.code, done.stdout + done.stderr

    async def as_process(step: Step, line: str, stdin: str) -> Ran:
        home, line = _placed(world, step, line)
        words = [*shlex.split(line), "--home", home]
        return await _time_process(results, step.name("start"), step.job, words, stdin)

    doors = {"ssh": over_ssh, "local": locally, "start": as_process}
    async with receiving() as hook, FakeProvider() as model:
        values = {"simulator": world.simulator_url, "agents": world.agents_url, "folder": service.folder}
        values |= {"hook": f"{hook.url}/hook\n{SIGNING_SECRET}", "model": model.url}
        for door, run in doors.items():
            for scene in SCENES:
                steps = [step for step in scene if step.is_at(door)]
                if door == "start" and not with_processes:
                    steps = [step for step in steps if step.stirs_server]
                for _ in range(TRIES if any(results.wants(step.name(door)) for step in steps) else 0):
                    own = values | {"n": next(numbers), "key": public_line().strip()}
                    results.failures.update(await _play(world, steps, run, own))
    for _ in range(TRIES if with_processes and results.wants(HELP) else 0):
        await _time_process(results, HELP, FLAT, ["--help"], "")


async def _play(
    world: World, steps: list[Step], run: Callable[[Step, str, str], Awaitable[Ran]], values: dict[str, Any]
) -> list[str]:
    """Returns the failure that ended it, if one did."""
    await world.come_to_rest()
    for step in steps:
        if "{code}" in step.line:
            browser = Browser(f"127.0.0.{values['n'] % 250 + 1}", "Firefox on Linux")
            values["code"], _ = await codes.ask(world.harness.runtime.core, browser)
        code, said = await run(step, step.line.format_map(values), step.stdin.format_map(values))
        is_unconfirmed = code == Exit.UNKNOWN and step.line.endswith("--wait 0")
        if code and not (step.may_fail or is_unconfirmed):
            return [f"`{step.line}` ended with {code}: {said.strip()[:300]}"]
        if found := _ID.search(said):
            values["id"] = found[0]
    return []


def _placed(world: World, step: Step, line: str) -> tuple[Path, str]:
    """The home for a local verb, and its line with the user to act as."""
    line, _, home = line.partition(" --home ")
    return Path(home or world.service.home), line if step.verb.standalone else f"{line} --user {OWNER}"


async def _time_process(results: Results, name: str, job: int, words: list[Any], stdin: str) -> Ran:
    began, used = time.perf_counter(), _children_cpu()
    done = await run_program(*BARDO, *words, stdin=stdin.encode(), env=bardo_environment())
    results.add(name, job, Sample(time.perf_counter() - began, _children_cpu() - used))
    return done.status, done.out + done.err


def _children_cpu() -> float:
    return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))
