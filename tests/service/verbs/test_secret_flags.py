import pytest

from tests.support.verbs import bardo


@pytest.mark.parametrize(
    "line",
    [
        "probe http://127.0.0.1:9 --token-file",
        "model add fast openai --url http://127.0.0.1:9 --model m --shared --key-file",
    ],
)
async def test_a_secret_typed_in_place_of_its_file_is_not_quoted_back(tmp_path, line):
    ran = await bardo(tmp_path, f"{line} sk-CANARY")

    assert ran.code == 1 and "names no file" in ran.stderr
    assert "CANARY" not in ran.stdout + ran.stderr
