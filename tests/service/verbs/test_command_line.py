"""Help, completion, `settings`, advice, and what a local verb loads."""

import os
import re
import subprocess
import sys
from pathlib import Path
from shutil import which

import pytest

from service.base.errors import UsageError
from service.verbs.completion import endings
from service.verbs.invocation import parse_invocation
from service.verbs.registry import VERBS
from service.verbs.words import CommandLine
from tests.support.verbs import bardo


def parsed(line, **door):
    return parse_invocation(CommandLine.from_argv(line.split()), remote=bool(door), **door)


def test_help_has_headings_and_begins_with_the_way_in():
    lines = parsed("--help").text.splitlines()
    start = lines.index("Start here:")
    assert [line.split()[0] for line in lines[start + 1 : start + 4]] == ["demo", "open", "serve"]
    assert start < 8 and "Watch:" in lines and len(lines) < 80 and max(map(len, lines)) < 80


def test_help_leaves_out_no_verb():
    rows = re.findall(r"^  (\S+(?: \S+)?)  +(.*(?:\n {3,}.*)*)", parsed("help").text, re.M)
    named = {label for label, _ in rows}
    named |= {label.replace("...", word.strip()) for label, text in rows for word in text.split(",")}
    assert {verb.name for verb in VERBS if verb.local} <= named


async def test_help_over_ssh_names_the_server(service):
    ops = await service.add_user("ops")
    for words in (["help"], ["help", "open"], ["stauts"]):
        done = await service.ssh(ops, *words)
        said = done.out + done.err
        assert "ssh -p " in said and "HOST" not in said and "The server:" not in said


@pytest.mark.parametrize("line", ["open quill", "rotate host-key --now"])
async def test_local_advice_has_no_placeholder_for_the_host(tmp_path, line):
    await bardo(tmp_path, "user add ops --no-key")
    done = subprocess.run(
        [sys.executable, "-m", "service.cli", *line.split(), "--home", tmp_path],
        capture_output=True,
        text=True,
    )
    assert "ssh" in done.stdout + done.stderr and "HOST" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("stauts", "Did you mean status?"),
        ("hlat", "Did you mean halt?"),
        ("pos", "Did you mean positions?"),
        ("golem lsit", "Did you mean golem list?"),
        ("golem delete", "Did you mean golem remove?"),
        ("status --jsno", "Did you mean --json?"),
        ("upgrade", "install the newer Bardo"),
        *((line, None) for line in ("restart", "install", "golem start", "breaker trip", "status --name")),
    ],
)
def test_a_suggestion_is_made_only_for_a_near_miss(line, hint):
    with pytest.raises(UsageError) as raised:
        parsed(line)
    assert hint in str(raised.value) if hint else "Did you mean" not in str(raised.value)


async def test_a_restore_speaks_of_replaced_keys_only_if_there_were_any(tmp_path):
    for home in ("old", "used"):
        await bardo(tmp_path / home, "user add ops --no-key")
    await bardo(tmp_path / "old", f"backup {tmp_path}/b.zip --with-keys")

    new, used = [
        await bardo(tmp_path / one, f"restore {tmp_path}/b.zip --replace") for one in ("new", "used")
    ]

    assert "host key was put in" in new.stdout and "that was there" not in new.stdout
    assert used.stdout.count(f"that was there is now in {tmp_path}/used/keys/replaced.") == 2


async def test_a_home_with_one_user_needs_no_user_flag(tmp_path):
    await bardo(tmp_path, "user add ops --no-key")
    lines = [
        "golem add quill http://127.0.0.1:9",
        "status",
        "key list",
        "audit",
        "alert list",
        "model budget",
    ]
    for line in [*lines, "breaker list", "report", "timeline", "web list", "golem list --all"]:
        assert (ran := await bardo(tmp_path, line)).code == 0, (line, ran)
    await bardo(tmp_path, "user add bob --no-key")
    assert "--user NAME" in (await bardo(tmp_path, "status")).stderr


