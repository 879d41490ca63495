"""Makes any trading agent a Golem that Bardo can watch and halt."""

from bardo_kit.golem import Golem, serve
from bardo_kit.server import Server

__all__ = ["Golem", "Server", "serve"]
