"""Tags, names, tokens, handover and trades: what an operator does from a prompt."""

import csv
import io
import time

import asyncssh
import pytest

from golem.roles import Role
from golem.view import LinkStatus
from service.verbs.registry import VERBS
from tests.support.accounts import new_user, public_line, scratch_core
from tests.support.loopback import closed_port
from tests.support.pool import serving
from tests.support.scripted import keeping, scripted, swap
from tests.support.verbs import ssh
from tests.support.waiting import until


@pytest.fixture
async def core(tmp_path):
    async with scratch_core(tmp_path, allow_golem_net=["127.0.0.1/32"]) as core:
        yield core


@pytest.fixture
async def ops(core):
    ops = await new_user(core, "ops")
    async with closed_port() as url:
        for name in ("quill", "ember", "moth"):
            await ssh(core, ops, f"golem add {name} {url}/{name}")
        yield ops


def roles(core, caller):
    return {listing.name: listing.role for listing in core.access.roster(caller)}


async def test_an_owner_renames_tags_and_rotates(core, ops):
    assert (await ssh(core, ops, "golem tag quill prod base")).code == 0
    assert (await ssh(core, ops, "golem untag quill base")).code == 0
    assert (await ssh(core, ops, "golem rename quill quill-eu")).code == 0
    rotated = await ssh(core, ops, "golem token quill-eu", "CANARY\n")

    golem = core.access.resolve(ops, "quill-eu")
    assert (golem.tags, golem.token, "CANARY" in rotated.stdout) == (("prod",), "CANARY", False)
    for line, cause in {
        "golem rename ember moth": "already has a Golem called moth",
        "golem tag ember Prod!": "Try prod",
        "golem tag ember a b c d e f g h i": "at most 8 tags",
        "golem untag ember prod": "has no tag prod",
        "golem token ember": "Standard input",
        "halt --tag prd": "Did you mean prod",
    }.items():
        ran = await ssh(core, ops, line)
        assert ran.code and cause in ran.stderr, line
    assert core.access.resolve(ops, "ember").tags == ()


async def test_a_handover_is_whole_or_nothing_and_ends_by_itself(core, ops, monkeypatch):
    bob, eve = await new_user(core, "bob"), await new_user(core, "eve")
    await ssh(core, ops, "grant add moth bob steerer")

    assert (await ssh(core, ops, "handover bob owner quill absent --until 3d")).code == 1
    assert (await ssh(core, ops, "handover bob owner --all")).code == 2
    assert roles(core, bob) == {"moth": Role.STEERER}

    assert (await ssh(core, ops, "handover bob responder --all --until 3d")).code == 0
    assert roles(core, bob) == {"quill": Role.RESPONDER, "ember": Role.RESPONDER, "moth": Role.STEERER}

    await ssh(core, ops, "handover eve owner quill --until 1d")
    assert "Your own grant" in (await ssh(core, eve, "handover bob owner ops/quill --until 2d")).stderr

    monkeypatch.setattr(core.access, "_now", lambda: time.time() + 4 * 86_400)
    assert (roles(core, bob), roles(core, eve)) == ({"moth": Role.STEERER}, {})


async def test_a_key_for_cron_reads_and_changes_nothing(tmp_path):
    async with serving(tmp_path) as service, closed_port() as url:
        await service.add(url)
        key = asyncssh.generate_private_key("ssh-ed25519")
        await ssh(service, service.ops, "key add --role viewer", public_line(key))
        cron = service.core.access.identify(key.get_fingerprint())

        for line in ("status", "events", "trades --csv", "golem list"):
            assert (await ssh(service, cron, line)).code == 0, line
        for line in ("halt --all", "golem tag quill a", "golem rename quill a", "golem token quill"):
            assert (await ssh(service, cron, line, "token")).code == 1, line


async def test_trades_as_csv_stay_text_and_name_their_gaps(tmp_path):
    async with serving(tmp_path) as service, scripted() as golem, closed_port() as nowhere:
        key = await service.add(golem.url)
        await service.add(nowhere, "absent")
        await service.reaches(key)
        await golem.send(swap(1, pair='=HYPERLINK("x")', pnl_usd=-2.5), swap(2, pair="a,\x1b[2Jb"))
        await until(lambda: len(service.state(key).trades) == 2)

        exported = await ssh(service, service.ops, "trades --csv")
        listed = await ssh(service, service.ops, "trades quill --last 1", width=60)
        later = await ssh(service, service.ops, "trades quill --since 2999-01-01 --json")

    first, second = csv.DictReader(io.StringIO(exported.stdout))
    assert (first["golem"], first["asset"], first["gas_usd"]) == ("quill", '\'=HYPERLINK("x")', "1.0")
    assert second["asset"].startswith("a,") and "\x1b" not in exported.stdout
    assert "trades of absent may be missing" in exported.stderr and "of quill" not in exported.stderr
    assert "The last 1 of 2" in listed.stdout and max(map(len, listed.stdout.splitlines())) <= 60
    assert later.json == {"trades": [], "total": 0, "gaps": [], "sums": []}


@pytest.mark.field(case=31)
async def test_status_totals_each_unit_and_says_who_reports(tmp_path):
    async with (
        serving(tmp_path) as service,
        scripted(keeping(nav_usdc=100)) as dollars,
        scripted(keeping(nav_amount=1, nav_unit="eth")) as ether,
    ):
        for name, golem in {"dollars": dollars, "ether": ether}.items():
            await service.reaches(await service.add(golem.url, name))
        async with scripted(keeping(nav_usdc=50)) as lost:
            await service.reaches(key := await service.add(lost.url, "lost"))
        await service.reaches(key, LinkStatus.RECONNECTING)

        text = (await ssh(service, service.ops, "status")).stdout

    assert text.startswith("2 of 3 reporting; NAV 100.00 USDC across 1, 1 ETH across 1\n")


async def test_every_remote_verb_has_help_with_an_example(core, ops):
    for verb in (verb for verb in VERBS if verb.remote is not None):
        ran = await ssh(core, ops, f"{verb.name} --help", width=80)
        assert ran.code == 0 and "Example" in ran.stdout, verb.name
