"""The layers that reshape a request before any provider sees it."""

from dataclasses import dataclass
from typing import Final

import msgspec
from msgspec.structs import replace

from service.hermes.gateway.layers.history import compress
from service.hermes.gateway.layers.masking import Masks
from service.hermes.gateway.layers.pruning import prune
from service.hermes.gateway.layers.screening import screen_request
from service.hermes.gateway.layers.words import Embed
from service.hermes.gateway.requests import GatewayError, Request

MAX_REQUEST_BYTES: Final = 256 * 1024
MAX_OUTPUT_TOKENS: Final = 4096


@dataclass(frozen=True)
class Prepared:
    request: Request
    masks: Masks
    withheld: tuple[str, ...]


def check(request: Request) -> None:
    if not request.messages or request.messages[-1].role != "user" or (request.tools and request.schema):
        raise ValueError("a request ends with the user's question, and has tools or a schema but not both")
    if len(msgspec.json.encode(request)) > MAX_REQUEST_BYTES:
        raise GatewayError(f"That is more than {MAX_REQUEST_BYTES // 1024} KiB for a model. Ask about less.")


def prepare(request: Request, embed: Embed | None) -> Prepared:
    """Run the layers, which blocks. Masking comes before any cut, which could halve an address."""
    # A follow-up such as "and quill?" names no tool, so the question before it counts too.
    asked = [message.text for message in request.messages if message.role == "user"][-2:]
    tools = prune(request.tools, asked, embed)
    request, withheld = screen_request(replace(request, tools=tools))
    masks = Masks(request.private)
    request = masks.hide_request(request)
    most = min(request.max_tokens, MAX_OUTPUT_TOKENS)
    return Prepared(replace(request, messages=compress(request.messages), max_tokens=most), masks, withheld)
