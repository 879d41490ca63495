"""The bridge finds a bot's API in config files as people keep them."""

import json

import pytest

from bardo_kit.freqtrade.config import read_bots
from bardo_kit.freqtrade.errors import SetupError

API = {"enabled": True, "listen_ip_address": "127.0.0.1", "listen_port": 9, "username": "u", "password": "p"}


def saved(folder, name="config.json", **settings):
    (folder / name).write_text(json.dumps(settings))
    return str(folder / name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_comments_and_trailing_commas_are_passed_over_but_not_inside_a_string(tmp_path, encoding):
    text = """{ // mine
      "bot_name": "Zoë's Bot", /* old: "x", */
      "api_server": {"enabled": true, "listen_ip_address": "0.0.0.0", "listen_port": 9,
        "username": "u", "password": "a//b/*c*/,}\\"",},
    }"""
    (tmp_path / "config.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))

    (bot,) = read_bots([str(tmp_path / "config.json")], {})

    assert (bot.name, bot.address, bot.password) == ("zoe-s-bot", "127.0.0.1:9", 'a//b/*c*/,}"')


def test_a_variable_beats_a_later_file_which_beats_an_earlier_which_beats_what_it_includes(tmp_path):
    saved(tmp_path, "base.json", api_server=API)
    first = saved(
        tmp_path, add_config_files=["base.json"], api_server={"listen_port": 7, "username": "first"}
    )
    second = saved(tmp_path, "private.json", api_server={"username": "second", "password": "second"})

    (bot,) = read_bots([f"{first},{second}"], {"FREQTRADE__API_SERVER__PASSWORD": "0123"})

    assert (bot.port, bot.username, bot.password) == (7, "second", "0123")


def test_bots_of_one_name_are_told_apart_by_their_ports(tmp_path):
    files = [saved(tmp_path, f"{port}.json", api_server=API | {"listen_port": port}) for port in (7, 9)]

    assert [bot.name for bot in read_bots(files, {})] == ["freqtrade-7", "freqtrade-9"]


def test_an_exchange_key_is_not_kept_and_is_hidden_in_text(tmp_path):
    key = "Xk3vQ9exchangeKey7"
    (bot,) = read_bots([saved(tmp_path, api_server=API, exchange={"key": key})], {})

    assert key not in repr(vars(bot)) + repr(vars(bot.redact))
    assert bot.redact(f"bad key {key} at /ws?token=abc") == "bad key [hidden] at /ws?token=[hidden]"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("{}", "has no api_server.enabled"),
        (json.dumps({"api_server": API | {"enabled": False}}), "turns the API off"),
        (json.dumps({"api_server": API | {"listen_port": 70000}}), "from 1 to 65535"),
        ('{"add_config_files": ["config.json"]}', "includes itself"),
        ('{"add_config_files": ["gone.json"]}', "Cannot read .*gone.json"),
        ('/* one\ntwo */ {"a" 1}', "line 2, column 13"),
        ("[]", "one JSON object"),
        pytest.param("[" * 100_000, "one JSON object", id="deep"),
    ],
)
def test_a_wrong_config_is_an_error_that_says_what_to_mend(tmp_path, text, said):
    (tmp_path / "config.json").write_text(text)

    with pytest.raises(SetupError, match=said):
        read_bots([str(tmp_path / "config.json")], {})


def test_one_bots_files_given_as_two_bots_are_told_to_take_a_comma(tmp_path):
    with pytest.raises(SetupError, match="join them with a comma"):
        read_bots([saved(tmp_path, name, api_server=API) for name in ("a.json", "b.json")], {})


@pytest.mark.limit("Bridge", "Bots")
def test_too_many_bots_or_files_or_too_big_a_file_are_refused(tmp_path):
    files = [saved(tmp_path, f"{n}.json", api_server=API | {"listen_port": n}) for n in range(1, 102)]
    assert len(read_bots(files[:100], {})) == 100

    for arguments, said in (
        (files, "1 to 100 bots"),
        ([saved(tmp_path, "many.json", add_config_files=files)], "100 files"),
        ([saved(tmp_path, "big.json", note=" " * (10 << 20))], "larger than 10 MB"),
    ):
        with pytest.raises(SetupError, match=said):
            read_bots(arguments, {})
