from tests.support.gateway import harness, settings

__all__ = ["harness", "settings"]
