"""Times on a command line are read in the caller's zone, the same way by every verb."""

import re
import time
from datetime import datetime
from pathlib import Path

import pytest

from service.verbs.grammar import grammar_of
from service.verbs.invocation import parse_invocation
from service.verbs.registry import VERBS
from service.verbs.words import CommandLine
from tests.support.loopback import closed_port

ROOT = Path(__file__).parents[3]
GRANT = "grant add quill kim viewer --until 2099-12-31 --json"


def end_of_2099(offset):
    return pytest.approx(datetime.fromisoformat(f"2100-01-01T00:00{offset}").timestamp(), abs=0.001)


@pytest.fixture
async def ops(service):
    ops = await service.add_user("ops", admin=True)
    await service.add_user("kim")
    async with closed_port() as url:
        await service.add_golem(ops, "quill", url)
        yield ops


async def set_zone(service, zone):
    core = service.runtime.core
    core.notes.remember(core.access.user("ops").id, "setting.zone", zone)
    await core.notes.flush()


def expiry(ran):
    return float(re.search(r'"expires_at": ([\d.]+)', ran.out)[1])


async def test_a_date_is_in_utc_until_a_zone_is_set(service, ops):
    assert expiry(await service.run(ops, GRANT)) == end_of_2099("Z")


async def test_a_date_is_in_the_zone_of_the_account_at_both_doors(service, ops):
    await set_zone(service, "Europe/Berlin")
    assert expiry(await service.run(ops, GRANT)) == end_of_2099("+01:00")
    assert expiry(await service.bardo(*GRANT.split(), "--user", "ops")) == end_of_2099("+01:00")
    assert "2099-12-31 23:59:59+01:00" in (await service.run(ops, "grant list")).out


async def test_a_zone_that_ssh_sends_comes_first(service, ops):
    await set_zone(service, "Europe/Berlin")
    ran = await service.ssh(ops, GRANT, options=["-o", "SetEnv=BARDO_ZONE=Tokyo"])
    assert expiry(ran) == end_of_2099("+09:00")


async def test_an_unknown_zone_is_refused(service, ops):
    ran = await service.ssh(ops, GRANT, options=["-o", "SetEnv=BARDO_ZONE=Europe/Berln"])
    assert "BARDO_ZONE" in ran.out and "Did you mean Europe/Berlin?" in ran.out


async def test_the_audit_of_one_date_holds_that_whole_day(service, ops):
    await service.run(ops, GRANT)
    entry = re.search(r"(\d{4}-\d\d-\d\d) .*grant", (await service.run(ops, "audit")).out)
    assert entry[0] in (await service.run(ops, f"audit --since {entry[1]} --until {entry[1]}")).out


@pytest.mark.parametrize("verb", ["trades", "audit"])
async def test_every_form_of_a_past_moment_is_taken(service, ops, verb):
    for text in ("06:55", "90s", "1w", "yesterday", "2026-12-31", "2026-12-31T06:55:00+01:00"):
        ran = await service.run(ops, f"{verb} --since {text} --json")
        assert '"error"' not in ran.out, text
    assert "--until: 'soon' is not a time" in (await service.run(ops, f"{verb} --until soon")).err


async def test_a_deadline_may_be_seconds_away(service, ops):
    before = time.time()
    ends = expiry(await service.run(ops, GRANT.replace("2099-12-31", "90s")))
    assert before + 90 <= ends <= time.time() + 90


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        ("halt quill --wait 2m", "wait", 120),
        ("receipt r-1 --wait=0.5", "wait", 0.5),
        ("model usage --days 2w", "days", 14),
        ("probe http://127.0.0.1:1 --seconds 90s", "seconds", 90),
    ],
)
def test_a_flag_that_counts_time_takes_a_duration(line, name, value):
    assert parse_invocation(CommandLine.from_argv(line.split()), remote=False).arguments.kwargs[name] == value


def test_no_verb_or_screen_has_a_parser_of_its_own():
    verbs = {Path(grammar_of(verb).function.__code__.co_filename) for verb in VERBS}
    own = re.compile(r"fromisoformat|strptime|\[s?mhdw?\]")
    assert [path for path in (*verbs, *(ROOT / "app").rglob("*.py")) if own.search(path.read_text())] == []
