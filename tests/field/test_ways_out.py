"""However a visit ends or goes wrong, the terminal is restored and nobody else notices."""

import re

import pytest
from structlog.testing import capture_logs

from app.shell.keymap import Keymap
from app.shell.shell import Shell
from service.doors.ssh.limits import DoorLimits
from tests.support.field import echoes
from tests.support.waiting import until

pytestmark = pytest.mark.slow

LEAVE_SCREEN = b"\x1b[?1049l"


def fail(*_):
    raise RuntimeError("a secret of the server")


async def last_words(viewer, status):
    """What is printed once the terminal is as it was found."""
    assert await viewer.exit_status() == status
    assert b"\x1b[?1000h" in viewer.raw
    assert viewer.modes_left_changed == set()
    assert not re.search(b"Traceback|a secret", viewer.raw)
    return viewer.raw.partition(LEAVE_SCREEN)[2].decode()


@pytest.mark.field(case=10)
@pytest.mark.field(case=14)
async def test_quit_crash_and_kick_each_restore_the_terminal_and_end_one_visit_only(stage):
    field = await stage(limits=DoorLimits(stall_check_seconds=0.05))
    bystander = await field.open()

    for key in ("ctrl+q", "ctrl+c"):
        viewer = await field.open()
        viewer.press("ctrl+z")
        await echoes(viewer, "awake")
        viewer.press(key)
        await last_words(viewer, 0)

    viewer = await field.open()
    with capture_logs() as logged:
        field.apps[-1]._compositor.frame = fail
        assert "log has the details" in await last_words(viewer, 1)
    assert [line["user"] for line in logged if line["log_level"] == "error"] == ["ops"]

    guest = await field.service.add_user("guest")
    admin = await field.service.add_user("admin", admin=True)
    viewer = await field.service.ssh_view(guest)
    await viewer.wait_for("NO GOLEM YET")
    removed = await field.service.run(admin, f"key remove {guest.fingerprint} --user guest")
    assert removed.status == 0, removed.err
    assert "was removed" in await last_words(viewer, 1)

    await echoes(bystander, "untouched")


@pytest.mark.field(case=14)
async def test_no_palette_entry_or_broken_pane_reaches_the_server(field, tmp_path, monkeypatch, capfd):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    monkeypatch.setenv("HOME", str(elsewhere))
    shells, make = [], Shell.__init__
    monkeypatch.setattr(
        Shell, "__init__", lambda self, *a, **k: (shells.append(self), make(self, *a, **k))[1]
    )
    bystander, viewer = await field.open(), await field.open("hearth.overview")
    shell, pressed, press = shells[-1], [], Keymap.press
    monkeypatch.setattr(Keymap, "press", lambda self, *key: (press(self, *key), pressed.append(key))[0])
    files = set(field.service.home.rglob("*"))

    async def strike(*keys):
        for key in keys:
            count = len(pressed) + (1 if key == "escape" else len(key))
            viewer.send(b"\x1b[27u" if key == "escape" else key.encode())
            await until(lambda count=count: len(pressed) >= count)

    with capture_logs() as logged:
        for name in sorted({command.name for command in shell._keymap._commands} - {"quit"}):
            await strike("escape", "escape", f":{name}\r")
            if name == "export":
                await viewer.wait_for("Enter returns to Bardo")
                viewer.press("enter")
                await viewer.wait_for("F1")
        await strike("escape", "escape", "escape")
    assert [line for line in logged if line["log_level"] == "error"] == []

    with capture_logs() as logged:
        shell.workspace.navigator.top.focused.pane.draw = fail
        viewer.resize(101, 31)
        await until(lambda: any(line["event"] == "pane failed" for line in logged))
    await viewer.wait_until(lambda: "F1" in viewer.lines[30])
    await echoes(bystander, "untouched")

    await strike("escape", "escape")
    viewer.type(":quit\r")
    await last_words(viewer, 0)
    assert list(elsewhere.iterdir()) == []
    assert set(field.service.home.rglob("*")) == files
    assert "Traceback" not in "".join(capfd.readouterr())
