"""The server: doors, accounts, the pool, commands, the store and the `bardo` command."""

import os
import tempfile

# On a full disk Python finds no temporary folder, and importing asyncssh, which needs only an empty file
# there, would fail. A server must still start then, and a halt go out.
try:
    tempfile.gettempdir()
except FileNotFoundError:
    tempfile.tempdir = os.environ.get("TMPDIR", "/tmp")
