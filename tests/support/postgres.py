"""A throw-away PostgreSQL on loopback.

async def test_something(postgres_url):   # a new, empty database on a server that the tests share
    ...

with Postgres() as server:                # one of your own, to stop and start
    url = server.new_database()
"""

import atexit
import functools
import itertools
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.loopback import free_port

START_SECONDS = 120
# Nothing in it outlives the test, so it need not outlive a power cut.
_OPTIONS = ("fsync=off", "unix_socket_directories=", "listen_addresses=127.0.0.1", "max_connections=200")


def postgres_program(name):
    """Debian keeps the server's programs off the path."""
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), key=lambda path: float(path.parts[-3]))
    found = str(debian[-1]) if debian else shutil.which(name)
    return found or pytest.skip("PostgreSQL is not installed")


class Postgres:
    def __enter__(self):
        initdb = postgres_program("initdb")
        self.folder = Path(tempfile.mkdtemp(prefix="bardo-postgres-"))
        self.port = free_port()
        self._numbers = itertools.count(1)
        self._as = {"cwd": self.folder}
        if os.geteuid() == 0:  # which PostgreSQL refuses to run as
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self._as |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        options = "--pgdata data --username bardo --auth trust --encoding UTF8 --no-locale --no-sync"
        subprocess.run([initdb, *options.split()], check=True, capture_output=True, **self._as)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGQUIT)
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        """On the same port each time."""
        options = [word for option in (*_OPTIONS, f"port={self.port}") for word in ("-c", option)]
        with (self.folder / "log").open("w") as log:
            argv = [postgres_program("postgres"), "-D", "data", *options]
            self.process = subprocess.Popen(argv, stdout=log, stderr=log, **self._as)
        deadline = time.monotonic() + START_SECONDS
        while "ready to accept connections" not in (said := (self.folder / "log").read_text()):
            assert self.process.poll() is None and time.monotonic() < deadline, said
            time.sleep(0.02)

    def stop(self, how=signal.SIGINT):
        """SIGINT ends its sessions and shuts down; SIGQUIT is a crash."""
        self.process.send_signal(how)
        self.process.wait(START_SECONDS)

    def url(self, database):
        return f"postgresql://bardo@127.0.0.1:{self.port}/{database}"

    def sql(self, statement, database="postgres"):
        argv = [postgres_program("psql"), "-XAtq", self.url(database), "--command", statement]
        return subprocess.run(argv, check=True, capture_output=True, text=True).stdout.strip()

    @contextmanager
    def pgbouncer(self, mode):
        """A PgBouncer in front of it, with this `pool_mode`. Yields its port."""
        program = shutil.which("pgbouncer") or pytest.skip("PgBouncer is not installed")
        port = free_port()
        settings, log = self.folder / f"{port}.ini", self.folder / f"{port}.log"
        settings.write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port} user=bardo\n[pgbouncer]\nauth_type = any\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\npool_mode = {mode}\n"
            "server_round_robin = 1\n"
        )
        copy = shutil.copy(program, self.folder / f"pgbouncer-{port}")  # where its user can reach it
        with log.open("w") as out, subprocess.Popen([copy, settings], stderr=out, **self._as) as process:
            try:
                while "process up" not in (said := log.read_text()):
                    assert process.poll() is None, said
                    time.sleep(0.02)
                yield port
            finally:
                process.kill()

    def new_database(self):
        """Its URL."""
        name = f"bardo_{next(self._numbers)}"
        self.sql(f"CREATE DATABASE {name}")
        return self.url(name)


@functools.cache
def shared_postgres():
    server = Postgres().__enter__()
    atexit.register(server.__exit__)
    return server
