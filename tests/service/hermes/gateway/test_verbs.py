import pytest
from sqlalchemy import select, update

from service.base.errors import UsageError
from service.hermes.gateway.provider_kinds import ProviderKind, base_address
from service.store.tables.models import ProviderRow
from tests.support.accounts import new_user
from tests.support.providers import Calls, Raw, event
from tests.support.verbs import ssh

KEY = "sk-or-v1-0123456789abcdef"
LOOPBACK = {"allow_golem_net": "127.0.0.1/32"}


@pytest.mark.parametrize("settings", [LOOPBACK])
async def test_a_user_adds_tests_and_removes_a_provider_and_the_key_is_never_seen(harness, tmp_path):
    listing = [{"id": "big-7b", "model_spec": {"pricing": {"input": {"usd": 0.5}, "output": {"usd": 2}}}}]
    model = await harness.stand_in("Hello.", models=listing)

    async def run(line, stdin=""):
        ran = await ssh(harness.core, harness.guest, line, stdin)
        assert KEY not in ran.stdout + ran.stderr
        return ran

    assert "help model add" in (await run("model list")).stdout
    add = f"model add v venice --url {model.url} --key-file - --model"
    added = await run(f"{add} big-7", f'\ufeffexport VENICE_API_KEY="{KEY}"\r\n')
    assert "the test reads it" in added.stdout and "unencrypted" in added.stdout
    assert model.paths == []
    failed = await run("model test")
    assert failed.code == 1 and "Did you mean big-7b?" in failed.stdout

    await run(f"{add} big-7b", KEY)
    assert (await run("model test v --json")).json["tests"][0]["badge"] == "[big-7b/v/87%/$0.0007]"
    assert model.headers[-1]["Authorization"] == f"Bearer {KEY}"
    assert "0.5/2" in (await run("model list")).stdout
    assert "own providers: $0.0091 of $1, 14,300 of" in (await run("model usage")).stdout
    assert "model.add" in (await run("audit")).stdout
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.glob("bardo.db*"))
    assert (await ssh(harness.core, harness.ops, "model list --json")).json == {"providers": []}

    async with harness.core.database.write() as session:  # a key opens for its own address only
        await session.execute(update(ProviderRow).values(url=f"{model.url}/elsewhere"))
    assert "does not open" in (await run("model test")).stdout

    assert (await run("model remove v")).code == 0
    assert (await run("model usage --json")).json["usage"][0]["cost_usd"] == 0.0091
    async with harness.core.database.read() as session:
        assert await session.scalar(select(ProviderRow)) is None


@pytest.mark.parametrize("settings", [LOOPBACK])
async def test_admins_share_and_budget_and_each_user_orders(harness):
    url = (await harness.stand_in()).url

    async def names(caller, line="model list"):
        listed = (await ssh(harness.core, caller, f"{line} --json")).json["providers"]
        return [one["name"] for one in listed if one["rank"]]

    for name in "ab":
        await ssh(harness.core, harness.ops, f"model add {name} llama.cpp --url {url} --shared")
    await ssh(harness.core, harness.guest, f"model add a llama.cpp --url {url}")
    assert await names(harness.guest) == ["a", "shared/a", "b"]
    assert await names(harness.ops, "model order b --shared") == ["b", "a"]
    assert await names(harness.guest, "model order shared/a") == ["shared/a", "a", "b"]
    assert await names(harness.guest, "model order b --only") == ["b"]
    assert await names(harness.guest, "model order --only") == []
    assert not await harness.gateway.configured(harness.guest)
    assert await names(harness.guest, "model order") == ["a", "b", "shared/a"]
    newcomer = await new_user(harness.core, "newcomer")
    assert url not in (await ssh(harness.core, newcomer, "model list")).stdout

    for line in (
        f"model add c llama.cpp --url {url} --shared",
        "model remove b --shared",
        "model order b --shared",
        "model budget 9 --shared",
        "model budget 9 --user ops",
        "model budget --user ops",
        "model usage --shared",
    ):
        assert "Only an admin" in (await ssh(harness.core, harness.guest, line)).stderr, line
    await ssh(harness.core, harness.guest, "model budget $2.50")
    await ssh(harness.core, harness.ops, "model budget 0 --shared --user guest")
    today = (await ssh(harness.core, harness.guest, "model budget --json")).json["today"]
    assert [purse["budget_usd"] for purse in today] == [2.5, 0]

    assert (await ssh(harness.core, harness.guest, "model test")).code == 0  # they are free
    used = (await ssh(harness.core, harness.ops, "model usage --shared --json")).json["usage"]
    assert [(one["user"], one["provider"]) for one in used] == [("guest", "a"), ("guest", "b")]