async def test_settings_say_where_each_came_from(tmp_path, monkeypatch):
    (tmp_path / "bardo.toml").write_text('workers = 2\nlisten = "127.0.0.1:22"\nweb_proxy = ["127.0.0.1"]')
    monkeypatch.setenv("BARDO_WORKERS", "3")

    found = {
        one.pop("name"): [*one.values()]
        for one in (await bardo(tmp_path, "settings --json")).json["settings"]
    }

    assert found["workers"] == [3, "BARDO_WORKERS", ["bardo.toml"]]
    assert found["listen"] == ["127.0.0.1:22", "bardo.toml", []]
    assert found["web_proxy"][0] == ["127.0.0.1/32"] and found["home"][1] == "--home"
    assert found["summary_hour"] == [8, "default", []]
    changed = (await bardo(tmp_path, "settings --changed")).stdout
    assert re.search(r"workers +BARDO_WORKERS, over bardo.toml +3", changed) and "summary_hour" not in changed
    assert [path.name for path in tmp_path.iterdir()] == ["bardo.toml"]


async def test_settings_show_no_secret(tmp_path):
    (tmp_path / "bardo.toml").write_text(
        'database = "postgresql://127.0.0.1/b?password=canary"\nprivy_app_secret = "canary"\n'
        'oidc_client_secret = "canary"\nchain_rpc = "http://127.0.0.1:9/canary"\n'
        'telegram_api = "http://me:canary@127.0.0.1:9"'
    )
    for line in ("settings", "settings --json"):
        said = (await bardo(tmp_path, line)).stdout
        assert said.count("[hidden]") == 5 and "canary" not in said


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("bardo st", ["status", "steer"]),
        ("bardo --home x gol", ["golem"]),
        ("bardo help payment ", ["add", "list", "remove"]),
        ("bardo web a", ["approve", "allow"]),
        ("bardo halt quill --wa", ["--wake", "--wait"]),
        ("bardo report --by m", ["month"]),
        ("bardo completion ", ["bash", "zsh", "fish"]),
        *(
            (line, [])
            for line in ("bardo restore ", "bardo --home ", "bardo steer q 'it", "bardo nope -", "")
        ),
    ],
)
def test_tab_offers(line, words):
    assert list(endings(line)) == words


_PRESS_TAB = {
    "bash": 'eval "$(bardo completion bash)"; COMP_LINE="bardo golem ren"; COMP_POINT=15; _bardo bardo; '
    'echo "$COMPREPLY"',
    "zsh": """zmodload zsh/zpty; zpty tab zsh -f
zpty -w tab 'autoload -U compinit; compinit -uD; eval "$(bardo completion zsh)"'
zpty -w -n tab $'bardo golem ren\\t'; zpty -r tab seen '*rename*'; echo $seen""",
    "fish": "bardo completion fish | source; complete -C 'bardo golem ren'",
}


@pytest.mark.parametrize("shell", _PRESS_TAB)
def test_the_script_works_in_its_shell(shell, tmp_path):
    if not which(shell):
        pytest.skip(f"{shell} is not installed")
    environment = {"HOME": str(tmp_path), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        [shell, "-c", _PRESS_TAB[shell]], env=environment, capture_output=True, text=True, timeout=60
    )
    assert "rename" in done.stdout, done.stderr


def test_a_verb_that_only_reads_the_store_loads_no_library_for_links_or_screens():
    modules = ("status", "positions", "trades", "report", "events", "timeline", "golems", "check")
    names = ", ".join(f"service.verbs.{one}" for one in modules)
    code = f"import sys, service.cli, {names}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    heavy = {"aiohttp", "numpy", "textual", "websockets", "wcwidth", "sqlalchemy.dialects.postgresql"}
    assert heavy.intersection(loaded.split()) == set()


def test_status_loads_neither_the_decoder_nor_rich(tmp_path):
    code = "import sys; from service.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "status", "--home", tmp_path]
    _, later = (subprocess.run(command, capture_output=True, text=True, check=True) for _ in range(2))
    loaded = set(later.stdout.split())
    assert "service.verbs.status" in loaded
    assert loaded.isdisjoint({"golem.wire", "golem.reducer", "rich", "pygments", "alembic"})
