"""A person at a terminal: keys go in, and the screen is read through a terminal emulator."""

import asyncio
import fcntl
import os
import re
import signal
import struct
import termios
from contextlib import suppress

import pyte

from tests.support.waiting import PATIENCE_SECONDS

KEYS = {
    "enter": "\r",
    "tab": "\t",
    "space": " ",
    "backspace": "\x7f",
    "escape": "\x1b",
    "shift+tab": "\x1b[Z",
    "home": "\x1b[H",
    "end": "\x1b[F",
    "delete": "\x1b[3~",
    "pageup": "\x1b[5~",
    "pagedown": "\x1b[6~",
    **{
        prefix + name: f"\x1b[{modifier}{letter}"
        for name, letter in {"up": "A", "down": "B", "right": "C", "left": "D"}.items()
        for prefix, modifier in {"": "", "shift+": "1;2", "alt+": "1;3", "ctrl+": "1;5"}.items()
    },
    **{f"f{n}": f"\x1bO{letter}" for n, letter in enumerate("PQRS", 1)},
    **{f"f{n}": f"\x1b[{code}~" for n, code in enumerate([15, 17, 18, 19, 20, 21, 23, 24], 5)},
    **{f"ctrl+{chr(96 + n)}": chr(n) for n in range(1, 27)},
}

_MODE = re.compile(rb"\x1b\[\?(\d+)([hl])")
_MODES_AT_REST = {7: True, 25: True}  # wrapping and the cursor; every other mode starts off


class Viewer:
    def __init__(self, size):
        self.raw = bytearray()  # every byte received
        self._screen = pyte.Screen(*size)
        self._stream = pyte.ByteStream(self._screen)
        self._shown = 0

    def send(self, data):
        raise NotImplementedError

    def press(self, *keys):
        """Each is one character, or a name as Textual spells it: `enter`, `ctrl+down`, `f1`."""
        for key in keys:
            self.send((key if len(key) == 1 else KEYS[key]).encode())

    def type(self, text):
        self.press(*text)

    def paste(self, text):
        self.send(f"\x1b[200~{text}\x1b[201~".encode())

    def click(self, column, row):
        self.send(f"\x1b[<0;{column + 1};{row + 1}M\x1b[<0;{column + 1};{row + 1}m".encode())

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)

    @property
    def screen(self):
        """The pyte screen. The emulator is slow, so it runs only when somebody looks."""
        self._stream.feed(bytes(self.raw[self._shown :]))
        self._shown = len(self.raw)
        return self._screen

    @property
    def lines(self):
        screen = self.screen
        rows = (screen.buffer[y] for y in range(screen.lines))
        return ["".join(row[x].data for x in range(screen.columns)) for row in rows]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def modes_left_changed(self):
        """The terminal modes that are not as a shell expects them."""
        last = {int(mode): switch == b"h" for mode, switch in _MODE.findall(self.raw)}
        return {mode for mode, on in last.items() if on != _MODES_AT_REST.get(mode, False)}

    def find(self, text):
        """The (column, row) where `text` starts."""
        return next((line.index(text), row) for row, line in enumerate(self.lines) if text in line)

    async def wait_for(self, wanted, timeout=PATIENCE_SECONDS):
        """Wait until the screen holds a text or a compiled pattern; gives the match."""
        pattern = re.compile(re.escape(wanted)) if isinstance(wanted, str) else wanted
        return await self.wait_until(lambda: pattern.search(self.text), f"{wanted!r} never showed", timeout)

    async def wait_until_gone(self, text, timeout=PATIENCE_SECONDS):
        await self.wait_until(lambda: text not in self.text, f"{text!r} never went", timeout)

    async def wait_until(self, condition, complaint="it never happened", timeout=PATIENCE_SECONDS):
        loop = asyncio.get_running_loop()
        deadline = loop.time() + timeout
        while not (result := condition()):
            assert loop.time() < deadline, f"{complaint}. The screen:\n{self.text}"
            await asyncio.sleep(0.05)
        return result


class ChannelViewer(Viewer):
    """Through asyncssh's client, in the test's own process."""

    @classmethod
    async def open(
        cls, connection, command=None, *, size=(120, 40), window=None, term="xterm-256color", **options
    ):
        """`window` is the size to claim, where that is not the size of the emulated screen."""
        viewer = cls(size)
        viewer.connection = connection
        viewer.process = await connection.create_process(
            command or (), term_type=term, term_size=window or size, encoding=None, **options
        )
        viewer.resume_reading()
        return viewer

    def send(self, data):
        self.process.stdin.write(data)

    def resize(self, columns, rows):
        super().resize(columns, rows)
        self.process.change_terminal_size(columns, rows)

    def stop_reading(self):
        """As a frozen terminal does: the client still answers keepalives."""
        self.process.channel.pause_reading()

    def resume_reading(self):
        self.process.channel.resume_reading()
        if not hasattr(self, "_readers"):
            self._readers = asyncio.gather(self._read(self.process.stdout), self._read(self.process.stderr))

    async def _read(self, stream):
        try:
            while data := await stream.read(1 << 16):
                self.raw += data
        except Exception as error:
            self.lost = error

    async def exit_status(self):
        async with asyncio.timeout(PATIENCE_SECONDS):
            await self._readers
            await self.process.wait_closed()
        return self.process.exit_status

    async def close(self):
        self.process.channel.abort()
        self._readers.cancel()
        await asyncio.gather(self._readers, return_exceptions=True)


class ProgramViewer(Viewer):
    """Through a real program, such as `ssh`, on a pseudo-terminal."""

    @classmethod
    async def open(cls, argv, *, size=(120, 40), window=None, term="xterm-256color", env=None, cwd=None):
        viewer = cls(size)
        viewer._pty, inner = os.openpty()
        viewer._set_window(*(window or size))
        viewer.process = await asyncio.create_subprocess_exec(
            *argv,
            stdin=inner,
            stdout=inner,
            stderr=inner,
            cwd=cwd,
            env={"PATH": os.environ["PATH"], "TERM": term, **(env or {})},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(inner)
        os.set_blocking(viewer._pty, False)
        viewer._unsent = bytearray()
        viewer._hung_up = asyncio.Event()
        asyncio.get_running_loop().add_reader(viewer._pty, viewer._read)
        return viewer

    def send(self, data):
        self._unsent += data
        self._write()

    def resize(self, columns, rows):
        super().resize(columns, rows)
        self._set_window(columns, rows)

    def _set_window(self, columns, rows):
        fcntl.ioctl(self._pty, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def _write(self):
        loop = asyncio.get_running_loop()
        try:
            del self._unsent[: os.write(self._pty, self._unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent.clear()
        if self._unsent:
            loop.add_writer(self._pty, self._write)
        else:
            loop.remove_writer(self._pty)

    def _read(self):
        try:
            data = os.read(self._pty, 1 << 16)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        self.raw += data
        if not data:
            asyncio.get_running_loop().remove_reader(self._pty)
            self._hung_up.set()

    async def exit_status(self):
        async with asyncio.timeout(PATIENCE_SECONDS):
            await self._hung_up.wait()
            return await self.process.wait()

    async def close(self):
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            await self.process.wait()
        asyncio.get_running_loop().remove_reader(self._pty)
        asyncio.get_running_loop().remove_writer(self._pty)
        os.close(self._pty)
