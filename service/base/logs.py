"""One line per event on standard error. Outside text is inert; secrets and local variables stay out."""

import logging
import re
import sys
from typing import Any, TextIO

import structlog
from structlog.typing import EventDict, Processor

from golem.text import inert

MAX_FIELD_CHARS = 1000
MAX_TRACEBACK_CHARS = 20_000

_SECRET_FIELD = re.compile(r"(^|_)(token|secret|password|auth|authorization|cookie|api_key|headers)$", re.I)
_SECRET_TEXT = re.compile(
    r"(?<=Bearer )[^\s'\"]+|\bbardo_(?:read|feedback|write)_[\w-]+|\beyJ[\w-]+\.[\w.-]+|(?<=://)[^/\s@]+(?=@)"
)
# At lower levels these print headers, frames and SQL parameters, so the log_level setting never reaches them.
_LIBRARIES = ("aiohttp", "aiosqlite", "alembic", "asyncio", "asyncssh", "sqlalchemy", "websockets")


def configure_logging(
    level: str = "info", form: str = "text", stream: TextIO | None = None, worker: int | None = None
) -> None:
    stamps: list[Processor] = [
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", utc=True),
    ]
    if worker:
        stamps.append(lambda _logger, _method, event: {**event, "worker": worker})
    render: Processor = (
        structlog.processors.JSONRenderer()
        if form == "json"
        else structlog.processors.LogfmtRenderer(
            key_order=["timestamp", "level", "event"], bool_as_flag=False
        )
    )
    handler = logging.StreamHandler(stream or sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=stamps,
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                structlog.processors.format_exc_info,  # a plain traceback, which shows no local variable
                _sanitize,
                render,
            ],
        )
    )
    logging.basicConfig(handlers=[handler], level=level.upper(), force=True)
    for library in _LIBRARIES:
        logging.getLogger(library).setLevel(logging.WARNING)
    structlog.configure(
        processors=[
            structlog.stdlib.filter_by_level,
            *stamps,
            structlog.stdlib.ProcessorFormatter.wrap_for_formatter,
        ],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
    )


def _sanitize(_logger: Any, _method: str, event: EventDict) -> EventDict:
    return {name: _field(name, value) for name, value in event.items()}


def _field(name: str, value: object) -> object:
    if _SECRET_FIELD.search(name):
        return "[hidden]"
    if value is None or isinstance(value, int | float):
        return value
    # Both renderers escape a traceback's line breaks, so nothing in it can pass for a line of its own.
    traceback = name == "exception"
    text = inert(str(value), MAX_TRACEBACK_CHARS if traceback else MAX_FIELD_CHARS, lines=traceback)
    return _SECRET_TEXT.sub("[hidden]", text)
