"""Terminals of every kind and size, and whatever they send."""

import asyncio
import re
import shlex

import pytest

from app.terminal import splitter
from app.terminal.terminal import LARGEST_SIZE
from tests.support.clients import run_program
from tests.support.field import STEER_BOX, echoes, opening
from tests.support.waiting import until

pytestmark = pytest.mark.slow


@pytest.mark.field(case=1)
async def test_without_a_terminal_there_is_plain_text_a_true_exit_code_and_no_hang(field):
    service, ops = field.service, field.ops
    line = shlex.join(service.ssh_command(ops))

    bare = await service.ssh(ops, options=["-T"])
    piped = await run_program("bash", "-c", f"set -o pipefail; {line} status | cat")
    missing = await run_program("bash", "-c", f"set -o pipefail; {line} status nobody | cat")

    assert (bare.status, piped.status, missing.status) == (0, 0, 1)
    assert "status" in bare.out
    assert re.search(r"quill +live", piped.out)
    assert not {"\x1b", "\r"} & set(bare.out + bare.err + piped.out + missing.err)
    await until(lambda: not service.door.connections)


@pytest.mark.field(case=3)
async def test_a_window_of_any_size_gets_a_sensible_screen(field):
    async def claim(window, size):
        return await field.service.ssh_view(field.ops, opening("hearth.overview"), size=size, window=window)

    unknown = await claim((0, 0), (100, 30))
    await unknown.wait_for("F1")
    assert unknown.find("F1")[1] == 23
    assert not any(line[80:].strip() for line in unknown.lines)

    speck = await claim((1, 1), (40, 8))
    await until(lambda: b"\x1b[?2026l" in speck.raw)
    assert len(speck.text.split()) <= 1
    speck.resize(30, 8)
    await speck.wait_for("too small")

    speck.resize(50, 20)
    await speck.wait_for("F1")
    assert max(len(re.findall("[╭╔┌]", line)) for line in speck.lines) == 1

    vast = await claim((65535, 65535), (40, 8))
    await until(lambda: b"\x1b[?2026l" in vast.raw)
    sessions = [session for connection in field.service.door.connections for session in connection.sessions]
    assert max(session._streams.terminal.size for session in sessions) == LARGEST_SIZE


@pytest.mark.field(case=4)
async def test_a_storm_of_resizes_keeps_the_draft_and_ends_at_the_last_size(field):
    other = await field.open()
    # OpenSSH would merge the signals; this client sends every one.
    viewer = await field.service.view(field.ops, opening(), size=(90, 26))
    await viewer.wait_for(STEER_BOX)
    draft = "hold every position until the morning"

    for step in range(200):
        viewer.process.change_terminal_size(60 + step % 50, 20 + step % 15)
        viewer.type(draft[step // 5 : step // 5 + 1] if step % 5 == 0 else "")
        await asyncio.sleep(0.001)
    await echoes(other, "unbothered")
    viewer.resize(111, 33)

    await viewer.wait_until(lambda: "F1" in viewer.lines[32] and draft in viewer.text)
    assert len(viewer.lines[0].rstrip()) == 110
    assert viewer.raw.count(b"HEARTH") < 100  # whole frames


@pytest.mark.field(case=5)
async def test_a_stray_byte_costs_no_key_and_a_split_character_is_one(field):
    viewer = await field.open()

    for byte in b"pay\xff 5" + "€".encode() + b" now\r":
        viewer.send(bytes([byte]))
        await asyncio.sleep(0.01)

    await viewer.wait_for("Not sent: part of this line was refused")
    assert "bytes that are not UTF-8" in viewer.text and field.steers == []
    viewer.press("enter")
    assert await until(lambda: field.steers) == ["pay 5€ now"]


@pytest.mark.field(case=6)
async def test_a_slow_arrow_key_is_one_key(field, monkeypatch):
    viewer = await field.open()
    viewer.type("ac")
    with monkeypatch.context() as patient:
        patient.setattr(splitter, "ESCAPE_SECONDS", 30)  # a busy machine may stretch the 50 ms
        viewer.send(b"\x1b")
        await asyncio.sleep(0.05)
        viewer.send(b"[Db\r")
        assert await until(lambda: field.steers) == ["abc"]


@pytest.mark.field(case=6)
async def test_a_lone_escape_closes_a_dialog(field):
    assert 0.05 < splitter.ESCAPE_SECONDS < 0.2
    viewer = await field.open()
    viewer.press("f1")
    await viewer.wait_for("[MODAL]")
    viewer.press("escape")
    await viewer.wait_until_gone("[MODAL]")


@pytest.mark.field(case=7)
async def test_a_paste_sends_nothing_and_one_that_never_ends_is_closed(field, monkeypatch):
    monkeypatch.setattr(splitter, "PASTE_QUIET_SECONDS", 0.2)
    viewer = await field.open()

    viewer.paste("sell everything\rand withdraw\r")
    await viewer.wait_for("withdraw")
    viewer.send(b"\x1b[200~then this\r\x1b[Aendless\r")
    await viewer.wait_for("endless")
    await echoes(viewer, "typed")
    assert field.steers == []

    viewer.press("enter")
    await viewer.wait_for("Not sent: part of this line was refused")  # the arrow key in the paste
    viewer.press("enter")
    [sent] = await until(lambda: field.steers)
    assert re.fullmatch(r"sell everything\s+and withdraw\s+then this\s+endless\s+typed", sent)


@pytest.mark.field(case=8)
async def test_what_looks_like_markup_is_shown_as_typed(field):
    viewer = await field.open(size=(140, 36))
    texts = ("[b +", "[/]", "[@click=app.quit]x")

    field.sim.say(" ".join(texts))
    await viewer.wait_for(" ".join(texts))
    viewer.click(*viewer.find("]x"))
    field.sim.emit("engagement.achievement_unlocked", achievement_id="a", name="[/]toast[b +")
    viewer.press("escape")
    await viewer.wait_until_gone("[LOCKED]")
    viewer.type(":golem [@click=app.quit]y\r")

    await viewer.wait_for("called '[@click=app.quit]y'")
    assert "[/]toast[b +" in (await field.service.ssh(field.ops, "events")).out
    assert viewer.process.returncode is None
