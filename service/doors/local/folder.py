"""Where `bardo open` keeps what it hears: apart from any server's state, and apart for each address."""

import fcntl
import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from service.base.errors import BardoError
from service.base.home import find_home, make_private_folder


@contextmanager
def claim_folder(home: Path | None, address: str | None) -> Iterator[Path]:
    """Lock this run's folder. A second run gets a scratch one: two recorders can't share a history."""
    name = hashlib.sha256(address.encode()).hexdigest()[:16] if address else "simulated"
    folder = find_home(home) / "open" / name
    for level in (folder.parent.parent, folder.parent, folder):
        make_private_folder(level)
    try:
        lock = (folder / "open.lock").open("w")
    except OSError as error:
        raise BardoError(f"Cannot write in {folder}: {error.strerror}. Choose another --home.") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            pass
        else:
            yield folder
            return
    with tempfile.TemporaryDirectory(prefix="bardo-open-") as scratch:
        yield Path(scratch)
