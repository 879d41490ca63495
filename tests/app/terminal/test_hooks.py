"""One test for each private part of Textual that we rely on."""

import asyncio
import gc
import io
import os
import subprocess
import sys
import weakref

import pytest
from textual import events
from textual._xterm_parser import XTermParser
from textual.css import stylesheet

from app.terminal import modes
from app.terminal.driver import ConnectionDriver
from app.terminal.hooks import SharedProcessApp, parse_sequence
from app.terminal.input_reader import InputReader
from tests.support.cycles import cycles_left
from tests.support.waiting import until


class Recording(bytearray):
    def write(self, data):
        self += data


class Guest(SharedProcessApp):
    """Does one thing once it runs, and leaves."""

    def __init__(self, deed=lambda app: None, *, stays=False):
        super().__init__()
        self.sent, self.input_reader, self.deed, self.stays = Recording(), InputReader(), deed, stays
        self.line_driver = ConnectionDriver(self, self.sent, self.input_reader)

    def make_driver(self):
        return self.line_driver

    def on_ready(self):
        self.result = self.deed(self)
        if not self.stays:
            self.exit()

    def on_key(self):
        self.exit()


async def ran(*args, **options):
    app = Guest(*args, **options)
    await app.run_async()
    return app


async def test_our_driver_is_used_and_none_of_textuals_output_is_sent():
    app = await ran(lambda app: (app.bell(), app.copy_to_clipboard("x"), app.screen.refresh()))

    assert app.sent.decode() == modes.ENTER + modes.LEAVE


async def test_textual_renders_nothing(monkeypatch):
    written = []
    monkeypatch.setattr(ConnectionDriver, "write", lambda _, data: written.append(data))

    await ran(lambda app: app._display(app.screen, app.screen._compositor.render_full_update()))

    assert not any("\x1b[" in data for data in written)


async def test_the_process_keeps_its_standard_streams():
    app = await ran(lambda _: (sys.stdout, sys.stderr))

    assert app.result == (sys.stdout, sys.stderr)


async def test_the_loop_keeps_its_way_of_starting_tasks(monkeypatch):
    def factory(loop, coroutine, **options):
        return asyncio.Task(coroutine, loop=loop, **options)

    monkeypatch.setattr(asyncio, "eager_task_factory", factory, raising=False)

    app = await ran(lambda _: asyncio.get_running_loop().get_task_factory())

    assert app.result is None


async def test_a_second_app_parses_no_css(monkeypatch):
    await ran()
    parsed = []
    monkeypatch.setattr(stylesheet, "parse", lambda *args, **_: parsed.append(args) or [])

    await ran()

    assert parsed == []


async def test_an_app_has_no_widgets_and_no_bindings_of_textuals():
    app = await ran(lambda app: (list(app.screen.children), list(app._bindings)))

    assert app.result == ([], [])


async def failing_work():
    raise ValueError("boom")


@pytest.mark.parametrize("deed", [lambda _: int("boom"), lambda app: app.run_worker(failing_work())])
async def test_a_crash_is_kept_for_the_door_and_printed_nowhere(deed, capfd):
    app = await ran(deed, stays=True)

    assert isinstance(app.crash, ValueError)
    assert app.sent.endswith(modes.LEAVE.encode())
    assert capfd.readouterr() == ("", "")


async def test_the_driver_opens_no_browser_and_saves_no_file(tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)

    def deed(app):
        app.open_url("about:blank")
        app.deliver_text(io.StringIO("x"), save_directory=tmp_path)
        app.action_suspend_process()

    assert (await ran(deed)).crash is None
    assert opened == list(tmp_path.iterdir()) == []


async def test_a_parsed_key_keeps_no_app_alive():
    gone = weakref.ref(await ran(lambda app: app.input_reader.feed(b"\x1b[1;5A"), stays=True))

    def is_collected():
        gc.collect()
        return gone() is None

    assert await until(is_collected, every=0.05)


@pytest.mark.parametrize("sequence", ["q", "\x1b[1;5A", "\x1b[<0;3;4M", "\x1b[1;", "\x1b[9999999u"])
def test_a_parsed_sequence_leaves_no_parser_behind(sequence):
    def parsers():
        return sum(isinstance(one, XTermParser) for one in gc.get_objects())

    with cycles_left() as left:
        before = parsers()
        parse_sequence(sequence, (events.Key,))
        assert parsers() == before
    assert left == {}


def test_a_sequence_that_makes_the_parser_raise_does_not_spoil_the_next():
    assert parse_sequence("\x1b[9999999u", (events.Key,)) == []
    assert [event.key for event in parse_sequence("\x1b[A", (events.Key,))] == ["up"]


def test_textuals_variables_are_not_obeyed():
    code = "import app.terminal.hooks, textual.constants as c; print(repr(c.PRESS), c.DEBUG)"
    env = {**os.environ, "TEXTUAL_PRESS": "q", "TEXTUAL_DEBUG": "1"}

    assert subprocess.check_output([sys.executable, "-c", code], env=env, text=True) == "'' False\n"
