import io
import logging

import pytest
import structlog

from service.base.logs import configure_logging


@pytest.fixture(params=["text", "json"])
def written(request):
    root = logging.getLogger()
    handlers, level = root.handlers[:], root.level
    root.handlers.clear()
    stream = io.StringIO()
    configure_logging("debug", request.param, stream)
    yield stream
    root.handlers, root.level = handlers, level
    structlog.reset_defaults()


def test_outside_text_is_inert_and_cannot_forge_a_line(written):
    structlog.get_logger().info("trade", pair="\x1b[2JETH\u202e\nlevel=error")
    logging.getLogger("asyncssh").warning("peer said %s", "\x1b]0;title\x07hello")

    lines = written.getvalue().splitlines()
    assert len(lines) == 2
    assert all(line.isascii() and line.isprintable() and "u001b" not in line for line in lines)


def test_no_token_and_no_local_variable_is_logged(written):
    def dial(secret):
        raise ValueError("refused by postgresql://me:CANARY1@db/x".replace("1", "2").upper())

    try:
        dial("".join(["CAN", "ARY3"]))
    except ValueError:
        structlog.get_logger().exception("failed", token="CANARY4", note="Authorization: Bearer CANARY5")
    logging.getLogger("websockets.client").debug("> X-Key: CANARY6")

    assert "ValueError" in written.getvalue()
    assert "CANARY" not in written.getvalue()
