import pytest

from service.base.errors import UsageError
from service.base.settings import load_settings


def test_flags_beat_the_environment_which_beats_the_file(tmp_path):
    (tmp_path / "bardo.toml").write_text('listen = ":1"\nlog-level = "DEBUG"\nmax_connections = 5')
    environ = {"BARDO_HOME": str(tmp_path), "BARDO_LISTEN": ":2", "BARDO_MAX_CONNECTIONS": "6"}

    settings = load_settings(None, environ, listen="[::1]:3", allow_golem_net=[], database=None)

    assert (str(settings.listen), settings.max_connections, settings.log_level) == ("[::1]:3", 6, "debug")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_the_file_is_read_however_it_was_saved(tmp_path, encoding, newline):
    lines = ["# café", 'allow_golem_net = ["10.0.0.0/8", "192.168.1.7"]', ""]
    (tmp_path / "bardo.toml").write_bytes(newline.join(lines).encode(encoding))

    assert list(map(str, load_settings(tmp_path, {}).allow_golem_net)) == ["10.0.0.0/8", "192.168.1.7/32"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('lisen = ":1"', "Did you mean listen"),
        ('[server]\nlisten = ":1"', "under no"),
        ('listen = "2222"', "listen in .* write HOST:PORT"),
        ("listen = “:1”", "line 1.*straight quotes"),
        ("max_connections = 0", "greater than 0"),
        ('allow_golem_net = "office"', "CIDR"),
        ("a = " + "[" * 30_000, "not valid TOML"),
        ("#" * 70_000, "larger than 64 KB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_in_the_file_is_named_with_its_fix(tmp_path, text, said):
    (tmp_path / "bardo.toml").write_text(text)

    with pytest.raises(Exception, match=said) as error:
        load_settings(tmp_path, {})
    assert "bardo.toml" in str(error.value)


def test_a_mistyped_variable_is_an_error_and_an_unrelated_one_is_not(tmp_path):
    with pytest.raises(UsageError, match="Did you mean BARDO_DATABASE"):
        load_settings(tmp_path, {"BARDO_DATABSE": "x"})

    assert load_settings(tmp_path, {"BARDO_PORT_22_TCP": "x", "BARDO_SERVICE_HOST": "y"}).listen.port == 2222


def test_a_word_may_have_any_case_and_true_is_no_number(tmp_path):
    (tmp_path / "bardo.toml").write_text('log_format = "JSON"')
    assert load_settings(tmp_path, environ={}).log_format == "json"

    (tmp_path / "bardo.toml").write_text("max_connections = true")
    with pytest.raises(UsageError, match="should be a number"):
        load_settings(tmp_path, environ={})
