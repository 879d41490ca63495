"""Textual's driver for a `TerminalConnection`: no signals, no threads, no server files."""

from typing import Any

from textual.app import App
from textual.driver import Driver

from app.terminal import modes
from app.terminal.connection import TerminalConnection
from app.terminal.input_reader import InputReader
from app.terminal.questions import QUESTIONS


class ConnectionDriver(Driver):
    def __init__(self, app: App[Any], line: TerminalConnection, input_reader: InputReader) -> None:
        # Textual lays out and renders an empty screen of this size, so the smallest is the cheapest.
        super().__init__(app, size=(1, 1))
        self._connection = line
        self._input_reader = input_reader
        self._entered = False
        self._reporting_mouse = False

    def start_application_mode(self) -> None:
        self._entered = True
        self._send(modes.ENTER)
        self._input_reader.start(self._app.post_message)

    def disable_input(self) -> None:
        self._input_reader.stop()

    def stop_application_mode(self) -> None:
        """Put the terminal back as it was. Every way out calls this; only the first call writes."""
        self._send(modes.LEAVE)
        self._entered = False

    def report_mouse(self, on: bool) -> None:
        if on != self._reporting_mouse:
            self._reporting_mouse = on
            self._send(modes.MOUSE_ON if on else modes.MOUSE_OFF)

    def copy(self, text: str) -> None:
        self._send(modes.clipboard(text))

    def ask(self) -> None:
        self._send(QUESTIONS)

    def step_out(self, text: str) -> None:
        """Give the viewer their own screen and mouse back, with `text` to select."""
        self.stop_application_mode()
        self._reporting_mouse = False
        self._connection.write(modes.to_select(text).encode(errors="replace"))

    def step_in(self) -> None:
        self._entered = True
        self._send(modes.ENTER)

    def _send(self, sequence: str) -> None:
        if self._entered:
            self._connection.write(sequence.encode())

    def write(self, data: str) -> None:
        """Drop Textual's own output: the frame encoder must know all that the terminal was told."""

    def open_url(self, url: str, new_tab: bool = True) -> None:
        """Do nothing: the stock driver would start a browser on the server."""

    def deliver_binary(self, *args: Any, **kwargs: Any) -> None:
        """Do nothing: the stock driver would write a file on the server."""
