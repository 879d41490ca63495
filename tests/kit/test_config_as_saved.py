import json

import pytest

from bardo_kit.freqtrade.config import read_bots

API = {"enabled": True, "listen_ip_address": "127.0.0.1", "listen_port": 8080, "username": "ft"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("name", ["Café Noir", "Cafe\u0301 Noir"], ids=["composed", "decomposed"])
def test_a_config_gives_one_name_and_password_however_it_was_saved(tmp_path, name, encoding):
    config = {"bot_name": name, "api_server": API | {"password": "pässword"}}
    (path := tmp_path / "config.json").write_text(json.dumps(config, ensure_ascii=False), encoding)

    [bot] = read_bots([str(path)], {})

    assert (bot.name, bot.password) == ("cafe-noir", "pässword")