async def test_bad_input_is_refused_with_its_fix(harness):
    url = (await harness.stand_in()).url
    for line, said in {
        f"model add a llama.cpp --url {url}": "on the server itself",
        f"model add a llama.cpp --url {url} --shared": "not a public address",
        f"model add a ollama --url {url}": "--model",
        f"model add a bankr --model m --url {url}": "--key-file -",
        f"model add a bankr --model m --url {url} --key-file key.txt": "standard input",
        "model add a openai --model m": "--url",
        f"model add a llama.cpp --url {url}?key=x": "no query",
        f"model add a llama.cpp --url {url} --price nan/1": "IN/OUT",
        "model test": "help model add",
        "model remove a": "model list",
        "model budget lots": "2.50",
        "model budget nan": "0 to 100,000",
        "model usage --days 0": "1 to 400",
    }.items():
        ran = await ssh(harness.core, harness.ops, line)
        assert ran.code in (1, 2) and said in ran.stderr, (line, ran.stderr)


def test_an_address_may_be_pasted_in_any_usual_form():
    for typed in ("http://box:11434", "http://box:11434/api/chat", "http://box:11434/v1/chat/completions/"):
        assert base_address(ProviderKind.OLLAMA, typed) == "http://box:11434/v1"
    assert base_address(ProviderKind.OPENAI, "https://box/v1beta/openai/") == "https://box/v1beta/openai"
    assert base_address(ProviderKind.VENICE, None) == "https://api.venice.ai/api/v1"
    for typed in ("box:11434", "ftp://box", "http://", "http://box:99999", "http://me:pw@box", "http://a b"):
        with pytest.raises(UsageError):
            base_address(ProviderKind.OPENAI, typed)


RIGHT = {"cheery": Calls("feelings"), "forked": Calls("fees"), "lowdown": Calls("summary")}


@pytest.mark.parametrize("settings", [LOOPBACK])
@pytest.mark.parametrize(
    ("replies", "reads"), [(RIGHT, True), (RIGHT | {"falcon": Calls("wealth")}, False), ({}, False)]
)
async def test_only_a_model_that_misreads_no_trial_question_may_read(harness, replies, reads):
    def thinker(body):
        """It spends 900 tokens on thought before any answer."""
        if body["max_tokens"] < 900:
            return Raw(event(choices=[{"delta": {"reasoning": "hm"}, "finish_reason": "length"}]))
        asked = body["messages"][-1]["content"]
        offered = {tool["function"]["name"] for tool in body.get("tools", ())}
        fitting = (call for word, call in replies.items() if word in asked and call.tool in offered)
        return next(fitting, Calls("none")) if offered else "It is calm."

    await harness.provide("m", thinker)
    [tested] = (await ssh(harness.core, harness.ops, "model test --json")).json["tests"]
    assert (tested["answered"], tested["reads_questions"]) == (True, reads)
    assert await harness.gateway.configured(harness.ops, as_reader=True) == reads
    await harness.provide("m", thinker)  # another model, which has not been tried
    assert not await harness.gateway.configured(harness.ops, as_reader=True)
