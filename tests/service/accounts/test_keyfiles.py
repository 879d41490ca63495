import base64
import textwrap

import asyncssh
import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.accounts.keyfiles import MAX_KEYS_PER_FILE, BadKey, parse_keys
from service.accounts.tokens import parse_token
from service.base.errors import BardoError
from service.base.textfiles import decode_text

ED = asyncssh.generate_private_key("ssh-ed25519", comment="zoë@laptop")
RSA = asyncssh.generate_private_key("ssh-rsa", comment="old laptop")
ECDSA = asyncssh.generate_private_key("ecdsa-sha2-nistp256")


def public(key, form="openssh"):
    return key.export_public_key(form).decode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_form_is_read_however_it_was_saved(encoding, newline):
    text = f"# team\n\n  {public(ED)}{public(RSA, 'rfc4716')}{public(ECDSA, 'pkcs8-pem')}"

    keys = parse_keys(decode_text(text.replace("\n", newline).encode(encoding), 9999, "file"))

    assert [key.fingerprint for key in keys] == [key.get_fingerprint() for key in (ED, RSA, ECDSA)]
    assert [key.comment for key in keys] == ["zoë@laptop", "old laptop", ""]


def test_a_key_that_mail_wrapped_is_joined():
    keys = parse_keys(textwrap.fill(public(RSA), 72, break_on_hyphens=False) + "\n" + public(ED))

    assert [key.fingerprint for key in keys] == [RSA.get_fingerprint(), ED.get_fingerprint()]


def test_a_security_key_is_read():
    blob = b"".join(
        len(part).to_bytes(4) + part
        for part in (b"sk-ssh-ed25519@openssh.com", ED.public_data[-32:], b"ssh:")
    )

    [key] = parse_keys(f"sk-ssh-ed25519@openssh.com {base64.b64encode(blob).decode()}")

    assert key.algorithm == "sk-ssh-ed25519@openssh.com"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (ED.export_private_key().decode(), "private key"),
        (RSA.export_private_key("pkcs1-pem").decode(), "private key"),
        ("PuTTY-User-Key-File-3: ssh-ed25519\nPrivate-Lines: 1\nAAAA\nPrivate-MAC: 00\n", "private key"),
        ("restrict " + public(ED), "options"),
        ('command="echo ssh-rsa AAAA",no-pty ' + public(ED), "options"),
        ("cert-authority " + public(ED), "options"),
        (ED.generate_user_certificate(RSA, "id").export_certificate().decode(), "certificate"),
        (public(ED)[:50] + "\n", "cut short"),
        (public(asyncssh.generate_private_key("ssh-rsa", key_size=1024)), "too weak"),
        ("hello\n", "not a public key"),
    ],
    ids=range(10),
)
def test_what_cannot_be_stored_is_named_and_spoils_no_other_key(text, said):
    bad, good = parse_keys(text + public(ECDSA))

    assert said in bad.reason
    assert good.fingerprint == ECDSA.get_fingerprint()


def test_reading_stops_at_the_limit():
    results = parse_keys("x\n" * 100_000)

    assert len(results) == MAX_KEYS_PER_FILE + 1
    assert "at most" in results[-1].reason


@given(
    st.sampled_from([public(ED), public(RSA, "rfc4716"), public(ECDSA)]),
    st.integers(0, 200),
    st.text(max_size=3),
)
def test_a_damaged_file_gives_results_and_never_a_crash(text, at, noise):
    for result in parse_keys(text[:at] + noise + text[at + 1 :]):
        assert isinstance(result, BadKey) or result.fingerprint.startswith("SHA256:")


@pytest.mark.parametrize(
    "text",
    ["T", " T \n\n", '"T"', "Bearer T", "Authorization: Bearer T", "export GOLEM_TOKEN='T'", "# quill\nT"],
)
@pytest.mark.parametrize("token", ["bardo_write_9f.x-Y", "c2VjcmV0key=="])
def test_a_token_is_found_in_its_usual_wrappings(text, token):
    head, _, tail = text.rpartition("T")

    assert parse_token(head + token + tail, "file") == token


@pytest.mark.parametrize("text", ["", "CANARY\nCANARY", "CANARY CANARY", '{"token":"CANARY"}', "CANARYé"])
def test_an_ambiguous_token_file_is_refused_without_being_quoted(text):
    with pytest.raises(BardoError, match="alone on one line") as error:
        parse_token(text, "file")
    assert "CANARY" not in str(error.value)


def test_a_block_pasted_with_colour_codes_and_no_break_spaces_is_read():
    key = asyncssh.generate_private_key("ssh-ed25519")
    block = key.export_public_key("rfc4716").decode().replace(" ", "\u00a0")

    assert [one.fingerprint for one in parse_keys(f"\x1b[32m{block}\x1b[0m")] == [key.get_fingerprint()]
