"""A real, small chat model behind llama.cpp's server, on loopback and one thread.

with llama_server() as url:
    await add_provider(core, at_console(caller), "local", Kind.LLAMA_CPP, url=url)
"""

import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.gguf_model import gguf_of

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMALL = "HuggingFaceTB/SmolLM2-360M-Instruct"


@contextmanager
def llama_server(model=TINY, *, threads=1, context=4096):
    """`model` is a hub name or a GGUF file. The program is $LLAMA_SERVER, or llama-server on the path."""
    program = shutil.which(os.environ.get("LLAMA_SERVER", "llama-server"))
    if not program:
        pytest.skip("llama-server is not installed")
    try:
        weights = Path(model) if str(model).endswith(".gguf") else gguf_of(model)
    except OSError as error:
        pytest.skip(f"could not download the model: {type(error).__name__}")
    options = f"--host 127.0.0.1 --port 0 --threads {threads} --ctx-size {context} --parallel 1 --no-warmup"
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen([program, "--model", weights, *options.split()], stdout=log, stderr=log) as server,
    ):
        try:
            yield _address(server, Path(log.name))
        finally:
            server.kill()


def _address(server, log):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        said = log.read_text(errors="replace")
        if "model loaded" in said and (found := re.search(r"listening on (http://127\.0\.0\.1:\d+)", said)):
            return found[1]
        time.sleep(0.05)
    raise AssertionError(f"llama-server did not start:\n{log.read_text(errors='replace')[-2000:]}")
